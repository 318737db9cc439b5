export const LF = 0x0a;
export const CR = 0x0d;
export const TAB = 0x09;
export const COMMA = 0x2c;
export const QUOTE = 0x22;
export const BOM: Buffer = Buffer.from('\ufeff');
export const NO_BYTES: Buffer = Buffer.alloc(0);

/** Bytes as a string with one character for each, so that text in any encoding comes out as it went in. */
export type Latin1 = string & { readonly encoding?: 'latin1' };

const ZERO = 0x30;
const BILLION = 1e9;

const SHORT = 24;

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

export function sameBytes(
  a: Uint8Array,
  aStart: number,
  b: Uint8Array,
  bStart: number,
  length: number,
): boolean {
  // Backwards, because neighbours in sorted order differ late.
  for (let i = length - 1; i >= 0; i--) if (a[aStart + i] !== b[bStart + i]) return false;
  return true;
}

const codeLists = Array.from({ length: SHORT + 1 }, (_, length) => new Array<number>(length).fill(0));

/** Calling into Node costs more than decoding a short ASCII string here. */
export function decodeUtf8(bytes: Buffer, start: number, end: number): string {
  if (end - start <= SHORT) {
    const codes = codeLists[end - start];
    let bits = 0;
    for (let i = 0; i < codes.length; i++) bits |= codes[i] = bytes[start + i];
    if (bits < 0x80) return String.fromCharCode.apply(null, codes);
  }
  return bytes.toString('utf8', start, end);
}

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

/** A buffer that grows as it is written. */
export class ByteWriter {
  bytes: Buffer;
  view: DataView;
  length = 0;

  /** Given a buffer, it writes there for as long as that has room. */
  constructor(room: number | Buffer = 256) {
    this.bytes = typeof room === 'number' ? Buffer.allocUnsafe(room) : room;
    this.view = viewOf(this.bytes);
  }

  /** Makes room for `size` more bytes. `bytes` and `view` may be new afterwards. */
  reserve(size: number): void {
    if (this.length + size <= this.bytes.length) return;
    const written = this.written();
    this.bytes = Buffer.allocUnsafe(Math.max(this.length + size, this.bytes.length * 2));
    this.view = viewOf(this.bytes);
    this.bytes.set(written);
  }

  /** Adds `size` bytes for the caller to fill in, and returns where they start. */
  advance(size: number): number {
    this.reserve(size);
    this.length += size;
    return this.length - size;
  }

  byte(value: number): void {
    const at = this.advance(1);
    this.bytes[at] = value;
  }

  uint32(value: number): void {
    const at = this.advance(4);
    this.view.setUint32(at, value);
  }

  /** Writes a whole number below 2^31 in decimal, padded with zeros to `count` digits. */
  #digits(value: number, count: number): void {
    const start = this.advance(count);
    for (let at = start + count - 1; at >= start; at--, value = (value / 10) | 0)
      this.bytes[at] = ZERO + (value % 10);
  }

  /** Writes a safe integer that is not negative in decimal, several times as fast as through `String`. */
  wholeNumber(value: number): void {
    if (value >= BILLION) {
      const low = value % BILLION;
      this.wholeNumber((value - low) / BILLION);
      return this.#digits(low | 0, 9);
    }
    let count = 1;
    for (let bound = 10; bound <= value; bound *= 10) count++;
    this.#digits(value | 0, count);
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

  /** Writes the text if it is short and has only ASCII codes from `least` up. */
  tryShortAscii(text: string, least = 0): boolean {
    if (text.length > 2 * SHORT) return false;
    this.reserve(text.length);
    const { bytes, length } = this;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < least || code > 0x7f) return false;
      bytes[length + i] = code;
    }
    this.length += text.length;
    return true;
  }

  utf8(text: string): void {
    if (this.tryShortAscii(text)) return;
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

export class ByteReader {
  readonly bytes: Buffer;
  readonly view: DataView;
  at = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  /** Passes over `size` bytes, and returns where they start. */
  advance(size: number): number {
    this.at += size;
    return this.at - size;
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
