// Objects as input to the kernel. Each becomes a frame whose key has a cell for each field, so objects
// are ordered by the same code as files.

import { types } from 'node:util';
import { toLatin1 } from '../../base/bytes.js';
import { Mismatch, show, usageError } from '../../base/errors.js';
import type { Place, Places } from '../../engine/places.js';
import type { ScanRequest } from '../../engine/rows.js';
import { FrameWriter } from '../../kernel/frames.js';
import { CellKind, KeyType, Measure, Payload } from '../../kernel/protocol.js';
import { writeValue } from '../../keys/any.js';
import { checkHasMembers } from '../../keys/json.js';
import {
  isDateType,
  type KeySpec,
  RECORD_FIELD,
  settleNames,
  valueAt,
  WHOLE_ITEM,
} from '../../keys/key-spec.js';
import type { ShapeRegistry } from '../../keys/shapes.js';
import { writeText } from '../cells/values.js';
import type { MemberTable } from '../columns.js';

export interface EncodedItems {
  /** They last until the encoder's next item. */
  frames: Buffer;
  /** How many items came before these. */
  offset: number;
  /** Where each came from, if the encoder was told. */
  places?: Place[];
  /** For each field, whether any item so far has had it. */
  present: boolean[];
  /** The members of the stream's first item, for a message. */
  firstMembers: string[];
}

function writeNumber(value: number, out: FrameWriter): CellKind {
  if (Number.isSafeInteger(value) && value >= 0) out.wholeNumber(value);
  else out.utf8(String(value));
  return Number.isNaN(value) ? CellKind.Text : CellKind.Number;
}

/**
 * As text, ISO dates are in order only for the years 0 to 9999. The others have a sign and six digits:
 * earlier years count up to 999999 here, and later ones follow a colon, which sorts after the digits.
 */
function inTextOrder(iso: string): string {
  if (iso[0] === '+') return `:${iso}`;
  return iso[0] === '-' ? `-${1e6 - Number(iso.slice(1, 7))}${iso.slice(7)}` : iso;
}

function spellingOfDate(date: Date, type: KeyType): string {
  const iso = date.toJSON() ?? String(date);
  return isDateType(type) ? iso : inTextOrder(iso);
}

/** Writes a value as JSON would spell it, and gives its kind. */
function writeSpelling(value: unknown, type: KeyType, out: FrameWriter): CellKind {
  if (typeof value === 'string') writeText(value, out);
  else if (value === undefined || value === null) return CellKind.Missing;
  else if (typeof value === 'number') return writeNumber(value, out);
  else if (typeof value === 'bigint' || typeof value === 'boolean') {
    out.utf8(String(value));
    return typeof value === 'bigint' ? CellKind.Number : CellKind.Boolean;
  } else if (types.isDate(value)) out.utf8(spellingOfDate(value, type));
  else if (types.isUint8Array(value)) out.append(value);
  else {
    out.utf8(show(value));
    return CellKind.Compound;
  }
  return CellKind.Text;
}

/** Writes the value of a computed key. Unless the key reads dates, a Date is a number. NaN is empty. */
export function writeKeyValue(
  { name, type }: KeySpec,
  given: unknown,
  place: Place,
  out: FrameWriter,
): CellKind {
  const value =
    typeof given === 'object' && types.isDate(given) && !(isDateType(type) && given.toJSON())
      ? given.getTime()
      : given;
  if (
    typeof value === 'symbol' ||
    (Object(value) === value && !types.isUint8Array(value) && !types.isDate(value))
  ) {
    const mismatch = new Mismatch('a string, a number, a bigint, a boolean or a Date', value);
    const advice = Array.isArray(value) ? 'give a list of functions, one for each value' : undefined;
    throw Mismatch.reported(name, mismatch, { ...place, advice });
  }
  return Number.isNaN(value) ? CellKind.Missing : writeSpelling(value, type, out);
}

/** An empty string takes no bytes, by which the kernel knows that it is empty. */
function writeCopy(value: unknown, out: FrameWriter, shapes: ShapeRegistry): CellKind {
  if (value === undefined || value === null) return CellKind.Missing;
  if (value === '') return CellKind.Text;
  writeValue(value, out, shapes);
  return CellKind.Compound;
}

/** This copy is only for a rejection, so an item that cannot be copied is no error. */
function writeForRejection(item: unknown, out: FrameWriter, shapes: ShapeRegistry): void {
  const start = out.length;
  try {
    writeValue(item, out, shapes);
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    out.length = start;
    writeValue(show(item), out);
  }
}

/** What an encoder shares with its source. */
export interface EncoderContext {
  shapes: ShapeRegistry;
  members: MemberTable;
  nullWords: Set<string>;
  /** Keeps each item whole, even if only its fields are wanted. */
  takesRejects: boolean;
  places: Places;
  /** What to keep of an item in place of a copy, for `RECORD_FIELD`. */
  store?: (item: unknown, place: Place) => unknown;
}

export class ItemEncoder {
  readonly #request: ScanRequest;
  readonly #context: EncoderContext;
  readonly #keyCount: number;
  readonly #fields: KeySpec[];
  /** Whether items are records with fields, and so cannot be bytes. */
  readonly #expectsRecords: boolean;
  readonly #frames = new FrameWriter();
  readonly #present: boolean[];
  #firstMembers: string[] = [];
  #count = 0;
  readonly #places: Place[] = [];
  /** The current item's computed keys, since a group reads each twice. */
  readonly #computed = new Map<KeySpec['compute'], unknown>();

  constructor(request: ScanRequest, context: EncoderContext) {
    const { keys = [], fields = [], payload } = request;
    this.#request = request;
    this.#context = context;
    this.#keyCount = keys.length;
    this.#fields = [...keys, ...fields];
    const keepsItems = payload === Payload.Record || fields.includes(RECORD_FIELD);
    this.#expectsRecords = !keepsItems || keys.some(({ name, compute }) => name !== WHOLE_ITEM && !compute);
    this.#present = this.#fields.map(({ compute }) => !!compute);
  }

  /** The bytes that wait to be taken. */
  get size(): number {
    return this.#frames.length;
  }

  /** If it throws, nothing of the item is left. */
  add(item: unknown, place?: Place): void {
    const out = this.#frames;
    const { payload } = this.#request;
    const { shapes, takesRejects } = this.#context;
    this.#count++;
    if (this.#expectsRecords && ArrayBuffer.isView(item) && types.isUint8Array(item)) {
      throw usageError("expected records, but got bytes; put a parseStream first, as in parseStream('csv')", {
        item: this.#count,
      });
    }
    if (this.#count === 1 && this.#expectsRecords && typeof item === 'object') {
      this.#firstMembers = Object.keys(item ?? {});
      settleNames(this.#fields, (name) => valueAt(item, name) !== undefined);
    }
    try {
      out.beginKey();
      if (this.#computed.size > 0) this.#computed.clear();
      for (let i = 0; i < this.#fields.length; i++) this.#addField(i, item, place!);
      out.beginValue();
      if (payload === Payload.Record) writeValue(item, out, shapes);
      else if (payload === Payload.Cells) this.#addMembers(item);
      else if (takesRejects) writeForRejection(item, out, shapes);
      out.endFrame();
    } catch (error) {
      out.cancelFrame();
      throw Mismatch.reported(place ? 'row' : `item ${this.#count}`, error, place);
    }
    if (place) this.#places.push(place);
  }

  take(): EncodedItems {
    return {
      offset: this.#count - this.#frames.count,
      frames: this.#frames.take(),
      places: this.#places.length > 0 ? this.#places.splice(0) : undefined,
      present: this.#present,
      firstMembers: this.#firstMembers,
    };
  }

  #addField(i: number, item: unknown, place: Place): void {
    const out = this.#frames;
    const { name, type, measure, compute } = this.#fields[i];
    const { shapes, nullWords, places, store } = this.#context;
    if (type === KeyType.Place) return places.write(place, out);
    const start = out.beginCell();
    if (type === KeyType.Record) {
      writeValue(store ? store(item, place) : item, out, shapes);
      return out.endCell(start, CellKind.Compound);
    }
    if (compute) {
      if (!this.#computed.has(compute)) this.#computed.set(compute, compute(item, place));
      const value = this.#computed.get(compute);
      return out.endCell(
        start,
        i < this.#keyCount
          ? writeKeyValue(this.#fields[i], value, place, out)
          : writeCopy(value, out, shapes),
      );
    }
    let value = name === WHOLE_ITEM ? item : valueAt(item, name);
    if (value !== undefined) this.#present[i] = true;
    if (nullWords.size > 0 && typeof value !== 'object' && nullWords.has(String(value))) value = null;
    const isRead =
      i < this.#keyCount || type !== KeyType.Text || measure === Measure.Tally || measure === Measure.Least;
    out.endCell(start, isRead ? writeSpelling(value, type, out) : writeCopy(value, out, shapes));
  }

  #addMembers(item: unknown): void {
    if (typeof item !== 'object' || item === null || Symbol.iterator in item)
      throw new Mismatch('an object with named members', item);
    const out = this.#frames;
    const { firstPosition = 0 } = this.#request;
    const { shapes, members } = this.#context;
    const names = Object.keys(item);
    if (names.length === 0) checkHasMembers(item);
    let expected = -1;
    for (const name of names) {
      const { position } = members.find(name) ?? members.add(name, name, toLatin1(name));
      if (position !== expected) out.position(firstPosition + position);
      expected = position + 1;
      const cell = out.beginCell();
      try {
        writeValue((item as Record<string, unknown>)[name], out, shapes, 1);
      } catch (error) {
        throw Mismatch.within(name, error);
      }
      out.endCell(cell, CellKind.Compound);
    }
  }
}

/** For a stream, an array or a generator of items. Each batch is about `size` bytes. */
export async function* encodeAll(
  encoder: ItemEncoder,
  items: AsyncIterable<unknown> | Iterable<unknown>,
  size: number,
): AsyncGenerator<EncodedItems> {
  for await (const item of items) {
    encoder.add(item);
    if (encoder.size >= size) yield encoder.take();
  }
  yield encoder.take();
}
