import { awaitedLater } from '../base/async.js';
import { cloneBytes, copyBytes } from '../base/bytes.js';
import { KiB } from '../base/options.js';
import { frameSize } from './frames.js';
import { KERNEL_BASE64 } from './generated/binary.js';
import { Heap } from './heap.js';
import { type AnyResult, type AnyTask, Instance } from './instance.js';
import { Layout } from './protocol.js';
import { type Converted, type Formatting, formattingSize, type Output, type Span } from './tasks.js';
import { threadPolicy, Threads } from './threads.js';

interface Core {
  heap: Heap;
  instance: Instance;
}

let compiled: WebAssembly.Module | undefined;

/**
 * Only the garbage collector frees a memory, and it does not know how large a shared one is. Reusing
 * those that it has not yet taken keeps a long series of sorts flat.
 */
const idleCores: WeakRef<Core>[] = [];

/** Ends the threads of a sort whose runs were dropped before they reached a merge. */
const abandoned = new FinalizationRegistry<Threads>((threads) => void threads.stop(new Error('abandoned')));

const CONVERTED_AT_ONCE = 256 * KiB;

/** Looking at an idle core keeps it from the collector for a while, so only the latest few are compared. */
const COMPARED_CORES = 4;

/** The one nearest in size, or small users would pass large memories round until all had grown. */
function takeCore(module: WebAssembly.Module, budget: number): Core {
  const distance = ({ heap }: Core): number => Math.abs(heap.bytes.length - budget);
  while (idleCores.length > 0) {
    const latest = idleCores.splice(-COMPARED_CORES).flatMap((idle) => idle.deref() ?? []);
    const [nearest, ...others] = latest.sort((a, b) => distance(a) - distance(b));
    idleCores.push(...others.map((core) => new WeakRef(core)));
    if (nearest) return nearest;
  }
  const heap = new Heap();
  const instance = new Instance(module, heap.memory);
  heap.reset(instance.staticEnd);
  return { heap, instance };
}

/** One sort's share of the kernel: a memory, an instance on this thread, and any further threads. */
export class Kernel {
  readonly heap: Heap;
  /** For work that is too small to be a task. */
  readonly local: Instance;
  readonly #module = (compiled ??= new WebAssembly.Module(Buffer.from(KERNEL_BASE64, 'base64')));
  readonly #core: Core;
  readonly threads = new Threads();
  readonly #threadCount: number;
  readonly #valueBreaksTies: boolean;
  #expectedBytes = 0;

  constructor(threadCount: number, valueBreaksTies: boolean, budget: number) {
    this.#core = takeCore(this.#module, budget);
    this.#threadCount = threadCount;
    this.#valueBreaksTies = valueBreaksTies;
    this.heap = this.#core.heap;
    this.local = this.#core.instance;
    if (threadCount > 1) abandoned.register(this, this.threads, this);
    this.local.setValueBreaksTies(valueBreaksTies);
  }

  /** Announces input. Two threads start once there is enough of it, and two more for each as much again. */
  expect(bytes: number): void {
    this.#expectedBytes += bytes;
    if (this.#threadCount < 2 || this.#expectedBytes < threadPolicy.leastInput) return;
    const setup = { module: this.#module, memory: this.heap.memory, valueBreaksTies: this.#valueBreaksTies };
    const worthwhile = 2 * Math.floor((this.#expectedBytes + 1) / threadPolicy.leastInput);
    this.threads.start(Math.min(this.#threadCount, worthwhile), setup);
  }

  /** Runs the task on another thread if one is ready, and otherwise here and now. */
  run<T extends AnyTask>(task: T): Promise<AnyResult<T>> {
    const onThread = this.threads.ask({ task, memorySize: this.heap.bytes.length }) as
      Promise<AnyResult<T>> | undefined;
    return awaitedLater(onThread ?? Promise.resolve(this.local.run(task)));
  }

  /** Has a thread, one of which must be ready, pass a request and the kernel's memory to a module's `answer`. */
  call(url: string, request: object): Promise<unknown> {
    return this.threads.ask({ url, request, memorySize: this.heap.bytes.length })!;
  }

  /** Copies bytes into a new region. */
  store(bytes: Uint8Array): Span {
    const region = this.heap.allocate(bytes.length);
    copyBytes(bytes, this.heap.bytes, region.start);
    return region;
  }

  /**
   * Has `convert` fill a region from the frames, some at a time. It may need `spare` bytes of that for itself. Each
   * result lasts until the next is asked for.
   */
  *converted(
    { start, end }: Span,
    convert: (frames: Span, out: Span) => Converted,
    spare = 0,
  ): Generator<Span> {
    for (let capacity = CONVERTED_AT_ONCE; start < end;) {
      const out = this.heap.allocate(spare + capacity);
      try {
        const { made, stop } = convert({ start, end }, out);
        if (stop > start) yield made;
        else capacity = Math.max(2 * capacity, frameSize(this.heap.view, start) + CONVERTED_AT_ONCE);
        start = stop;
      } finally {
        this.heap.free(out);
      }
    }
  }

  /** Formats the rows of cells in the frames. */
  format(rows: Span, formatting: Formatting, output: Output): Generator<Span> {
    return this.converted(
      rows,
      (frames, work) => this.local.run({ op: 'format', frames, formatting, output, work }),
      formattingSize(formatting),
    );
  }

  /** The rows of cells in these frames as text. */
  formattedText(frames: Buffer, formatting: Formatting, separator: string): Buffer {
    const region = this.store(frames);
    const texts = Array.from(this.format(region, formatting, { layout: Layout.Values, separator }), (text) =>
      cloneBytes(this.heap.slice(text)),
    );
    this.heap.free(region);
    return texts.length === 1 ? texts[0] : Buffer.concat(texts);
  }

  stopThreads(reason: unknown): Promise<void> {
    // The threads keep the reason, whose stack may hold this kernel. The registry would then hold both for good.
    abandoned.unregister(this);
    return this.threads.stop(reason);
  }

  /**
   * Offers the memory to the next sort. No thread or callback of this one may touch it again. A sort that
   * failed frees its regions only here, since its threads may have been writing to them until now.
   */
  recycle(): void {
    this.heap.reset(this.local.staticEnd);
    idleCores.push(new WeakRef(this.#core));
  }
}

/** For a caller that holds no kernel between its calls. */
export function withKernel<T>(work: (kernel: Kernel) => T): T {
  const kernel = new Kernel(1, false, 2 * CONVERTED_AT_ONCE);
  try {
    return work(kernel);
  } finally {
    kernel.recycle();
  }
}
