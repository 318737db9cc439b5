import { types } from 'node:util';
import { awaitedLater, type Wait, withResolvers } from '../base/async.js';
import { ByteWriter, cloneBytes, copyBytes, NO_BYTES } from '../base/bytes.js';
import { show, usageError } from '../base/errors.js';
import { clamp, KiB } from '../base/options.js';
import type { FileStamp } from './file-stamp.js';
import type { Partition } from './partitions.js';

const PIECE_SIZE = 64 * KiB;

/** A small file takes a small piece, or many files would make garbage faster than it is collected. */
const LEAST_PIECE = KiB;
const ROOM_GROWTH = 4;
/** How long a look ahead waits for more than it needs. */
const PATIENCE_MS = 200;

/** Takes bytes that last only until it is done. */
export type Write = (bytes: Buffer) => Wait;

/** Larger buffers would outlive the garbage collector's cheap passes. */
const KEPT_PIECE_SIZE = 256 * KiB;

/** For a consumer that keeps what it is given. */
export function inPieces(put: (piece: Buffer) => Wait): Write {
  return async (bytes) => {
    for (let at = 0; at < bytes.length; at += KEPT_PIECE_SIZE)
      await put(cloneBytes(bytes.subarray(at, at + KEPT_PIECE_SIZE)));
  };
}

export interface ByteSupply {
  /** Fills the start of `target`, and says how much: 0 at the end. */
  read(target: Buffer): number | Promise<number>;
  /** For a regular file that has been read from: has the next read start here. */
  seek?(offset: number): void;
  /** Of such a file. */
  readonly fd?: number | undefined;
  close(): void;
}

/** Bytes that are read once, with a look ahead. Whoever reads a source closes it. */
export class ByteSource {
  /** As messages give it. */
  readonly name: string | undefined;
  /** How many bytes there are, where that is known. */
  readonly size: number | undefined;
  /** The regular file whose whole contents it gives. Only if `size` is known are they as they are stored. */
  file: { path: string; stamp: FileStamp } | undefined;
  /** The columns that its folders give it. */
  partition: Partition | undefined;
  /** A source that waits its turn, or has had it, holds as little as it can, since there may be very many. */
  #supply: ByteSupply | undefined;
  #ahead = NO_BYTES;
  /** The buffer that a long look ahead lies in. It has room after the bytes ahead, and before them once some are taken. */
  #room: Buffer | undefined;
  /** Reused, since the start of a large record comes back after every chunk. */
  #unread: ByteWriter | undefined;
  #ended = false;
  #supplied = 0;
  /** A read of the supply that `isReadyBy` has stopped waiting for, and its buffer. */
  #arriving: Promise<boolean> | undefined;
  #piece: Buffer | undefined;

  constructor(name: string | undefined, supply: ByteSupply, size?: number) {
    this.name = name;
    this.size = size;
    this.#supply = supply;
  }

  /** Whether it gives a whole regular file as that is stored, and so can `skipTo` any byte. */
  get canSeek(): boolean {
    return this.file !== undefined && this.size !== undefined;
  }

  /** If it `canSeek`: a descriptor by which any thread can read it at a position, until it is closed. */
  get fd(): number | undefined {
    return this.canSeek ? this.#supply?.fd : undefined;
  }

  /** Of the next byte. */
  get offset(): number {
    return this.#supplied - this.#ahead.length;
  }

  skipTo(offset: number): void {
    this.take(offset - this.offset);
    if (this.offset < offset) this.#supply!.seek!((this.#supplied = offset));
  }

  async read(target: Buffer): Promise<number> {
    if (this.#ahead.length === 0 && this.#arriving) await this.#arriving;
    if (this.#ahead.length === 0) return this.#readSupply(target);
    return copyBytes(this.take(target.length), target, 0);
  }

  /** Whether `read` can answer by this time of `performance.now`. */
  async isReadyBy(deadline: number): Promise<boolean> {
    if (this.#ahead.length > 0 || this.#ended) return true;
    return this.#arrivesBy(deadline);
  }

  /** The bytes ahead, once they are `enough` or there are no more. Of a slow stream, those that `willDo`. They stay unread. */
  async peek(enough: (ahead: Buffer) => boolean, willDo?: (ahead: Buffer) => boolean): Promise<Buffer> {
    let deadline: number | undefined;
    while (!this.#ended && !enough(this.#ahead)) {
      if (!this.file && this.size === undefined && willDo?.(this.#ahead)) {
        if (await this.#arrivesBy((deadline ??= performance.now() + PATIENCE_MS))) continue;
        break;
      }
      if (await this.#arriving) continue;
      // Past the first piece it doubles, so that a long look ahead takes linear time.
      const { length } = this.#ahead;
      do await this.#extend(length);
      while (length > PIECE_SIZE && this.#ahead.length < 2 * length && !this.#ended);
    }
    return this.#ahead;
  }

  /** Another reader of the bytes ahead. They are held, and stay unread here. */
  preview(): ByteSource {
    let at = 0;
    const read = async (target: Buffer): Promise<number> => {
      while (at === this.#ahead.length && !this.#ended)
        if (!(await this.#arriving)) await this.#extend(target.length);
      const count = copyBytes(this.#ahead.subarray(at, at + target.length), target, 0);
      at += count;
      return count;
    };
    return new ByteSource(this.name, { read, close() {} });
  }

  /**
   * For a reader that leaves early: waits a moment for the end of a stream that has little left. A stream that is
   * destroyed just before its end fails the `pipeline` that it is part of. An error in the unwanted rest is of no account.
   */
  async letEnd(): Promise<void> {
    if (this.file || this.size !== undefined) return;
    await this.peek(
      (ahead) => ahead.length >= PIECE_SIZE,
      () => true,
    ).catch(() => {});
  }

  /** Takes up to `size` of the bytes that `peek` gave. */
  take(size: number): Buffer {
    const taken = this.#ahead.subarray(0, size);
    this.#ahead = this.#ahead.subarray(size);
    if (this.#ahead.length === 0) [this.#ahead, this.#room] = [NO_BYTES, undefined];
    return taken;
  }

  /** Puts a copy of the bytes back in front. What `peek` and `take` gave lasts only until then. */
  unread(bytes: Buffer): void {
    const at = this.#offsetInRoom();
    if (at >= bytes.length && this.#ahead.length > 0)
      return void (this.#ahead = this.#room!.subarray(
        at - bytes.length,
        copyBytes(bytes, this.#room!, at - bytes.length) + this.#ahead.length,
      ));
    if (this.#ahead.length > 0) return void (this.#ahead = Buffer.concat([bytes, this.#ahead]));
    (this.#unread ??= new ByteWriter()).append(bytes);
    this.#ahead = this.#unread.take();
  }

  /** The rest, in buffers that the caller may keep. */
  async *pieces(size = PIECE_SIZE): AsyncGenerator<Buffer> {
    for (;;) {
      const piece = Buffer.allocUnsafe(size);
      const count = await this.read(piece);
      if (count === 0) return;
      yield piece.subarray(0, count);
    }
  }

  close(): void {
    this.#ended = true;
    this.#ahead = NO_BYTES;
    this.#supply?.close();
    this.#supply = this.#room = this.#unread = this.#piece = undefined;
  }

  /** Where the bytes ahead start in the room, or -1 if they lie elsewhere. */
  #offsetInRoom(): number {
    return this.#ahead.buffer === this.#room?.buffer ? this.#ahead.byteOffset : -1;
  }

  /** Reads once more, up to about `size` bytes, onto the end of those ahead. */
  async #extend(size: number): Promise<void> {
    const { length } = this.#ahead;
    const more = Math.max(size, clamp(this.size ?? PIECE_SIZE, LEAST_PIECE, PIECE_SIZE));
    let at = this.#offsetInRoom();
    if (at < 0 || at + length + more > this.#room!.length) {
      // Pages that are never written take no memory, so a large room costs less than copying often.
      this.#room = Buffer.allocUnsafeSlow(
        length > PIECE_SIZE ? ROOM_GROWTH * (length + more) : length + more,
      );
      this.#ahead.copy(this.#room, (at = 0));
    }
    const room = this.#room!;
    const count = await this.#readSupply(room.subarray(at + length, at + length + more));
    this.#ahead = room.subarray(at, at + length + count);
  }

  async #arrivesBy(deadline: number): Promise<boolean> {
    const left = deadline - performance.now();
    if (left <= 0) return false;
    const { promise: late, resolve } = withResolvers<boolean>();
    const timer = setTimeout(resolve, left, false);
    this.#arriving ??= awaitedLater(this.#readAhead());
    return Promise.race([this.#arriving, late]).finally(() => clearTimeout(timer));
  }

  async #readAhead(): Promise<boolean> {
    this.#piece ??= Buffer.allocUnsafe(PIECE_SIZE);
    const piece = this.#piece.subarray(0, await this.#readSupply(this.#piece));
    this.#ahead = this.#ahead.length > 0 ? Buffer.concat([this.#ahead, piece]) : piece;
    this.#arriving = undefined;
    return true;
  }

  async #readSupply(target: Buffer): Promise<number> {
    const count = this.#ended ? 0 : await this.#supply!.read(target);
    this.#ended = count === 0;
    this.#supplied += count;
    return count;
  }
}

export type Chunks = AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

function bytesOf(chunk: unknown): Uint8Array {
  if (typeof chunk === 'string') return Buffer.from(chunk);
  if (types.isUint8Array(chunk)) return chunk;
  throw usageError(`expected bytes or text, but got ${show(chunk)}`);
}

/** Takes the chunks as it is read. `close` is called when the source is closed. */
export function chunkSource(
  name: string | undefined,
  chunks: Chunks,
  close = (): void => {},
  size?: number,
): ByteSource {
  const iterator = (async function* () {
    yield* chunks;
  })();
  let rest: Uint8Array = NO_BYTES;
  return new ByteSource(
    name,
    {
      async read(target) {
        while (rest.length === 0) {
          const { done, value } = await iterator.next();
          if (done) return 0;
          rest = bytesOf(value);
        }
        const count = copyBytes(rest.subarray(0, target.length), target, 0);
        rest = rest.subarray(count);
        return count;
      },
      close() {
        iterator.return().catch(() => {});
        close();
      },
    },
    size,
  );
}

/** Bytes that are all there, as those of a file are. */
export function bufferSource(name: string | undefined, bytes: Uint8Array): ByteSource {
  return chunkSource(name, [bytes], undefined, bytes.length);
}
