// The functions that follow from a row's place in its group: ranks, sessions, and the values of other rows.

import { ByteWriter } from '../../base/bytes.js';
import { FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, KeyFlag, KeyType, Measure } from '../../kernel/protocol.js';
import { compareDateKeys } from '../../keys/date-keys.js';
import { NUM } from '../../types/data-type.js';
import { asKeyCell, type Field, shown, unordered, withFlag } from '../../types/field.js';
import { columnNamed } from '../../types/schema.js';
import type { Deque } from '../../engine/deque.js';
import { writeCount } from '../group/accumulators.js';
import { COUNT } from '../group/aggregates.js';
import { formatExact, parseDecimal } from '../group/decimal.js';
import { type Divisor, ExactSum } from '../group/exact-sum.js';
import type { Ask, Evaluator, WindowFunction, WindowRow } from './row.js';

/** The field as a number that is to be computed with. */
export function termOf(field: Field): Field {
  return withFlag(asKeyCell({ ...unordered(field, KeyType.Num), measure: Measure.Sum }), KeyFlag.Summable);
}

function push(queue: Deque, row: WindowRow, field: number): void {
  const out = queue.begin();
  row.copy(field, out);
  queue.end(out);
}

export function writeFirst(queue: Deque, out: FrameWriter): void {
  const entry = queue.first();
  out.appendFrom(entry, entry.at, entry.end);
  queue.shift();
}

export function ranking(verb: string): WindowFunction {
  function create(): Evaluator {
    let rank = 0;
    return {
      write({ number, isPeer }, out) {
        if (!isPeer || verb === 'row_number') rank = verb === 'dense_rank' && number > 1 ? rank + 1 : number;
        writeCount(rank, out);
      },
    };
  }
  return { column: columnNamed('', 0, COUNT), needsPeers: verb !== 'row_number', create };
}

/** A row without a time is in no session. */
export function session(time: number, gap: number): WindowFunction {
  function create(): Evaluator {
    const previous = new ByteWriter();
    let count = 0;
    return {
      write(row, out) {
        if (row.number === 1) count = 0;
        const own = row.value(time);
        if (!own) return out.cell(MISSING);
        if (count === 0 || compareDateKeys(own, own.cellStart, previous, 0, gap) > 0) count++;
        previous.length = 0;
        previous.appendFrom(own, own.cellStart, own.cellEnd);
        writeCount(count, out);
      },
    };
  }
  return { column: columnNamed('', 0, COUNT), create };
}

export function lag(field: Field, distance: number, ask: Ask): WindowFunction {
  const value = ask(shown(field));
  function create(newDeque: () => Deque): Evaluator {
    const earlier = newDeque();
    return {
      write(row, out) {
        if (row.number === 1) earlier.clear();
        push(earlier, row, value);
        if (earlier.length > distance) writeFirst(earlier, out);
        else out.cell(MISSING);
      },
    };
  }
  /** The usual distance needs no queue. */
  function createPrevious(): Evaluator {
    const previous = new FrameWriter();
    return {
      write(row, out) {
        if (row.number === 1) out.cell(MISSING);
        else out.appendFrom(previous, 0, previous.length);
        previous.length = 0;
        row.copy(value, previous);
      },
    };
  }
  return { column: field.column, create: distance === 1 ? createPrevious : create };
}

export function lead(field: Field, distance: number, ask: Ask): WindowFunction {
  const value = ask(shown(field));
  function create(newDeque: () => Deque): Evaluator {
    /** The values that some row gets. After those of a group comes an empty entry. */
    const later = newDeque();
    let isInGroup = false;
    return {
      preview: {
        add: (row) => (row.number > distance ? push(later, row, value) : undefined),
        endGroup: () => later.end(later.begin()),
      },
      write(row, out) {
        if (row.number === 1 && isInGroup) later.shift();
        isInGroup = true;
        const { at, end } = later.first();
        if (at < end) writeFirst(later, out);
        else out.cell(MISSING);
      },
    };
  }
  return { column: field.column, create };
}

export function fill(field: Field, ask: Ask): WindowFunction {
  const value = ask({ ...withFlag(shown(field), KeyFlag.NullWords), measure: Measure.Last });
  function create(): Evaluator {
    const latest = new FrameWriter();
    return {
      write(row, out) {
        if (row.number === 1 || row.value(value)) {
          latest.length = 0;
          if (row.value(value)) row.copy(value, latest);
          else latest.cell(MISSING);
        }
        out.appendFrom(latest, 0, latest.length);
      },
    };
  }
  return { column: field.column, create };
}

function divisorOf(text: string): Divisor {
  const { units, scale } = parseDecimal(text);
  return { units: Number.isSafeInteger(Number(units)) ? Number(units) : units, scale };
}

/** It is empty where the group's sum is zero. */
export function share(field: Field, ask: Ask): WindowFunction {
  const term = ask(termOf(field));
  function create(newDeque: () => Deque): Evaluator {
    const totals = newDeque();
    const sum = new ExactSum();
    let total!: Divisor;
    function add(row: WindowRow): boolean {
      const value = row.value(term);
      if (value) sum.add(value, value.cellStart, 1);
      return !!value;
    }
    function endGroup(): void {
      const out = totals.begin();
      out.cell({ kind: CellKind.Number, bytes: formatExact(sum.value) });
      totals.end(out);
      sum.clear();
    }
    return {
      preview: { add, endGroup },
      write(row, out) {
        if (row.number === 1) {
          const entry = totals.first();
          total = divisorOf((entry.nextCell(), entry.cellBytes()));
          totals.shift();
        }
        sum.clear();
        if (total.units !== 0 && add(row)) sum.writeOver(total, out);
        else out.cell(MISSING);
      },
    };
  }
  return { column: columnNamed('', 0, NUM), follows: term, create };
}
