import { clamp, KiB } from '../base/options.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import type { Kernel } from '../kernel/kernel.js';
import { MAX_TABLE_SIZE, NUMBER_VALUE_SIZE, NumberType, PADDING, SLOT_SIZE } from '../kernel/protocol.js';
import type { NumberFolding, Span } from '../kernel/tasks.js';
import { int128, INT128_SIZE } from '../keys/combine.js';
import { numberTypeOf } from '../keys/scalars.js';
import { type ValueCombiner, writePartial } from './combiner.js';

const LEAST_SIZE = KiB;
const DRAIN_SIZE = 256 * KiB;
const ADDRESS_SIZE = 4;

/** What JavaScript takes for a value, and for each byte of the encodings that went into one that is no number. */
const VALUE_SIZE = 16;
const DECODED_GROWTH = 8;

/** Frames on their way to a sort. With `values`, the frames hold only the keys. */
export interface Unsorted {
  frames: Buffer;
  count: number;
  values?: readonly unknown[] | undefined;
}

/** A value that lies in its key's entry is in the cache once that is found. */
function accumulatorSize({ inKernel, emitted }: ValueCombiner): number {
  const type = numberTypeOf(emitted);
  if (inKernel && type !== NumberType.Float64) return INT128_SIZE;
  return type === undefined || type === NumberType.Int64 ? 0 : NUMBER_VALUE_SIZE;
}

function frameAt(frames: Buffer, index: number): FrameReader {
  const frame = new FrameReader(frames);
  for (let i = 0; i <= index; i++) frame.next();
  return frame;
}

/** The frames as the sort has them, whose values may be wider than those that were emitted. */
export function asPartials(combiner: ValueCombiner, { frames, values }: Unsorted): Buffer {
  if (!values && combiner.partial === combiner.emitted) return frames;
  const out = new FrameWriter(2 * frames.length);
  for (const frame = new FrameReader(frames); frame.next(); out.endFrame()) {
    out.beginValueAfter(frame);
    writePartial(
      combiner,
      values ? values[out.count] : combiner.emitted.read(frame.from(frame.valueStart)),
      frame,
      out,
    );
  }
  return out.written();
}

/**
 * Combines the values of frames with the same key bytes as they arrive, so that the sort sees each key once. The
 * keys are in the kernel. So are numbers, and other values are here.
 */
export class FoldTable {
  /** How many frames came, and how many keys they had. */
  frames = 0;
  keys = 0;
  isFull = false;
  readonly #kernel: Kernel;
  readonly #combiner: ValueCombiner;
  readonly #room: number;
  readonly #region: Span;
  readonly #accumulatorSize: number;
  /** By slot, for values that are not in their entries. */
  readonly #values: unknown[] = [];
  #decodedBytes = 0;

  constructor(kernel: Kernel, combiner: ValueCombiner, room: number) {
    this.#kernel = kernel;
    this.#combiner = combiner;
    this.#room = room;
    this.#accumulatorSize = accumulatorSize(combiner);
    // Pages that the table never reaches cost nothing.
    this.#region = kernel.heap.allocate(clamp(room, LEAST_SIZE, MAX_TABLE_SIZE - PADDING));
    kernel.local.createTable(this.#region);
  }

  /** Gives the frames that it had no room for. */
  add(batch: Unsorted): Unsorted {
    const { heap, local } = this.#kernel;
    const { inKernel } = this.#combiner;
    const input = this.#kernel.store(batch.frames);
    const work = heap.allocate(batch.count * (ADDRESS_SIZE + NUMBER_VALUE_SIZE));
    try {
      const found = local.findEntries(
        this.#region.start,
        input,
        work.start,
        SLOT_SIZE + this.#accumulatorSize,
      );
      const { count } = found;
      const taken = { frames: batch.frames.subarray(0, found.stop - input.start), count };
      const values = batch.values ?? this.#decode(taken.frames);
      if (inKernel) this.#foldInKernel(inKernel, work.start, values, count);
      else this.#fold(work.start, values, taken);
      this.frames += count;
      this.keys = found.keys;
      const size = found.bytes + this.#values.length * VALUE_SIZE + this.#decodedBytes * DECODED_GROWTH;
      this.isFull = count < batch.count || size >= this.#room;
      return {
        frames: batch.frames.subarray(taken.frames.length),
        count: batch.count - count,
        values: batch.values?.slice(count),
      };
    } finally {
      heap.free(work);
      heap.free(input);
    }
  }

  /** Gives one frame for each key, in pieces that each last until the next is asked for, and frees the table. */
  *drain(): Generator<Buffer> {
    const { heap, local } = this.#kernel;
    const entry = new FrameReader(heap.slice(local.framesOfTable(this.#region.start)));
    const out = new FrameWriter();
    for (let slot = 0; entry.next(); slot++) {
      out.beginValueAfter(entry);
      writePartial(this.#combiner, this.#valueOf(slot, entry), entry, out);
      out.endFrame();
      if (out.length >= DRAIN_SIZE || slot === this.keys - 1) yield out.take();
    }
    heap.free(this.#region);
  }

  #valueOf(slot: number, entry: FrameReader): unknown {
    if (this.#accumulatorSize === 0) return this.#values[slot];
    const at = entry.valueStart + SLOT_SIZE;
    if (this.#accumulatorSize === NUMBER_VALUE_SIZE) return entry.view.getFloat64(at, true);
    const value = int128.read(entry.from(at));
    return numberTypeOf(this.#combiner.partial) === NumberType.Int32 ? Number(value) : value;
  }

  #decode(frames: Buffer): unknown[] {
    const { emitted, inKernel } = this.#combiner;
    const values = [];
    for (const frame = new FrameReader(frames); frame.next();) {
      const value = emitted.read(frame.from(frame.valueStart));
      if (typeof value !== 'number' && !inKernel) this.#decodedBytes += frame.end - frame.valueStart;
      values.push(value);
    }
    return values;
  }

  #foldInKernel(folding: NumberFolding, list: number, values: readonly unknown[], count: number): void {
    const { view } = this.#kernel.heap;
    const start = list + count * ADDRESS_SIZE;
    for (let i = 0, at = start; i < count; i++, at += NUMBER_VALUE_SIZE) {
      if (folding.type === NumberType.Int64) view.setBigInt64(at, values[i] as bigint, true);
      else view.setFloat64(at, values[i] as number, true);
    }
    this.#kernel.local.foldNumbers(folding, list, start, count, this.keys);
  }

  #fold(list: number, values: readonly unknown[], { frames, count }: Unsorted): void {
    const { view } = this.#kernel.heap;
    const { combine, explain } = this.#combiner;
    const kept = this.#values;
    const isInEntry = this.#accumulatorSize > 0;
    let i = 0;
    let notANumber: unknown;
    try {
      for (let started = this.keys; i < count; i++) {
        const entry = view.getUint32(list + i * ADDRESS_SIZE, true);
        const slot = view.getUint32(entry, true);
        let value = values[i];
        if (slot === started) started++;
        else value = combine(isInEntry ? view.getFloat64(entry + SLOT_SIZE, true) : kept[slot], value);
        if (!isInEntry) kept[slot] = value;
        else if (typeof value === 'number') view.setFloat64(entry + SLOT_SIZE, value, true);
        else {
          notANumber = value;
          break;
        }
      }
    } catch (cause) {
      throw explain(cause, frameAt(frames, i));
    }
    // The value's own codec refuses it, with the error that a merge would give.
    if (i < count) writePartial(this.#combiner, notANumber, frameAt(frames, i), new FrameWriter());
  }
}
