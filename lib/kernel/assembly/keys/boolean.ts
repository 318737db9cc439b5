// Booleans as people write them.

import { Problem } from '../../protocol';
import { putWord, skipBlanks, startsWithWord, trimBlanks } from '../bytes';
import { fail } from '../scratch';

/** @inline */
function isWord(start: usize, end: usize, word: string): bool {
  return end - start == <usize>word.length && startsWithWord(start, end, word);
}

/** Writes `true` or `false`, and returns its end. */
export function putBoolean(out: usize, start: usize, end: usize): usize {
  start = skipBlanks(start, end);
  end = trimBlanks(start, end);
  if (
    isWord(start, end, 'true') ||
    isWord(start, end, 'yes') ||
    isWord(start, end, 't') ||
    isWord(start, end, '1')
  )
    return putWord(out, 'true');
  if (
    isWord(start, end, 'false') ||
    isWord(start, end, 'no') ||
    isWord(start, end, 'f') ||
    isWord(start, end, '0')
  )
    return putWord(out, 'false');
  return fail(Problem.NotABoolean);
}
