// The text of a cursor. Users store it, so every release must read every version. test/load/cursors.json has some of each.
//
// Version 1 is "1." and then, as base64url of zlib, a JSON array: see `Stored`.

import { optionError, show } from '../base/errors.js';
import { MiB } from '../base/options.js';
import { withZlib } from '../base/system.js';
import type { TextStart } from '../engine/rows.js';
import type { TextInput } from '../formats/text/input.js';
import type { Fingerprint } from '../io/fingerprint.js';
import { Cast, DayOrder, DecimalMark } from '../kernel/protocol.js';
import type { DataType } from '../types/data-type.js';
import type { Guess } from '../types/guess.js';

/** Where a cursor's count begins, and what that file then held. */
export interface FileMark extends Fingerprint, TextStart {
  /** Whether the count includes the record that the file then ended with. */
  isAtEnd: boolean;
}

export interface Cursor {
  /** Of the steps. */
  signature: string;
  /** Of the files that may not change: those before the marked one, or else all. */
  files: string;
  /** For rows that come straight from files of text. */
  mark?: FileMark;
  /** How many rows have been taken since the mark, or else of all that the last blocking step gives. */
  count: number;
  /** Without a mark: a hash of the places of those rows. */
  digest: number;
  /** If the last of them was taken only in part: how many of its rows, for each `flatMap` in turn. */
  parts: number[];
  rejects?: Fingerprint;
  guesses?: TextInput['guesses'];
}

type Stored = [
  signature: string,
  files: string,
  count: number,
  digest: number,
  parts: number[],
  rejects: [size: number, hash: string] | null,
  mark: [input: number, size: number, hash: string, isAtEnd: boolean, offset?: number, line?: number] | null,
  guesses: string[] | null,
  layout?: NonNullable<TextStart['layout']> | null,
];

const VERSION = 1;

// A guess is a digit for each of these lists, so they may grow only at their ends. `Cast.String` stands for any named type.
const CASTS = [
  Cast.Text,
  Cast.NullableText,
  Cast.GuessedNumber,
  Cast.GuessedBoolean,
  Cast.GuessedDate,
  Cast.GuessedInstant,
  Cast.String,
];
const KINDS = ['text', 'num', 'bool', 'date', 'timestamp'];
const MOSTS: Guess['most'][] = [
  'numbers',
  'codes',
  'amounts',
  'dates',
  'booleans',
  'yes or no',
  'text',
  'nothing',
];
const MARKS = [undefined, DecimalMark.Comma, DecimalMark.Point];
const DAY_ORDERS = [undefined, DayOrder.DayFirst, DayOrder.MonthFirst];
const FLAGS = [undefined, false, true];

type ColumnGuess = NonNullable<Cursor['guesses']>[number];

function formatGuess({ guess, decimalComma }: ColumnGuess): string {
  if (!guess?.most) return '';
  return [
    CASTS.indexOf(Math.min(guess.cast, Cast.String)),
    KINDS.indexOf(guess.type.kind),
    MOSTS.indexOf(guess.most),
    MARKS.indexOf(guess.decimalMark),
    DAY_ORDERS.indexOf(guess.dayOrder),
    FLAGS.indexOf(guess.hasNullWords),
    FLAGS.indexOf(decimalComma),
  ].join('');
}

function parseGuess(digits: string): ColumnGuess {
  if (digits === '') return {};
  const [cast, kind, most, mark, dayOrder, hasNullWords, decimalComma] = Array.from(digits, Number);
  const guess: Guess = {
    cast: CASTS[cast],
    type: { kind: KINDS[kind] } as DataType,
    most: MOSTS[most],
    decimalMark: MARKS[mark],
    dayOrder: DAY_ORDERS[dayOrder],
    hasNullWords: !!FLAGS[hasNullWords],
  };
  return { guess, decimalComma: FLAGS[decimalComma] };
}

export function formatCursor({
  signature,
  files,
  count,
  digest,
  parts,
  rejects,
  mark,
  guesses,
}: Cursor): string {
  const at: [number?, number?] = mark?.at ? [mark.at.offset, mark.at.line] : [];
  const stored: Stored = [
    signature,
    files,
    count,
    digest,
    parts,
    rejects ? [rejects.size, rejects.hash] : null,
    mark ? [mark.input, mark.size, mark.hash, mark.isAtEnd, ...at] : null,
    guesses?.map(formatGuess) ?? null,
    mark?.layout ?? null,
  ];
  return `${VERSION}.${withZlib((zlib) => zlib.deflateSync(JSON.stringify(stored))).toString('base64url')}`;
}

function cursorOf([signature, files, count, digest, parts, rejects, mark, guesses, layout]: Stored): Cursor {
  const cursor: Cursor = { signature, files, count, digest, parts, guesses: guesses?.map(parseGuess) };
  if (rejects) cursor.rejects = { size: rejects[0], hash: rejects[1] };
  if (!mark) return cursor;
  const [input, size, hash, isAtEnd, offset, line] = mark;
  return {
    ...cursor,
    mark: {
      input,
      size,
      hash,
      isAtEnd,
      layout: layout ?? undefined,
      at: offset === undefined ? undefined : { offset, line: line! },
    },
  };
}

export function parseCursor(text: unknown): Cursor {
  const [, version, body] = (typeof text === 'string' && /^(\d+)\.([\w-]+)$/.exec(text.trim())) || [];
  if (Number(version) > VERSION)
    throw optionError(`after is a cursor of version ${version}, which needs a later release of Spillway`);
  try {
    const json = withZlib((zlib) =>
      zlib.inflateSync(Buffer.from(body!, 'base64url'), { maxOutputLength: MiB }),
    );
    return cursorOf(JSON.parse(json.toString()) as Stored);
  } catch {
    throw optionError(`after must be a whole cursor, as forEach gave it, but is ${show(text)}`);
  }
}
