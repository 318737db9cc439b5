// JSON records as values, and back.

import { isAscii } from 'node:buffer';
import { inputError } from '../../base/errors.js';
import { Payload } from '../../kernel/protocol.js';
import { nullWordsOf } from '../../keys/key-spec.js';
import type { ItemFormat, ReadOptions } from '../item-format.js';
import { TextFiles } from '../text/files.js';
import { openText } from '../text/input.js';
import { itemsOf } from '../text/source.js';
import { JsonSource, readJsonHeader } from './source.js';
import { hasLongDigitRun, parseJson, stringifyJson } from './values.js';

/** A top-level member that is a null word becomes null. */
function clearNullWords(value: unknown, words: Set<string>): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, member] of Object.entries(value))
    if (typeof member !== 'object' && words.has(String(member)))
      Object.defineProperty(value, name, { value: null });
}

function valueReader(options: ReadOptions): Parameters<typeof itemsOf>[3] {
  const nullWords = new Set(nullWordsOf(options));
  return (bytes) => {
    const mayHaveLongInteger = hasLongDigitRun(bytes);
    // In ASCII a byte's position is its character's, so one decoding serves all records.
    const ascii = isAscii(bytes) ? bytes.toString('latin1') : undefined;
    return (_frame, start, end, place) => {
      const value = parseJson(
        ascii?.slice(start, end) ?? bytes.toString('utf8', start, end),
        mayHaveLongInteger,
      );
      if (value === null)
        return () =>
          inputError('a stream cannot carry a bare null', {
            ...place,
            advice: 'remove it, or wrap it in an object',
          });
      if (nullWords.size > 0) clearNullWords(value, nullWords);
      return value;
    };
  };
}

function reader(format: 'ndjson' | 'json'): ItemFormat['read'] {
  return async function* (space, source, options) {
    const files = await TextFiles.open(space, [source], { ...options, format }, readJsonHeader);
    if (files.first)
      yield* itemsOf(space, new JsonSource(space, files), { payload: Payload.None }, valueReader(options));
  };
}

export const ndjson: ItemFormat = {
  open: (space, source, options) => openText(space, source, { ...options, format: 'ndjson' }, readJsonHeader),
  read: reader('ndjson'),
  createFormatter: () => ({ format: (item) => `${stringifyJson(item)}\n`, end: () => '' }),
};

export const json: ItemFormat = {
  read: reader('json'),
  createFormatter() {
    let empty = true;
    return {
      format(item) {
        const text = `${empty ? '[' : ','}\n${stringifyJson(item)}`;
        empty = false;
        return text;
      },
      end: () => (empty ? '[]\n' : '\n]\n'),
    };
  },
};
