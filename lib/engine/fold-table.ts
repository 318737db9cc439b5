import { KiB } from '../base/options.js';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { type Fold, writeFolded } from './combiner.js';
import { hashOfFingerprint, isLong, sameLongKey, writeFingerprint } from './fingerprint.js';

/** A bucket is a key's fingerprint, and then its slot plus one. A long key's ends with where its frame is. */
const BUCKET = 4;
const SLOT = 3;
const FIRST_BUCKETS = 256;
const STARTED = -1;

const BLOCK_FRAMES = 128;
const BLOCK_SIZE = 8 * KiB;
const DRAIN_SIZE = 256 * KiB;

/** What is read into it is of no use, but the compiler cannot know that. */
const touched = new Float64Array(BLOCK_FRAMES);

/** Folds frames with the same key bytes as they arrive, so that the sort sees each key once. */
export class FoldTable {
  /** How many frames came, and how many keys they had. */
  frames = 0;
  keys = 0;
  readonly #fold: Fold;
  /** Each key's first frame, in the order of their slots. */
  readonly #firsts = new FrameWriter();
  /** Probed in turn. At most 3 in 4 are used. */
  #buckets = new Int32Array(BUCKET * FIRST_BUCKETS);
  // For each frame of a block: where it starts, its fingerprint and hash, and its slot.
  readonly #starts = new Int32Array(BLOCK_FRAMES);
  readonly #fingerprints = new Int32Array(BUCKET * BLOCK_FRAMES);
  readonly #slots = new Int32Array(BLOCK_FRAMES);

  constructor(fold: Fold) {
    this.#fold = fold;
  }

  get size(): number {
    return this.#firsts.length + this.#buckets.byteLength + this.#fold.size!();
  }

  /**
   * Adds the next block of the reader's frames. Each needs its bucket and then its slot, and either is
   * a cache miss. Reading them for a whole block in a short loop lets the processor wait for many at once.
   */
  addBlock(frame: CellReader): void {
    const count = this.#readBlock(frame);
    const fold = this.#fold;
    const [buckets, starts, fingerprints, slots] = [
      this.#buckets,
      this.#starts,
      this.#fingerprints,
      this.#slots,
    ];
    for (let i = 0; i < count; i++)
      touched[i] = buckets[fingerprints[BUCKET * i + SLOT] & (buckets.length - BUCKET)];
    for (let i = 0; i < count; i++) slots[i] = this.#find(frame, i);
    if (fold.touch) for (let i = 0; i < count; i++) touched[i] = fold.touch(Math.max(0, slots[i]));
    for (let i = 0; i < count; i++) if (slots[i] !== STARTED) fold.add(slots[i], frame.seek(starts[i]));
    frame.seek(starts[count - 1]);
    this.frames += count;
  }

  /** One frame for each key, in pieces that each last until the next is asked for. */
  *drain(): Generator<Buffer> {
    const first = new CellReader(this.#firsts.written());
    const out = new FrameWriter();
    for (let slot = 0; first.next(); slot++) {
      writeFolded(this.#fold, slot, first, out);
      if (out.length >= DRAIN_SIZE || slot === this.keys - 1) yield out.take();
    }
  }

  #readBlock(frame: CellReader): number {
    const fingerprints = this.#fingerprints;
    const end = frame.end + BLOCK_SIZE;
    let count = 0;
    for (; count < BLOCK_FRAMES && frame.end < end && frame.next(); count++) {
      this.#starts[count] = frame.start;
      writeFingerprint(frame, fingerprints, BUCKET * count);
      fingerprints[BUCKET * count + SLOT] = hashOfFingerprint(fingerprints, BUCKET * count);
    }
    return count;
  }

  /** The slot of a frame of the block, unless the frame is its key's first and has started one. */
  #find(frame: CellReader, i: number): number {
    const buckets = this.#buckets;
    const fingerprints = this.#fingerprints;
    const fingerprint = BUCKET * i;
    const mask = buckets.length - BUCKET;
    let bucket = fingerprints[fingerprint + SLOT] & mask;
    for (; buckets[bucket + SLOT] !== 0; bucket = (bucket + BUCKET) & mask) {
      if (
        buckets[bucket] !== fingerprints[fingerprint] ||
        buckets[bucket + 1] !== fingerprints[fingerprint + 1]
      )
        continue;
      const same = isLong(fingerprints, fingerprint)
        ? sameLongKey(frame.seek(this.#starts[i]), this.#firsts.view, buckets[bucket + 2])
        : buckets[bucket + 2] === fingerprints[fingerprint + 2];
      if (same) return buckets[bucket + SLOT] - 1;
    }
    this.#insert(bucket, fingerprint, frame.seek(this.#starts[i]));
    return STARTED;
  }

  #insert(bucket: number, fingerprint: number, frame: CellReader): void {
    const buckets = this.#buckets;
    for (let word = 0; word < SLOT; word++) buckets[bucket + word] = this.#fingerprints[fingerprint + word];
    if (isLong(buckets, bucket)) buckets[bucket + 2] = this.#firsts.length;
    this.#firsts.copyFrame(frame);
    this.#fold.start(this.keys, frame);
    buckets[bucket + SLOT] = ++this.keys;
    if (4 * BUCKET * this.keys > 3 * buckets.length) this.#grow();
  }

  #grow(): void {
    const old = this.#buckets;
    const buckets = (this.#buckets = new Int32Array(2 * old.length));
    const mask = buckets.length - BUCKET;
    for (let from = 0; from < old.length; from += BUCKET) {
      if (old[from + SLOT] === 0) continue;
      let to = hashOfFingerprint(old, from) & mask;
      while (buckets[to + SLOT] !== 0) to = (to + BUCKET) & mask;
      for (let word = 0; word < BUCKET; word++) buckets[to + word] = old[from + word];
    }
  }
}
