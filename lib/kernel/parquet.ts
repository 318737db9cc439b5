// The kernel's work on Parquet pages. The state of a leaf or a chunk lies in its memory, so any thread can go on with it.

import type { ParquetExports } from './exports.js';
import {
  type Coding,
  Fault,
  LEAF_SIZE,
  LINK_SIZE,
  Logical,
  type Need,
  type NodeKind,
  type Order,
  SNAPPY_WORK,
} from './parquet-protocol.js';
import { PADDING } from './protocol.js';
import { sizeOf, type Span } from './tasks.js';

/** What the bytes of a PLAIN value are. */
export interface ValueType {
  logical: Logical;
  /** In bytes. With 0, each value has its length before it. */
  width: number;
  /** How many digits follow the point of a decimal, or of the seconds of a time. */
  places?: number;
  /** The bits of an integer, or the digits of a decimal. */
  precision?: number;
  isUtc?: boolean;
}

export interface Levels {
  count: number;
  isLast: boolean;
  repetitions: Span;
  definitions: Span;
}

/** assembly/parquet/rows.ts says what these are. `child` and `next` are addresses of nodes, or 0. */
export interface Node {
  kind: NodeKind;
  level?: number;
  repetition?: number;
  leaves?: Span;
  child?: number;
  label?: Span;
  marksNulls?: boolean;
}

export interface InflateTask {
  op: 'inflate';
  /** Elements of Snappy, without the length before the first. */
  stored: Span;
  /** Earlier output lies from here to `out`. */
  history: number;
  out: Span;
}

export interface DictionaryTask {
  op: 'dictionary';
  leaf: number;
  page: Span;
  count: number;
  out: Span;
}

export interface DecodeTask {
  op: 'decode';
  leaves: Span;
  /** The first node of a frame's key, and of its value. */
  key: number;
  value: number;
  /** For places: the number of the file, and that of the first row. */
  input: number;
  firstNumber: number;
  /** How many the row group still has. */
  rows: number;
  out: Span;
}

export interface Decoded {
  rows: number;
  end: number;
  fault: Fault;
  /** The number of the leaf that has the fault. */
  leaf: number;
}

/** A column of scalars that is written. */
export interface ShreddedColumn extends ValueType {
  position: number;
  isRequired: boolean;
  /** A set of `Takes`. */
  takes: number;
}

export interface ShredTask {
  op: 'shred';
  frames: Span;
  rows: number;
  /** How many cells come before a row's own. */
  leading: number;
  /** Only the cells of a column that is left out are linked. */
  columns: (ShreddedColumn | undefined)[];
  positions: number;
  /** `shredWorkSize` bytes. It starts with two words for each position, of which the first is its first link. */
  work: number;
  out: Span;
}

/** A page of version 1, in two parts. */
export interface PlainPage {
  levels: Span;
  values: Span;
  /** How many levels it has, and how many of those have a value. */
  count: number;
  present: number;
}

export interface EncodeTask {
  op: 'encode';
  pages: [chunk: number, page: PlainPage][];
  /** Whether it applies Snappy. */
  deflates: boolean;
  /** `encodeWorkSize` bytes for the largest page. */
  work: number;
  /** `storedBound` bytes for each. */
  out: number;
}

export interface EncodedPage extends Span {
  /** Before any compression. */
  size: number;
  isIndexed: boolean;
}

export type ParquetTask = InflateTask | DictionaryTask | DecodeTask | ShredTask | EncodeTask;

export interface ParquetResults {
  /** How far it came in `stored`, and in `out`. */
  inflate: { stop: number; end: number };
  /** Nothing if it has no room. */
  dictionary: Fault | undefined;
  decode: Decoded;
  /** Nothing for a column that it leaves to JavaScript. */
  shred: (PlainPage | undefined)[];
  encode: EncodedPage[];
}

const NOWHERE: Span = { start: 0, end: 0 };
const MAX_COUNT = 2 ** 31;

export function levelsBound(count: number, greatest: number): number {
  return Math.ceil((count * (34 - Math.clz32(greatest))) / 8) + 32;
}

export function snappyBound(size: number): number {
  return size + Math.ceil(size / 6) + 32;
}

export function storedBound({ levels, values, present }: PlainPage): number {
  return snappyBound(sizeOf(levels) + sizeOf(values) + Math.ceil(present / 4) + 64);
}

export function encodeWorkSize(page: PlainPage): number {
  return SNAPPY_WORK + 4 * page.present + 2 * PADDING + storedBound(page);
}

export function shredWorkSize({
  frames,
  rows,
  positions,
}: Pick<ShredTask, 'frames' | 'rows' | 'positions'>): number {
  const cells = Math.min(rows * positions, Math.ceil(sizeOf(frames) / 4));
  return 8 * positions + rows + 2 * PADDING + LINK_SIZE * cells;
}

export class ParquetKernel {
  readonly #exports: ParquetExports;
  readonly #memory: WebAssembly.Memory;

  constructor(exports: ParquetExports, memory: WebAssembly.Memory) {
    this.#exports = exports;
    this.#memory = memory;
  }

  /** `leastDefinitions` has a byte for each repetition level. */
  beginLeaf(leaf: number, type: ValueType, maxDefinition: number, leastDefinitions: Span): void {
    const { logical, width, places = 0, isUtc = false } = type;
    const maxRepetition = sizeOf(leastDefinitions) - 1;
    this.#exports.beginLeaf(
      leaf,
      logical,
      width,
      places,
      isUtc,
      maxRepetition,
      maxDefinition,
      leastDefinitions.start,
    );
  }

  /** The leaf's entries move there. */
  setLeafBuffer(leaf: number, { start, end }: Span): void {
    this.#exports.setLeafBuffer(leaf, start, end);
  }

  needOf(leaf: number): Need {
    return this.#exports.needOfLeaf(leaf);
  }

  /** Where the first PLAIN value lies that the leaf has not read. */
  nextValueOf(leaf: number): number {
    return this.#exports.nextValueOfLeaf(leaf) >>> 0;
  }

  /** Begins a page. */
  setLevels(leaf: number, { count, isLast, repetitions, definitions }: Levels): void {
    const { start, end } = repetitions;
    this.#exports.setLevels(leaf, count, isLast, start, end, definitions.start, definitions.end);
  }

  setValues(leaf: number, coding: Coding, { start, end }: Span): void {
    this.#exports.setValues(leaf, coding, start, end);
  }

  /** How many of the values of a leaf's next page are not null. */
  countValues(leaf: number, levels: Levels): number {
    this.setLevels(leaf, levels);
    return this.#exports.countValues(leaf);
  }

  setNode(address: number, node: Node, next: number): void {
    const { kind, level = 0, repetition = 0, leaves = NOWHERE, child = 0, label = NOWHERE } = node;
    const [first, marksNulls] = [leaves.start, node.marksNulls ?? false];
    this.#exports.setNode(
      address,
      kind,
      level,
      repetition,
      first,
      leaves.end,
      child,
      next,
      label.start,
      label.end,
      marksNulls,
    );
  }

  /** Writes the cell of one whole value, in four times its size and `places` and 64 bytes more. Returns the end, or 0. */
  putCell(type: ValueType, { start, end }: Span, out: number): number {
    this.#setValueType(type);
    return this.#exports.putCell(out, start, end) >>> 0;
  }

  /** Encodes levels of one byte each, in `levelsBound` bytes. Returns the end. */
  putLevels({ start, end }: Span, greatest: number, out: number): number {
    return this.#exports.putLevels(out, start, end, greatest) >>> 0;
  }

  /** The dictionary's hash table gets half of its room, or somewhat less. */
  beginChunk(chunk: number, { logical, width }: ValueType, order: Order, dictionary: Span): void {
    const slotBits = Math.floor(Math.log2(sizeOf(dictionary) / 16));
    this.#exports.beginChunk(
      chunk,
      order,
      width,
      logical === Logical.Boolean,
      dictionary.start,
      slotBits,
      dictionary.end,
    );
  }

  describeChunk(chunk: number): { dictionary: Span; entries: number; bounds?: Span[] } {
    const [start, end, entries, ...ends] = new Uint32Array(
      this.#memory.buffer,
      this.#exports.describeChunk(chunk) >>> 0,
      7,
    );
    const bounds = ends[0] ? [0, 2].map((at) => ({ start: ends[at], end: ends[at + 1] })) : undefined;
    return { dictionary: { start, end }, entries, bounds };
  }

  /** `work` has SNAPPY_WORK bytes. Returns the end. */
  deflate({ start, end }: Span, out: number, work: number): number {
    return this.#exports.deflateSnappy(start, end, out, work) >>> 0;
  }

  run(task: ParquetTask): ParquetResults[ParquetTask['op']] {
    const kernel = this.#exports;
    switch (task.op) {
      case 'inflate': {
        const { stored, history, out } = task;
        const end = kernel.inflateSnappy(stored.start, stored.end, history, out.start, out.end) >>> 0;
        return { stop: kernel.inflatedUpTo.value >>> 0, end };
      }
      case 'dictionary': {
        const { leaf, page, count, out } = task;
        const isRead = kernel.readDictionary(leaf, page.start, page.end, count, out.start, out.end);
        return isRead ? Fault.None : kernel.fault.value || undefined;
      }
      case 'decode':
        return this.#decode(task);
      case 'shred':
        return this.#shred(task);
      case 'encode':
        return this.#encode(task);
    }
  }

  #setValueType({ logical, width, places = 0, isUtc = false }: ValueType): void {
    this.#exports.setValueType(logical, width, places, isUtc);
  }

  #decode({ leaves: { start, end }, key, value, input, firstNumber, rows: left, out }: DecodeTask): Decoded {
    const kernel = this.#exports;
    const count = Math.min(left, MAX_COUNT);
    const rows =
      kernel.decodeRows(start, end, key, value, firstNumber, input, count, out.start, out.end) >>> 0;
    if (rows === left) kernel.refuseLeftovers(start, end);
    const leaf = ((kernel.faultyLeaf.value >>> 0) - start) / LEAF_SIZE;
    return { rows, end: kernel.decodedEnd.value >>> 0, fault: kernel.fault.value, leaf };
  }

  #shred({ frames, rows, leading, columns, positions, work, out }: ShredTask): (PlainPage | undefined)[] {
    const kernel = this.#exports;
    const lists = new Uint32Array(this.#memory.buffer, work, 2 * positions);
    const levels = work + 8 * positions + PADDING;
    const limit = out.end - levelsBound(rows, 1);
    let { start } = out;
    kernel.linkCells(
      frames.start,
      frames.end,
      leading,
      work,
      positions,
      4 * Math.ceil((levels + rows + 16) / 4),
    );
    return columns.map((column) => {
      if (!column || start > limit) return undefined;
      const { position, precision = 0, takes, isRequired } = column;
      this.#setValueType(column);
      const end = kernel.shredColumn(lists[2 * position], precision, takes, levels, rows, start, limit) >>> 0;
      const present = kernel.shreddedCount.value;
      if (!end || (isRequired && present < rows)) return undefined;
      const values = { start, end };
      start = isRequired ? end : kernel.putLevels(end, levels, levels + rows, 1) >>> 0;
      return { values, levels: { start: end, end: start }, count: rows, present };
    });
  }

  #encode({ pages, deflates, work, out }: EncodeTask): EncodedPage[] {
    const kernel = this.#exports;
    const bytes = new Uint8Array(this.#memory.buffer);
    const indexes = work + SNAPPY_WORK + PADDING;
    return pages.map(([chunk, { levels, values, present }]) => {
      const start = out;
      const body = deflates ? indexes + 4 * present + PADDING : out;
      bytes.copyWithin(body, levels.start, levels.end);
      const end = kernel.encodeValues(chunk, values.start, values.end, indexes, body + sizeOf(levels)) >>> 0;
      out = deflates ? this.deflate({ start: body, end }, out, work) : end;
      return { start, end: out, size: end - body, isIndexed: kernel.isIndexed.value !== 0 };
    });
  }
}
