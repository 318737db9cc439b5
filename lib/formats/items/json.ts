import { type ErrorDetails, inputError, withoutStack } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import { MAX_JSON_DEPTH, Payload } from '../../kernel/protocol.js';
import { openText } from '../text/open.js';
import { invalidJson, tooDeep } from '../text/problems.js';
import type { ItemFormat, Items } from './item-format.js';
import { hasLongDigitRun, isTooDeep, parseJson, stringifyJson } from './json-text.js';
import { lineDecoder, wholeLines } from './lines.js';
import { scannedItems } from './records.js';

/** The value, or an `Explain` that says why there is none. */
function itemOf(text: string, mayHaveLongInteger: boolean, place: ErrorDetails): unknown {
  let value: unknown;
  try {
    value = parseJson(text, mayHaveLongInteger);
  } catch {
    return () => invalidJson(text, place);
  }
  if (value === null)
    return () => inputError('a stream cannot carry a bare null; remove it, or wrap it in an object', place);
  return text.length > 2 * MAX_JSON_DEPTH && isTooDeep(value) ? () => tooDeep(place) : value;
}

export const ndjson: ItemFormat = {
  async *read(space, source, options) {
    const input = await openText(space, source, { ...options, format: 'ndjson' });
    if (!input) return;
    const decode = lineDecoder(space, input);
    for await (const bytes of wholeLines(space, input)) {
      const mayHaveLongInteger = hasLongDigitRun(bytes);
      const { items: texts, lines } = decode(bytes);
      const found: Items = { items: [], lines: [] };
      const bad: [string, Explain][] = [];
      withoutStack(() => {
        for (let i = 0; i < texts.length; i++) {
          const text = texts[i] as string;
          if (text[0] !== '{' && /^[ \t\r]*$/.test(text)) {
            space.monitor.counters.emptyRows++;
            continue;
          }
          const item = itemOf(text, mayHaveLongInteger, { file: source.name, line: lines[i] });
          if (typeof item === 'function') {
            bad.push([text, item as Explain]);
          } else {
            found.items.push(item);
            found.lines.push(lines[i]);
          }
        }
      });
      for (const [text, explain] of bad) space.monitor.reject(Buffer.from(text + input.lineEnding), explain);
      yield found;
    }
  },

  createFormatter: () => ({ format: (item) => `${stringifyJson(item)}\n`, end: () => '' }),
};

export const json: ItemFormat = {
  async *read(space, source, options) {
    const input = await openText(space, source, { ...options, format: 'json' });
    if (!input) return;
    yield* scannedItems(space, input, Payload.Record, ({ bytes, valueStart, end }, place) =>
      itemOf(bytes.toString('utf8', valueStart, end), true, place),
    );
  },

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
