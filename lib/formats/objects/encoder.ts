// Objects as input to the kernel. Each becomes a frame whose key has a cell for each field, so objects
// are ordered by the same code as files.

import { types } from 'node:util';
import { show, usageError } from '../../base/errors.js';
import { FrameWriter } from '../../kernel/frames.js';
import { CellKind, KeyType } from '../../kernel/protocol.js';
import { writeLocalValue } from '../../keys/any.js';
import { type KeySpec, WHOLE_ITEM } from '../../keys/key-spec.js';
import { valueAt } from '../../keys/paths.js';
import { Mismatch } from '../../keys/type.js';

const ZERO = 0x30;
const BILLION = 1e9;

/** What is taken from each item. */
export interface ItemLayout {
  keys: KeySpec[];
  /** Become the frame's value, in place of the item. All but numbers are carried as `t.any`. */
  values?: KeySpec[];
  /** Sees each item before it is encoded. */
  inspect?: (item: unknown) => void;
}

export interface EncodedItems {
  /** They last until the encoder's next item. */
  frames: Buffer;
  /** How many items came before these. */
  offset: number;
  /** For each field, whether any item so far has had it. */
  present: boolean[];
  /** The members of the stream's first item, for a message. */
  firstMembers: string[];
}

/** A lone surrogate gets the three bytes that it gets in a JSON escape, so unequal strings stay unequal. */
function writeText(text: string, out: FrameWriter): void {
  if (out.tryShortAscii(text)) return;
  if (text.isWellFormed()) return out.utf8(text);
  for (const character of text) {
    const code = character.charCodeAt(0);
    if (character.isWellFormed()) out.utf8(character);
    else out.append(Buffer.of(0xed, 0x80 | ((code >> 6) & 0x3f), 0x80 | (code & 0x3f)));
  }
}

function writeDigits(value: number, count: number, out: FrameWriter): void {
  const start = out.advance(count);
  for (let at = start + count - 1; at >= start; at--, value = (value / 10) | 0)
    out.bytes[at] = ZERO + (value % 10);
}

/** `String` takes ten times as long for an integer beyond 32 bits, such as a time or an id. */
function writeNumber(value: number, out: FrameWriter): CellKind {
  if (Number.isSafeInteger(value) && value >= BILLION) {
    const billions = Math.floor(value / BILLION) | 0;
    out.utf8(String(billions));
    writeDigits((value - billions * BILLION) | 0, 9, out);
  } else {
    out.utf8(String(value));
  }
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
  return type === KeyType.Date ? iso : inTextOrder(iso);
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

/** An empty string takes no bytes, by which the kernel knows that it is empty. */
function writeCopy(value: unknown, out: FrameWriter): CellKind {
  if (value === undefined || value === null) return CellKind.Missing;
  if (value === '') return CellKind.Text;
  writeLocalValue(value, out);
  return CellKind.Compound;
}

/** This copy is only for a rejection, so an item that cannot be copied is no error. */
function writeForRejection(item: unknown, out: FrameWriter): void {
  const start = out.length;
  try {
    writeLocalValue(item, out);
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    out.length = start;
    writeLocalValue(show(item), out);
  }
}

export class ItemEncoder {
  readonly #layout: ItemLayout;
  readonly #fields: KeySpec[];
  readonly #takesRejects: boolean;
  /** Whether items are records with fields, and so cannot be bytes. */
  readonly #expectsRecords: boolean;
  readonly #frames = new FrameWriter();
  readonly #present: boolean[];
  #firstMembers: string[] = [];
  #count = 0;

  /** `takesRejects` keeps each item whole, even if only its `values` are wanted. */
  constructor(layout: ItemLayout, takesRejects = false) {
    this.#layout = layout;
    this.#fields = [...layout.keys, ...(layout.values ?? [])];
    this.#takesRejects = takesRejects;
    this.#expectsRecords = !!layout.values || layout.keys.some(({ name }) => name !== WHOLE_ITEM);
    this.#present = this.#fields.map(() => false);
  }

  /** The bytes that wait to be taken. */
  get size(): number {
    return this.#frames.length;
  }

  add(item: unknown): void {
    const out = this.#frames;
    this.#count++;
    if (this.#expectsRecords && ArrayBuffer.isView(item) && types.isUint8Array(item)) {
      throw usageError("expected records, but got bytes; put a parseStream first, as in parseStream('csv')", {
        item: this.#count,
      });
    }
    if (this.#count === 1 && this.#expectsRecords && typeof item === 'object')
      this.#firstMembers = Object.keys(item ?? {});
    try {
      this.#layout.inspect?.(item);
      out.beginKey();
      for (let i = 0; i < this.#fields.length; i++) this.#addField(i, item);
      out.beginValue();
      if (!this.#layout.values) writeLocalValue(item, out);
      else if (this.#takesRejects) writeForRejection(item, out);
      out.endFrame();
    } catch (error) {
      throw Mismatch.reported(`item ${this.#count}`, error);
    }
  }

  take(): EncodedItems {
    return {
      offset: this.#count - this.#frames.count,
      frames: this.#frames.take(),
      present: this.#present,
      firstMembers: this.#firstMembers,
    };
  }

  #addField(i: number, item: unknown): void {
    const out = this.#frames;
    const { name, type } = this.#fields[i];
    const value = name === WHOLE_ITEM ? item : valueAt(item, name);
    if (value !== undefined) this.#present[i] = true;
    const isRead = i < this.#layout.keys.length || type === KeyType.Num;
    const start = out.beginCell();
    out.endCell(start, isRead ? writeSpelling(value, type, out) : writeCopy(value, out));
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
