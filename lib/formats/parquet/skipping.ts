// The row groups that a `--where` rules out, by their statistics or by the folders of their file.

import type { Kernel } from '../../kernel/kernel.js';
import type { Cell } from '../../kernel/frames.js';
import { CellKind, Comparison, MAX_SHORT_NUMBER } from '../../kernel/protocol.js';
import type { Condition } from '../../kernel/tasks.js';
import { type KeyOptions, nullWordsOf } from '../../keys/notation.js';
import { type DataType, isNumeric, isTemporal } from '../../types/data-type.js';
import type { Field } from '../../types/field.js';
import { NANOS_PER_SECOND, parseTimestamp } from '../../types/time.js';
import type { HeldFile } from '../held-file.js';
import { type Footer, footerBytes, type Group } from './footer.js';
import type { Location } from './partitions.js';
import { scalarOf } from './scalars.js';
import { type Bounds, FileStatistics } from './statistics.js';

const { Less, Equal, Greater, Empty, OfInstants } = Comparison;
const ANY_ORDER = Less | Equal | Greater;

/** No zone's clock is further from UTC, in seconds. */
const MAX_OFFSET = 86_400;

/** A comparison of a whole column that cannot fail with an error. */
interface Test extends Condition {
  position: number;
  type: DataType;
}

/** As `&&` would reach them: up to the first that might throw, since that would have to be reported. */
function testsOf(conditions: Field[]): Test[] {
  const tests: Test[] = [];
  for (const { ref, column, condition } of conditions) {
    const { type, origin, parsing } = column;
    const { outcomes, text } = condition!;
    const suits =
      text !== undefined ? type.kind === 'text' : outcomes & OfInstants ? isTemporal(type) : isNumeric(type);
    if (ref.kind !== 'column' || ref.path !== undefined || origin !== 'stored' || parsing || !suits) break;
    tests.push({ ...condition!, position: ref.index, type });
  }
  return tests;
}

/** Two values between which the cell's surely lies, as the test would compare it. */
function around({ outcomes, text }: Test, { bytes }: Cell, { tz }: KeyOptions): (number | string)[] {
  if (text !== undefined) return [bytes, bytes];
  if (outcomes & OfInstants) {
    const nanos = parseTimestamp(bytes) ?? 0n;
    const seconds = Number(nanos / NANOS_PER_SECOND);
    const doubt =
      tz !== undefined && !bytes.endsWith('Z') ? MAX_OFFSET : Number(nanos % NANOS_PER_SECOND !== 0n);
    return [seconds - doubt, seconds + doubt];
  }
  const value = Number(bytes);
  const doubt =
    bytes.length > MAX_SHORT_NUMBER && Number.isFinite(value) ? Math.abs(value) * 2 * Number.EPSILON : 0;
  return [value - doubt, value + doubt];
}

/** The `Comparison`s that some row may give. */
function outcomesWithin(test: Test, { range, mayBeNull }: Bounds, options: KeyOptions): number {
  if (!range) return Empty;
  const constant = test.text ?? test.number!;
  const [least, greatest] = [around(test, range[0], options)[0], around(test, range[1], options)[1]];
  // A bound of NaN says nothing, and bounds that lack NaN do not say that the values do.
  if (!(least <= greatest)) return ANY_ORDER | Empty;
  const mayBeEmpty =
    mayBeNull || test.type.kind === 'float64' || least === '' || nullWordsOf(options).length > 0;
  return (
    (least < constant ? Less : 0) |
    (least <= constant && constant <= greatest ? Equal : 0) |
    (greatest > constant ? Greater : 0) |
    (mayBeEmpty ? Empty : 0)
  );
}

export interface Skippable {
  held: HeldFile;
  footer: Footer;
  locations: (Location | undefined)[];
}

/** The row groups of a file that may have a row for which all the conditions hold. */
export function groupsToRead(
  kernel: Kernel,
  { held, footer, locations }: Skippable,
  conditions: Field[],
  options: KeyOptions,
): Group[] {
  const tests = testsOf(conditions);
  let statistics: FileStatistics | undefined;

  function boundsOf({ position }: Test, { number }: Group): Bounds | undefined {
    const location = locations[position];
    if (typeof location !== 'number') {
      const hasValue = !!location && location.kind !== CellKind.Missing;
      return { range: hasValue ? [location, location] : undefined, mayBeNull: false };
    }
    const { field, firstLeaf } = footer.columns[location];
    // A job's task has only the bytes of its own row groups.
    if (field.kind !== 'scalar' || held.base > 0) return undefined;
    statistics ??= new FileStatistics(kernel, footerBytes(held));
    return statistics.boundsOf(number, firstLeaf, scalarOf(field.type).stored);
  }

  return footer.groups.filter((group) =>
    tests.every((test) => {
      const bounds = boundsOf(test, group);
      return !bounds || outcomesWithin(test, bounds, options) & test.outcomes;
    }),
  );
}
