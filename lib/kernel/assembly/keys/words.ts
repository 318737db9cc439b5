// Words that stand for a value: booleans as people write them, and the usual ones for no value at all.

import { Problem } from '../../protocol';
import {
  BACKSLASH,
  byteAt,
  char,
  isDigit,
  MINUS,
  POINT,
  skipBlanks,
  startsWithWord,
  toLower,
  trimBlanks,
} from '../bytes';
import { fail } from '../scratch';

export const NOT_A_BOOLEAN = -1;

/** In either case. @inline */
function isWord(start: usize, end: usize, word: string): bool {
  return end - start == <usize>word.length && startsWithWord(start, end, word);
}

/** 1, 0 or NOT_A_BOOLEAN, as the two functions below. */
export function readTrueOrFalse(start: usize, end: usize): i32 {
  return isWord(start, end, 'true') ? 1 : isWord(start, end, 'false') ? 0 : NOT_A_BOOLEAN;
}

export function readYesOrNo(start: usize, end: usize): i32 {
  return isWord(start, end, 'yes') ? 1 : isWord(start, end, 'no') ? 0 : NOT_A_BOOLEAN;
}

/** Reads any spelling that a named type takes, or fails. */
export function readBoolean(start: usize, end: usize): i32 {
  start = skipBlanks(start, end);
  end = trimBlanks(start, end);
  if (isWord(start, end, 't') || isWord(start, end, '1')) return 1;
  if (isWord(start, end, 'f') || isWord(start, end, '0')) return 0;
  const value = max(readTrueOrFalse(start, end), readYesOrNo(start, end));
  if (value == NOT_A_BOOLEAN) fail(Problem.NotABoolean);
  return value;
}

/** What a spreadsheet saves for a formula that failed. The text has no blanks around it. */
export function isSheetError(start: usize, end: usize): bool {
  return (
    byteAt(start) == char('#') &&
    (isWord(start, end, '#div/0!') ||
      isWord(start, end, '#value!') ||
      isWord(start, end, '#ref!') ||
      isWord(start, end, '#name?') ||
      isWord(start, end, '#num!') ||
      isWord(start, end, '#null!') ||
      isWord(start, end, '#spill!') ||
      isWord(start, end, '#calc!'))
  );
}

function matchesUsualNull(start: usize, end: usize): bool {
  const lead = toLower(byteAt(start));
  if (end - start == 1) return lead == MINUS || lead == char('?') || lead == POINT;
  if (lead == char('#'))
    return isWord(start, end, '#n/a') || isWord(start, end, '#na') || isSheetError(start, end);
  if (lead != char('n'))
    return isWord(start, end, '--') || (lead == BACKSLASH && isWord(start + 1, end, 'n'));
  return (
    isWord(start, end, 'na') ||
    isWord(start, end, 'n/a') ||
    isWord(start, end, 'null') ||
    isWord(start, end, 'nan') ||
    isWord(start, end, 'none') ||
    isWord(start, end, 'nil')
  );
}

/** The text is not empty, and has no blanks around it. @inline */
export function isUsualNull(start: usize, end: usize): bool {
  return !isDigit(byteAt(start)) && matchesUsualNull(start, end);
}
