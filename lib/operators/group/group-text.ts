// Groups CSV or JSON, and writes the groups in the same format.

import { toLatin1 } from '../../base/bytes.js';
import { Intake } from '../../engine/intake.js';
import type { Workspace } from '../../engine/workspace.js';
import { findColumn } from '../../formats/text/columns.js';
import { CsvWriter } from '../../formats/text/csv-writer.js';
import { isCsv, planScan, type TextInput } from '../../formats/text/input.js';
import { jsonOf, jsonString } from '../../formats/text/rows.js';
import type { Write } from '../../io/file-output.js';
import type { ByteSource } from '../../io/source.js';
import type { Cell } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import { Sightings } from '../../keys/sightings.js';
import { feed } from '../feed.js';
import { Inputs } from '../inputs.js';
import { RowOutput, type TableOptions } from '../row-output.js';
import type { Grouping } from './grouping.js';

interface RowFormat {
  header?: string;
  row(cells: Cell[]): string;
}

function csvFormat(
  like: TextInput,
  { keys, names }: Grouping,
  options: TableOptions,
  decimalCommas: boolean[],
): RowFormat {
  const writer = new CsvWriter(like.dialect.delimiter, options.escapeFormulas);
  const nameOf = (name: string, i: number): string =>
    i < keys.length ? like.columnBytes![findColumn(like.columns, name, {})] : toLatin1(name);
  // In CSV, only what was computed is of the kind Number.
  const spelled = ({ kind, bytes }: Cell, column: number): string =>
    kind === CellKind.Number && decimalCommas[column] ? bytes.replace('.', ',') : bytes;
  return {
    header: like.columns && writer.row(names.map(nameOf)),
    row: (cells) => writer.row(cells.map(spelled)),
  };
}

/**
 * For each column of the output, whether its field has decimal commas. A field of whole numbers shows no
 * mark; it follows the other fields only in a file with semicolons, as a spreadsheet saves one.
 */
function decimalCommasOf(
  like: TextInput,
  grouping: Grouping,
  options: TableOptions,
  seen: Sightings,
): boolean[] {
  const hasCommas = seen.fields.some((_, field) => seen.decimalMarkOf(field) === 'comma');
  const otherwise = hasCommas && like.dialect.delimiter === ';'.charCodeAt(0) ? 'comma' : 'point';
  return grouping.valueOfColumn.map(
    (value) => (options.decimal ?? seen.decimalMarkOf(grouping.keys.length + value) ?? otherwise) === 'comma',
  );
}

function jsonFormat({ names }: Grouping): RowFormat {
  const labels = names.map((name) => `${jsonString(toLatin1(name))}:`);
  return { row: (cells) => `{${cells.map((cell, i) => labels[i] + jsonOf(cell)).join(',')}}` };
}

export async function groupText(
  space: Workspace,
  sources: ByteSource[],
  grouping: Grouping,
  options: TableOptions,
  write: Write,
): Promise<void> {
  const { keys, values } = grouping;
  const inputs = new Inputs(space, sources, { ...options, names: values.map(({ name }) => name) });
  const intake = new Intake(space, grouping.combiner, inputs.size);
  const sightings = new Sightings([...keys, ...values], space.monitor);
  for await (const input of inputs) {
    const plan = {
      ...planScan(space, input, keys, values, options),
      payload: Payload.Fields,
      width: input.columns?.length,
    };
    await feed(space, input, intake, { plan, sightings });
  }
  sightings.conclude(inputs.name);

  const like = inputs.first;
  if (!like) return;
  const format = isCsv(like)
    ? csvFormat(like, grouping, options, decimalCommasOf(like, grouping, options, sightings))
    : jsonFormat(grouping);
  const output = new RowOutput(like, format.header, write);
  await grouping.results(space, intake, (cells) => output.add(format.row(cells)));
  await output.end();
}
