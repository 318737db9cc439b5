// The order that the options of a text sort ask for.

import { optionError } from '../base/errors.js';
import { checkChoice } from '../base/options.js';
import type { Ordering } from '../engine/workspace.js';
import type { OpenOptions } from '../formats/text/input.js';
import {
  checkTextOptions,
  TEXT_FORMATS,
  type TextFormat,
  type TextOptions,
} from '../formats/text/options.js';
import { KeyType } from '../kernel/protocol.js';
import type { FieldPlan } from '../kernel/tasks.js';
import { collatedOrder } from '../keys/collation.js';
import { parseGnuKeys } from '../keys/gnu-keys.js';
import { type KeyOptions, type KeySpec, parseKeySpecs, plainField, type Specs } from '../keys/key-spec.js';
import type { Selection } from './selection.js';

export interface TextOrderOptions extends TextOptions, KeyOptions, Selection {
  /** `lines` without `by`. With it, by default, what the name or the content of the input shows. */
  format?: TextFormat;
  /** Named keys, such as `['user', 'ts:desc']`. */
  by?: Specs;
  /** For lines: keys as GNU sort's `-k` takes them, such as `['1,1n', '2,2nr']`. */
  keys?: readonly string[];
  /** As GNU sort's `-r`. With `by`, it turns every key around. */
  reverse?: boolean;
  /** For lines: equal keys keep their order, as they always do with `by`. Otherwise the whole line decides. */
  stable?: boolean;
  /** For lines: they end with NUL. */
  zeroTerminated?: boolean;
  /** @internal The letters of GNU sort's global options, such as `bn`. */
  letters?: string;
}

export interface TextOrder {
  ordering: Ordering;
  open: OpenOptions;
  /** For lines. */
  gnuKeys?: FieldPlan[];
  /** Whether the line that breaks ties is in descending order. */
  reversesLines?: boolean;
  /** For other formats. CSV without `by` is ordered by all its columns. */
  namedKeys(width: number): KeySpec[];
}

/** What a global option means for a named key without a type. */
const LETTER_TYPES: Record<string, KeyType> = {
  n: KeyType.Num,
  g: KeyType.Num,
  f: KeyType.NoCase,
  V: KeyType.Natural,
};

function lineOrder(options: TextOrderOptions): TextOrder {
  const { keys = [], letters = '', reverse = false, stable, unique } = options;
  if (options.by !== undefined)
    throw optionError('lines have no names to sort by; use -k (keys), or another format');
  const gnuKeys = parseGnuKeys([keys].flat(), reverse ? `${letters}r` : letters);
  const valueBreaksTies = gnuKeys.length === 0 || !(stable || unique);
  return {
    ordering: { valueBreaksTies, order: collatedOrder([], options) },
    open: { ...options, format: 'lines' },
    gnuKeys,
    reversesLines: valueBreaksTies && reverse,
    namedKeys: () => [],
  };
}

function namedOrder(options: TextOrderOptions): TextOrder {
  const { by, format, letters = '', reverse = false } = options;
  if (options.keys?.length)
    throw optionError('-k (keys) applies to lines; name a column with --by, or number it with --no-header');
  if (options.zeroTerminated) throw optionError('-z (zeroTerminated) applies to lines, not to named keys');
  if (by === undefined && format!.endsWith('json'))
    throw optionError(`${format} needs --by, to say which fields to sort by`);
  if (letters && !(letters in LETTER_TYPES)) {
    throw optionError(
      `-${letters} does not apply to named keys; give each its type, as in name:nocase or size:num`,
    );
  }
  const adjusted = (key: KeySpec): KeySpec => ({
    ...key,
    type: key.type === KeyType.Auto && letters ? LETTER_TYPES[letters] : key.type,
    descending: key.descending !== reverse,
  });
  const keys = by === undefined ? [] : parseKeySpecs('by', by).map(adjusted);
  const allColumns = (width: number): KeySpec[] =>
    Array.from({ length: width }, (_, i) => adjusted(plainField(String(i + 1), KeyType.Auto)));
  return {
    ordering: { order: collatedOrder(keys, options) },
    open: { ...options, names: keys.map(({ name }) => name) },
    namedKeys: (width) => (by === undefined ? allColumns(width) : keys),
  };
}

/** Checks the options too. */
export function textOrder(options: TextOrderOptions): TextOrder {
  const format = options.format ?? (options.by === undefined ? 'lines' : undefined);
  if (format !== undefined) checkChoice('format', format, TEXT_FORMATS);
  checkTextOptions(options, format);
  return format === 'lines' ? lineOrder(options) : namedOrder(options);
}
