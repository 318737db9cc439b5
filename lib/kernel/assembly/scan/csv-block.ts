// Finds where the cells and rows of a block of CSV end, 64 bytes at a time, with a bit for each byte.
//
// A prefix XOR of the quotes marks what lies within them. That is right only while each quote opens a cell,
// closes one, or is doubled. So a block ends before any other, and ./csv-syntax reads that row.

import { STRUCTURE_SIZE } from '../../protocol';
import { BACKSLASH, CR } from '../bytes';
import { structure } from '../scratch';
import { backslashEscapes, delimiter, guessesQuotes, quote, terminator } from './csv-syntax';

/** The block and its lists stay in the first cache. A longer row makes a longer block. */
const BLOCK_SIZE: usize = 8192;
const STEP: usize = 64;
/** The structure has the list of rows, a word for the caller to keep with each, and the list of cells. */
export const ROW_LIST_SIZE: usize = 2048;
/** One step adds at most this much to a list. */
const STEP_GROWTH: usize = 4 * (STEP + 8);

/** The address of the delimiter or terminator after each cell. @inline */
export function cellList(): usize {
  return structure + 2 * ROW_LIST_SIZE;
}

/** @inline */
function maskOf(at: usize, byte: v128): u64 {
  const low =
    i8x16.bitmask(i8x16.eq(v128.load(at), byte)) | (i8x16.bitmask(i8x16.eq(v128.load(at, 16), byte)) << 16);
  const high =
    i8x16.bitmask(i8x16.eq(v128.load(at, 32), byte)) |
    (i8x16.bitmask(i8x16.eq(v128.load(at, 48), byte)) << 16);
  return (<u64>(<u32>low)) | ((<u64>high) << 32);
}

/** @inline */
function prefixXor(bits: u64): u64 {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

/** Lists the address of the lowest bit, and returns the others. @inline */
function listLowest(entry: usize, base: usize, bits: u64): u64 {
  store<usize>(entry, base + <usize>ctz(bits));
  return bits & (bits - 1);
}

/** Lists eight at a time, whether there are that many or not, so that the loop's end is predictable. @inline */
function listCells(list: usize, base: usize, bits: u64): usize {
  const end = list + 4 * <usize>popcnt(bits);
  do {
    bits = listLowest(list + 4, base, listLowest(list, base, bits));
    bits = listLowest(list + 12, base, listLowest(list + 8, base, bits));
    bits = listLowest(list + 20, base, listLowest(list + 16, base, bits));
    bits = listLowest(list + 28, base, listLowest(list + 24, base, bits));
    list += 32;
  } while (bits);
  return end;
}

/** Lists where the lowest row's cells end in their list, and returns the other rows. @inline */
function listLowestRow(entry: usize, cells: usize, cellEnds: u64, rowEnds: u64): u64 {
  store<usize>(entry, cells + 4 * <usize>popcnt(cellEnds & (rowEnds ^ (rowEnds - 1))));
  return rowEnds & (rowEnds - 1);
}

/** @inline */
function listRows(list: usize, cells: usize, cellEnds: u64, rowEnds: u64): usize {
  const end = list + 4 * <usize>popcnt(rowEnds);
  do {
    rowEnds = listLowestRow(list + 4, cells, cellEnds, listLowestRow(list, cells, cellEnds, rowEnds));
    list += 8;
  } while (rowEnds);
  return end;
}

/**
 * Lists the whole rows from `start` on that it can vouch for, which may be none. The list starts at `structure`,
 * and has for each row the end of its part of `cellList`. Returns the list's end.
 */
export function findRows(start: usize, end: usize): usize {
  const quoting: u64 = quote == terminator ? 0 : u64.MAX_VALUE;
  const everyQuote = i8x16.splat(<i8>quote);
  const everyTerminator = i8x16.splat(<i8>terminator);
  const everyDelimiter = i8x16.splat(<i8>delimiter);
  const rowsLimit = structure + ROW_LIST_SIZE - STEP_GROWTH;
  const cellsLimit = structure + STRUCTURE_SIZE - STEP_GROWTH;
  let rows = structure;
  let cells = cellList();
  // What the byte before a step was: within quotes (all ones), a place before a cell, or a closing quote.
  let wasQuoted: u64 = 0;
  let wasCellEnd: u64 = 1;
  let wasClosing: u64 = 0;
  for (let at = start; at < end && rows < rowsLimit && cells < cellsLimit; at += STEP) {
    if (at - start >= BLOCK_SIZE && rows > structure) break;
    const quotes = maskOf(at, everyQuote) & quoting;
    const lineEnds = maskOf(at, everyTerminator);
    const quoted = prefixXor(quotes) ^ wasQuoted;
    const cellEnds = (maskOf(at, everyDelimiter) | lineEnds) & ~quoted;
    const closing = quotes & ~quoted;
    const afterClosing = (closing << 1) | wasClosing;

    let doubtful = afterClosing & ~(cellEnds | quotes);
    if (doubtful) doubtful &= ~(maskOf(at, i8x16.splat(<i8>CR)) & maskOf(at + 1, everyTerminator));
    doubtful |= quotes & quoted & ~((cellEnds << 1) | wasCellEnd | afterClosing);
    if (guessesQuotes) doubtful |= lineEnds & quoted;
    if (backslashEscapes) doubtful |= maskOf(at, i8x16.splat(<i8>BACKSLASH));
    if (end - at < STEP) doubtful |= (<u64>1) << (end - at);

    rows = listRows(rows, cells, cellEnds, lineEnds & ~quoted & (doubtful - 1) & ~doubtful);
    cells = listCells(cells, at, cellEnds);
    if (doubtful) break;
    wasQuoted = <u64>((<i64>quoted) >> 63);
    wasCellEnd = cellEnds >> 63;
    wasClosing = closing >> 63;
  }
  return rows;
}
