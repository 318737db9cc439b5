// The sort of the command and of `sortTextStream`: of lines as GNU sort has it, or else by named keys.

import { message, option, optionError } from '../base/errors.js';
import { checkInteger } from '../base/options.js';
import type { InputFormat } from '../formats/registry.js';
import type { OpenOptions } from '../formats/text/input.js';
import type { TableOptions } from '../formats/text/options.js';
import { KeyFlag, KeyType } from '../kernel/protocol.js';
import { parseGnuKeys } from '../keys/gnu-keys.js';
import { type KeySpec, needsCollator, type Specs } from '../keys/key-spec.js';
import { seedOf, type ShuffleOptions } from '../keys/random.js';
import type { Selection } from '../operators/sort.js';
import type { Plan, Sort } from './nodes.js';
import { changedKey, sortStep } from './steps.js';

export interface TextOrderOptions extends Omit<TableOptions, 'parse' | 'withFile'> {
  /** `lines` without `by`. With it, by default, what the name or the content of the input shows. */
  format?: InputFormat | undefined;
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

type Request = Omit<TextOrderOptions, 'format'> &
  OpenOptions &
  Selection &
  ShuffleOptions &
  Pick<Sort, 'mode' | 'fanIn'>;

/** What a global option means for a named key without a type. */
const LETTER_TYPES: Record<string, KeyType> = {
  n: KeyType.Num,
  g: KeyType.Num,
  f: KeyType.NoCase,
  V: KeyType.Natural,
};

function lineSort(input: Plan, options: Request): Sort {
  const { keys = [], letters = '', reverse = false, stable, unique, shuffle, seed } = options;
  if (options.per !== undefined)
    throw optionError(
      message`lines have no names for ${option('per')}; read them as CSV, with ${option('header', false)} and numbers as keys`,
    );
  if (options.by !== undefined)
    throw optionError(message`lines have no names to sort by; use ${option('keys')}, or another format`);
  const lineKeys = parseGnuKeys([keys].flat(), reverse ? `${letters}r` : letters);
  const isRandom = lineKeys.some(({ flags }) => flags & KeyFlag.Random);
  const valueBreaksTies = !shuffle && (lineKeys.length === 0 || !(stable || unique));
  const lines = { lineKeys, valueBreaksTies, reversesLines: valueBreaksTies && reverse };
  return { ...sortStep(input, { ...options, seed: undefined }), whole: undefined, lines, isRandom, seed };
}

function namedSort(input: Plan, options: Request): Sort {
  const { format, reverse = false, seed } = options;
  const letters = options.letters?.replace('R', '') ?? '';
  const isRandom = options.letters?.includes('R');
  if (options.keys?.length)
    throw optionError(
      message`${option('keys')} applies to lines; name a column with ${option('by')}, or number it with ${option('header', false)}`,
    );
  if (options.zeroTerminated)
    throw optionError(message`${option('zeroTerminated')} applies to lines, not to named keys`);
  if (letters && !(letters in LETTER_TYPES)) {
    throw optionError(
      `-${letters} does not apply to named keys; give each its type, as in name:nocase or size:num`,
    );
  }
  const sort = sortStep(input, { ...options, seed: undefined });
  if (isRandom && needsCollator([...sort.per, ...sort.by]))
    throw optionError('-R does not apply to locale keys; use nocase or text');
  const typeOf = ({ type }: Pick<KeySpec, 'type'>): Pick<KeySpec, 'type'> => ({
    type: type === KeyType.Auto && letters ? LETTER_TYPES[letters] : type,
  });
  const refusal = message`JSON needs ${option('by')}, to say which fields to sort by${isRandom ? ', or --shuffle in place of -R' : ''}`;
  const isWhole = !!sort.whole || (isRandom && sort.by.length === 0);
  if (isWhole && format?.endsWith('json')) throw optionError(refusal);
  const whole = isWhole ? { ...typeOf({ type: KeyType.Auto }), descending: reverse, refusal } : undefined;
  return { ...sort, by: sort.by.map((key) => changedKey(key, typeOf)), whole, isRandom, seed };
}

/** Without keys or a format the input is lines, unless its columns are needed. */
export function formatToSort({ format, by, per }: Request, needsColumns = false): string | undefined {
  return format ?? ((by ?? per) === undefined && !needsColumns ? 'lines' : undefined);
}

/** `format` must be the one that the input is read with. */
export function textSortStep(input: Plan, options: Request): Sort {
  const { format, mode, fanIn } = options;
  const sort = format === 'lines' ? lineSort(input, options) : namedSort(input, options);
  seedOf(sort, sort.isRandom);
  if (fanIn !== undefined) checkInteger('fanIn', fanIn, 2);
  return { ...sort, mode, fanIn };
}
