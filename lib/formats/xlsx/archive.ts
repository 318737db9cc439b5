// The parts of a workbook's zip archive, as the events of their XML.

import type { Readable } from 'node:stream';
import type { Entry, ZipFile } from 'yauzl';
import {
  inputError,
  limitError,
  type Message,
  message,
  option,
  reasonOf,
  SpillwayError,
} from '../../base/errors.js';
import { formatSize, KiB, MiB } from '../../base/options.js';
import { crc32 } from '../../base/system.js';
import { uninterrupted } from '../../base/workers.js';
import type { Workspace } from '../../engine/workspace.js';
import { COPY_AGAIN, type HeldFile, readInto, readRange } from '../held-file.js';

const READ_AT_ONCE = 64 * KiB;

/** Real sheets pack 5 to 50 times. A part of any size may pack this many, and a small one any number. */
const MAX_RATIO = 250;
const SMALL_PART = 32 * MiB;

/** The parser holds a tag or a text whole, and each element that is open. */
const MAX_TOKEN = 4 * MiB;
const MAX_DEPTH = 100;

const SAVE_AS = 'save it as .xlsx';

export type Attributes = Record<string, string | undefined>;

/** The names of elements come without their prefixes. */
export interface XmlHandlers {
  open(name: string, attributes: Attributes): void;
  close?(name: string): void;
  text?(text: string): void;
}

export function localName(name: string): string {
  return name.includes(':') ? name.slice(name.indexOf(':') + 1) : name;
}

export function damaged(file: string | undefined, cause: unknown, part?: string): SpillwayError {
  if (cause instanceof SpillwayError) return cause;
  const problem = `the workbook is damaged${part ? ` in ${part}` : ''}: ${reasonOf(cause).replace(/\.$/, '')}`;
  return inputError(problem, { file, cause, advice: COPY_AGAIN });
}

/** Says what the file is, if it is no zip archive. */
function checkStart(file: HeldFile): void {
  const start = readRange(file, 0, Math.min(file.size, READ_AT_ONCE));
  const refuse = (problem: string, advice: Message): never => {
    throw inputError(problem, { file: file.name, advice });
  };
  if (start.toString('latin1', 0, 2) === 'PK') return;
  if (start.toString('hex', 0, 4) !== 'd0cf11e0')
    refuse(
      'this is not a workbook',
      message`if it is text, name its format, as in ${option('format', 'csv')}`,
    );
  if (start.includes('EncryptionInfo', 0, 'utf16le'))
    refuse('the workbook is encrypted', 'save it without its password');
  refuse('this is an old .xls workbook, or an encrypted one', `${SAVE_AS}, without a password`);
}

async function openZip(space: Workspace, file: HeldFile): Promise<ZipFile> {
  const { default: yauzl } = await import('#yauzl');
  // Reads are synchronous, so that none is under way when the file is closed.
  function* pieces(start: number, end: number): Generator<Buffer> {
    for (let at = start; at < end; at += READ_AT_ONCE) {
      space.checkOpen();
      yield readRange(file, at, Math.min(READ_AT_ONCE, end - at));
    }
  }
  const reader = new (class extends yauzl.RandomAccessReader {
    override _readStreamForRange = (start: number, end: number): Readable =>
      process.getBuiltinModule('node:stream').Readable.from(pieces(start, end), { objectMode: false });
    override read(
      buffer: Buffer,
      offset: number,
      length: number,
      at: number,
      done: (error: Error | null) => void,
    ): void {
      const read = async (): Promise<void> => (
        space.checkOpen(),
        readInto(file, at, buffer.subarray(offset, offset + length))
      );
      // yauzl makes a part's zlib stream as it gets that part's header.
      read().then(() => uninterrupted(() => done(null)), done);
    }
  })();
  return yauzl.fromRandomAccessReaderPromise(reader, file.size, { autoClose: false, decodeStrings: false });
}

export class Archive {
  readonly #space: Workspace;
  readonly #file: HeldFile;
  readonly #zip: ZipFile;
  /** By their paths in lower case, since those of a package have no case. */
  readonly #entries = new Map<string, Entry>();

  private constructor(space: Workspace, file: HeldFile, zip: ZipFile) {
    this.#space = space;
    this.#file = file;
    this.#zip = zip;
  }

  static async open(space: Workspace, file: HeldFile): Promise<Archive> {
    checkStart(file);
    try {
      const archive = new Archive(space, file, await openZip(space, file));
      for await (const entry of archive.#zip.eachEntry()) {
        archive.#entries.set(
          String(entry.fileName).replaceAll('\\', '/').replace(/^\//, '').toLowerCase(),
          entry,
        );
        await space.checkpoint();
      }
      archive.#checkKind();
      return archive;
    } catch (cause) {
      space.checkOpen();
      throw damaged(file.name, cause);
    }
  }

  get name(): string | undefined {
    return this.#file.name;
  }

  has(path: string): boolean {
    return this.#entries.has(path.toLowerCase());
  }

  /** Parses a part, and pauses after each piece. The part's checksum is known to hold only at its end. */
  async *parse(path: string, handlers: XmlHandlers): AsyncGenerator<void> {
    try {
      yield* this.#parse(path, handlers);
    } catch (cause) {
      this.#space.checkOpen();
      throw damaged(this.name, cause, path);
    }
  }

  /** For a part that describes the workbook, and whose facts are all kept. */
  async parseSmall(path: string, handlers: XmlHandlers): Promise<void> {
    if (this.#entryAt(path).uncompressedSize > 2 * SMALL_PART)
      throw this.#tooLarge(`${path} has more than ${formatSize(2 * SMALL_PART)}`);
    for (const pieces = this.parse(path, handlers); !(await pieces.next()).done;);
  }

  #checkKind(): void {
    const other = this.has('xl/workbook.bin')
      ? '.xlsb'
      : this.has('mimetype') && this.has('content.xml') && '.ods';
    if (other) throw inputError(`this is an ${other} workbook`, { file: this.name, advice: SAVE_AS });
  }

  #tooLarge(problem: string): SpillwayError {
    return limitError(problem, {
      file: this.name,
      advice: 'if it is a real workbook, open it and save it again',
    });
  }

  #entryAt(path: string): Entry {
    const entry = this.#entries.get(path.toLowerCase());
    if (!entry) throw damaged(this.name, new Error(`it lacks ${path}`));
    // The library holds each part to the size that it claims.
    if (entry.uncompressedSize > Math.max(SMALL_PART, MAX_RATIO * entry.compressedSize))
      throw this.#tooLarge(`${path} unpacks to more than ${MAX_RATIO} times its size`);
    return entry;
  }

  async *#parse(path: string, { open, close, text }: XmlHandlers): AsyncGenerator<void> {
    const entry = this.#entryAt(path);
    const parser = new (await import('saxes')).SaxesParser({ position: false });
    const decoder = new TextDecoder('utf-8', { fatal: true });
    let [depth, sinceTag, checksum] = [0, 0, 0];
    parser.on('doctype', () => {
      throw inputError(`${path} has a DOCTYPE, which no workbook needs`, {
        file: this.name,
        advice: 'open it and save it again',
      });
    });
    parser.on('opentag', ({ name, attributes }) => {
      if (++depth > MAX_DEPTH) throw this.#tooLarge(`${path} is nested more than ${MAX_DEPTH} deep`);
      sinceTag = 0;
      open(localName(name), attributes as Attributes);
    });
    parser.on('closetag', ({ name }) => (depth--, close?.(localName(name))));
    if (text) for (const event of ['text', 'cdata'] as const) parser.on(event, text);
    for await (const piece of (await this.#zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      if ((sinceTag += piece.length) > MAX_TOKEN)
        throw this.#tooLarge(`${path} has more than ${formatSize(MAX_TOKEN)} in one element`);
      checksum = crc32(piece, checksum);
      parser.write(decoder.decode(piece, { stream: true }));
      await this.#space.checkpoint();
      yield;
    }
    if (checksum !== entry.crc32) throw new Error('it fails its checksum');
    parser.close();
  }
}
