// Cells, their casts and notations, and how they are formatted.

/**
 * A cell is `| length << CELL_KIND_BITS | kind: u32le | bytes |`. In a row, each cell is in the position
 * after that of the one before it, unless a `Position` comes between them.
 */
export const CELL_HEADER = 4;
export const CELL_KIND_BITS = 3;
export const MAX_CELL_SIZE = (1 << (32 - CELL_KIND_BITS)) - 1;

export enum CellKind {
  Missing,
  Text,
  /** A JSON or JavaScript number, which counts as its shortest spelling. */
  Number,
  /** `true` or `false`. */
  Boolean,
  /** JSON text or, after a `JS_VALUE` byte, a JavaScript value that the kernel only carries. */
  Compound,
  /** No value: `| the next cell's position: u32le | its member's name |`. A scanner gives only the name. */
  Position,
  /** The first cells of a CSV row, as they are to be written. */
  Verbatim,
  /** Text that a lenient cast has changed or could not read: `| problem: u8 | the cast cell, if there is no problem | text |`. */
  Original,
}

export const POSITION_SIZE = 4;

/** No JSON text starts with this byte. */
export const JS_VALUE = 0;

/** The cell of `KeyType.Place`: `| line or item: f64 | input: u32le |`. A scanner counts lines from its start. */
export const PLACE_SIZE = 12;

/** How a cell gets its column's type. Under all but `Raw`, an empty cell is missing. */
export enum Cast {
  Raw,
  // The casts of guessed types change only cells of text.
  Text,
  /** From here on, but for `String`, the usual null words are missing. */
  NullableText,
  GuessedNumber,
  GuessedBoolean,
  /** To ISO 8601: a day, or a time without a zone. */
  GuessedDate,
  GuessedInstant,
  // The casts of named types change cells of any kind.
  String,
  /** From any notation that `KeyType.Num` reads. */
  Number,
  Int32,
  Int64,
  Decimal,
  Boolean,
  /** To ISO 8601: a day or, if it has a time, an instant. */
  Date,
  Timestamp,
}

/**
 * A plan gives a cast as a word with its parameters, which only the casts above `Text` have. Each cell of a CSV row has
 * two words in `ScanPlan.columns`: its position, and its cast.
 *
 *     | notation: 8 bits | scale: 8 | precision: 8 | unused: 3 | lenient: 1 | cast: 4 |
 */
export const CAST_MASK = 15;
export const LENIENT = 16;
export const PRECISION_SHIFT = 8;
export const SCALE_SHIFT = 16;
export const NOTATION_SHIFT = 24;

/** A notation is `| day order: 2 bits | decimal mark: 2 |`. */
export const DAY_ORDER_SHIFT = 2;

/**
 * One column of a formatted row:
 *
 *     | position: u32 | decimal comma: u8 | optional: u8 | unused: u16 | label's offset: u32 | its length: u32 |
 */
export const OUTPUT_COLUMN_SIZE = 16;

/** A number this long has digits and a power of ten that are exact in a double, so their quotient is rounded right. */
export const MAX_SHORT_NUMBER = 15;

export enum DecimalMark {
  Unknown,
  /** Not stated, but the file is separated by semicolons. */
  LikelyComma,
  Comma,
  Point,
}

/** For dates such as 01/02/2026. */
export enum DayOrder {
  Unknown,
  DayFirst,
  MonthFirst,
}
