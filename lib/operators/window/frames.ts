// Aggregates over a frame that ends at the row. Each row enters a queue once, and leaves it once.

import { decodeLatin1 } from '../../base/bytes.js';
import type { Deque } from '../../engine/deque.js';
import { type CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, DATE_KEY_SIZE, KeyFlag, KeyType, Measure } from '../../kernel/protocol.js';
import { compareOfKey } from '../../keys/collation.js';
import { compareDateKeys } from '../../keys/date-keys.js';
import type { KeyOptions } from '../../keys/notation.js';
import { asKeyCell, type Field, shown, withFlag } from '../../types/field.js';
import { writeCount } from '../group/accumulators.js';
import { aggregateOf } from '../group/aggregates.js';
import { ExactSum } from '../group/exact-sum.js';
import { Measures } from '../group/totals.js';
import { termOf } from './neighbours.js';
import type { Ask, Evaluator, WindowFunction, WindowRow } from './row.js';
import type { Frame, FunctionSpec } from './specs.js';

const ROW_NUMBER_SIZE = 8;

/** The rows of a frame that have a value. Each entry starts with the row's number, or its time. */
class FrameQueue {
  readonly entries: Deque;
  /** Of that start. */
  readonly headSize: number;
  /** Whether rows ever leave it. */
  readonly moves: boolean;
  readonly #frame: Frame;
  readonly #time: number;

  constructor(entries: Deque, frame: Frame, time: number) {
    this.entries = entries;
    this.headSize = frame.rows ? ROW_NUMBER_SIZE : DATE_KEY_SIZE;
    this.moves = frame.rows !== Infinity;
    this.#frame = frame;
    this.#time = time;
  }

  /** A row without a time has no frame of a span. */
  hasFrame(row: WindowRow): boolean {
    return !!this.#frame.rows || !!row.value(this.#time);
  }

  begin(row: WindowRow): FrameWriter {
    const out = this.entries.begin();
    if (this.#frame.rows) {
      const at = out.advance(ROW_NUMBER_SIZE);
      out.view.setFloat64(at, row.number, true);
    } else {
      const time = row.cell(this.#time);
      out.appendFrom(time, time.cellStart, time.cellEnd);
    }
    return out;
  }

  /** The first entry, if it lies before the row's frame. */
  expired(row: WindowRow): CellReader | undefined {
    if (this.entries.length === 0 || !this.moves) return undefined;
    const { rows, seconds } = this.#frame;
    const first = this.entries.first();
    if (rows) return first.view.getFloat64(first.at, true) <= row.number - rows ? first : undefined;
    const time = row.cell(this.#time);
    return compareDateKeys(time, time.cellStart, first, first.at, seconds!) >= 0 ? first : undefined;
  }
}

/** Without a field, it counts rows. */
function summing(verb: string, field: number | undefined, queue: FrameQueue): Evaluator {
  const sum = new ExactSum();
  const sums = verb !== 'count';
  const divisor = { units: 0, scale: 0 };

  function enter(row: WindowRow): void {
    divisor.units++;
    if (queue.moves) {
      const out = queue.begin(row);
      if (sums) out.appendFrom(row.frame, row.cell(field!).cellStart, row.frame.cellEnd);
      queue.entries.end(out);
    }
    if (sums) sum.add(row.frame, row.cell(field!).cellStart, 1);
  }

  return {
    write(row, out) {
      if (row.number === 1) {
        queue.entries.clear();
        sum.clear();
        divisor.units = 0;
      }
      if (!queue.hasFrame(row)) return out.cell(MISSING);
      for (let entry; (entry = queue.expired(row)); queue.entries.shift()) {
        divisor.units--;
        if (sums) sum.add(entry, entry.at + queue.headSize, -1);
      }
      if (field === undefined || row.value(field)) enter(row);
      if (!sums) writeCount(divisor.units, out);
      else if (divisor.units === 0) out.cell(MISSING);
      else if (verb === 'sum') sum.write(out);
      else sum.writeOver(divisor, out);
    },
  };
}

/** As `group` gives it, the least of plain numbers is in its shortest form. */
function shortestWriter(descending: boolean): (key: CellReader, out: FrameWriter) => void {
  const [number, plain] = [new ExactSum(), new FrameWriter()];
  return (key, out) => {
    plain.length = 0;
    for (let at = key.cellStart; at < key.cellEnd; at++)
      plain.byte(descending ? ~key.bytes[at] : key.bytes[at]);
    number.clear();
    number.add(plain, 0, 1);
    number.write(out);
  };
}

/** The queue keeps only values that no later one beats, so its first is the least. An entry has the rank, and then the value. */
function least(key: Field, options: KeyOptions, [rank, value]: number[], queue: FrameQueue): Evaluator {
  const { entries, headSize } = queue;
  const compare = compareOfKey(key, options);
  const writeShortest = shortestWriter(key.descending);
  const rankIn = (entry: CellReader): string => entry.seekCell(entry.at + headSize).cellBytes();

  function enter(row: WindowRow, { bytes, cellStart, cellEnd, cellKind }: CellReader): void {
    const own = decodeLatin1(bytes, cellStart, cellEnd);
    while (entries.length > 0 && compare(own, rankIn(entries.last())) < 0) entries.pop();
    if (entries.length > 0 && !queue.moves) return;
    const out = queue.begin(row);
    row.copy(rank, out);
    if (cellKind === CellKind.Number) writeShortest(row.cell(rank), out);
    else row.copy(value, out);
    entries.end(out);
  }

  return {
    write(row, out) {
      if (row.number === 1) entries.clear();
      if (!queue.hasFrame(row)) return out.cell(MISSING);
      while (queue.expired(row)) entries.shift();
      const own = row.value(rank);
      if (own) enter(row, own);
      if (entries.length === 0) return out.cell(MISSING);
      const first = entries.first();
      out.appendFrom(first, first.seekCell(first.at + headSize).cellEnd, first.end);
    },
  };
}

/** `time` is the number of the window's first key as a date, if the frame is a span. */
export function framed(
  spec: FunctionSpec,
  field: Field | undefined,
  { time, ask, options }: { time: number; ask: Ask; options: KeyOptions },
): WindowFunction {
  const { verb, frame } = spec;
  // The aggregate of a group says how the field is read, and which type the result has.
  const measures = new Measures([]);
  const column = aggregateOf(spec, field, measures, options).column();
  const [measured] = measures.fields;
  const queueOf = (newDeque: () => Deque): FrameQueue => new FrameQueue(newDeque(), frame!, time);
  if (verb !== 'min' && verb !== 'max') {
    const term = field && ask(verb === 'count' ? measured : termOf(field));
    const follows = verb === 'count' ? undefined : term;
    return { column, follows, create: (newDeque) => summing(verb, term, queueOf(newDeque)) };
  }
  const key =
    field!.type === KeyType.Locale
      ? { ...field!, descending: verb === 'max', measure: Measure.Least }
      : measured;
  const fields = [ask(withFlag(asKeyCell(key), KeyFlag.Summable)), ask(shown(field!))];
  return { column, follows: fields[0], create: (newDeque) => least(key, options, fields, queueOf(newDeque)) };
}
