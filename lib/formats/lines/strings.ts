// Lines as strings or Buffers, without a scan.

import { isUtf8 } from 'node:buffer';
import { cloneBytes, LF } from '../../base/bytes.js';
import { KiB } from '../../base/options.js';
import { type Put, putAll } from '../../cells/object-sink.js';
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

/** Lines, and the number of each. */
interface Lines {
  items: (string | Buffer)[];
  lines: number[];
}

/** Decodes whole lines. split2 gets nothing else, since it is quadratic on a line that comes in pieces. */
async function lineDecoder({ monitor }: Workspace, input: TextInput): Promise<(bytes: Buffer) => Lines> {
  const { default: split2 } = await import('#split2');
  const { terminator } = input.dialect;
  const ending = String.fromCharCode(terminator);
  let decoded: Lines;
  const splitter = split2(ending, (line: string) => {
    decoded.items.push(line.endsWith('\r') ? line.slice(0, -1) : line);
    decoded.lines.push(input.line++);
  });
  return (bytes) => {
    decoded = { items: [], lines: [] };
    if (isUtf8(bytes)) splitter.write(bytes);
    else {
      for (const line of splitBytes(bytes, terminator)) {
        const record = Buffer.concat([line, Buffer.from(ending)]);
        if (isUtf8(line)) splitter.write(record);
        else {
          const place = { file: input.source.name, line: input.line++ };
          monitor.reject(record, () => notUtf8(place));
        }
      }
    }
    return decoded;
  };
}

export async function readLines(
  space: Workspace,
  input: TextInput,
  options: OpenOptions,
  put: Put,
): Promise<void> {
  const decode = await lineDecoder(space, input);
  const file = input.source.name;

  function linesIn(bytes: Buffer): Lines {
    if (options.unsplit) {
      const { line } = input;
      input.line += space.kernel.local.count(bytes.byteOffset, bytes.byteOffset + bytes.length, LF);
      return { items: [cloneBytes(bytes)], lines: [line] };
    }
    if (options.buffers) {
      const items = splitBytes(cloneBytes(bytes), LF);
      return { items, lines: items.map(() => input.line++) };
    }
    const decoded = decode(bytes);
    if (decoded.lines[0] === 1) decoded.items[0] = (decoded.items[0] as string).replace(/^\ufeff/, '');
    return decoded;
  }

  for await (const bytes of wholeLines(space, input)) {
    for (const part of options.comment === undefined
      ? [bytes]
      : cutAtComments(bytes, Buffer.from(options.comment))) {
      if (part) await putAll(linesIn(part), put, (line) => ({ file, line }));
      else input.line++;
    }
  }
}
