// Joins two sources of CSV or JSON, and writes the result in the left's format.

import { Intake } from '../../engine/intake.js';
import type { Workspace } from '../../engine/workspace.js';
import { CsvWriter } from '../../formats/text/csv-writer.js';
import { isCsv, type TextInput } from '../../formats/text/input.js';
import { openText } from '../../formats/text/open.js';
import type { Write } from '../../io/file-output.js';
import type { ByteSource } from '../../io/source.js';
import type { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import { RowOutput, type TableOptions } from '../row-output.js';
import type { Joining, JoinSide } from './joining.js';
import { match } from './match.js';
import { textLayout } from './text-layout.js';
import { TextSide } from './text-side.js';

export interface JoinInput {
  source: ByteSource;
  options: TableOptions;
}

async function openSide(space: Workspace, { source, options }: JoinInput, side: JoinSide): Promise<TextSide> {
  return new TextSide(
    await openText(space, source, { ...options, names: side.keys.map(({ name }) => name) }),
    side,
  );
}

/** Left rows keep their own bytes wherever they can. */
function leftPayload(like: TextInput, { filters }: Joining, { escapeFormulas }: TableOptions): Payload {
  if (isCsv(like) && escapeFormulas) return Payload.AllCells;
  if (filters) return Payload.Record;
  return isCsv(like) && !like.dialect.padded ? Payload.FullRow : Payload.AllCells;
}

function verbatim({ bytes, valueStart, end }: CellReader): string {
  return bytes.toString('latin1', valueStart, end);
}

/** Closing the sources is up to the caller. */
export async function joinText(
  space: Workspace,
  inputs: JoinInput[],
  joining: Joining,
  write: Write,
): Promise<void> {
  const { options } = inputs[0];
  const left = await openSide(space, inputs[0], joining.left);
  const right = await openSide(space, inputs[1], joining.right);
  // An empty file has no format.
  const like = left.input ?? right.input;
  const payload = like ? leftPayload(like, joining, options) : Payload.Record;
  const size = inputs.reduce((total, { source }) => total + (source.size ?? NaN), 0);
  const intake = new Intake(space, undefined, size || undefined);
  // A join that only filters keeps no more of the right side than its keys.
  const kept = inputs
    .slice(0, joining.filters ? 1 : 2)
    .filter((input) => input.options.encoding === undefined);
  intake.expect(kept.reduce((total, { source }) => total + (source.size ?? 0), 0));
  await left.feed(space, intake, payload, options);
  await right.feed(space, intake, joining.filters ? Payload.Fields : Payload.AllCells, inputs[1].options);
  const runs = await intake.finish();

  const writer =
    like && isCsv(like) ? new CsvWriter(like.dialect.delimiter, options.escapeFormulas) : undefined;
  const layout = textLayout(joining, left, right, writer);
  const isWhole = payload === Payload.Record;
  // A whole record still has its carriage return.
  const lineEnding = like && isWhole ? String.fromCharCode(like.dialect.terminator) : undefined;
  const header =
    like?.columns &&
    (isWhole ? like.header.toString('latin1').replace(/\r?\n?$/, '') : writer!.row(layout.names));
  const output = like && new RowOutput(like, header, write, lineEnding);
  await match(space, runs, joining, {
    ...layout,
    left: payload === Payload.AllCells ? layout.left : verbatim,
    put: (first, second) => output!.add(isWhole ? first : layout.row(first, second)),
  });
  await output?.end();
}
