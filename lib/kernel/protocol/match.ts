// How a join and a diff match the rows of two sources.

/** For two sources in one sort: the byte after a key's fields, which puts its right rows before its left. */
export enum KeySuffix {
  Right,
  Left,
  /** A key with an empty field, which matches nothing. */
  EmptyLeft,
  EmptyRight,
}

/** Which cells of a column the kernel can compare for a diff. JavaScript compares the others. Up to `None`, each takes more as numbers. */
export enum Likeness {
  /** Scalars, by their text. */
  Text,
  /** Plain numbers by their value, and other scalars by their text. */
  Numbers,
  /** For text that was guessed to be numbers: plain whole ones, by their value. */
  WholeText,
  /** The same, and those with a decimal point. */
  DecimalText,
  None,
}

/** For the text by which a diff compares a plain number, with what a vector store overshoots. */
export const NUMBER_ROOM = 64;

/** As the number of a position's column in a diff: only one side has that column. */
export const UNSHARED = -1;

/** A bucket of a lookup table is `| hash | start | end |`, as three u32le. */
export const LOOKUP_BUCKET_SIZE = 12;

/** Which rows a lookup writes. */
export enum Written {
  /** A left row beside each of its matches. */
  Pairs = 1,
  /** A left row that has a match, once and alone. */
  Matched = 2,
  Unmatched = 4,
}
