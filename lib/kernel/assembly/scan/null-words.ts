// Words that stand for no value: the user's own, in any column, and the usual ones, in a column of a type.

import { Observation } from '../../protocol';
import { byteAt, find, isDigit, LF, sameBytes, skipBlanks, trimBlanks } from '../bytes';
import { isSheetError, isUsualNull } from '../keys/words';
import { observeRow } from '../observations';

let nullWords: usize = 0;
let nullWordsEnd: usize = 0;
/** A bit for each length that a null word has, modulo 64. */
let nullLengths: u64 = 0;

/** One word on each line. */
export function setNullWords(start: usize, end: usize): void {
  nullWords = start;
  nullWordsEnd = end;
  nullLengths = 0;
  for (let word = start, wordEnd = start; word < end; word = wordEnd + 1) {
    wordEnd = find(word, end, LF);
    nullLengths |= (<u64>1) << (wordEnd - word);
  }
}

/** @inline */
export function hasNullWords(): bool {
  return nullLengths != 0;
}

function matchesNullWord(start: usize, length: usize): bool {
  for (let word = nullWords, wordEnd = word; word < nullWordsEnd; word = wordEnd + 1) {
    wordEnd = find(word, nullWordsEnd, LF);
    if (wordEnd - word == length && sameBytes(word, start, length)) return true;
  }
  return false;
}

/** @inline */
export function isNullWord(start: usize, end: usize): bool {
  return ((nullLengths >> (end - start)) & 1) != 0 && matchesNullWord(start, end - start);
}

function isBlankOrUsualNull(start: usize, end: usize): bool {
  start = skipBlanks(start, end);
  end = trimBlanks(start, end);
  if (start >= end) return true;
  if (isSheetError(start, end)) observeRow(Observation.SheetError, start, end);
  return isUsualNull(start, end);
}

/** For a column of numbers, dates or booleans. @inline */
export function standsForNothing(start: usize, end: usize): bool {
  return start < end && !isDigit(byteAt(start)) && isBlankOrUsualNull(start, end);
}
