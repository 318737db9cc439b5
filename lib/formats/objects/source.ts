// Streams of objects as rows: turns encoded objects into frames with their keys, and reports in order.

import { type Latin1, NO_BYTES } from '../../base/bytes.js';
import type { Column, RowBatch, RowShape, RowSource, Scan, ScanRequest } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameReader } from '../../kernel/frames.js';
import { CellKind, Observation, Payload } from '../../kernel/protocol.js';
import { beginArray } from '../../keys/any.js';
import { type KeyOptions, listColumns, nullWordsOf, spellings } from '../../keys/key-spec.js';
import type { ShapeRegistry } from '../../keys/shapes.js';
import { cellPlan, type CellRows, type CellScan, scanCells } from '../cells/scan.js';
import { textOfValue } from '../cells/text.js';
import { MemberTable } from '../columns.js';
import { FieldStats } from '../field-stats.js';
import { maxRecordSize } from '../text/options.js';
import { type EncodedItems, type EncoderContext, ItemEncoder } from './encoder.js';
import { copyOfCell, objectReader } from './sink.js';

export interface ObjectInput {
  /** What to call it in messages. */
  name?: string;
  /** Passes its items through the encoder, in batches of about `size` bytes if it is given one. */
  encode(encoder: ItemEncoder, size?: number): AsyncIterable<EncodedItems>;
}

/** Finds the item whose frame is at an offset. Fastest when asked about offsets in rising order. */
function itemPlacer({ frames, offset, places }: EncodedItems, file?: string): CellRows['placeAt'] {
  const frame = new FrameReader(frames);
  let known = 0;
  let index = 0;
  return (at) => {
    if (at < known) known = index = 0;
    for (; known < at; index++) known = frame.seek(known).end;
    return places?.[index] ?? { file, item: offset + index + 1 };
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

export interface ObjectOptions
  extends KeyOptions, Pick<EncoderContext, 'store'>, Pick<RowShape, 'isDerived'> {
  /** If false, a bad item is an error even where others are set aside. */
  rejects?: boolean;
}

export class ObjectSource implements RowSource {
  readonly size = undefined;
  readonly keepsRecords = true;
  readonly table: MemberTable;
  readonly #space: Workspace;
  readonly #inputs: ObjectInput[];
  readonly #shapes: ShapeRegistry;
  readonly #options: ObjectOptions;
  readonly #name: string | undefined;

  constructor(space: Workspace, inputs: ObjectInput[], shapes: ShapeRegistry, options: ObjectOptions) {
    this.#space = space;
    this.#inputs = inputs;
    this.#shapes = shapes;
    this.#options = options;
    this.#name = inputs.length === 1 ? inputs[0].name : undefined;
    this.table = new MemberTable(this.#name);
  }

  get isDerived(): boolean | undefined {
    return this.#options.isDerived;
  }

  columnOf(name: string): Column | undefined {
    return this.table.find(name);
  }

  itemOf(record: CellReader): unknown {
    return copyOfCell(record, this.#shapes);
  }

  textOf(cell: CellReader): Latin1 {
    return cell.cellKind === CellKind.Compound ? textOfValue(this.itemOf(cell)) : cell.cellBytes();
  }

  asRejected(record: CellReader): { record: Buffer; item: unknown } {
    return { record: NO_BYTES, item: this.itemOf(record) };
  }

  async scan(request: ScanRequest): Promise<Scan> {
    const { keys = [], fields = [] } = request;
    const stats = new FieldStats([...keys, ...fields], this.#space.monitor, request);
    return {
      inputs: this.#inputs.map((input) => this.#batchesOf(input, request, stats)),
      finish: (leftUnread) => stats.conclude(this.#name, leftUnread),
      hasDecimalComma: () => false,
      hasField: (field) => stats.has(keys.length + field),
      lists: { maxSize: maxRecordSize({}), begin: beginArray, separator: NO_BYTES, end: NO_BYTES },
      readCell: (cell) => this.itemOf(cell),
    };
  }

  async *#batchesOf(
    { name, encode }: ObjectInput,
    request: ScanRequest,
    stats: FieldStats,
  ): AsyncGenerator<RowBatch> {
    const space = this.#space;
    const { payload, firstPosition, capacity } = request;
    const takesRejects = space.monitor.takesRejects && this.#options.rejects !== false;
    const encoder = new ItemEncoder(request, {
      shapes: this.#shapes,
      members: this.table,
      nullWords: new Set(nullWordsOf(this.#options)),
      takesRejects,
      places: space.places,
      store: this.#options.store,
    });
    let scan: CellScan | undefined;
    for await (const items of encode(encoder, capacity && capacity / 2)) {
      const { frames } = items;
      if (frames.length === 0) continue;
      noteItems(stats, items);
      // The first item has settled the keys' names.
      scan ??= {
        plan: {
          ...cellPlan(space, request, spellings(this.#options)),
          holdsObjects: true,
          skipsBadRecords: takesRejects,
        },
        ...{ request, stats, names: stats.fields.map((field) => field.name) },
      };
      let itemOf: ((frame: CellReader) => unknown) | undefined;
      const rejectedAt: CellRows['rejectedAt'] = (offset) => {
        itemOf ??= objectReader(
          this.#shapes,
          payload === Payload.Cells ? this.table : undefined,
          firstPosition,
        );
        return { record: NO_BYTES, item: itemOf(new CellReader(frames).seek(offset)) };
      };
      yield* scanCells(space, scan, { frames, placeAt: itemPlacer(items, name), rejectedAt });
    }
  }
}
