// Sorts the rows of a diff without keys of its own, by all the columns that both sides have.

import { inputError, message, option } from '../../base/errors.js';
import type { Intake } from '../../engine/intake.js';
import type { RowForm, RowSource } from '../../engine/rows.js';
import type { Spool } from '../../engine/spool.js';
import type { Workspace } from '../../engine/workspace.js';
import { KeyType, Payload } from '../../kernel/protocol.js';
import type { Span } from '../../kernel/tasks.js';
import { listColumns } from '../../keys/key-spec.js';
import { allFields, unordered } from '../../types/field.js';
import { isNamed, type Schema } from '../../types/schema.js';
import { spooled } from '../output.js';
import { type ColumnPair, equalitiesOf, hasTypedCells, mixesFormats, pairColumns, SIDES } from './columns.js';
import { type Compared, keyedRows } from './row-keys.js';

/** Gives the sorted frames back the cells that were left out of them. */
export type Restore = (segments: AsyncIterable<Span>) => AsyncIterable<Span>;

/** The columns that both sides have. Beside an empty input, those are all of the other's. */
function sharedColumns(sides: Schema[]): ColumnPair[] {
  const isEmpty = sides.some(({ columns }) => columns.length === 0);
  const shared = pairColumns(sides).filter((pair) => isEmpty || pair.every(Boolean));
  if (shared.length > 0 || isEmpty) return shared;
  const [old, current] = sides.map(({ columns }) => listColumns(columns.map(({ name }) => name)));
  throw inputError(`the two sides share no column: the old has ${old}, and the new has ${current}`, {
    advice: message`if they have no header, give ${option('header', false)}`,
  });
}

/** The scan makes each row's key, which holds all of its text. So most rows need no cells until they are found to differ. */
async function readText(
  space: Workspace,
  intake: Intake,
  sides: RowSource[],
  form: RowForm,
): Promise<Restore> {
  const { kernel } = space;
  const shared = sharedColumns(sides.map(({ schema }) => schema));
  for (const side of SIDES) {
    const { schema, isPlainText } = sides[side];
    const fields = new Map(allFields(schema).map((field) => [field.column, field]));
    const keys = shared.flatMap((pair) =>
      pair[side] ? unordered(fields.get(pair[side])!, KeyType.Auto) : [],
    );
    // `restoreRows` knows such a row by its lack of cells.
    const payload = isPlainText && keys.length === fields.size ? Payload.None : form.payload;
    await intake.read(sides[side], { ...form, payload, keys, keySuffixes: [side, side] });
  }
  const words = Uint32Array.from(shared.flat(), (column) => column?.position ?? 0);
  const leadingCells = form.fields!.length;
  return async function* (segments) {
    const positions = kernel.store(new Uint8Array(words.buffer));
    try {
      for await (const segment of segments)
        yield* kernel.converted(segment, (frames, out) =>
          kernel.local.diffing.restoreRows(frames, leadingCells, positions.start, out),
        );
    } finally {
      kernel.heap.free(positions);
    }
  };
}

/** JSON shows its columns only at its end, and typed cells need a text to compare by, so such rows pass through a spool. */
async function readTyped(space: Workspace, intake: Intake, sides: RowSource[], form: RowForm): Promise<void> {
  const spools: Spool[] = [];
  for (const source of sides) spools.push(await spooled(space, source, form));
  const schemas = sides.map(({ schema }) => schema);
  const shared = sharedColumns(schemas);
  const equalities = shared.map((pair) => equalitiesOf(pair, mixesFormats(schemas)));
  for (const side of SIDES) {
    const compared: Compared[] = [];
    shared.forEach((pair, number) => {
      if (pair[side]) compared[pair[side].position] = { number, equality: equalities[number][side] };
    });
    const keying = { side, leadingCells: form.fields!.length, count: shared.length };
    for (const frames of keyedRows(space, spools[side], compared, keying)) {
      await intake.addUncounted(space.kernel.heap.slice(frames));
      await space.checkpoint();
    }
  }
}

/** Gives what the sorted frames need, if any have lost their cells. */
export async function readWholeRows(
  space: Workspace,
  intake: Intake,
  sides: RowSource[],
  form: RowForm,
): Promise<Restore | undefined> {
  if (!sides.some(({ schema }) => hasTypedCells(schema) || schema.columns.some(isNamed)))
    return readText(space, intake, sides, form);
  await readTyped(space, intake, sides, form);
  return undefined;
}
