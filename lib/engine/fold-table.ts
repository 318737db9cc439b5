import { KiB } from '../base/options.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import { type Fold, writeFolded } from '../merge/combiner.js';

const FIRST_BUCKETS = 256;
const SLOT_HEADER = 4;
const NO_SLOT = -1;
const DRAIN_SIZE = 256 * KiB;

const BLOCK_FRAMES = 128;
const BLOCK_SIZE = 8 * KiB;

/** A table with no more keys than this stays in the processor's caches. */
const CACHED_KEYS = 4096;

// For one block at a time. What is read into `touched` is of no use, but the compiler cannot know that.
const found = new Int32Array(BLOCK_FRAMES);
const touched = new Float64Array(BLOCK_FRAMES);

/** Input cannot be made to collide if the hash is not known. The result does not depend on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

function hashOfKey({ bytes, view, keyStart, valueStart }: CellReader): number {
  let hash = SEED;
  let at = keyStart;
  for (; at + 4 <= valueStart; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  for (; at < valueStart; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return hash ^ (hash >>> 15);
}

function hasKey({ view, keyStart, valueStart }: CellReader, entries: DataView, frame: number): boolean {
  if (entries.getUint32(frame, true) !== valueStart - keyStart) return false;
  const shift = frame + FRAME_HEADER - keyStart;
  let at = keyStart;
  for (; at + 4 <= valueStart; at += 4)
    if (view.getInt32(at, true) !== entries.getInt32(at + shift, true)) return false;
  for (; at < valueStart; at++) if (view.getUint8(at) !== entries.getUint8(at + shift)) return false;
  return true;
}

/** Folds frames with the same key bytes as they arrive, so that the sort sees each key once. */
export class FoldTable {
  /** How many frames came, and how many keys they had. */
  frames = 0;
  keys = 0;
  readonly #fold: Fold;
  /** For each key: `| slot: i32le | its first frame |`. A key gets a slot with its second frame. */
  readonly #entries = new FrameWriter();
  #first = new CellReader(this.#entries.bytes);
  #slots = 0;
  readonly #hashes = new Int32Array(BLOCK_FRAMES);
  /** Pairs of a hash and the position of a frame in `#entries`, probed in turn. At most 3 in 4 are used. */
  #buckets = new Int32Array(2 * FIRST_BUCKETS);

  constructor(fold: Fold) {
    this.#fold = fold;
  }

  get size(): number {
    return this.#entries.length + this.#buckets.byteLength + this.#fold.size!();
  }

  /** Adds the next block of the reader's frames. */
  addBlock(frame: CellReader): void {
    const hashes = this.#hashes;
    const start = frame.end;
    let count = 0;
    while (count < BLOCK_FRAMES && frame.end - start < BLOCK_SIZE && frame.next())
      hashes[count++] = hashOfKey(frame);
    if (this.keys > CACHED_KEYS) this.#prefetch(count);
    for (let i = 0, at = start; i < count; i++, at = frame.end) this.#add(frame.seek(at), hashes[i]);
  }

  /**
   * A frame needs its bucket, then its entry, then its slot, and each is a cache miss. Reading them for a
   * whole block in short loops lets the processor wait for many at once.
   */
  #prefetch(count: number): void {
    const hashes = this.#hashes;
    const buckets = this.#buckets;
    const { view } = this.#entries;
    const mask = buckets.length - 2;
    for (let i = 0; i < count; i++) found[i] = buckets[(hashes[i] & mask) + 1];
    for (let i = 0; i < count; i++) {
      let bucket = hashes[i] & mask;
      while (buckets[bucket] !== hashes[i] && buckets[bucket + 1] !== 0) bucket = (bucket + 2) & mask;
      found[i] = buckets[bucket + 1] || SLOT_HEADER;
    }
    for (let i = 0; i < count; i++) {
      touched[i] = view.getUint8(found[i] + FRAME_HEADER);
      found[i] = view.getInt32(found[i] - SLOT_HEADER, true);
    }
    if (!this.#fold.touch || this.#slots === 0) return;
    for (let i = 0; i < count; i++) touched[i] = this.#fold.touch(Math.max(0, found[i]));
  }

  #add(frame: CellReader, hash: number): void {
    const buckets = this.#buckets;
    const { view } = this.#entries;
    const mask = buckets.length - 2;
    this.frames++;
    let bucket = hash & mask;
    for (let first; (first = buckets[bucket + 1]) !== 0; bucket = (bucket + 2) & mask) {
      if (buckets[bucket] !== hash || !hasKey(frame, view, first)) continue;
      const slot = view.getInt32(first - SLOT_HEADER, true);
      return this.#fold.add(slot === NO_SLOT ? this.#startSlot(first) : slot, frame);
    }
    this.#insert(bucket, hash, frame);
  }

  /** One frame for each key, in pieces that each last until the next is asked for. */
  *drain(): Generator<Buffer> {
    const { view, length } = this.#entries;
    const out = new FrameWriter();
    for (let at = 0; at < length;) {
      const first = this.#frameAt(at + SLOT_HEADER);
      const slot = view.getInt32(at, true);
      if (slot === NO_SLOT) out.copyFrame(first);
      else writeFolded(this.#fold, slot, first, out);
      at = first.end;
      if (out.length >= DRAIN_SIZE || at === length) yield out.take();
    }
  }

  #frameAt(position: number): CellReader {
    if (this.#first.bytes !== this.#entries.bytes) this.#first = new CellReader(this.#entries.bytes);
    return this.#first.seek(position);
  }

  #startSlot(first: number): number {
    this.#entries.view.setInt32(first - SLOT_HEADER, this.#slots, true);
    this.#fold.start(this.#slots, this.#frameAt(first));
    return this.#slots++;
  }

  #insert(bucket: number, hash: number, frame: CellReader): void {
    const entries = this.#entries;
    const at = entries.advance(SLOT_HEADER);
    entries.view.setInt32(at, NO_SLOT, true);
    entries.copyFrame(frame);
    this.#buckets[bucket] = hash;
    this.#buckets[bucket + 1] = at + SLOT_HEADER;
    if (8 * ++this.keys > 3 * this.#buckets.length) this.#grow();
  }

  #grow(): void {
    const old = this.#buckets;
    const buckets = (this.#buckets = new Int32Array(2 * old.length));
    const mask = buckets.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let to = old[from] & mask;
      while (buckets[to + 1] !== 0) to = (to + 2) & mask;
      buckets[to] = old[from];
      buckets[to + 1] = old[from + 1];
    }
  }
}
