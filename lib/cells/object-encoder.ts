// JavaScript values as cells.

import { types } from 'node:util';
import { type ByteWriter, codesOf, LF } from '../base/bytes.js';
import { Mismatch, show, usageError } from '../base/errors.js';
import { type Place, placeIn } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameWriter, MISSING } from '../kernel/frames.js';
import { CellKind, Measure, Payload } from '../kernel/protocol.js';
import { writeValue } from '../keys/any.js';
import { checkHasMembers } from '../keys/json.js';
import { type Compute, isDateType } from '../keys/key-spec.js';
import { MemberWriter } from '../keys/layouts.js';
import { type KeyOptions, nullWordsOf } from '../keys/notation.js';
import { memberOf, valueAt, WHOLE_ROW } from '../keys/paths.js';
import { ShapeCache } from '../keys/shapes.js';
import { writeCell, writeText } from '../types/cells.js';
import { ANY, isTemporal, typeOfValue } from '../types/data-type.js';
import { type Field, RECORD_FIELD, REJECT_FIELD } from '../types/field.js';
import { writeJson } from '../types/json-writer.js';
import { type KeptCell, keptFor, namesOf, writeMember } from '../types/kept.js';
import { Members } from '../types/members.js';
import { type Column, isNamed, type Schema } from '../types/schema.js';
import { isAggregated } from './field-plans.js';
import type { CellRequest } from './source.js';

/**
 * As text, ISO dates are in order only for the years 0 to 9999. The others have a sign and six digits:
 * earlier years count up to 999999 here, and later ones follow a colon, which sorts after the digits.
 */
function inTextOrder(iso: string): string {
  if (iso[0] === '+') return `:${iso}`;
  return iso[0] === '-' ? `-${1e6 - Number(iso.slice(1, 7))}${iso.slice(7)}` : iso;
}

/** Writes a value as the text that the kernel reads a key or a number from, and gives its kind. */
function writeKeyText(value: unknown, isDate: boolean, out: FrameWriter): CellKind {
  if (typeof value === 'string') writeText(value, out);
  else if (value === undefined || value === null) return CellKind.Missing;
  else if (typeof value === 'number') {
    out.number(value);
    return Number.isNaN(value) ? CellKind.Text : CellKind.Number;
  } else if (typeof value === 'bigint' || typeof value === 'boolean') {
    out.utf8(String(value));
    return typeof value === 'bigint' ? CellKind.Number : CellKind.Boolean;
  } else if (types.isDate(value)) {
    const iso = value.toJSON() ?? String(value);
    out.utf8(isDate ? iso : inTextOrder(iso));
  } else if (types.isUint8Array(value)) out.append(value);
  else {
    out.utf8(show(value));
    return CellKind.Compound;
  }
  return CellKind.Text;
}

/** Writes the cell of a field that holds this value. Throws a `Mismatch` for a value that the cell cannot hold. */
export function writeField(field: Field, value: unknown, kept: KeptCell | undefined, out: FrameWriter): void {
  if (isAggregated(field.measure) && Number.isNaN(value)) out.cell(MISSING);
  else if (field.isShown) {
    if (value instanceof Date || value instanceof Uint8Array) noteType(field.column, value);
    if (((value === undefined || value === null) && kept?.raw === undefined) || value === '')
      out.cell(value === '' ? { kind: CellKind.Text, bytes: '' } : MISSING);
    else writeMember(value, kept, field.column, field.raw, out);
  } else if (kept && value !== null) {
    // A member of JSON may be kept as JSON, whatever its kind. Only a number has more digits there than its value.
    if (typeof value === 'object' || kept.cell.kind !== CellKind.Compound)
      writeMember(value, kept, field.column, 'text', out);
    else if (typeof value === 'number' || typeof value === 'bigint')
      out.cell({ ...kept.cell, kind: CellKind.Number });
    else writeCell(value, out);
  } else if (field.measure === Measure.Census && typeof value === 'object' && !types.isUint8Array(value)) {
    writeCell(value, out);
  } else {
    const cell = out.beginCell();
    out.endCell(cell, writeKeyText(value, isDateType(field.type), out));
  }
}

/** Writes the cell of a key that is a function. A Date orders as a number, and NaN is empty. */
export function writeComputed(field: Field, given: unknown, place: Place, out: FrameWriter): void {
  const isDate = types.isDate(given);
  if (typeof given === 'symbol' || (Object(given) === given && !isDate && !types.isUint8Array(given))) {
    const mismatch = new Mismatch('a string, a number, a bigint, a boolean or a Date', given);
    const advice = Array.isArray(given) ? 'give a list of functions, one for each value' : undefined;
    throw Mismatch.reported(field.name, mismatch, { ...place, advice });
  }
  if (field.isShown && field.raw === 'objects') return writeField(field, given, undefined, out);
  const staysDate = isDate && (field.isShown || isDateType(field.type)) && given.toJSON();
  const value = isDate && !staysDate ? given.getTime() : given;
  const cell = out.beginCell();
  out.endCell(cell, Number.isNaN(value) ? CellKind.Missing : writeKeyText(value, true, out));
}

/** Calls each function once for a row, however many fields have it. */
export class ComputedKeys {
  /** Each function's latest result, and the number of the row that it was for. */
  readonly #results = new Map<Compute, { row: number; value: unknown }>();
  #row = 0;

  nextRow(): void {
    this.#row++;
  }

  write(field: Field, compute: Compute, row: unknown, place: Place, out: FrameWriter): void {
    let result = this.#results.get(compute);
    if (!result) this.#results.set(compute, (result = { row: -1, value: undefined }));
    if (result.row !== this.#row) result.value = compute(row, place);
    result.row = this.#row;
    writeComputed(field, result.value, place, out);
  }
}

export interface EncoderOptions extends Pick<KeyOptions, 'nulls'> {
  /** What to keep of a row in place of a copy. */
  store?(row: unknown, place: Place): unknown;
  /** Whether a row may be an array of cells. */
  takesArrays?: boolean;
}

/** The first value gives a member its type. A Date, a Buffer or a bigint would be lost in text, so those count wherever they come. */
function noteType(column: Column, value: unknown): void {
  if (value === undefined || value === null || isNamed(column)) return;
  // The guess was of the file's own text, and would spoil the bytes.
  if (value instanceof Uint8Array)
    return void Object.assign(column, { type: typeOfValue(value), parsing: undefined });
  const isLost =
    value instanceof Date
      ? !isTemporal(column.type)
      : typeof value === 'bigint' && column.origin === 'stored';
  if (isLost || (column.origin === 'stored' && column.type === ANY)) column.type = typeOfValue(value);
}

type FieldWriter = (row: unknown, context: RowContext) => void;
type CellWriter = (value: unknown, kept: KeptCell[] | undefined) => void;

/** Turns rows into frames for `Syntax.Cells`. */
export class ObjectEncoder {
  /** For each field, whether any row so far has had it. */
  readonly present: boolean[];
  /** The members of the first row, for a message. */
  firstMembers: string[] | undefined;
  readonly frames = new FrameWriter();
  readonly #space: Workspace;
  readonly #schema: Schema;
  readonly #request: CellRequest;
  readonly #options: EncoderOptions;
  readonly #nullWords: Set<string>;
  readonly #fieldWriters: FieldWriter[];
  /** Whether rows are records with members, and so cannot be bytes. */
  readonly #expectsRecords: boolean;
  readonly #computed = new ComputedKeys();
  /** For the rows of an open schema, which finds its columns as they come. */
  readonly #writers = new ShapeCache((names) => {
    const columns = names.map((name) => (this.#schema as Members).columnFor(name));
    return new MemberWriter(names, this.#cellWritersOf(columns));
  });
  #closedWriters: CellWriter[] | undefined;

  /** An open schema must be `Members`. */
  constructor(space: Workspace, schema: Schema, request: CellRequest, options: EncoderOptions) {
    const { fields, payload } = request;
    this.#space = space;
    this.#schema = schema;
    this.#request = request;
    this.#options = options;
    this.#nullWords = new Set(nullWordsOf(options));
    this.#fieldWriters = fields.map((field, i) => this.#fieldWriterOf(field, i));
    this.present = fields.map(({ ref }) => ref.kind !== 'member');
    const keepsRows =
      payload === Payload.Record || payload === Payload.Compact || fields.includes(RECORD_FIELD);
    this.#expectsRecords =
      !keepsRows || fields.some(({ name, ref }) => ref.kind === 'member' && name !== WHOLE_ROW);
  }

  /** If it throws, nothing of the row is left. */
  add(row: unknown, context: RowContext): void {
    const out = this.frames;
    const { payload } = this.#request;
    const writers = this.#fieldWriters;
    if (this.#expectsRecords && ArrayBuffer.isView(row) && types.isUint8Array(row))
      throw usageError(
        "expected records, but got bytes; put a parseStream first, as in parseStream('csv')",
        placeIn(context),
      );
    this.firstMembers ??= typeof row === 'object' ? Object.keys(row ?? {}) : [];
    try {
      out.beginKey();
      this.#computed.nextRow();
      for (let i = 0; i < writers.length; i++) writers[i](row, context);
      out.beginValue();
      if (payload !== Payload.None && row === undefined)
        throw usageError('a row is undefined; a callback must return its result', placeIn(context));
      if (payload === Payload.Cells) this.#addMembers(row, context);
      else if (payload === Payload.Compact) writeJson(row, context.kept, out);
      else if (payload === Payload.Record) writeLine(row, out);
      out.endFrame();
    } catch (error) {
      out.cancelFrame();
      throw Mismatch.reported('row', error, placeIn(context));
    }
  }

  #fieldWriterOf(field: Field, i: number): FieldWriter {
    const { name, ref } = field;
    const out = this.frames;
    const { places } = this.#space;
    if (ref.kind === 'place') return (_row, context) => places.write(context, out);
    if (ref.kind === 'record') return (row, context) => this.#addRecord(row, context, field === REJECT_FIELD);
    if (ref.kind === 'computed')
      return (row, context) => this.#computed.write(field, ref.compute, row, placeIn(context), out);
    const path =
      ref.kind === 'column' ? [this.#schema.columns[ref.index].name, ref.path ?? []].flat().join('.') : name;
    const nullWords = this.#nullWords.size > 0 ? this.#nullWords : undefined;
    return (row, { kept }) => {
      let value = path === WHOLE_ROW ? row : valueAt(row, path);
      if (value !== undefined) this.present[i] = true;
      if (nullWords && typeof value !== 'object' && nullWords.has(String(value))) value = null;
      try {
        writeField(field, value, kept && keptFor(kept, path, value), out);
      } catch (error) {
        throw Mismatch.within(path, error);
      }
    };
  }

  #addRecord(row: unknown, context: RowContext, isForRejects: boolean): void {
    const out = this.frames;
    const { store } = this.#options;
    const cell = out.beginCell();
    const start = out.length;
    try {
      writeValue(store && !isForRejects ? store(row, placeIn(context)) : row, out, this.#space.shapes);
      if (context.kept && !isForRejects) writeValue(context.kept, out, this.#space.shapes);
    } catch (error) {
      if (!isForRejects || !(error instanceof Mismatch)) throw error;
      out.length = start;
      writeValue(show(row), out);
    }
    out.endCell(cell, CellKind.Compound);
  }

  #addMembers(row: unknown, { kept }: RowContext): void {
    const isArray = !!this.#options.takesArrays && Array.isArray(row);
    if (typeof row !== 'object' || row === null || (Symbol.iterator in row && !isArray))
      throw new Mismatch('an object with named members', row);
    const schema = this.#schema;
    if (schema instanceof Members) {
      const names = namesOf(row, kept);
      if (names.length === 0 && !isArray) checkHasMembers(row);
      if (schema.rows++ === 0) schema.headerless = isArray;
      return this.#writers.ofNames(names).write(row, kept);
    }
    if (schema.columns.length === 0 && !isArray) checkHasMembers(row);
    const writers = (this.#closedWriters ??= this.#cellWritersOf(schema.columns));
    schema.columns.forEach(({ name }, i) => {
      try {
        writers[i](memberOf(row, name), kept);
      } catch (error) {
        throw Mismatch.within(name, error);
      }
    });
  }

  #cellWritersOf(columns: Column[]): CellWriter[] {
    const out = this.frames;
    const { firstPosition = 0, fidelity, isSelfNamed } = this.#request;
    return columns.map((column, i) => {
      const isInPlace = !isSelfNamed && i > 0 && column.position === columns[i - 1].position + 1;
      return (value, kept) => {
        if (!isInPlace) out.position(firstPosition + column.position, isSelfNamed ? column.bytes : undefined);
        noteType(column, value);
        writeMember(value, kept && keptFor(kept, column.name, value), column, fidelity, out);
      };
    });
  }
}

const LINE_FEED = codesOf(/\n/);

/** Throws a `Mismatch` unless the value can be one line of text. */
export function writeLine(value: unknown, out: ByteWriter): void {
  if (typeof value === 'string') {
    if (out.tryShortText(value, LINE_FEED)) return;
    if (!value.includes('\n') && value.isWellFormed()) return out.utf8(value);
  } else if (typeof value === 'number' || typeof value === 'bigint') return out.utf8(String(value));
  else if (types.isUint8Array(value) && !value.includes(LF)) return out.append(value);
  throw new Mismatch('one line of well-formed text, a Buffer or a number', value);
}
