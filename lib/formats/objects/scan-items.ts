// Turns encoded objects into frames with their keys, and reports on them in order.

import { NO_BYTES } from '../../base/bytes.js';
import type { ErrorDetails } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import type { Workspace } from '../../engine/workspace.js';
import { FrameReader, ProblemReader } from '../../kernel/frames.js';
import { Payload, Sighting, Syntax } from '../../kernel/protocol.js';
import type { ScanPlan, Segment, Span } from '../../kernel/tasks.js';
import { readValue } from '../../keys/any.js';
import { fieldPlans, type KeyOptions, spellings } from '../../keys/key-spec.js';
import type { Sightings } from '../../keys/sightings.js';
import { recordStartOf, scanSpan } from '../scanner.js';
import { listColumns } from '../text/columns.js';
import { badField } from '../text/problems.js';
import type { EncodedItems, ItemLayout } from './encoder.js';

/** The kernel's scratch space, and the keys and index of small items. */
const LEAST_CAPACITY = 1024;
const GROWTH = 3;

export interface ItemScan extends ItemLayout, KeyOptions, Pick<ScanPlan, 'tags'> {
  /** What to call the stream in messages. */
  name?: string;
}

export interface ScannedItems {
  /** They last until the next are asked for. */
  frames: Segment;
  /** The item that gave a frame, counting in order of arrival. It takes a while. */
  placeOf(index: number): ErrorDetails;
}

/** The item that a frame carries as its value. */
export function itemOf(frame: FrameReader): unknown {
  return readValue(frame.from(frame.valueStart));
}

function planOf({ monitor }: Workspace, scan: ItemScan): ScanPlan {
  return {
    syntax: Syntax.Cells,
    terminator: 0,
    delimiter: 0,
    ...spellings(scan),
    keys: fieldPlans(scan.keys),
    values: fieldPlans(scan.values ?? []),
    payload: scan.values ? Payload.Fields : Payload.Record,
    tags: scan.tags,
    maxRecordSize: 2 ** 31,
    skipsBadRecords: monitor.takesRejects,
  };
}

/** Finds the item at an address. Fastest when asked about addresses in rising order. */
function placer(
  bytes: Buffer,
  input: Span,
  offset: number,
  file?: string,
): (address: number) => ErrorDetails {
  const frame = new FrameReader(bytes);
  let known = input.start;
  let item = offset + 1;
  return (address) => {
    if (address < known) [known, item] = [input.start, offset + 1];
    for (; known < address; item++) known = frame.seek(known).end;
    return { file, item };
  };
}

export async function* scanItems(
  space: Workspace,
  batches: AsyncIterable<EncodedItems>,
  options: ItemScan,
  sightings: Sightings,
): AsyncGenerator<ScannedItems> {
  const { kernel, monitor } = space;
  const plan = planOf(space, options);
  for await (const { frames, offset, present, firstMembers } of batches) {
    if (frames.length === 0) continue;
    sightings.noteRecords(() =>
      firstMembers.length > 0
        ? `the first has ${listColumns(firstMembers)}`
        : 'the items must be objects; parseStream makes them',
    );
    present.forEach((has, field) => has && sightings.note(field, Sighting.Present, () => ({})));
    const input = kernel.store(frames);
    const request = {
      plan,
      input,
      capacity: LEAST_CAPACITY + Math.min(GROWTH * frames.length, frames.length + space.budget.segment),
    };
    const placeAt = placer(kernel.heap.bytes, input, offset, options.name);
    try {
      for await (const scan of scanSpan(kernel, request)) {
        for (const { field, sighting, recordStart } of scan.sightings) {
          if (sighting !== Sighting.Present) sightings.note(field, sighting, () => placeAt(recordStart));
        }
        for (const note = new ProblemReader(kernel.heap.slice(scan.problems)); note.next();) {
          const { problem } = note;
          const value = note.value();
          const { name } = sightings.fields[note.field];
          const place = placeAt(note.recordStart);
          const explain: Explain = () => badField(problem, name, value, plan, place);
          if (!plan.skipsBadRecords) throw explain(NO_BYTES);
          monitor.reject(
            NO_BYTES,
            explain,
            itemOf(new FrameReader(kernel.heap.bytes).seek(note.recordStart)),
          );
        }
        yield {
          frames: scan.frames,
          placeOf: (index) => placeAt(recordStartOf(kernel, request, scan, index)),
        };
      }
    } finally {
      kernel.heap.free(input);
    }
    await space.checkpoint();
  }
}
