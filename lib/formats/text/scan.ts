// Turns one input into frames: reads chunks, keeps the threads busy with them, and reports in order.

import { isUtf8 } from 'node:buffer';
import { cloneBytes } from '../../base/bytes.js';
import { type ErrorDetails, inputError, type SpillwayError } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import { clamp, KiB } from '../../base/options.js';
import { asRejected, badField, badRecord, notationAt, tooLong } from '../../cells/problems.js';
import {
  growthOf,
  isFatal,
  recordStartOf,
  scanSpan,
  type SpanRequest,
  type SpanScan,
} from '../../cells/scanner.js';
import { FIRST_SEGMENT } from '../../engine/budget.js';
import type { HeldReject } from '../../engine/rejections.js';
import type { RowBatch, ScanRequest, TextStart } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { ProblemReader } from '../../kernel/frames.js';
import { type Observation, Problem, Syntax } from '../../kernel/protocol.js';
import { type Dialect, fieldAt, type ScanPlan, sizeOf, type Span } from '../../kernel/tasks.js';
import { type Chunk, readChunk } from './chunks.js';
import { placeIn, type TextInput } from './input.js';
import { ReadAhead } from './read-ahead.js';

/** A chunk aims to fill this share of a scan's capacity, since the next may be denser than the last. */
const FILL = 0.92;
const FIRST_GROWTH = 4;
const LEAST_CHUNK = KiB;
const REJECTS_PER_TURN = 1024;

export type PlaceAt = (address: number) => ErrorDetails & { line: number };

export interface TextBatch extends RowBatch, Pick<TextStart, 'at'> {
  /** The records as they were read. */
  text: Span;
  placeAt: PlaceAt;
}

export interface TextScan extends Pick<
  ScanRequest,
  'arrangement' | 'output' | 'eager' | 'capacity' | 'tables' | 'needsUtf8' | 'holdsRejects'
> {
  plan: ScanPlan;
  /** Whether the input may be slow, and the records that have come must not wait for it. */
  isPrompt?: boolean;
  /** Gives the records before a bad one first, since a later step may want no more. */
  defersErrors?: boolean;
  /** The name of each of the plan's fields, and then of each column. */
  names: string[];
  /** A field of -1 is the row itself. */
  observe(field: number, observation: Observation, place: () => ErrorDetails, value: string): void;
  /** Sees each chunk before it is scanned, in order. */
  review(text: Span): Review;
}

export interface Review {
  /** For this chunk and the later ones. */
  plan?: ScanPlan;
  /** The scan ends before this record, with its error, unless no more rows are wanted by then. */
  fault?: { recordStart: number; error(place: ErrorDetails): SpillwayError };
}

/** What a format found in a chunk that is yet to be scanned. */
export interface Finding extends Pick<Review, 'fault'> {
  /** Whether the plan must be made again. */
  isRevised: boolean;
}

/** Fastest when asked about addresses in rising order. */
function placer(
  { kernel }: Workspace,
  { source, dialect, line: firstLine }: TextInput,
  start: number,
): PlaceAt {
  let known = start;
  let line = firstLine;
  return (address) => {
    if (address < known) [known, line] = [start, firstLine];
    line += kernel.local.count(known, address, dialect.terminator);
    known = address;
    return { file: source.name, line };
  };
}

/** Enough of the line at an address for a message. */
function lineAt({ kernel }: Workspace, { terminator }: Dialect, start: number, { end }: Span): string {
  const text = kernel.heap.bytes.toString('utf8', start, Math.min(start + 4 * KiB, end));
  return text.split(String.fromCharCode(terminator))[0].replace(/\r+$/, '');
}

async function report(
  space: Workspace,
  { translation }: TextInput,
  { plan, names, observe }: TextScan,
  scan: SpanScan,
  placeAt: PlaceAt,
  held: HeldReject[] | undefined,
): Promise<void> {
  for (const { field, observation, recordStart, value } of scan.observations)
    observe(field, observation, () => placeAt(recordStart), value);
  const note = new ProblemReader(space.kernel.heap.slice(scan.problems));
  for (let i = 0; note.next(); i++) {
    const { problem, field } = note;
    const value = note.value();
    const own = space.kernel.heap.bytes.subarray(note.recordStart, note.recordEnd);
    const record = translation?.original(own) ?? own;
    const place = placeAt(note.recordStart);
    const explain: Explain = (kept) =>
      field < 0
        ? translation && problem === Problem.TooManyCells
          ? translation.mismatch(kept, place)
          : badRecord(problem, kept, plan, place)
        : badField(problem, names[field], value, notationAt(plan, field), place, fieldAt(plan, field));
    if (isFatal(problem) || !plan.skipsBadRecords) throw explain(record);
    if (held) held.push({ place, record: cloneBytes(asRejected(plan, record)), explain });
    else space.monitor.reject(asRejected(plan, record), explain);
    if (i % REJECTS_PER_TURN === 0) await space.checkpoint();
  }
  space.monitor.counters.emptyRows += scan.emptyRows;
  space.monitor.counters.bytesRead += sizeOf(scan.input);
}

/** The text of an array's element starts at the comma before it, which may be on an earlier line. */
function lineOfNextRecord({ source, dialect, line }: TextInput): number {
  if (dialect.syntax !== Syntax.JsonArray) return line;
  const [gap] = /^.?\s*/.exec(source.take(KiB).toString())!;
  return line + gap.split('\n').length - 1;
}

/** With a plan that has `maxRecords`, it ends after that many, and the last batch's text may lack its last record. */
export async function* scanText(
  space: Workspace,
  input: TextInput,
  options: TextScan,
): AsyncGenerator<TextBatch> {
  const { kernel, budget } = space;
  const { arrangement, output, eager = false, capacity: fullCapacity = budget.segment } = options;
  const pending: { chunk: Chunk; offset: number; request: SpanRequest; scans: AsyncGenerator<SpanScan> }[] =
    [];
  let { plan } = options;
  // What is left of a limit is known only once the chunk before is done.
  const tasks = eager || plan.maxRecords !== undefined ? 1 : budget.tasks;
  const { size, canSeek } = input.source;
  let growth = FIRST_GROWTH;
  let arrayClosed = false;
  const isPrompt = eager || options.isPrompt;
  const ahead = tasks > 1 ? new ReadAhead(space, input, !!options.needsUtf8) : undefined;

  function batchOf(request: SpanRequest, scan: SpanScan, placeAt: PlaceAt): TextBatch {
    const { frames, records, input: text } = scan;
    function locate(index: number): ReturnType<RowBatch['locate']> {
      const start = recordStartOf(kernel, request, scan, index);
      return { place: placeAt(start), text: lineAt(space, plan, start, text) };
    }
    const hasMore = !isPrompt || pending.length > 0;
    return {
      frames,
      records,
      isArranged: !!arrangement,
      hasMore,
      bytesRead: sizeOf(text),
      locate,
      text,
      placeAt,
    };
  }

  async function* finishOldest(): AsyncGenerator<TextBatch> {
    const { chunk, offset, request, scans } = pending.shift()!;
    try {
      for await (const scan of scans) {
        const placeAt = placer(space, input, scan.input.start);
        const rejects = options.holdsRejects ? [] : undefined;
        const at = canSeek
          ? { offset: offset + scan.input.start - chunk.start, line: input.line }
          : undefined;
        try {
          await report(space, input, options, scan, placeAt, rejects);
        } catch (error) {
          if (options.defersErrors) yield { rejects, at, ...batchOf(request, scan, placeAt) };
          throw error;
        }
        input.line += scan.lines;
        ({ arrayClosed } = scan);
        if (scan.records > 0 || sizeOf(scan.problems) > 0) growth = growthOf(scan);
        if (plan.maxRecords) plan = { ...plan, maxRecords: plan.maxRecords - scan.records };
        if (tasks > 1 && size === undefined) kernel.expect(sizeOf(scan.input));
        yield { rejects, at, ...batchOf(request, scan, placeAt) };
        await space.checkpoint();
      }
    } finally {
      kernel.heap.free(chunk.region);
    }
  }

  if (tasks > 1) kernel.expect(size ?? 0);
  let chunk: Awaited<ReturnType<typeof readChunk>>;
  try {
    for (
      let capacity = Math.min(FIRST_SEGMENT, fullCapacity);
      ;
      capacity = Math.min(2 * capacity, fullCapacity)
    ) {
      if (plan.maxRecords === 0) return;
      const patience = !isPrompt ? 'full' : pending.length > 0 ? 'briefly' : 'one';
      const { offset } = input.source;
      const wanted = clamp((capacity * FILL) / growth, LEAST_CHUNK, capacity);
      chunk = (await ahead?.next(wanted)) ?? (await readChunk(kernel, input, wanted, patience));
      if (chunk === 'idle') {
        while (pending.length > 0) yield* finishOldest();
        continue;
      }
      if (typeof chunk === 'string') break;
      const { plan: revised, fault } = options.review(chunk);
      if (revised) plan = { ...revised, maxRecords: plan.maxRecords };
      const text = { start: chunk.start, end: fault?.recordStart ?? chunk.end };
      const checked =
        options.needsUtf8 && !chunk.isUtf8 && !isUtf8(kernel.heap.slice(text))
          ? { ...plan, checksUtf8: true }
          : plan;
      const request = {
        plan: checked,
        input: text,
        capacity,
        arrangement,
        output,
        tables: options.tables?.useFor(text),
      };
      pending.push({ chunk, offset, request, scans: scanSpan(kernel, request) });
      // A chunk that outgrew its room holds a huge record, and one of those at a time is enough.
      const allowed = fault || sizeOf(chunk) > fullCapacity ? 0 : tasks - 1;
      while (pending.length > allowed) yield* finishOldest();
      if (fault && plan.maxRecords !== 0) throw fault.error(placeIn(input));
    }
    while (pending.length > 0) yield* finishOldest();
  } finally {
    await ahead?.close();
    // The caller has left early. A scan gives back its memory once its thread is done with it.
    for (const { chunk, scans } of pending)
      if (await scans.next().catch(() => undefined)) await scans.return(kernel.heap.free(chunk.region));
    if (options.isPrompt && !eager) await input.source.letEnd();
  }

  if (chunk === 'too long') throw tooLong(plan, { ...placeIn(input), line: lineOfNextRecord(input) });
  if (plan.syntax === Syntax.JsonArray && !arrayClosed)
    throw inputError('the JSON array is not closed; the file may have been cut short', placeIn(input));
}
