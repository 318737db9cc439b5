import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';

const CHUNK = 1 << 16;

/** The same for every JavaScript contestant. */
export const WRITE_BUFFER = 4 * CHUNK;

/** Yields a file's lines in arrays, since an await for each line would cost more than the line. */
export async function* readBatches(file, encoding = 'utf8') {
  let tail = '';
  for await (const chunk of createReadStream(file, { encoding, highWaterMark: CHUNK })) {
    const lines = chunk.split('\n');
    lines[0] = tail + lines[0];
    tail = lines.pop();
    yield lines;
  }
  if (tail !== '') throw new Error(`${file} does not end with a newline`);
}

/** Writes `format(item)` as one line for each item of an iterable, synchronous or not. */
export function writeLines(file, items, format = String) {
  const chunks = Symbol.iterator in items ? joinSync : joinAsync;
  return pipeline(chunks(items, format), createWriteStream(file, { highWaterMark: WRITE_BUFFER }));
}

function* joinSync(items, format) {
  let text = '';
  for (const item of items) {
    text += `${format(item)}\n`;
    if (text.length < CHUNK) continue;
    yield text;
    text = '';
  }
  yield text;
}

async function* joinAsync(items, format) {
  let text = '';
  for await (const item of items) {
    text += `${format(item)}\n`;
    if (text.length < CHUNK) continue;
    yield text;
    text = '';
  }
  yield text;
}
