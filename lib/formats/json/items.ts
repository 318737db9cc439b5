// JSON records as values, and back.

import { cloneBytes } from '../../base/bytes.js';
import { inputError } from '../../base/errors.js';
import type { Workspace } from '../../engine/workspace.js';
import { Payload, Syntax } from '../../kernel/protocol.js';
import { setMember } from '../cells/items.js';
import type { ItemFormat } from '../item-format.js';
import { TextFiles } from '../text/files.js';
import { openText } from '../text/input.js';
import { type ItemReader, itemsOf } from '../text/source.js';
import { folderMembers, JsonSource, readJsonHeader } from './source.js';
import { hasLongDigitRun, parseJson, stringifyJson } from './values.js';

function valueReader(space: Workspace, source: JsonSource): ItemReader {
  const { dialect } = source.files.first!;
  const members = folderMembers(source.files.first!).map(
    ([name, json]) => [name, JSON.parse(json) as unknown] as const,
  );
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
      if (members.length > 0 && typeof value === 'object' && !Array.isArray(value))
        for (const [name, member] of members) if (!Object.hasOwn(value, name)) setMember(value, name, member);
      return source.withoutNullWords(value);
    };
  };
}

function reader(format: 'ndjson' | 'json'): ItemFormat['read'] {
  return async function* (space, bytes, options) {
    const files = await TextFiles.open(space, [bytes], { ...options, format }, readJsonHeader);
    if (!files.first) return;
    const source = new JsonSource(space, files);
    const screen = await options.screen?.(space, source, options);
    yield* itemsOf(space, source, { payload: Payload.None }, valueReader(space, source), screen);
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
