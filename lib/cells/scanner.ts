// Runs the kernel's scanner over a span of whole records.

import type { Lent } from '../kernel/heap.js';
import type { Kernel } from '../kernel/kernel.js';
import { MAX_NOTED_VALUE, NOTE_HEADER, PADDING, Problem } from '../kernel/protocol.js';
import {
  type Arranged,
  type Arrangement,
  type Output,
  type ScanPlan,
  type ScanResult,
  scanWorkSize,
  sizeOf,
  type Span,
  type TableUse,
} from '../kernel/tasks.js';

/** Where bad records are passed over, their log is this many times smaller than the scan's capacity. */
const LOG_SHARES = 4;

export interface SpanRequest {
  plan: ScanPlan;
  input: Span;
  /** For frames and their index. Input that needs more takes several scans. */
  capacity: number;
  arrangement?: Arrangement;
  /** For a caller that would only wait while another thread scanned. */
  isLocal?: boolean;
  /** Gives the frames in this layout, in their order of arrival. */
  output?: Output;
  tables?: TableUse;
}

export interface SpanScan extends ScanResult {
  /** Arranged frames can be kept. */
  frames: Lent<Arranged>;
  /** The input that this scan took. */
  input: Span;
}

/** How much of a scan's capacity each byte of its input took. */
export function growthOf({ used, problems, input }: SpanScan): number {
  return Math.max(used, LOG_SHARES * sizeOf(problems)) / Math.max(1, sizeOf(input));
}

const FATAL_PROBLEMS = [Problem.TooLong, Problem.BrokenArray, Problem.NotOfItsType, Problem.AmbiguousDate];

/** Whether a problem leaves no way to go on, or is the fault of a guess and not of the record. */
export function isFatal(problem: Problem): boolean {
  return FATAL_PROBLEMS.includes(problem);
}

interface Started {
  result: Promise<ScanResult>;
  /** Holds the frames and the log. */
  region: Span;
}

function start(
  kernel: Kernel,
  { plan, input, capacity, arrangement, isLocal, output, tables }: SpanRequest,
): Started {
  const hasOut = arrangement ?? output;
  const workSize = scanWorkSize(plan, capacity);
  const work = hasOut ? kernel.heap.allocate(workSize) : undefined;
  // The log follows the frames, since a small region of its own would split the gaps that large ones need.
  const logStart = (hasOut ? capacity : workSize) + PADDING;
  const logSize =
    NOTE_HEADER + MAX_NOTED_VALUE + (plan.skipsBadRecords ? Math.floor(capacity / LOG_SHARES) : 0);
  const region = kernel.heap.allocate(logStart + logSize);
  const log = { start: region.start + logStart, end: region.end };
  const places = work ? { work: work.start, out: region.start } : { work: region.start };
  const task = { op: 'scan', plan, input, capacity, arrangement, output, log, tables, ...places } as const;
  const result = isLocal ? Promise.resolve(kernel.local.run(task)) : kernel.run(task);
  // The work space of a finished task can serve the next, while this one waits its turn.
  if (work)
    result.then(
      () => kernel.heap.free(work),
      () => {},
    );
  return { result, region };
}

async function* finish(kernel: Kernel, request: SpanRequest, started: Started): AsyncGenerator<SpanScan> {
  const { input } = request;
  for (let from = input.start, { plan, capacity } = request; ;) {
    const result = await started.result;
    const { stop } = result;
    const { keep, end } = kernel.heap.lend(started.region);
    const frames = request.arrangement ? { keep, ...result.frames } : result.frames;
    try {
      yield { input: { start: from, end: stop }, ...result, frames };
    } finally {
      end();
    }
    if (stop === input.end || result.records === plan.maxRecords) return;
    if (plan.maxRecords) plan = { ...plan, maxRecords: plan.maxRecords - result.records };
    if (stop === from) capacity = Math.max(2 * capacity, Math.ceil(1.25 * (input.end - from)));
    from = stop;
    started = start(kernel, { ...request, plan, capacity, input: { start: from, end: input.end } });
  }
}

/**
 * Starts at once, perhaps on another thread, and gives scans until the input is used up. The caller
 * must leave at a problem that the scan could not pass. A scan lasts until the next is asked for.
 */
export function scanSpan(kernel: Kernel, request: SpanRequest): AsyncGenerator<SpanScan> {
  return finish(kernel, request, start(kernel, request));
}

/** Where the record starts that gave a scan's frame `index`, counting in order of arrival. */
export function recordStartOf(
  kernel: Kernel,
  { plan, capacity }: SpanRequest,
  scan: SpanScan,
  index: number,
): number {
  // Scratch space for a key can be several times as large as its record.
  const room = capacity + 8 * sizeOf(scan.input);
  const work = kernel.heap.allocate(scanWorkSize(plan, room));
  const task = {
    plan: { ...plan, maxRecords: index + 1 },
    input: scan.input,
    work: work.start,
    capacity: room,
  };
  const { lastRecord } = kernel.local.run({ op: 'scan', ...task });
  kernel.heap.free(work);
  return lastRecord;
}
