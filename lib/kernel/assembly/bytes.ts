// Byte ranges, sixteen bytes at a time. A range is [start, end); loads and stores may overshoot it.

export const TAB: u32 = 0x09;
export const LF: u32 = 0x0a;
export const CR: u32 = 0x0d;
export const SPACE: u32 = 0x20;
export const QUOTE: u32 = 0x22;
export const PLUS: u32 = 0x2b;
export const COMMA: u32 = 0x2c;
export const MINUS: u32 = 0x2d;
export const POINT: u32 = 0x2e;
export const ZERO: u32 = 0x30;
export const COLON: u32 = 0x3a;
export const BACKSLASH: u32 = 0x5c;

/** @inline */
export function byteAt(at: usize): u32 {
  return load<u8>(at);
}

/** The byte at `at`, or zero past the end. @inline */
export function peek(at: usize, end: usize): u32 {
  return at < end ? byteAt(at) : 0;
}

/** @inline */
export function put(out: usize, byte: u32): usize {
  store<u8>(out, byte);
  return out + 1;
}

/** The code of an ASCII character. @inline */
export function char(text: string): u32 {
  return <u32>load<u16>(changetype<usize>(text));
}

/** @inline */
export function isDigit(byte: u32): bool {
  return byte - ZERO < 10;
}

/** @inline */
export function isLetter(byte: u32): bool {
  return (byte | 0x20) - 0x61 < 26;
}

/** @inline */
export function isBlank(byte: u32): bool {
  return byte == SPACE || byte == TAB || byte == LF;
}

/** @inline */
export function toLower(byte: u32): u32 {
  return byte - 0x41 < 26 ? byte | 0x20 : byte;
}

/** @inline */
export function equalTo(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>byte));
}

/** @inline */
export function atMost(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.min_u(bytes, i8x16.splat(<i8>byte)));
}

const LANE_MASKS = memory.data<i64>([-1, -1, 0, 0]);

/** All ones in the first `count` of the sixteen lanes. @inline */
export function firstLanes(count: usize): v128 {
  return v128.load(LANE_MASKS + 16 - min<usize>(count, 16));
}

/** @inline */
export function copy(out: usize, start: usize, length: usize): usize {
  let done: usize = 0;
  do {
    v128.store(out + done, v128.load(start + done));
    v128.store(out + done, v128.load(start + done, 16), 16);
    done += 32;
  } while (done < length);
  return out + length;
}

/** As `copy`, but it writes nothing past the end. At least eight bytes. @inline */
export function copyExactly(out: usize, start: usize, length: usize): void {
  if (length < 16) {
    store<u64>(out, load<u64>(start));
    store<u64>(out + length - 8, load<u64>(start + length - 8));
    return;
  }
  for (let done: usize = 0; done + 16 < length; done += 16) v128.store(out + done, v128.load(start + done));
  v128.store(out + length - 16, v128.load(start + length - 16));
}

/** `copy` overshoots by less than this. */
export const LEAST_FAST_MOVE: usize = 32;

/** As `copy`, to a lower address among bytes that are still needed. @inline */
export function moveDown(out: usize, start: usize, length: usize): usize {
  if (start - out >= LEAST_FAST_MOVE) return copy(out, start, length);
  if (out != start) memory.copy(out, start, length);
  return out + length;
}

/** Zeroes the range, and up to fifteen bytes after it. @inline */
export function zero(start: usize, end: usize): void {
  for (let at = start; at < end; at += 16) v128.store(at, i8x16.splat(0));
}

/** Flips every bit of the range, and of up to fifteen bytes after it. @inline */
export function invert(start: usize, end: usize): void {
  for (let at = start; at < end; at += 16) v128.store(at, v128.not(v128.load(at)));
}

/** The position of the first `byte`, or `end`. @inline */
export function find(start: usize, end: usize, byte: u32): usize {
  for (let at = start; at < end; at += 16) {
    const hits = i8x16.bitmask(equalTo(v128.load(at), byte));
    if (hits) return min(at + ctz(hits), end);
  }
  return end;
}

/** As `find`, 32 bytes a step: similar lines take as many steps, so the exit is predictable. @inline */
export function findLineEnd(start: usize, end: usize, terminator: u32): usize {
  for (let at = start; at < end; at += 32) {
    const near = i8x16.bitmask(equalTo(v128.load(at), terminator));
    const hits = near | (i8x16.bitmask(equalTo(v128.load(at, 16), terminator)) << 16);
    if (hits) return min(at + ctz(hits), end);
  }
  return end;
}

/** @inline */
export function findEither(start: usize, end: usize, one: u32, other: u32): usize {
  for (let at = start; at < end; at += 16) {
    const bytes = v128.load(at);
    const hits = i8x16.bitmask(v128.or(equalTo(bytes, one), equalTo(bytes, other)));
    if (hits) return min(at + ctz(hits), end);
  }
  return end;
}

/** @inline */
export function skipDigits(start: usize, end: usize): usize {
  for (let at = start; at < end; at += 16) {
    const others = i8x16.bitmask(atMost(i8x16.sub(v128.load(at), i8x16.splat(<i8>ZERO)), 9)) ^ 0xffff;
    if (others) return min(at + ctz(others), end);
  }
  return end;
}

export function hasDigit(at: usize, end: usize): bool {
  while (at < end && !isDigit(byteAt(at))) at++;
  return at < end;
}

/** @inline */
export function skipBlanks(start: usize, end: usize): usize {
  if (byteAt(start) > SPACE) return start;
  while (start < end && isBlank(byteAt(start))) start++;
  return start;
}

/** @inline */
export function trimBlanks(start: usize, end: usize): usize {
  while (end > start && isBlank(byteAt(end - 1))) end--;
  return end;
}

export function count(start: usize, end: usize, byte: u32): u32 {
  const wanted = i8x16.splat(<i8>byte);
  let total: u32 = 0;
  let at = start;
  // Each match is -1, so this sums them in bytes for as long as none can overflow.
  while (end - at >= 512) {
    let sums = i8x16.splat(0);
    for (const stop = at + 512; at < stop; at += 64) {
      const near = i8x16.add(i8x16.eq(v128.load(at), wanted), i8x16.eq(v128.load(at, 16), wanted));
      const far = i8x16.add(i8x16.eq(v128.load(at, 32), wanted), i8x16.eq(v128.load(at, 48), wanted));
      sums = i8x16.sub(sums, i8x16.add(near, far));
    }
    const halves = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1);
    const pairs = <u64>((halves & 0x00ff00ff00ff00ff) + ((halves >>> 8) & 0x00ff00ff00ff00ff));
    total += <u32>((pairs * 0x0001000100010001) >> 48);
  }
  for (; at < end; at += 16)
    total += popcnt(i8x16.bitmask(v128.and(i8x16.eq(v128.load(at), wanted), firstLanes(end - at))));
  return total;
}

/** Whether the range starts with a lower-case ASCII word, in either case. */
export function startsWithWord(start: usize, end: usize, word: string): bool {
  for (let i = 0; i < word.length; i++) {
    if (toLower(peek(start + i, end)) != <u32>word.charCodeAt(i)) return false;
  }
  return true;
}

/** How many of the first `length` bytes agree. @inline */
export function commonLength(a: usize, b: usize, length: usize): usize {
  for (let at: usize = 0; at < length; at += 16) {
    const differences = i8x16.bitmask(i8x16.eq(v128.load(a + at), v128.load(b + at))) ^ 0xffff;
    if (differences) return min(at + ctz(differences), length);
  }
  return length;
}

/** @inline */
export function sameBytes(a: usize, b: usize, length: usize): bool {
  if (length > 16) return commonLength(a, b, length) == length;
  return <usize>ctz(~i8x16.bitmask(i8x16.eq(v128.load(a), v128.load(b)))) >= length;
}

/** @inline */
export function compareBytes(a: usize, aLength: usize, b: usize, bLength: usize): i32 {
  const shorter = min(aLength, bLength);
  const common = commonLength(a, b, shorter);
  return common < shorter ? <i32>(byteAt(a + common) - byteAt(b + common)) : <i32>(aLength - bLength);
}

/** WebAssembly has no byte swap, but it has a shuffle. @inline */
export function loadBigEndian(at: usize): u64 {
  const reversal = i8x16(7, 6, 5, 4, 3, 2, 1, 0, -1, -1, -1, -1, -1, -1, -1, -1);
  return i64x2.extract_lane(i8x16.swizzle(v128.load64_zero(at), reversal), 0);
}

/** @inline */
export function putBigEndian<T>(out: usize, value: T): usize {
  store<T>(out, bswap<T>(value));
  return out + sizeof<T>();
}

/** The last `digits` decimal digits of a number that is not negative. */
export function putPadded(out: usize, value: i64, digits: i32): usize {
  let at = out + digits;
  // A division of 32 bits compiles to a multiplication, and one of 64 may not.
  for (; at > out && value > <i64>u32.MAX_VALUE; value /= 10) put(--at, ZERO + <u32>(value % 10));
  for (let rest = <u32>value; at > out; rest /= 10) put(--at, ZERO + (rest % 10));
  return out + digits;
}

export function putInteger(out: usize, value: u64): usize {
  let digits = 1;
  for (let bound: u64 = 10; bound <= value; bound *= 10) digits++;
  return putPadded(out, value, digits);
}

export function putWord(out: usize, word: string): usize {
  for (let i = 0; i < word.length; i++) out = put(out, word.charCodeAt(i));
  return out;
}

/** @inline */
export function isUtf8(at: usize, end: usize): bool {
  // As in `copy`, most values then take one step.
  while (at < end && !i8x16.bitmask(v128.and(v128.load(at), firstLanes(end - at)))) {
    const rest = at + 16;
    if (i8x16.bitmask(v128.and(v128.load(rest), firstLanes(max(end, rest) - rest)))) break;
    at += 32;
  }
  return at >= end || isWellFormed(at, end);
}

/** By the table of well-formed sequences in the Unicode Standard. */
function isWellFormed(at: usize, end: usize): bool {
  while (at < end) {
    const lead = byteAt(at++);
    if (lead < 0x80) continue;
    const second = peek(at, end);
    if (lead < 0xc2 || lead > 0xf4) return false;
    if (<i32>second < (lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80)) return false;
    if (<i32>second > (lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf)) return false;
    for (let left = 1 + <i32>(lead >= 0xe0) + <i32>(lead >= 0xf0); left > 0; left--)
      if ((peek(at++, end) & 0xc0) != 0x80) return false;
  }
  return true;
}
