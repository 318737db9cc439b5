// A column for each value of a key. It is a group by all the keys, whose rows wait in a spool until the values are known.

import type { Wait } from '../base/async.js';
import { ByteWriter, fromLatin1, type Latin1, sameBytes } from '../base/bytes.js';
import { limitError, message, option, optionError, show } from '../base/errors.js';
import { mapInputs, type RowBatch, type RowSink, type RowSource, scannedBy } from '../engine/rows.js';
import { Spool } from '../engine/spool.js';
import type { Workspace } from '../engine/workspace.js';
import { type Cell, CellReader, type FrameWriter } from '../kernel/frames.js';
import { ARRIVAL_SIZE, CellKind, KeyType, LIMB_SIZE } from '../kernel/protocol.js';
import { FRAMES } from '../kernel/tasks.js';
import { compareOfKey } from '../keys/collation.js';
import { type Keys, keyText, parseKeySpecs } from '../keys/key-spec.js';
import type { KeyOptions } from '../keys/notation.js';
import { asKeyCell, type Field, labelOf, unordered } from '../types/field.js';
import { MAX_MEMBERS } from '../types/members.js';
import { checkDistinct, distinctNames } from '../types/names.js';
import { type Column, inOrder, renamed } from '../types/schema.js';
import {
  type Aggregates,
  type AggregateSpec,
  aggregateText,
  listAggregates,
  nameOfAggregate,
  parseAggregate,
} from './group/aggregates.js';
import { group } from './group/group.js';
import { Grouping, nameOfKey } from './group/grouping.js';
import { isSummary } from './group/totals.js';
import { clause, type TableOperator } from './operator.js';
import { RowBuffer } from './output.js';

export interface PivotRequest extends KeyOptions {
  by?: Keys | undefined;
  on?: Keys | undefined;
  agg?: Aggregates | undefined;
}

const ONCE = 'pivoted';
const EMPTY_NAME = '(empty)';

/** The rest of the budget is for the spool. */
const GROUP_SHARE = 0.8;

/** A look at a batch ends after this many values in a row that were known. */
const PATIENCE = 64;

const ZERO: Cell = { kind: CellKind.Number, bytes: '0' };

/** What `group` gives for no values, where that is not empty. */
const OF_NO_VALUES: Record<string, Cell | undefined> = {
  count: ZERO,
  distinct: ZERO,
  list: { kind: CellKind.Compound, bytes: '[]' },
};

/** A value of the key that is spread. */
interface Value {
  key: Latin1;
  label: Cell;
  /** In key order, once all are known. */
  number: number;
  /** The one that followed it last. Rows mostly have the same values, in the same order. */
  next?: Value;
}

class Values {
  readonly byKey = new Map<Latin1, Value>();
  #latest: Value | undefined;

  /** Takes a reader that is before the value's label, and leaves it at its key. A new value is added. */
  find(frame: CellReader): Value {
    const label = frame.cellEnd;
    frame.nextCell();
    frame.nextCell();
    const likely = this.#latest?.next;
    if (likely && frame.holds(likely.key)) return (this.#latest = likely);
    const key = frame.cellBytes();
    if (!this.byKey.has(key)) {
      this.byKey.set(key, { key, label: frame.seekCell(label).cell(), number: -1 });
      frame.nextCell();
    }
    const value = this.byKey.get(key)!;
    if (this.#latest) this.#latest.next = value;
    return (this.#latest = value);
  }
}

/**
 * A row of the group has these cells. The key that is spread has its label as plain text.
 *
 *     | a label for each key | the bytes of the key that is spread | those of each other key | the aggregates |
 */
class Pivot {
  readonly grouping: Grouping;
  /** The keys of a row. */
  readonly #by: Field[];
  readonly #on: Field;
  readonly #specs: AggregateSpec[];
  readonly #options: KeyOptions;
  readonly #values = new Values();

  constructor(by: Field[], on: Field, aggregates: [AggregateSpec, Field | undefined][], options: KeyOptions) {
    const names = [
      ...by.map(labelOf),
      on.bucket ? labelOf(on) : unordered(on),
      ...[on, ...by].map(asKeyCell),
    ];
    this.grouping = new Grouping([...by, on], aggregates, options, names);
    this.#by = by;
    this.#on = on;
    this.#specs = aggregates.map(([spec]) => spec);
    this.#options = options;
  }

  async write(space: Workspace, source: RowSource, sink: RowSink): Promise<void> {
    const spool = new Spool(space);
    let columns!: Column[];
    const spooling: RowSink = {
      form: sink.form,
      open: (schema) => {
        ({ columns } = schema!);
        const add = (frames: Buffer): Promise<void> => {
          for (const frame = new CellReader(frames); frame.next();) this.#note(frame, this.#values);
          return spool.addAll(frames);
        };
        return { output: FRAMES, add: (rows) => add(space.kernel.heap.slice(rows)), async end() {} };
      },
    };
    await group(
      space.branch(this.grouping.ordering, GROUP_SHARE),
      this.#watched(space, source),
      spooling,
      this.grouping,
    );

    const values = this.#sortedValues();
    const rows = new RowBuffer(
      space,
      sink.open({ columns: this.#columnsOf(columns, values), isUnplaced: true, place: { once: ONCE } }),
    );
    values.forEach((value, i) => (value.number = i));
    await this.#writeRows(spool, rows);
    spool.clear();
    await rows.end();
  }

  /** Takes a reader that is before a group's first label. Says whether the value is new. */
  #note(frame: CellReader, values: Values): boolean {
    const { size } = values.byKey;
    for (let i = 0; i < this.#by.length; i++) frame.nextCell();
    values.find(frame);
    if (this.#by.length + values.byKey.size * this.#specs.length <= MAX_MEMBERS)
      return values.byKey.size > size;
    const { name } = this.#on;
    throw limitError(
      `${show(name)} has so many values that the result would have more than ${MAX_MEMBERS} columns`,
      {
        field: name,
        advice: message`cut it down to buckets, as in ${option('on', `${name}:month`)} or ${name}:bin=100, or group by it instead`,
      },
    );
  }

  /** Looks at the summaries on their way into the sort, so that too many values are refused long before its end. */
  #watched({ kernel }: Workspace, source: RowSource): RowSource {
    const seen = new Values();
    const namesStart = this.grouping.measures.layout.limbs * LIMB_SIZE + ARRIVAL_SIZE;
    const look = (frame: CellReader): void => {
      for (let known = 0; known < PATIENCE && frame.next();) {
        frame.cellEnd += namesStart;
        if (isSummary(frame)) known = this.#note(frame, seen) ? 0 : known + 1;
      }
    };
    async function* watched(batches: AsyncGenerator<RowBatch>): AsyncGenerator<RowBatch> {
      for await (const batch of batches) yield (look(new CellReader(kernel.heap.slice(batch.frames))), batch);
    }
    return scannedBy(source, async (request) => {
      const scan = await source.scan(request);
      return { ...scan, inputs: mapInputs(scan.inputs, watched) };
    });
  }

  #sortedValues(): Value[] {
    const compare = compareOfKey(this.#on, this.#options);
    const sideOf = ({ key }: Value): number => (key !== '' ? 0 : this.#on.nullsFirst ? -1 : 1);
    return [...this.#values.byKey.values()].sort((a, b) => sideOf(a) - sideOf(b) || compare(a.key, b.key));
  }

  /** `grouped` are the columns of the group. */
  #columnsOf(grouped: Column[], values: Value[]): Column[] {
    const aggregates = grouped.slice(this.#by.length + 1);
    const { decimalComma } = grouped[this.#by.length];
    const spread = values.flatMap(({ key, label }) => {
      const isComma = decimalComma && label.kind === CellKind.Number;
      const value =
        key === '' ? EMPTY_NAME : fromLatin1(isComma ? label.bytes.replace('.', ',') : label.bytes);
      return aggregates.map((column) =>
        renamed(column, aggregates.length > 1 ? `${value}_${column.name}` : value),
      );
    });
    const columns = [...grouped.slice(0, this.#by.length), ...spread];
    const names = distinctNames(columns.map(({ name }) => name));
    return inOrder(
      columns.map((column, i) => (names[i] === column.name ? column : renamed(column, names[i]))),
    );
  }

  /** Gives a function that tells whether a reader, which is before a row's keys, has the same as at its last call. */
  #sameKeys(): (frame: CellReader) => boolean {
    const latest = new ByteWriter();
    const collated = this.#by.some(({ type }) => type === KeyType.Locale);
    const compares = collated ? this.#by.map((key) => compareOfKey(key, this.#options)) : [];
    let texts: Latin1[] | undefined;
    return (frame) => {
      const start = frame.cellEnd;
      if (collated) {
        const before = texts;
        texts = this.#by.map(() => (frame.nextCell(), frame.cellBytes()));
        return texts.every(
          (text, i) =>
            text === before?.[i] || (!!text && !!before?.[i] && compares[i](text, before[i]) === 0),
        );
      }
      for (let i = 0; i < this.#by.length; i++) frame.nextCell();
      const length = frame.cellEnd - start;
      if (length === latest.length && sameBytes(latest, 0, frame, start, length)) return true;
      latest.length = 0;
      latest.appendFrom(frame, start, frame.cellEnd);
      return false;
    };
  }

  async #writeRows(spool: Spool, rows: RowBuffer): Promise<void> {
    const values = this.#values;
    const [keys, width] = [this.#by.length, this.#specs.length];
    const fillers = this.#specs.map(({ verb }) => OF_NO_VALUES[verb]);
    const hasFillers = fillers.some(Boolean);
    const hasSameKeys = this.#sameKeys();
    let out: FrameWriter | undefined;
    /** The first value that the row has no cells for yet. */
    let next = 0;

    function fillUpTo(end: number): void {
      for (; hasFillers && next < end; next++)
        for (let i = 0; i < width; i++) {
          if (!fillers[i]) continue;
          out!.position(keys + next * width + i);
          out!.cell(fillers[i]!);
        }
    }

    function endRow(): Wait {
      return out && (fillUpTo(values.byKey.size), rows.endRow());
    }

    for (const frames of spool.batches())
      for (const frame = new CellReader(frames); frame.next();) {
        for (let i = 0; i < keys; i++) frame.nextCell();
        const labelsEnd = frame.cellEnd;
        const { number } = values.find(frame);
        if (!hasSameKeys(frame) || !out) {
          const wait = endRow();
          if (wait) await wait;
          (out = rows.beginRow()).appendFrom(frame, frame.valueStart, labelsEnd);
          next = 0;
        }
        fillUpTo(number);
        if (hasFillers || number !== next) out.position(keys + number * width);
        out.appendFrom(frame, frame.cellEnd, frame.end);
        next = Math.max(next, number + 1);
      }
    await endRow();
  }
}

export function pivotOperator({ by: rowKeys, on: columnKeys, agg = 'count' }: PivotRequest): TableOperator {
  const [by, on] = [parseKeySpecs('by', rowKeys), parseKeySpecs('on', columnKeys)];
  if (on.length !== 1)
    throw optionError(
      message`pivot needs one key in ${option('on')}, whose values name the columns, as in ${option('on', 'date:month')}`,
    );
  const specs = listAggregates(agg).map(parseAggregate);
  checkDistinct(
    by.map((key) => nameOfKey(key, [...by, ...on])),
    'give each key once',
  );
  checkDistinct(specs.map(nameOfAggregate), 'name an aggregate, as in rows=count');
  return {
    takes: 'cells',
    words: [
      'pivot',
      ...clause('by', by.map(keyText)),
      ...clause('on', on.map(keyText)),
      ...clause('with', specs.map(aggregateText)),
    ],
    once: ONCE,
    reads: [...by, ...on, ...specs.flatMap(({ field }) => field ?? [])],
    sorts: 1,
    async bind(operand) {
      const [keys, [spread]] = [await operand.keys(by), await operand.keys(on)];
      const pivot = new Pivot(keys, spread, await operand.aggregates(specs), operand.options);
      const { columns } = pivot.grouping;
      return {
        schema: { columns: columns.slice(0, by.length), open: { origin: 'guessed' } },
        findsColumns: true,
        keys: pivot.grouping.keys,
        write: (space, source, sink) => pivot.write(space.branch({}), source, sink),
      };
    },
  };
}
