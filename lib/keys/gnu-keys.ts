// GNU sort's -k: F[.C][OPTS][,F[.C][OPTS]]

import { message, option, optionError, show } from '../base/errors.js';
import { KeyFlag, KeyType } from '../kernel/protocol.js';
import type { FieldPlan } from '../kernel/tasks.js';

const TYPES: Record<string, KeyType> = {
  g: KeyType.GnuGeneral,
  h: KeyType.GnuHuman,
  M: KeyType.GnuMonth,
  n: KeyType.GnuNumeric,
  V: KeyType.GnuVersion,
};
const FLAGS: Record<string, KeyFlag> = {
  d: KeyFlag.Dictionary,
  f: KeyFlag.FoldCase,
  i: KeyFlag.Printable,
  r: KeyFlag.Descending,
  R: KeyFlag.Random,
};

const POSITION = String.raw`(\d+)(?:\.(\d+))?([bdfgihMnrRV]*)`;
const KEY = new RegExp(`^${POSITION}(?:,${POSITION})?$`);

/** Beyond the end of any line. */
const FAR = 2 ** 31 - 1;

/** `b` applies to the end at which it is written. Any other letter applies to the whole key. */
function orderOf(atStart: string, atEnd: string): FieldPlan {
  const letters = [...new Set(atStart + atEnd)].sort();
  const kinds = new Set(
    letters.filter((letter) => /[ghMnVdiR]/.test(letter)).map((letter) => letter.replace(/[diR]/, 'V')),
  );
  if (kinds.size > 1)
    throw optionError(`the options -${letters.join('').replace(/[br]/g, '')} are incompatible`);

  let flags =
    (atStart.includes('b') ? KeyFlag.SkipStartBlanks : 0) | (atEnd.includes('b') ? KeyFlag.SkipEndBlanks : 0);
  for (const letter of letters) flags |= FLAGS[letter] ?? 0;
  const type = letters.includes('R') ? undefined : TYPES[letters.find((letter) => letter in TYPES) ?? ''];
  return { type: type ?? KeyType.GnuText, flags };
}

function parseKey(spec: string, globalLetters: string): FieldPlan {
  const match = KEY.exec(spec);
  if (!match)
    throw optionError(
      message`the key ${show(spec)} must be like 2,2n or 1.3,1.5r; for named keys, use ${option('by')}`,
    );
  const [, column, offset = '1', atStart, endColumn, endOffset = '0', atEnd = ''] = match;
  if ([column, offset, endColumn].some((count) => Number(count) === 0)) {
    throw optionError(`the key ${show(spec)} has a zero, but fields and characters count from 1`);
  }
  const count = (digits: string): number => Math.min(Number(digits), FAR);
  return {
    ...(atStart || atEnd ? orderOf(atStart, atEnd) : orderOf(globalLetters, globalLetters)),
    column: count(column) - 1,
    offset: count(offset) - 1,
    ...(endColumn && { endColumn: count(endColumn) - 1, endOffset: count(endOffset) }),
  };
}

/** A key without letters of its own takes the global ones. No key at all means the line's own bytes. */
export function parseGnuKeys(specs: readonly string[], globalLetters: string): FieldPlan[] {
  if (specs.length === 0 && /[^r]/.test(globalLetters)) return [parseKey('1', globalLetters)];
  return specs.map((spec) => parseKey(spec, globalLetters));
}
