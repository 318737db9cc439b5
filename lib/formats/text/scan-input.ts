// Turns one input into frames: reads chunks, keeps the threads busy with them, and reports in order.

import { type ErrorDetails, inputError, show } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import { clamp, KiB } from '../../base/options.js';
import { FIRST_SEGMENT } from '../../engine/budget.js';
import type { Workspace } from '../../engine/workspace.js';
import { ProblemReader } from '../../kernel/frames.js';
import { Syntax } from '../../kernel/protocol.js';
import { type ScanPlan, type Segment, sizeOf, type Span } from '../../kernel/tasks.js';
import type { Sightings } from '../../keys/sightings.js';
import { growthOf, isFatal, recordStartOf, type Scan, type ScanRequest, scanSpan } from '../scanner.js';
import { type Chunk, readChunk } from './chunks.js';
import { encodingCheck } from './encoding-check.js';
import type { TextInput } from './input.js';
import { asRejected, badField, badRecord, tooLong } from './problems.js';

/** A chunk aims to fill this share of a scan's capacity, since the next may be denser than the last. */
const FILL = 0.92;
const FIRST_GROWTH = 4;
const LEAST_CHUNK = KiB;
const REJECTS_PER_TURN = 1024;

export interface ScanOptions {
  /** Gives each scan's frames in sorted order. */
  sorts?: boolean;
  /** Gives records as soon as they have come, and holds one small chunk at a time. */
  eager?: boolean;
  /** For the frames of one scan. By default, a segment. */
  capacity?: number;
  sightings?: Sightings;
}

/** Some of the input's records. All of it lasts until the next is asked for. */
export interface Scanned {
  frames: Segment;
  /** The records as they were read. */
  text: Span;
  placeAt(address: number): Required<Pick<ErrorDetails, 'line'>> & ErrorDetails;
  /** The address of the record that gave this frame, counting in order of arrival. It takes a while. */
  recordStart(index: number): number;
}

/** Fastest when asked about addresses in rising order. */
function placer(
  { kernel }: Workspace,
  { source, dialect, line: firstLine }: TextInput,
  start: number,
): Scanned['placeAt'] {
  let known = start;
  let line = firstLine;
  return (address) => {
    if (address < known) [known, line] = [start, firstLine];
    line += kernel.local.count(known, address, dialect.terminator);
    known = address;
    return { file: source.name, line };
  };
}

async function report(
  space: Workspace,
  plan: ScanPlan,
  scan: Scan,
  placeAt: Scanned['placeAt'],
  sightings?: Sightings,
): Promise<void> {
  for (const { field, sighting, recordStart } of scan.sightings)
    sightings?.note(field, sighting, () => placeAt(recordStart));
  const note = new ProblemReader(space.kernel.heap.slice(scan.problems));
  for (let i = 0; note.next(); i++) {
    const { problem, field } = note;
    const value = note.value();
    const record = space.kernel.heap.bytes.subarray(note.recordStart, note.recordEnd);
    const place = placeAt(note.recordStart);
    const explain: Explain = (kept) =>
      field < 0
        ? badRecord(problem, kept, plan, place)
        : badField(problem, sightings!.fields[field].name, value, plan, place);
    if (isFatal(problem) || !plan.skipsBadRecords) throw explain(record);
    space.monitor.reject(asRejected(plan, record), explain);
    if (i % REJECTS_PER_TURN === 0) await space.checkpoint();
  }
  space.monitor.counters.emptyRows += scan.emptyRows;
  space.monitor.counters.bytesRead += sizeOf(scan.input);
}

function describeRecords({ width }: TextInput, text: Buffer): string {
  if (width !== undefined) return `the first row has ${width} columns`;
  return `check its spelling, letter case and path against the first records, ${show(text.toString('utf8', 0, KiB).replace(/\s+/g, ' '))}`;
}

/** The text of an array's element starts at the comma before it, which may be on an earlier line. */
function lineOfNextRecord({ source, dialect, line }: TextInput): number {
  if (dialect.syntax !== Syntax.JsonArray) return line;
  const [gap] = /^.?\s*/.exec(source.take(KiB).toString())!;
  return line + gap.split('\n').length - 1;
}

export async function* scanInput(
  space: Workspace,
  input: TextInput,
  plan: ScanPlan,
  options: ScanOptions = {},
): AsyncGenerator<Scanned> {
  const { kernel, budget } = space;
  const { sorts, eager = false, sightings, capacity: fullCapacity = budget.segment } = options;
  const pending: { chunk: Chunk; request: ScanRequest; scans: AsyncGenerator<Scan> }[] = [];
  let growth = FIRST_GROWTH;
  let arrayClosed = false;
  const checkEncoding = encodingCheck(space, plan);
  // A column of the header exists even if every row is too short for it.
  if (input.columns) sightings?.noteAllPresent();

  async function* finishOldest(): AsyncGenerator<Scanned> {
    const { chunk, request, scans } = pending.shift()!;
    try {
      for await (const scan of scans) {
        const placeAt = placer(space, input, scan.input.start);
        await report(space, plan, scan, placeAt, sightings);
        checkEncoding(scan.input, placeAt);
        input.line += scan.lines;
        if (scan.frames.count > 0)
          sightings?.noteRecords(() => describeRecords(input, kernel.heap.slice(scan.input)));
        ({ arrayClosed } = scan);
        if (scan.frames.count > 0) growth = growthOf(scan);
        const recordStart = (index: number): number => recordStartOf(kernel, request, scan, index);
        yield { frames: scan.frames, text: scan.input, placeAt, recordStart };
        await space.checkpoint();
      }
    } finally {
      kernel.heap.free(chunk.region);
    }
  }

  let chunk: Awaited<ReturnType<typeof readChunk>>;
  for (
    let capacity = Math.min(FIRST_SEGMENT, fullCapacity);
    ;
    capacity = Math.min(2 * capacity, fullCapacity)
  ) {
    chunk = await readChunk(kernel, input, clamp((capacity * FILL) / growth, LEAST_CHUNK, capacity), eager);
    if (typeof chunk === 'string') break;
    const request = { plan, input: { start: chunk.start, end: chunk.end }, capacity, sorts };
    pending.push({ chunk, request, scans: scanSpan(kernel, request) });
    // A chunk that outgrew its room holds a huge record, and one of those at a time is enough.
    const allowed = eager || sizeOf(chunk) > fullCapacity ? 0 : budget.lanes - 1;
    while (pending.length > allowed) yield* finishOldest();
  }
  while (pending.length > 0) yield* finishOldest();

  const place = { file: input.source.name, line: input.line };
  if (chunk === 'too long') throw tooLong(plan, { ...place, line: lineOfNextRecord(input) });
  if (plan.syntax === Syntax.JsonArray && !arrayClosed) {
    throw inputError('the JSON array is not closed; the file may have been cut short', place);
  }
}
