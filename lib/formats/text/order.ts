// The order that the options of a text sort ask for.

import { message, option, optionError } from '../../base/errors.js';
import { checkChoice } from '../../base/options.js';
import type { SortKeys, Table } from '../../engine/rows.js';
import type { Ordering } from '../../engine/workspace.js';
import { KeyFlag, KeyType } from '../../kernel/protocol.js';
import { collatedOrder, orderOfKeys } from '../../keys/collation.js';
import { parseGnuKeys } from '../../keys/gnu-keys.js';
import {
  certainNames,
  type KeySpec,
  needsCollator,
  parseGroupKeys,
  parseKeySpecs,
  plainField,
  type Specs,
} from '../../keys/key-spec.js';
import { seedOf, type ShuffleOptions, withRanks } from '../../keys/random.js';
import type { OpenOptions } from './input.js';
import { checkTextOptions, INPUT_FORMATS, type TableOptions, type TextFormat } from './options.js';

export interface TextOrderOptions extends TableOptions {
  /** `lines` without `by`. With it, by default, what the name or the content of the input shows. */
  format?: TextFormat | undefined;
  /** Named keys, such as `['user', 'ts:desc']`. */
  by?: Specs | undefined;
  /** For lines: keys as GNU sort's `-k` takes them, such as `['1,1n', '2,2nr']`. */
  keys?: readonly string[] | undefined;
  /** As GNU sort's `-r`. With `by`, it turns every key around. */
  reverse?: boolean | undefined;
  /** For lines: equal keys keep their order, as they always do with `by`. Otherwise the whole line decides. */
  stable?: boolean | undefined;
  /** @internal The letters of GNU sort's global options, such as `bn`. */
  letters?: string;
}

type OrderOptions = Omit<TextOrderOptions, 'format'> &
  Pick<TableOptions, 'format'> & { unique?: boolean; per?: Specs };

export interface TextOrder {
  ordering: Ordering;
  open: OpenOptions;
  /** CSV without `by` is ordered by all its columns. */
  keysOf(table: Table): SortKeys;
}

/** What a global option means for a named key without a type. */
const LETTER_TYPES: Record<string, KeyType> = {
  n: KeyType.Num,
  g: KeyType.Num,
  f: KeyType.NoCase,
  V: KeyType.Natural,
};

export function allColumns({ columns }: Table): KeySpec[] {
  return columns.map((_, i) => ({ ...plainField(String(i + 1), KeyType.Auto), isNumbered: true }));
}

function lineOrder(options: OrderOptions, random: ShuffleOptions): TextOrder {
  const { keys = [], letters = '', reverse = false, stable, unique } = options;
  if (options.per !== undefined)
    throw optionError(
      message`lines have no names for ${option('per')}; read them as CSV, with ${option('header', false)} and numbers as keys`,
    );
  if (options.by !== undefined)
    throw optionError(message`lines have no names to sort by; use ${option('keys')}, or another format`);
  const lineKeys = parseGnuKeys([keys].flat(), reverse ? `${letters}r` : letters);
  const { shuffle: shuffles } = random;
  const seed = seedOf(
    { ...random, unique },
    lineKeys.some(({ flags }) => flags & KeyFlag.Random),
  );
  const valueBreaksTies = !shuffles && (lineKeys.length === 0 || !(stable || unique));
  return {
    ordering: { valueBreaksTies, order: collatedOrder([], options) },
    open: { ...options, format: 'lines', keepsTitles: true },
    keysOf: () => ({ lineKeys, seed, shuffles, reversesLines: valueBreaksTies && reverse }),
  };
}

function namedOrder(options: OrderOptions, random: ShuffleOptions): TextOrder {
  const { by, per, format, reverse = false, unique } = options;
  const { shuffle: shuffles } = random;
  const letters = options.letters?.replace('R', '') ?? '';
  const isRandom = options.letters?.includes('R');
  if (options.keys?.length)
    throw optionError(
      message`${option('keys')} applies to lines; name a column with ${option('by')}, or number it with ${option('header', false)}`,
    );
  if (options.zeroTerminated)
    throw optionError(message`${option('zeroTerminated')} applies to lines, not to named keys`);
  const needsKeys = (): Error =>
    optionError(
      message`JSON needs ${option('by')}, to say which fields to sort by${isRandom ? ', or --shuffle in place of -R' : ''}`,
    );
  const isByWholeRow = by === undefined && (isRandom || (per === undefined && !shuffles));
  if (isByWholeRow && format?.endsWith('json')) throw needsKeys();
  if (letters && !(letters in LETTER_TYPES)) {
    throw optionError(
      `-${letters} does not apply to named keys; give each its type, as in name:nocase or size:num`,
    );
  }
  const adjusted = (key: KeySpec, i: number): KeySpec => ({
    ...key,
    asName: key.asName && adjusted(key.asName, i),
    isRandom: isRandom && i === 0,
    type: key.type === KeyType.Auto && letters ? LETTER_TYPES[letters] : key.type,
    descending: key.descending !== reverse,
  });
  const groupKeys = parseGroupKeys(per);
  const keys = [...groupKeys, ...(by === undefined ? [] : parseKeySpecs('by', by).map(adjusted))];
  if (isRandom && needsCollator(keys))
    throw optionError('-R does not apply to locale keys; use nocase or text');
  const seed = seedOf({ ...random, unique }, isRandom);
  function wholeRow(table: Table): KeySpec[] {
    if (table.sparse) throw needsKeys();
    return allColumns(table).map(adjusted);
  }
  return {
    ordering: { order: withRanks(collatedOrder(keys, options), shuffles) },
    open: { ...options, names: certainNames(keys), keepsTitles: true },
    keysOf: (table) => ({
      keys: isByWholeRow ? [...keys, ...wholeRow(table)] : keys,
      groupOrder: orderOfKeys(groupKeys, options),
      seed,
      shuffles,
    }),
  };
}

/** Checks the options too. Without keys or a format the input is lines, unless its columns are needed. */
export function textOrder(
  options: OrderOptions,
  needsColumns = false,
  random: ShuffleOptions = {},
): TextOrder {
  const format =
    options.format ?? ((options.by ?? options.per) === undefined && !needsColumns ? 'lines' : undefined);
  if (format !== undefined) checkChoice('format', format, INPUT_FORMATS);
  checkTextOptions(options, format);
  return format === 'lines' ? lineOrder(options, random) : namedOrder(options, random);
}
