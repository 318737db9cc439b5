// Joins two sources: by sorting them together or, to keep the left's order, through a table of the right if that fits.

import { show } from '../../base/errors.js';
import { Intake } from '../../engine/intake.js';
import { numbered } from '../../engine/numbering.js';
import { type RowSink, type RowSource, totalSize } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { inOrderOfNumbers } from '../output.js';
import { joinedRows } from './joined-rows.js';
import type { Joining } from './joining.js';
import { lookUp, tableSize } from './lookup.js';
import { matchSorted } from './sorted.js';

/** While it is built, a table is in memory twice, and the rest of the budget is for tasks. */
const TABLE_SHARE = 0.4;

/** The bytes of a source that a sort would keep, as far as that is known. */
function keptOf({ size = 0, isDerived }: RowSource): number {
  return isDerived ? 0 : size;
}

async function inKeyOrder(
  space: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): Promise<boolean> {
  const rows = joinedRows(space, [left, right], sink, joining);
  const intake = new Intake(space, undefined, totalSize([left, right]));
  intake.expect(keptOf(left) + (joining.filters ? 0 : keptOf(right)));
  await intake.read(left, rows.leftRequest());
  await intake.read(right, rows.rightRequest());
  return matchSorted(space, await intake.finish(), joining, rows.open(), rows.layout());
}

async function inLeftOrder(
  whole: Workspace,
  [left, right]: RowSource[],
  sink: RowSink,
  joining: Joining,
): Promise<boolean> {
  // The other half of the budget is for the table, or else for the sort that restores the order.
  const space = whole.branch(joining.ordering, 0.5);
  const rows = joinedRows(space, [left, right], sink, joining);
  const intake = new Intake(space, undefined, right.size);
  const room = whole.budget.total * TABLE_SHARE;
  intake.keepInMemory(room);
  await intake.read(right, rows.rightRequest());
  // Only keys whose bytes say whether they are equal can be hashed, and the table measures no distances.
  if (tableSize(intake.taken) <= room && !joining.ordering.order && !joining.within)
    return lookUp(space, { left, runs: await intake.finish(), rows, sink, joining });

  intake.keepInMemory(space.budget.forRuns);
  space.monitor.beginPhase('sort', left.size);
  await intake.read(numbered(space, left, {}), rows.leftRequest());
  const runs = await intake.finish();
  return matchSorted(
    space,
    runs,
    joining,
    inOrderOfNumbers(whole.branch({}, 0.5), rows.open()),
    rows.layout(),
  );
}

function noMatches({ on, time, within }: Joining): string {
  const names = on.map(([{ name }]) => name);
  const causes = [
    on.length > 0 &&
      `keys are equal when their text is, unless they have a type such as ${names[0]}:num or ${names[0]}:nocase`,
    time &&
      `a left row needs a right row whose ${show(time[1].name)} is not after its own${within ? `, and within ${within.text} of it` : ''}`,
  ];
  return `no rows matched on ${[...on, ...(time ? [time] : [])].map(([{ name }]) => show(name)).join(', ')}; ${causes.filter(Boolean).join(', and ')}`;
}

/** Rows that tie are in the order of the left's arrival, and then of the right's. The sink must have been made for the left source. */
export async function joinRows(
  space: Workspace,
  left: RowSource,
  right: RowSource,
  sink: RowSink,
  joining: Joining,
): Promise<void> {
  const anyMatched = await (joining.keepsOrder ? inLeftOrder : inKeyOrder)(
    space,
    [left, right],
    sink,
    joining,
  );
  if (!anyMatched) space.monitor.warn('NO_MATCHES', noMatches(joining));
}
