// Lines as strings or Buffers, without a scan.

import { isUtf8 } from 'node:buffer';
import { cloneBytes, CR, LF, TEXT_PIECE } from '../../base/bytes.js';
import { KiB } from '../../base/options.js';
import type { Put } from '../../cells/object-sink.js';
import { tooLong } from '../../cells/problems.js';
import type { Workspace } from '../../engine/workspace.js';
import { notUtf8 } from '../../types/names.js';
import { readChunk } from '../text/chunks.js';
import type { OpenOptions, TextInput } from '../text/input.js';

/** Small enough that a chunk's items die young. */
const CHUNK_SIZE = 64 * KiB;

/** Whole lines, which last until the next are asked for. The caller keeps `input.line` up to date. */
async function* wholeLines(space: Workspace, input: TextInput): AsyncGenerator<Buffer> {
  const { heap } = space.kernel;
  const { dialect, maxRecordSize, source } = input;
  const overLimit = (line: number): Error =>
    tooLong({ ...dialect, maxRecordSize }, { file: source.name, line });
  for (;;) {
    const chunk = await readChunk(space.kernel, input, CHUNK_SIZE, 'one');
    if (chunk === 'end') return;
    if (typeof chunk === 'string') throw overLimit(input.line);
    const bytes = heap.slice(chunk);
    const long =
      bytes.length > maxRecordSize
        ? splitBytes(bytes, dialect.terminator).findIndex(({ length }) => length > maxRecordSize)
        : -1;
    if (long >= 0) throw overLimit(input.line + long);
    space.monitor.counters.bytesRead += bytes.length;
    yield bytes;
    heap.free(chunk.region);
    await space.checkpoint();
  }
}

function splitBytes(bytes: Buffer, terminator: number): Buffer[] {
  const lines = [];
  for (let start = 0, end; (end = bytes.indexOf(terminator, start)) >= 0; start = end + 1)
    lines.push(bytes.subarray(start, end));
  return lines;
}

/** The runs of whole lines between comments, and nothing for each comment. */
function* cutAtComments(bytes: Buffer, prefix: Buffer): Generator<Buffer | undefined> {
  let start = 0;
  for (let at = 0; (at = bytes.indexOf(prefix, at)) >= 0;) {
    const next = bytes.indexOf(LF, at) + 1;
    if (at === 0 || bytes[at - 1] === LF) {
      if (at > start) yield bytes.subarray(start, at);
      yield undefined;
      start = next;
    }
    at = next;
  }
  if (start < bytes.length) yield bytes.subarray(start);
}

/** Decodes whole lines of UTF-8. split2 gets nothing else, since it is quadratic on a line that comes in pieces. */
async function lineDecoder(terminator: number): Promise<(bytes: Buffer) => string[]> {
  const { default: split2 } = await import('#split2');
  let lines: string[] = [];
  const splitter = split2(String.fromCharCode(terminator), (line: string) => void lines.push(line));
  return (bytes) => {
    lines = [];
    for (let start = 0, end; start < bytes.length; start = end) {
      end = bytes.indexOf(terminator, Math.min(start + TEXT_PIECE, bytes.length - 1)) + 1;
      splitter.write(bytes.subarray(start, end));
    }
    return bytes.includes(CR) ? lines.map((line) => (line.endsWith('\r') ? line.slice(0, -1) : line)) : lines;
  };
}

export async function readLines(
  space: Workspace,
  input: TextInput,
  options: OpenOptions,
  put: Put,
): Promise<void> {
  const { terminator } = input.dialect;
  const decode = await lineDecoder(terminator);
  const file = input.source.name;

  async function putEach(items: (string | Buffer)[]): Promise<void> {
    for (let i = 0; i < items.length; i++) {
      const wait = put(items[i], { file, line: input.line++ });
      if (wait) await wait;
    }
  }

  function putText(bytes: Buffer): Promise<void> {
    const lines = decode(bytes);
    if (input.line === 1) lines[0] = lines[0].replace(/^\ufeff/, '');
    return putEach(lines);
  }

  async function putLines(bytes: Buffer): Promise<void> {
    if (options.unsplit) {
      const { line } = input;
      input.line += space.kernel.local.count(bytes.byteOffset, bytes.byteOffset + bytes.length, LF);
      return put(cloneBytes(bytes), { file, line });
    }
    if (options.buffers) return putEach(splitBytes(cloneBytes(bytes), LF));
    if (isUtf8(bytes)) return putText(bytes);
    for (const line of splitBytes(bytes, terminator)) {
      const record = Buffer.concat([line, Buffer.of(terminator)]);
      if (isUtf8(line)) await putText(record);
      else {
        const place = { file, line: input.line++ };
        space.monitor.reject(record, () => notUtf8(place));
      }
    }
  }

  for await (const bytes of wholeLines(space, input)) {
    for (const part of options.comment === undefined
      ? [bytes]
      : cutAtComments(bytes, Buffer.from(options.comment))) {
      if (part) await putLines(part);
      else input.line++;
    }
  }
}
