import { message, option, SpillwayError } from '../base/errors.js';
import { formatSize, GiB, KiB } from '../base/options.js';
import { addressSpaceLimit } from '../base/system.js';
import { PADDING } from './protocol.js';
import type { Span } from './tasks.js';

const PAGE = 64 * KiB;
const CACHE_LINE = 64;

/** The most that a heap can hold. A shared memory reserves all of it at once, as addresses only. */
export function heapLimit(): number {
  return Math.min(4 * GiB - PAGE, addressSpaceLimit() / 8);
}

function createMemory(): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: 1, maximum: Math.floor(heapLimit() / PAGE), shared: true });
  } catch (cause) {
    const wayOut = 'under ulimit -v, start Node with --disable-wasm-trap-handler';
    throw new SpillwayError('ERR_SPILLWAY_MEMORY', `cannot reserve WebAssembly memory; ${wayOut}`, { cause });
  }
}

function footprint(size: number): number {
  return Math.ceil((size + PADDING) / CACHE_LINE) * CACHE_LINE;
}

export interface Loan {
  /** Takes over the region, which the caller must then free. */
  keep: () => Span;
  /** Frees the region, unless it was kept. */
  end(): void;
}

/** Something in a region that lasts only until the next is asked for, unless it has `keep`, and that is called. */
export type Lent<T> = T & Partial<Pick<Loan, 'keep'>>;

/**
 * The kernel's memory, handed out in regions. It starts small and grows. Since it is shared, growing
 * leaves earlier views valid; they only lack the new part.
 */
export class Heap {
  readonly memory = createMemory();
  bytes: Buffer = Buffer.from(this.memory.buffer);
  view: DataView = new DataView(this.memory.buffer);
  words: Uint32Array = new Uint32Array(this.memory.buffer);
  /** The gaps between regions, by address. The last one has no end. */
  #gaps: Span[] = [];

  /** Frees every region. Those to come lie above `floor`. */
  reset(floor: number): void {
    this.#gaps = [{ start: footprint(floor), end: Infinity }];
  }

  /** Takes the lowest gap that fits, so that few pages are ever touched. */
  allocate(size: number): Span {
    const needed = footprint(size);
    const index = this.#gaps.findIndex(({ start, end }) => end - start >= needed);
    const { start, end } = this.#gaps[index];
    if (start + needed > this.bytes.length) this.#growTo(start + needed);
    if (start + needed === end) this.#gaps.splice(index, 1);
    else this.#gaps[index].start += needed;
    return { start, end: start + size };
  }

  /** Takes a region exactly as `allocate` gave it. */
  free(region: Span): void {
    const freed = { start: region.start, end: region.start + footprint(region.end - region.start) };
    let index = this.#gaps.findIndex(({ start }) => start >= freed.end);
    if (this.#gaps[index].start === freed.end) freed.end = this.#gaps.splice(index, 1)[0].end;
    if (index > 0 && this.#gaps[index - 1].end === freed.start)
      freed.start = this.#gaps.splice(--index, 1)[0].start;
    this.#gaps.splice(index, 0, freed);
  }

  /** For a region whose contents are shown to a consumer, who may take it over. */
  lend(region: Span): Loan {
    let isKept = false;
    return {
      keep: () => ((isKept = true), region),
      end: () => void (isKept || this.free(region)),
    };
  }

  /** Gives a larger region in place of this one, with the same contents. It moves only if it must. */
  enlarge(region: Span, size: number): Span {
    this.free(region);
    const larger = this.allocate(size);
    if (larger.start !== region.start) this.bytes.copyWithin(larger.start, region.start, region.end);
    return larger;
  }

  slice({ start, end }: Span): Buffer {
    return this.bytes.subarray(start, end);
  }

  #growTo(size: number): void {
    // Pages cost nothing until they are touched, but each growth interrupts every thread.
    const target = Math.max(size, Math.min(2 * this.bytes.length, heapLimit() - PAGE));
    try {
      this.memory.grow(Math.ceil((target - this.bytes.length) / PAGE));
    } catch (cause) {
      const problem = message`cannot grow the sort's memory to ${formatSize(size)}; lower ${option('memory')} or ${option('maxRecord')}`;
      throw new SpillwayError('ERR_SPILLWAY_MEMORY', problem, { cause });
    }
    this.bytes = Buffer.from(this.memory.buffer);
    this.view = new DataView(this.memory.buffer);
    this.words = new Uint32Array(this.memory.buffer);
  }
}
