export const LF = 0x0a;
export const CR = 0x0d;
export const TAB = 0x09;
export const COMMA = 0x2c;
export const QUOTE = 0x22;
export const BOM: Buffer = Buffer.from('\ufeff');
export const NO_BYTES: Buffer = Buffer.alloc(0);

/** Bytes as a string with one character for each, so that text in any encoding comes out as it went in. */
export type Latin1 = string & { readonly encoding?: 'latin1' };

const [MINUS, POINT, ZERO] = Buffer.from('-.0');
const DIGIT_PAIRS = Uint16Array.from(
  { length: 100 },
  (_, n) => ((ZERO + Math.floor(n / 10)) << 8) | (ZERO + (n % 10)),
);
/** As far as a double has every whole number. */
export const POWERS_OF_TEN = Array.from({ length: 16 }, (_, power) => 10 ** power);
const BILLION = 1e9;
const MILLION = 1e6;

/** Up to this length, a loop here is faster than a call into Node. */
const SHORT = 24;

/** Strings are cut from pieces of text of this size. V8 keeps a whole piece alive for as long as any long cut of it. */
export const TEXT_PIECE = 1024;
const LONGEST_CUT = TEXT_PIECE / 4;

/** Past this, a call into Node is faster. */
const MAX_COPIED_BY_WORD = 256;

/** Copies `source` into `target` at `at`, and returns the end. */
export function copyBytes(source: Uint8Array, target: Buffer, at: number): number {
  // `copy` and `set` move shared memory a byte at a time. `fill` is a memcpy, seven times as fast.
  if (source.length) target.fill(source, at, at + source.length);
  return at + source.length;
}

export function cloneBytes(source: Uint8Array): Buffer {
  const clone = Buffer.allocUnsafe(source.length);
  copyBytes(source, clone, 0);
  return clone;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Both must have `length` bytes from their starts. */
export function sameBytes(a: Bytes, aStart: number, b: Bytes, bStart: number, length: number): boolean {
  const { view: aView } = a;
  const { view: bView } = b;
  let left = length;
  // Backwards, because neighbours in sorted order differ late.
  for (; left >= 4; left -= 4)
    if (aView.getInt32(aStart + left - 4, true) !== bView.getInt32(bStart + left - 4, true)) return false;
  while (left-- > 0) if (aView.getUint8(aStart + left) !== bView.getUint8(bStart + left)) return false;
  return true;
}

const codeLists = Array.from({ length: SHORT + 1 }, (_, length) => new Array<number>(length).fill(0));

/** Calling into Node costs more than decoding a short string here. */
export function decodeLatin1(bytes: Buffer, start: number, end: number): Latin1 {
  if (end - start > SHORT) return bytes.toString('latin1', start, end);
  const codes = codeLists[end - start];
  for (let i = 0; i < codes.length; i++) codes[i] = bytes[start + i];
  return String.fromCharCode.apply(null, codes);
}

/** Text as its UTF-8 bytes, one to a character. */
export function toLatin1(text: string): Latin1 {
  return Buffer.from(text).toString('latin1');
}

export function fromLatin1(bytes: Latin1): string {
  return Buffer.from(bytes, 'latin1').toString();
}

/** A table for `tryShortText` of the ASCII codes that a pattern matches. */
export function codesOf(pattern: RegExp): Uint8Array {
  return Uint8Array.from({ length: 0x80 }, (_, code) => Number(pattern.test(String.fromCharCode(code))));
}

const NO_CODES: Uint8Array = new Uint8Array(0x80);

/** A buffer that grows as it is written. */
export class ByteWriter {
  bytes: Buffer;
  view: DataView;
  length = 0;
  /** The length of `bytes`, which is slower to ask for. */
  #capacity = 0;

  /** Given a buffer, it writes there for as long as that has room. */
  constructor(room: number | Buffer = 256) {
    this.bytes = typeof room === 'number' ? Buffer.allocUnsafe(room) : room;
    this.view = viewOf(this.bytes);
    this.#capacity = this.bytes.length;
  }

  /** Makes room for `size` more bytes. `bytes` and `view` may be new afterwards. */
  reserve(size: number): void {
    if (this.length + size > this.#capacity) this.#grow(size);
  }

  #grow(size: number): void {
    const written = this.written();
    this.#capacity = Math.max(this.length + size, 2 * this.#capacity);
    this.bytes = Buffer.allocUnsafe(this.#capacity);
    this.view = viewOf(this.bytes);
    this.bytes.set(written);
  }

  /** Adds `size` bytes for the caller to fill in, and returns where they start. */
  advance(size: number): number {
    const at = this.length;
    this.reserve(size);
    this.length = at + size;
    return at;
  }

  byte(value: number): void {
    const at = this.advance(1);
    this.bytes[at] = value;
  }

  uint32(value: number): void {
    const at = this.advance(4);
    this.view.setUint32(at, value);
  }

  uint32le(value: number): void {
    const at = this.advance(4);
    this.view.setUint32(at, value, true);
  }

  /** Writes a whole number below 2^31 in decimal, padded with zeros to `count` digits. */
  #digits(value: number, count: number): void {
    const start = this.advance(count);
    const { view } = this;
    let at = start + count - 2;
    for (let higher; at >= start; at -= 2, value = higher) {
      higher = (value / 100) | 0;
      view.setUint16(at, DIGIT_PAIRS[value - 100 * higher]);
    }
    if (at + 1 === start) view.setUint8(start, ZERO + value);
  }

  /** Writes a safe integer that is not negative in decimal, several times as fast as through `String`. */
  wholeNumber(value: number): void {
    if (value >= BILLION) {
      const high = Math.floor(value / BILLION);
      this.wholeNumber(high);
      return this.#digits((value - high * BILLION) | 0, 9);
    }
    const small = value | 0;
    // The bits give the digits, or one too few: 1233 / 4096 is just below log10(2).
    const count = ((32 - Math.clz32(small | 1)) * 1233) >> 12;
    this.#digits(small, count + Number((small | 1) >= POWERS_OF_TEN[count]));
  }

  /** Writes a number as `String` does. */
  number(value: number): void {
    if (Number.isSafeInteger(value) && value >= 0) return this.wholeNumber(value);
    const size = Math.abs(value);
    const millionths = Math.round(size * MILLION);
    // No two decimals of at most 15 digits have one double, so such a decimal is the shortest for its double.
    if (!(size < BILLION && millionths / MILLION === size)) return this.latin1(textOfNumber(value));
    this.decimal(value < 0 ? -millionths : millionths, 6);
  }

  /** Writes `units` × 10^-`places` without trailing zeros. The units are a safe integer, and the places at most 9. */
  decimal(units: number, places: number): void {
    if (units < 0) this.byte(MINUS);
    const size = Math.abs(units);
    const whole = Math.floor(size / POWERS_OF_TEN[places]);
    let fraction = (size - whole * POWERS_OF_TEN[places]) | 0;
    this.wholeNumber(whole);
    if (fraction === 0) return;
    for (; fraction % 10 === 0; places--) fraction = (fraction / 10) | 0;
    this.byte(POINT);
    this.#digits(fraction, places);
  }

  append(source: Uint8Array, start = 0, end = source.length): void {
    let at = this.advance(end - start);
    const { bytes } = this;
    if (end - start > 4 * SHORT) copyBytes(source.subarray(start, end), bytes, at);
    else for (let i = start; i < end; i++) bytes[at++] = source[i];
  }

  /** As `append`, a word at a time. */
  appendFrom(source: ByteReader | ByteWriter, start: number, end: number): void {
    const length = end - start;
    if (length < 4 || length > MAX_COPIED_BY_WORD) return this.append(source.bytes, start, end);
    const at = this.advance(length);
    const { view: from } = source;
    const { view } = this;
    for (let i = 0; i + 4 < length; i += 4) view.setInt32(at + i, from.getInt32(start + i, true), true);
    view.setInt32(at + length - 4, from.getInt32(end - 4, true), true);
  }

  latin1(text: Latin1): void {
    const at = this.advance(text.length);
    const { bytes } = this;
    if (text.length > SHORT) bytes.write(text, at, 'latin1');
    else for (let i = 0; i < text.length; i++) bytes[at + i] = text.charCodeAt(i);
  }

  /** Writes the text if it is short, and has no surrogate and no ASCII code that `special` has a 1 for. */
  tryShortText(text: string, special = NO_CODES): boolean {
    if (text.length > SHORT) return false;
    this.reserve(3 * text.length);
    const { bytes } = this;
    let at = this.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < 0x80) {
        if (special[code] === 1) return false;
        bytes[at++] = code;
        continue;
      }
      if ((code & 0xf800) === 0xd800) return false;
      if (code >= 0x800) bytes[at++] = 0xe0 | (code >> 12);
      bytes[at++] = code >= 0x800 ? 0x80 | ((code >> 6) & 0x3f) : 0xc0 | (code >> 6);
      bytes[at++] = 0x80 | (code & 0x3f);
    }
    this.length = at;
    return true;
  }

  utf8(text: string): void {
    if (this.tryShortText(text)) return;
    this.reserve(text.length < 4096 ? text.length * 3 : Buffer.byteLength(text));
    this.length += this.bytes.write(text, this.length);
  }

  /** What has been written. It lasts until the next write. */
  written(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  /** Returns what has been written and starts again. The result lasts until the next write. */
  take(): Buffer {
    const written = this.written();
    this.length = 0;
    return written;
  }
}

/** As `String`, which would put the text in a cache, where it outlives a collection and makes V8 grow its heap. */
export function textOfNumber(value: number): string {
  return Number.isFinite(value) ? JSON.stringify(value) : String(value);
}

/** The double with the fewest digits that is nearest to the same float. */
export function shortestFloat(value: number): number {
  for (let digits = 6; digits <= 9 && value !== 0; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return shorter;
  }
  return value;
}

/** What a reader and a writer both offer to one who knows where to look. */
export type Bytes = Pick<ByteReader, 'bytes' | 'view'>;

export class ByteReader {
  readonly bytes: Buffer;
  readonly view: DataView;
  at = 0;
  #cutsText = false;
  /** The bytes from `pieceStart` on, as Latin-1. */
  #piece = '';
  #pieceStart = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** For bytes that are read in order and do not change: has `text` decode many strings with one call into Node. */
  cuttingText(): this {
    this.#cutsText = true;
    return this;
  }

  /** Decodes UTF-8. */
  text(start: number, end: number): string {
    return end - start <= LONGEST_CUT && this.#isAscii(start, end)
      ? this.ascii(start, end)
      : this.bytes.toString('utf8', start, end);
  }

  /** As `text`, for bytes that are known to be ASCII. */
  ascii(start: number, end: number): string {
    if (!this.#cutsText || end - start > LONGEST_CUT) return decodeLatin1(this.bytes, start, end);
    if (start < this.#pieceStart || end > this.#pieceStart + this.#piece.length) {
      this.#piece = this.bytes.toString('latin1', start, start + TEXT_PIECE);
      this.#pieceStart = start;
    }
    return this.#piece.slice(start - this.#pieceStart, end - this.#pieceStart);
  }

  #isAscii(start: number, end: number): boolean {
    const { view } = this;
    let bits = 0;
    if (end - start < 4) for (let at = start; at < end; at++) bits |= view.getUint8(at);
    else bits = view.getInt32(end - 4, true);
    for (let at = start; at + 4 < end; at += 4) bits |= view.getInt32(at, true);
    return (bits & 0x80808080) === 0;
  }

  /** Passes over `size` bytes, and returns where they start. */
  advance(size: number): number {
    const { at } = this;
    this.at = at + size;
    return at;
  }

  byte(): number {
    return this.bytes[this.at++];
  }

  uint32(): number {
    return this.view.getUint32(this.advance(4));
  }

  /** The next bytes, not copied. */
  slice(size: number): Buffer {
    return this.bytes.subarray(this.advance(size), this.at);
  }
}

/**
 * FNV-1a, then MurmurHash3's finalizer so that the low bits are as good as the high ones. It decides which
 * partition a key is in, and so the order of output. It never changes.
 */
export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}
