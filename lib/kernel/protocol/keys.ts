// The types of keys, and their bytes.

export enum KeyType {
  Auto,
  Num,
  /** A number, cut down to a multiple of its bucket's width. */
  Bin,
  /** Each value as whichever it is. The two do not order against each other, so a field may hold only one. */
  NumOrDate,
  Date,
  // The time buckets: a date, cut down to the start of one of these.
  Year,
  Quarter,
  Month,
  Week,
  /** Its bucket's width is in seconds, which count from 1970 on the zone's clock. */
  Span,
  Text,
  NoCase,
  Natural,
  /** Text in which `\xFF` stands for that byte, ordered by the bytes. */
  Binary,
  /** As `Cast.Boolean` reads it. */
  Boolean,
  /** As `Auto`, but all notations of one number are one key. */
  NumOrText,
  /** As `Value`, but text that is a date orders by its instant, before other text. */
  DateOrText,
  /**
   * These three are for a guessed type. Its values come first in either direction, and any other text after them.
   * Numbers and dates are equal only if their text is.
   */
  NumFirst,
  DateFirst,
  BooleanFirst,
  /** Stands for the type that a guess will give. In a scan that guesses, a field of this type is only looked at. */
  Guessed,
  /** Plain text, for a collator to order. */
  Locale,
  GnuText,
  GnuNumeric,
  GnuGeneral,
  GnuHuman,
  GnuMonth,
  GnuVersion,
  /** A JavaScript value: a number by its value, and a string as text even if it spells a number. */
  Value,
  // These are no keys, and no part of a record: the whole of it, and where it lies in its input.
  Record,
  Place,
  /**
   * A JSON object for JavaScript to build, as a `Compound`. Any other record, and an object that only JSON.parse gets
   * right, is its `Text`.
   *
   *     | length of the cells: u32le | a cell for each member | the names as JSON strings, with commas between them |
   *
   * A string without escapes is `Text`. A number that JavaScript would print the same is `| JS_VALUE | f64le |`. Any
   * other string or number, and a nested value, is `Compound`.
   */
  Members,
}

export enum KeyFlag {
  Descending = 1,
  NullsFirst = 2,
  SkipStartBlanks = 4,
  SkipEndBlanks = 8,
  Dictionary = 16,
  Printable = 32,
  FoldCase = 64,
  /** Each key is preceded by its length as a u32le, for a comparator to take the keys apart. */
  Delimited = 128,
  /** The keys up to this one are a group. The whole key ends with the length of each such group, as a u32le. */
  EndsGroup = 256,
  /** A seeded hash goes before the key, and orders it. For a named key, it covers the later keys too. */
  Random = 512,
  /** A JSON number counts as the text that it came as, and not as its shortest spelling. */
  AsWritten = 1024,
  /** The usual null words, such as NA, are empty. */
  NullWords = 2048,
  /** Text that is not UTF-8 is a problem. */
  Utf8 = 4096,
  /** For a field that is no key: its cell holds the bytes that it would have as one. Under `LeastNumber`, its kind is `Number`. */
  AsKey = 8192,
  /** A number with more than MAX_SUMMED_DIGITS is a problem, since JavaScript will compute with it. */
  Summable = 16384,
}

export const GROUP_LENGTH_SIZE = 4;

/** The key of a date is `| seconds since 1970, plus 2^63: u64be | nanoseconds: u32be |`. */
export const DATE_KEY_SIZE = 12;

/** How many digits the start of a bin may have, with those after its point. */
export const MAX_BIN_DIGITS = 18;

/** The first byte of a named key that has no value. Any other key starts with a byte between them. */
export const NULL_FIRST = 0x00;
export const NULL_LAST = 0xff;

/** The first byte for text that lacks a guessed type. It is above every other, also an inverted one, and is never inverted itself. */
export const REST_CLASS = 0xfe;

// The first byte of a number's key. A negative number's is mirrored around ZERO_CLASS.
export const ZERO_CLASS = 0x70;
export const TINY_CLASS = ZERO_CLASS + 1;
export const LEAST_EXPONENT = -39;
export const GREATEST_EXPONENT = 60;
export const HUGE_CLASS = TINY_CLASS + 2 + GREATEST_EXPONENT - LEAST_EXPONENT;
