import { isUtf8 } from 'node:buffer';
import { types } from 'node:util';
import split2 from '#split2';
import { cloneBytes, LF } from '../../base/bytes.js';
import { Mismatch } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ItemFormat, Items } from '../item-format.js';
import { notUtf8, tooLong } from '../problems.js';
import { readChunk } from '../text/chunks.js';
import { openText, type TextInput } from '../text/input.js';
import { readLinesHeader } from './rows.js';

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

/** Decodes whole lines. split2 gets nothing else, since it is quadratic on a line that comes in pieces. */
function lineDecoder({ monitor }: Workspace, input: TextInput): (bytes: Buffer) => Items {
  const { terminator } = input.dialect;
  const ending = String.fromCharCode(terminator);
  let decoded: Items;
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

export const lines: ItemFormat = {
  open: (space, source, options) => openText(space, source, { ...options, format: 'lines' }, readLinesHeader),

  async *read(space, source, options) {
    const input = await lines.open!(space, source, options);
    if (!input) return;
    const decode = lineDecoder(space, input);
    function itemsIn(bytes: Buffer): Items {
      if (options.unsplit) {
        const { line } = input!;
        input!.line += space.kernel.local.count(bytes.byteOffset, bytes.byteOffset + bytes.length, LF);
        return { items: [cloneBytes(bytes)], lines: [line] };
      }
      if (options.buffers) {
        const items = splitBytes(cloneBytes(bytes), LF);
        return { items, lines: items.map(() => input!.line++) };
      }
      const decoded = decode(bytes);
      if (decoded.lines[0] === 1) decoded.items[0] = (decoded.items[0] as string).replace(/^\ufeff/, '');
      return decoded;
    }
    for await (const bytes of wholeLines(space, input)) {
      if (options.comment === undefined) {
        yield itemsIn(bytes);
        continue;
      }
      for (const part of cutAtComments(bytes, Buffer.from(options.comment))) {
        if (part) yield itemsIn(part);
        else input.line++;
      }
    }
  },

  createFormatter: ({ unsplit }) => ({
    format(item) {
      if (unsplit) return item as Buffer;
      if (typeof item === 'number' || typeof item === 'bigint') return `${item}\n`;
      if (typeof item === 'string' && !item.includes('\n') && item.isWellFormed()) return `${item}\n`;
      if (types.isUint8Array(item) && !item.includes(LF)) return Buffer.concat([item, Buffer.of(LF)]);
      throw new Mismatch('one line of well-formed text, a Buffer or a number', item);
    },
    end: () => '',
  }),
};
