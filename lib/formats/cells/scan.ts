// Gives frames of cells their keys, by the same code that reads files, and reports on them in order.

import { NO_BYTES } from '../../base/bytes.js';
import type { ErrorDetails } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import type { RowBatch, ScanRequest } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { ProblemReader } from '../../kernel/frames.js';
import { Observation, Payload, Syntax } from '../../kernel/protocol.js';
import { fieldAt, type ScanPlan, sizeOf, type Span } from '../../kernel/tasks.js';
import { fieldPlans, isNamed, plainField, type Spellings } from '../../keys/key-spec.js';
import type { FieldStats } from '../field-stats.js';
import { badField } from '../problems.js';
import { recordStartOf, scanSpan } from '../scanner.js';

/** The kernel's scratch space, and the keys and index of small rows. */
const LEAST_CAPACITY = 1024;
const GROWTH = 3;

/** Tells of the row whose frame starts at an offset. Fastest when asked about offsets in rising order. */
export interface CellRows {
  frames: Buffer;
  placeAt(offset: number): ErrorDetails;
  rejectedAt(offset: number): { record: Buffer; item?: unknown };
}

export interface CellScan {
  plan: ScanPlan;
  request: ScanRequest;
  stats: FieldStats;
  /** The name of each of the plan's fields, and then of each position. */
  names: string[];
}

/** Every field is a cell already, and so is the payload. */
export function cellPlan({ monitor }: Workspace, request: ScanRequest, spelled: Spellings): ScanPlan {
  const { keys = [], fields = [], keySuffixes, seed, payload, spelling, tables } = request;
  return {
    ...{ syntax: Syntax.Cells, terminator: 0, delimiter: 0, ...spelled, keySuffixes, seed, spelling },
    keys: fieldPlans(keys),
    values: fieldPlans(fields.map((field) => (isNamed(field) ? field : plainField(field.name)))),
    payload: payload === Payload.None ? Payload.None : Payload.Record,
    reduction: tables?.reduction,
    maxRecordSize: 2 ** 31,
    skipsBadRecords: monitor.takesRejects,
  };
}

function reject(
  { kernel, monitor }: Workspace,
  { plan, names }: CellScan,
  rows: CellRows,
  input: Span,
  log: Span,
): void {
  for (const note = new ProblemReader(kernel.heap.slice(log)); note.next();) {
    const { problem, field } = note;
    const value = note.value();
    const place = rows.placeAt(note.recordStart - input.start);
    const explain: Explain = () => badField(problem, names[field], value, plan, place, fieldAt(plan, field));
    if (!plan.skipsBadRecords) throw explain(NO_BYTES).with({ rejectable: !monitor.takesRejects });
    const { record, item } = rows.rejectedAt(note.recordStart - input.start);
    monitor.reject(record, explain, item);
  }
}

export async function* scanCells(
  space: Workspace,
  options: CellScan,
  rows: CellRows,
): AsyncGenerator<RowBatch> {
  const { kernel, budget } = space;
  const { plan, request, stats } = options;
  const { length } = rows.frames;
  const input = kernel.store(rows.frames);
  const capacity = LEAST_CAPACITY + Math.min(GROWTH * length, length + budget.segment);
  const task = { plan, input, capacity, output: request.output, tables: request.tables?.useFor(input) };
  const placeAt = (address: number): ErrorDetails => rows.placeAt(address - input.start);
  try {
    for await (const scan of scanSpan(kernel, task)) {
      const { frames, records, observations, problems } = scan;
      for (const { field, observation, recordStart } of observations)
        if (observation !== Observation.Present) stats.note(field, observation, () => placeAt(recordStart));
      const locate: RowBatch['locate'] = (index) => ({
        place: placeAt(recordStartOf(kernel, task, scan, index)),
      });
      try {
        reject(space, options, rows, input, problems);
      } finally {
        // The rows before a bad one come first, since a later step may want no more.
        yield { frames, records, sorted: false, bytesRead: sizeOf(frames), locate };
      }
    }
  } finally {
    kernel.heap.free(input);
  }
  await space.checkpoint();
}
