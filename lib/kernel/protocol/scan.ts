// What a scan is asked for, and what it reports.

/** The size of one entry in a scanner's table of fields. */
export const FIELD_SIZE = 128;

/** A scanner's work space for the structure of a block: where its cells end, or the layout of its records. */
export const STRUCTURE_SIZE = 16384;

export const MAX_JSON_DEPTH = 1000;

/** The longest prefix of a comment: one vector. */
export const MAX_COMMENT = 16;

export enum Quoting {
  None,
  Always,
  /** As in TSV, which has quotes only if a spreadsheet saved it. */
  Guessed,
}

export enum Syntax {
  Lines,
  Csv,
  Ndjson,
  JsonArray,
  /** Frames whose key is a list of cells, one for each field. */
  Cells,
}

/** What a scanner puts in a frame's value, after a cell for each field that is not a key. */
export enum Payload {
  None,
  /** The record's own bytes, less its terminator. */
  Record,
  /** A line, encoded so that byte order is descending order. */
  ReversedLine,
  /** A JSON record without the white space outside its strings. */
  Compact,
  /** One `Verbatim` cell: a CSV row without its line ending, padded with empty cells to the header's width. */
  Verbatim,
  /** Every cell of a row; or a `Position` and the JSON text of each member of a JSON object. */
  Cells,
}

/** How a field's value compares with a constant. A condition is the set of outcomes that let a record stay. */
export enum Comparison {
  Less = 1,
  Equal = 2,
  Greater = 4,
  Empty = 8,
  /** No outcome: it says that the constant is an instant, in seconds since 1970. */
  OfInstants = 16,
}

/** Why a record was not framed. */
export enum Problem {
  None,
  /** Not the record's fault: the scan stops before it. */
  NoRoom,
  TooLong,
  UnclosedQuote,
  TooManyCells,
  InvalidJson,
  TooDeep,
  NotAnObject,
  NotAValue,
  NotANumber,
  AmbiguousNumber,
  OutOfRange,
  NotADate,
  /** It would be a date, if the order of its day and month or its century were known. */
  AmbiguousDate,
  NotABoolean,
  /** A number has too many digits for its named type, or for its bin. */
  DoesNotFit,
  NotUtf8,
  /** A cell lacks the type that was guessed for its column. */
  NotOfItsType,
  /** The array itself is broken, so no later record can be found. */
  BrokenArray,
}

/**
 * A scan logs each problem in the kernel's memory, since every record may have one. A note is five
 * words and then the start of the value at fault. The field is -1 if the whole record is, and the
 * columns of a CSV row are numbered after the plan's fields.
 *
 *     | problem | field | record start | record end | value length | value |
 */
export const NOTE_HEADER = 20;
export const MAX_NOTED_VALUE = 400;

/** A field of CSV whose column is this or more is a constant of the plan, or empty if there is no such constant. */
export const FIRST_CONSTANT = 1 << 30;

/** What a field was seen to hold or, from `RepeatedHeader` to `SheetError`, a row to be. Each is reported once in a scan. */
export enum Observation {
  Present = 1,
  Number = 2,
  Text = 4,
  /** Text that would be a number or a date of its key, if its notation were settled. */
  Ambiguous = 8,
  /** A number that can have only this decimal mark. */
  DecimalPoint = 16,
  DecimalComma = 32,
  /** A number such as 1.234 or 1,234, whose mark was taken as decimal. */
  GuessedPoint = 64,
  GuessedComma = 128,
  RepeatedHeader = 256,
  /** Under `Quoting.Guessed`: a quote that its line does not close was taken as text, or else as quoting. */
  PlainQuote = 512,
  QuotedRows = 1024,
  /** A cell such as #DIV/0! was taken as empty. */
  SheetError = 2048,
  /** Under `KeyType.NumOrDate`, where any other value is a `Number`. */
  Date = 4096,
  /** The scan's first number with a currency or percent sign, and the first with another. */
  Amount = 8192,
  OtherAmount = 16384,
}
