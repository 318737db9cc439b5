// Finds the pages of one column chunk, and their levels. Every size is checked before it is used.

import type { Encoding } from 'hyparquet/src/types.js';
import { inputError, limitError, show } from '../../base/errors.js';
import { formatSize, GiB, KiB, MiB } from '../../base/options.js';
import { crc32 } from '../../base/system.js';
import type { Workspace } from '../../engine/workspace.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import { type OpenFile, readInto, readRange } from '../held-file.js';
import { PageBody, type StoredPage, wrongSize } from './body.js';
import { INFLATERS } from './codecs.js';
import { type Chunk, encrypted } from './footer.js';
import { library } from './library.js';
import { type Fields, readStruct } from './thrift.js';

/** Writers aim at a megabyte. */
export const MAX_PAGE_SIZE = GiB;

/** A header is this short, unless it has the statistics of long values. */
const USUAL_HEADER = KiB;
const MAX_HEADER = 16 * MiB;

const CHECKED_AT_ONCE = 256 * KiB;

const NO_LEVELS: Span = { start: 0, end: 0 };
const OUTSIDE = 'levels lie outside their page';

export interface Page {
  isDictionary: boolean;
  /** Of its entries, or of its levels. */
  count: number;
  encoding: Encoding;
  repetitions: Span;
  definitions: Span;
  /** It is at the values. */
  body: PageBody;
}

/** Which levels a leaf stores. */
export interface HasLevels {
  repetitions: boolean;
  definitions: boolean;
}

interface Header {
  /** The type, the size, the size as it is stored, and the checksum. */
  field_1: number;
  field_2: number;
  field_3: number;
  field_4?: number;
  /** Of a data page, a dictionary page, and a data page of version 2. */
  field_5?: Fields;
  field_7?: Fields;
  field_8?: Fields;
}

function checkedSize(size: unknown, most: number, problem: string): number {
  if (typeof size === 'number' && size >= 0 && size <= most) return size;
  throw new Error(problem);
}

function levelsIn(body: PageBody, size: unknown): Promise<Span> {
  return body.take(checkedSize(size, body.left, OUTSIDE));
}

let checked: Buffer | undefined;

/** It is checked before any of it is used, though it may then be read in parts. */
function checksumOf(file: OpenFile, { start, end }: Span): number {
  let sum = 0;
  checked ??= Buffer.allocUnsafe(CHECKED_AT_ONCE);
  for (let at = start; at < end; at += checked.length) {
    const piece = checked.subarray(0, end - at);
    readInto(file, at, piece);
    sum = crc32(piece, sum);
  }
  return sum;
}

export class PageReader {
  readonly #space: Workspace;
  readonly #file: OpenFile;
  readonly #chunk: Chunk;
  readonly #has: HasLevels;
  /** Those of the current page. */
  readonly #bodies: PageBody[] = [];
  #at: number;
  #valuesLeft: number;

  constructor(space: Workspace, file: OpenFile, column: string, chunk: Chunk, has: HasLevels) {
    const { codec, isEncrypted } = chunk;
    if (isEncrypted) throw encrypted(file.name, `the column ${show(column)}`);
    if (codec !== 'SNAPPY' && !INFLATERS[codec])
      throw inputError(
        `the column ${show(column)} is compressed with ${codec ?? 'a codec that is not known'}, which cannot be read`,
        { file: file.name, advice: 'write it with Snappy, gzip, Brotli, zstd or LZ4' },
      );
    this.#space = space;
    this.#file = file;
    this.#chunk = chunk;
    this.#has = has;
    this.#at = chunk.start;
    this.#valuesLeft = chunk.values;
  }

  /** Whether the current page is the last. */
  get isDone(): boolean {
    return this.#valuesLeft === 0;
  }

  /** Gives a dictionary or a data page, which lasts until the next is asked for. */
  async next(): Promise<Page> {
    for (;;) {
      this.release();
      const header = this.#readHeader();
      const stored = this.#storedPage(header);
      const type = library.PageTypes[header.field_1];
      if (type === 'DATA_PAGE') return this.#firstVersion(header.field_5!, this.#bodyOf(stored));
      if (type === 'DATA_PAGE_V2') return this.#secondVersion(header.field_8!, stored);
      if (type === 'DICTIONARY_PAGE') {
        const count = checkedSize(
          header.field_7!.field_1,
          stored.size,
          'a dictionary has more entries than bytes',
        );
        const body = this.#bodyOf(stored);
        return {
          isDictionary: true,
          count,
          encoding: 'PLAIN',
          body,
          repetitions: NO_LEVELS,
          definitions: NO_LEVELS,
        };
      }
      if (type !== 'INDEX_PAGE') throw new Error('a page is of no known type');
    }
  }

  release(): void {
    for (const body of this.#bodies.splice(0)) body.release();
  }

  #bodyOf(stored: StoredPage): PageBody {
    this.#bodies.push(new PageBody(this.#space, this.#file, stored));
    return this.#bodies.at(-1)!;
  }

  get #bytesLeft(): number {
    return this.#chunk.start + this.#chunk.size - this.#at;
  }

  #readHeader(): Header {
    this.#space.checkOpen();
    const most = Math.min(this.#bytesLeft, MAX_HEADER);
    for (let size = USUAL_HEADER; ; size *= 16) {
      const bytes = readRange(this.#file, this.#at, Math.min(size, most));
      try {
        const [header, length] = readStruct<Header>(bytes);
        this.#at += length;
        return header;
      } catch (cause) {
        if (size >= most) throw new Error('a page has no header', { cause });
      }
    }
  }

  #storedPage({ field_2: size, field_3: claimed, field_4: checksum }: Header): StoredPage {
    const length = checkedSize(claimed, this.#bytesLeft, 'a page lies outside its column');
    if (typeof size !== 'number' || size < 0) throw wrongSize();
    if (Math.max(size, length) > MAX_PAGE_SIZE)
      throw limitError(`a page has more than ${formatSize(MAX_PAGE_SIZE)}`, {
        file: this.#file.name,
        advice: 'write it with smaller row groups',
      });
    const stored = { start: this.#at, end: (this.#at += length), codec: this.#chunk.codec, size };
    if (checksum !== undefined && checksumOf(this.#file, stored) !== checksum >>> 0)
      throw new Error('a page fails its checksum');
    return stored;
  }

  #countOf({ field_1: claimed }: Fields): number {
    const count = checkedSize(claimed, this.#valuesLeft, 'a page has more values than its column');
    this.#valuesLeft -= count;
    return count;
  }

  /** Its levels are compressed with its values, each kind after its length. */
  async #firstVersion(header: Fields, body: PageBody): Promise<Page> {
    const levels = async (areStored: boolean, encoding: unknown): Promise<Span> => {
      if (!areStored) return NO_LEVELS;
      if (library.Encodings[encoding as number] !== 'RLE')
        throw new Error('its levels have no known encoding');
      const { start } = await levelsIn(body, 4);
      return levelsIn(body, this.#space.kernel.heap.view.getUint32(start, true));
    };
    return {
      ...{ isDictionary: false, body },
      count: this.#countOf(header),
      encoding: library.Encodings[header.field_2 as number],
      repetitions: await levels(this.#has.repetitions, header.field_4),
      definitions: await levels(this.#has.definitions, header.field_3),
    };
  }

  /** Only its values are compressed, if any are. */
  async #secondVersion(header: Fields, stored: StoredPage): Promise<Page> {
    const { field_5: definitions, field_6: repetitions, field_7: isCompressed } = header;
    const size = checkedSize(
      Number(repetitions) + Number(definitions),
      Math.min(sizeOf(stored), stored.size),
      OUTSIDE,
    );
    const start = stored.start + size;
    const levels = this.#bodyOf({ start: stored.start, end: start, codec: 'UNCOMPRESSED', size });
    const codec = isCompressed === false ? 'UNCOMPRESSED' : stored.codec;
    return {
      isDictionary: false,
      count: this.#countOf(header),
      encoding: library.Encodings[header.field_4 as number],
      repetitions: await levelsIn(levels, repetitions),
      definitions: await levelsIn(levels, definitions),
      body: this.#bodyOf({ start, end: stored.end, codec, size: stored.size - size }),
    };
  }
}
