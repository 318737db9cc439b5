// JSON records as values, and back.

import { cloneBytes } from '../../base/bytes.js';
import { inputError } from '../../base/errors.js';
import type { Workspace } from '../../engine/workspace.js';
import { Payload, Syntax } from '../../kernel/protocol.js';
import { nullWordsOf } from '../../keys/key-spec.js';
import type { ItemFormat, ReadOptions } from '../item-format.js';
import { TextFiles } from '../text/files.js';
import { openText, type TextInput } from '../text/input.js';
import { type ItemReader, itemsOf } from '../text/source.js';
import { JsonSource, readJsonHeader } from './source.js';
import { hasLongDigitRun, parseJson, stringifyJson } from './values.js';

/** A top-level member that is a null word becomes null. */
function clearNullWords(value: unknown, words: Set<string>): void {
  if (typeof value !== 'object' || value === null) return;
  for (const [name, member] of Object.entries(value))
    if (typeof member !== 'object' && words.has(String(member)))
      Object.defineProperty(value, name, { value: null });
}

function valueReader(space: Workspace, { dialect }: TextInput, options: ReadOptions): ItemReader {
  const nullWords = new Set(nullWordsOf(options));
  return ({ text, placeAt }) => {
    const { heap } = space.kernel;
    const mayHaveLongInteger = hasLongDigitRun(heap.slice(text));
    // One decoding of all lines costs far less than one for each.
    const lines =
      dialect.syntax === Syntax.Ndjson
        ? cloneBytes(heap.slice(text)).toString().split(String.fromCharCode(dialect.terminator))
        : undefined;
    const firstLine = placeAt(text.start).line;
    return (frame, place) => {
      const value = parseJson(
        lines?.[place.line - firstLine] ?? heap.slice(frame.recordSpan()).toString(),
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
      yield* itemsOf(
        space,
        new JsonSource(space, files),
        { payload: Payload.None },
        valueReader(space, files.first, options),
      );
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
