// One leaf of a row group's schema. It turns its page into entries, as many at a time as its buffer holds:
//
//     | repetition level: u8 | definition level: u8 | cell |

import { Coding, Fault, Need } from '../../parquet-protocol';
import { CELL_HEADER, CellKind } from '../../protocol';
import { byteAt, copy } from '../bytes';
import { afterCell } from '../cell';
import { cellBound, putCell } from './cells';
import { Hybrid } from './hybrid';
import { refuse, setValueType, sizeAt } from './value-type';

export const ENTRY_HEADER: usize = 2;

/** Its three streams follow it, within LEAF_SIZE. */
@unmanaged
export class Leaf {
  logical: i32;
  width: u32;
  places: i32;
  isUtc: bool;
  maxRepetition: u32;
  maxDefinition: u32;
  /** A byte for each repetition level: the least definition level at which that list has an item. */
  leastDefinitions: usize;

  /** The address of each entry's cell. */
  dictionary: usize;
  dictionarySize: u32;

  /** How many levels the page still has, and whether it is the chunk's last. */
  left: u32;
  isLast: bool;
  isIndexed: bool;
  values: usize;
  valuesEnd: usize;

  /** The entries from `read` to `write` wait in the buffer. `cursor` moves within the current row. */
  buffer: usize;
  bufferEnd: usize;
  read: usize;
  cursor: usize;
  write: usize;
  /** How many rows begin among them. */
  starts: u32;
  need: i32;

  /** @inline */
  stream(number: usize): Hybrid {
    return changetype<Hybrid>(changetype<usize>(this) + 128 + 40 * number);
  }

  /** A row of a list is known to be whole only once the next has begun. @inline */
  get wholeRows(): u32 {
    return this.starts - <u32>(this.starts > 0 && this.maxRepetition > 0 && (this.left > 0 || !this.isLast));
  }
}

export function beginLeaf(
  leaf: Leaf,
  logical: i32,
  width: u32,
  places: i32,
  isUtc: bool,
  maxRepetition: u32,
  maxDefinition: u32,
  leastDefinitions: usize,
): void {
  memory.fill(changetype<usize>(leaf), 0, offsetof<Leaf>());
  leaf.logical = logical;
  leaf.width = width;
  leaf.places = places;
  leaf.isUtc = isUtc;
  leaf.maxRepetition = maxRepetition;
  leaf.maxDefinition = maxDefinition;
  leaf.leastDefinitions = leastDefinitions;
}

/** Moves the waiting entries to the start of a buffer, which may be the one that they are in. */
export function setLeafBuffer(leaf: Leaf, start: usize, end: usize): void {
  const size = leaf.write - leaf.read;
  if (size) memory.copy(start, leaf.read, size);
  leaf.buffer = leaf.read = start;
  leaf.write = start + size;
  leaf.bufferEnd = end;
}

export function needOfLeaf(leaf: Leaf): i32 {
  return leaf.need;
}

export function nextValueOfLeaf(leaf: Leaf): usize {
  return leaf.values;
}

/** Formats each entry once. Returns false if it has refused one, or if there is no room. */
export function readDictionary(
  leaf: Leaf,
  at: usize,
  end: usize,
  count: u32,
  table: usize,
  outEnd: usize,
): bool {
  setValueType(leaf.logical, leaf.width, leaf.places, leaf.isUtc);
  refuse(Fault.None);
  let out = table + 4 * count;
  for (let i: u32 = 0; i < count; i++) {
    const size = sizeAt(at, end);
    if (!size) return <bool>refuse(Fault.PageEnds);
    if (<u64>out + cellBound(size) > <u64>outEnd) return false;
    store<usize>(table + 4 * i, out);
    if (!(out = putCell(out, at, at + size))) return false;
    at += size;
  }
  leaf.dictionary = table;
  leaf.dictionarySize = count;
  return true;
}

export function setLevels(
  leaf: Leaf,
  count: u32,
  isLast: bool,
  repetitions: usize,
  repetitionsEnd: usize,
  definitions: usize,
  definitionsEnd: usize,
): void {
  leaf.left = count;
  leaf.isLast = isLast;
  leaf.stream(0).beginLevels(repetitions, repetitionsEnd, leaf.maxRepetition);
  leaf.stream(1).beginLevels(definitions, definitionsEnd, leaf.maxDefinition);
}

/** How many of the page's values are not null. It uses up the levels. */
export function countValues(leaf: Leaf): u32 {
  const definitions = leaf.stream(1);
  let count: u32 = 0;
  for (; leaf.left && definitions.current() <= leaf.maxDefinition; leaf.left--, definitions.advance())
    count += <u32>(definitions.current() == leaf.maxDefinition);
  return count;
}

export function setValues(leaf: Leaf, coding: i32, start: usize, end: usize): void {
  const indexes = leaf.stream(2);
  leaf.values = start;
  leaf.valuesEnd = end;
  leaf.isIndexed = coding != Coding.Plain;
  if (coding == Coding.Indexes)
    indexes.begin(byteAt(start) <= 32 ? min(start + 1, end) : end, end, byteAt(start) & 63);
  else indexes.begin(coding == Coding.Runs ? min(start + 4, end) : start, end, 1);
  if (coding == Coding.Bits) indexes.unpack(<u32>(end - start));
}

/** Returns the end of the cell, a `Need` or, having refused, 0. @inline */
function putNextValue(leaf: Leaf, cell: usize): usize {
  if (!leaf.isIndexed) {
    const at = leaf.values;
    const size = sizeAt(at, leaf.valuesEnd);
    if (!size) return Need.Values;
    if (<u64>cell + cellBound(size) > <u64>leaf.bufferEnd) return Need.Room;
    leaf.values = at + size;
    return putCell(cell, at, at + size);
  }
  const indexes = leaf.stream(2);
  const index = indexes.current();
  if (index >= leaf.dictionarySize) return refuse(Fault.BadIndex);
  const entry = load<usize>(leaf.dictionary + 4 * index);
  const size = afterCell(entry) - entry;
  if (size > leaf.bufferEnd - cell) return Need.Room;
  indexes.advance();
  return copy(cell, entry, size);
}

/** Adds entries until the buffer is full or the page is used up, and sets `need`. Returns false if it has refused. */
export function fillLeaf(leaf: Leaf): bool {
  setValueType(leaf.logical, leaf.width, leaf.places, leaf.isUtc);
  setLeafBuffer(leaf, leaf.buffer, leaf.bufferEnd);
  const repetitions = leaf.stream(0);
  const definitions = leaf.stream(1);
  const maxRepetition = leaf.maxRepetition;
  const maxDefinition = leaf.maxDefinition;
  let out = leaf.write;
  let need: i32 = Need.Room;
  for (; leaf.left && out + ENTRY_HEADER + CELL_HEADER <= leaf.bufferEnd; leaf.left--) {
    const repetition = maxRepetition ? repetitions.current() : 0;
    const definition = definitions.current();
    if (repetition > maxRepetition || definition > maxDefinition) return <bool>refuse(Fault.BadLevel);
    // DuckDB pads a fixed-size array that is null with items that it does not have.
    if (!repetition || definition >= byteAt(leaf.leastDefinitions + repetition)) {
      const cell = out + ENTRY_HEADER;
      store<u16>(out, repetition | (definition << 8));
      store<u32>(cell, CellKind.Missing);
      const next = definition < maxDefinition ? cell + CELL_HEADER : putNextValue(leaf, cell);
      if (!next) return false;
      if (next < cell) {
        need = <i32>next;
        break;
      }
      out = next;
      leaf.starts += <u32>!repetition;
    }
    if (maxRepetition) repetitions.advance();
    definitions.advance();
  }
  leaf.write = out;
  if (leaf.wholeRows) leaf.need = Need.Nothing;
  else if (leaf.left) leaf.need = need;
  else if (leaf.isLast) return <bool>refuse(Fault.TooFewValues);
  else leaf.need = Need.Page;
  return true;
}
