// Streams of objects as rows: turns encoded objects into frames with their keys, and reports in order.

import { NO_BYTES } from '../../base/bytes.js';
import type { ErrorDetails } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import type { Column, RowBatch, RowSource, Scan, ScanRequest } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameReader, ProblemReader } from '../../kernel/frames.js';
import { Observation, Payload, Syntax } from '../../kernel/protocol.js';
import { type ScanPlan, sizeOf, type Span } from '../../kernel/tasks.js';
import { beginArray } from '../../keys/any.js';
import { fieldPlans, type KeyOptions, nullWordsOf, spellings } from '../../keys/key-spec.js';
import type { ShapeRegistry } from '../../keys/shapes.js';
import { listColumns, MemberTable } from '../columns.js';
import { FieldStats } from '../field-stats.js';
import { badField } from '../problems.js';
import { recordStartOf, scanSpan, type SpanScan } from '../scanner.js';
import { maxRecordSize } from '../text/options.js';
import { type EncodedItems, ItemEncoder } from './encoder.js';
import { objectReader, valueOfCell } from './sink.js';

/** The kernel's scratch space, and the keys and index of small items. */
const LEAST_CAPACITY = 1024;
const GROWTH = 3;

export interface ObjectInput {
  /** What to call it in messages. */
  name?: string;
  /** Passes its items through the encoder, in batches of about `size` bytes if it is given one. */
  encode(encoder: ItemEncoder, size?: number): AsyncIterable<EncodedItems>;
}

/** Finds the item at an address. Fastest when asked about addresses in rising order. */
function itemPlacer(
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

function noteItems(stats: FieldStats, { present, firstMembers }: EncodedItems): void {
  const advice =
    firstMembers.length > 0
      ? `the first has ${listColumns(firstMembers)}`
      : 'the items must be objects; parseStream makes them';
  if (!stats.hasRecords) stats.noteRecords(async () => advice);
  present.forEach((has, field) => has && stats.note(field, Observation.Present, () => ({})));
}

export class ObjectSource implements RowSource {
  readonly size = undefined;
  readonly keepsRecords = true;
  readonly table: MemberTable;
  readonly #space: Workspace;
  readonly #inputs: ObjectInput[];
  readonly #shapes: ShapeRegistry;
  readonly #options: KeyOptions;
  readonly #name: string | undefined;

  constructor(space: Workspace, inputs: ObjectInput[], shapes: ShapeRegistry, options: KeyOptions) {
    this.#space = space;
    this.#inputs = inputs;
    this.#shapes = shapes;
    this.#options = options;
    this.#name = inputs.length === 1 ? inputs[0].name : undefined;
    this.table = new MemberTable(this.#name);
  }

  columnOf(name: string): Column | undefined {
    return this.table.find(name);
  }

  async scan(request: ScanRequest): Promise<Scan> {
    const { keys = [], fields = [], keySuffixes } = request;
    const stats = new FieldStats([...keys, ...fields], this.#space.monitor, !keySuffixes);
    return {
      inputs: this.#inputs.map((input) => this.#batchesOf(input, request, stats)),
      finish: (leftUnread) => stats.conclude(this.#name, leftUnread),
      hasDecimalComma: () => false,
      lists: { maxSize: maxRecordSize({}), begin: beginArray, separator: NO_BYTES, end: NO_BYTES },
      readCell: (cell) => valueOfCell(cell, this.#shapes),
    };
  }

  #planOf({ keys = [], fields = [], keySuffixes, payload, tables }: ScanRequest): ScanPlan {
    return {
      syntax: Syntax.Cells,
      terminator: 0,
      delimiter: 0,
      ...spellings(this.#options),
      keys: fieldPlans(keys),
      values: fieldPlans(fields),
      // The encoder has made the payload, so the kernel only copies it.
      payload: payload === Payload.None ? Payload.None : Payload.Record,
      keySuffixes,
      reduction: tables?.reduction,
      maxRecordSize: 2 ** 31,
      skipsBadRecords: this.#space.monitor.takesRejects,
    };
  }

  async *#batchesOf(
    { name, encode }: ObjectInput,
    request: ScanRequest,
    stats: FieldStats,
  ): AsyncGenerator<RowBatch> {
    const { kernel, monitor, budget } = this.#space;
    const nullWords = new Set(nullWordsOf(this.#options));
    const context = {
      shapes: this.#shapes,
      members: this.table,
      nullWords,
      takesRejects: monitor.takesRejects,
    };
    let plan: ScanPlan | undefined;
    for await (const items of encode(
      new ItemEncoder(request, context),
      request.capacity && request.capacity / 2,
    )) {
      const { length } = items.frames;
      if (length === 0) continue;
      noteItems(stats, items);
      // The first item has settled the keys' names.
      plan ??= this.#planOf(request);
      const input = kernel.store(items.frames);
      const task = {
        plan,
        input,
        capacity: LEAST_CAPACITY + Math.min(GROWTH * length, length + budget.segment),
        tables: request.tables?.useFor(input),
      };
      const placeAt = itemPlacer(kernel.heap.bytes, input, items.offset, name);
      try {
        for await (const scan of scanSpan(kernel, task)) {
          for (const { field, observation, recordStart } of scan.observations)
            if (observation !== Observation.Present)
              stats.note(field, observation, () => placeAt(recordStart));
          if (sizeOf(scan.problems) > 0) this.#reject(scan, request, plan, stats, placeAt);
          const locate = (index: number): { place: ErrorDetails } => ({
            place: placeAt(recordStartOf(kernel, task, scan, index)),
          });
          yield {
            frames: scan.frames,
            records: scan.records,
            sorted: false,
            bytesRead: sizeOf(scan.frames),
            locate,
          };
        }
      } finally {
        kernel.heap.free(input);
      }
      await this.#space.checkpoint();
    }
  }

  #reject(
    { problems }: SpanScan,
    { payload, firstPosition }: ScanRequest,
    plan: ScanPlan,
    stats: FieldStats,
    placeAt: (address: number) => ErrorDetails,
  ): void {
    const { kernel, monitor } = this.#space;
    const itemOf = objectReader(
      this.#shapes,
      payload === Payload.Cells ? this.table : undefined,
      firstPosition,
    );
    const frame = new CellReader(kernel.heap.bytes);
    for (const note = new ProblemReader(kernel.heap.slice(problems)); note.next();) {
      const { problem, field } = note;
      const value = note.value();
      const { name } = stats.fields[field];
      const place = placeAt(note.recordStart);
      const explain: Explain = () => badField(problem, field, name, value, plan, place);
      if (!plan.skipsBadRecords) throw explain(NO_BYTES);
      monitor.reject(NO_BYTES, explain, itemOf(frame.seek(note.recordStart)));
    }
  }
}
