// The table of fields that a scanner looks for: the keys first, then any that go into the value.

import { CellKind, FIELD_SIZE } from '../../protocol';

@unmanaged
export class Field {
  type: i32;
  flags: i32;
  /** Where it starts, counting from 0. A CSV field has only a column. */
  column: u32;
  offset: u32;
  /** Where a GNU key ends: `endOffset` bytes into `endColumn`, or at that column's end if zero. */
  endColumn: u32;
  endOffset: u32;
  /** A JSON path, with dots. */
  path: usize;
  pathEnd: usize;
  cast: i32;
  /** The observations already reported. */
  observations: i32;
  measure: i32;
  /** The first of its limbs in a summary or, in a scan that guesses, the number of its state. */
  limb: u32;
  /** For JSON: the step of the layout that has its value, or 0. */
  step: usize;
  /** For JSON: the fields are also a hash table of their paths. The first in this bucket, and the next in its own. */
  firstInBucket: i32;
  nextInBucket: i32;

  // What the current record holds.
  kind: i32;
  start: usize;
  end: usize;
  /** Whether the text is still escaped in its format's way. */
  escaped: bool;
  /** Whether its value is yet to become a tally. */
  isTallied: bool;

  /** For a condition: its `Comparison`s, and its constant, which is the text if there is one. */
  outcomes: i32;
  number: f64;
  text: usize;
  textEnd: usize;
  notation: i32;
  /** The sign of its first amount. */
  unit: u32;
  /** Under `KeyFlag.EndsGroup`: that of the current record. */
  groupLength: usize;
  /** A bucket is `width` × 10^-`places` wide. */
  places: i32;
  width: i64;

  /** @inline */
  hold(kind: i32, start: usize, end: usize, escaped: bool): void {
    this.kind = kind;
    this.start = start;
    this.end = end;
    this.escaped = escaped;
  }

  /** @inline */
  clear(): void {
    this.hold(CellKind.Missing, 0, 0, false);
  }
}

let table: usize = 0;
export let fieldCount: i32 = 0;
export let keyCount: i32 = 0;
/** The fields that have conditions follow each other. */
export let firstCondition: i32 = 0;
export let conditionsEnd: i32 = 0;

/** @inline */
export function field(i: i32): Field {
  return changetype<Field>(table + i * FIELD_SIZE);
}

/** `start` has room for FIELD_SIZE bytes for each field. */
export function beginFields(start: usize, keys: i32): void {
  table = start;
  fieldCount = 0;
  keyCount = keys;
  firstCondition = conditionsEnd = 0;
}

export function addField(type: i32, flags: i32, cast: i32, notation: i32, measure: i32, limb: u32): void {
  const added = field(fieldCount++);
  added.type = type;
  added.flags = flags;
  added.cast = cast;
  added.notation = notation;
  added.measure = measure;
  added.limb = limb;
  added.isTallied = false;
  added.observations = 0;
}

/** Applies to the field that was added last. */
export function setColumns(column: u32, offset: u32, endColumn: u32, endOffset: u32): void {
  const added = field(fieldCount - 1);
  added.column = column;
  added.offset = offset;
  added.endColumn = endColumn;
  added.endOffset = endOffset;
}

/** Applies to the field that was added last. */
export function setPath(start: usize, end: usize): void {
  field(fieldCount - 1).path = start;
  field(fieldCount - 1).pathEnd = end;
}

/** Applies to the field that was added last. */
export function setCondition(outcomes: i32, number: f64, text: usize, textEnd: usize): void {
  const added = field(fieldCount - 1);
  added.outcomes = outcomes;
  added.number = number;
  added.text = text;
  added.textEnd = textEnd;
  if (!conditionsEnd) firstCondition = fieldCount - 1;
  conditionsEnd = fieldCount;
}

/** Applies to the field that was added last. */
export function setBucket(width: f64, places: i32): void {
  field(fieldCount - 1).width = <i64>width;
  field(fieldCount - 1).places = places;
}
