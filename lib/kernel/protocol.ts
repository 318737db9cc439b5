// What the kernel and its wrapper agree on. Both TypeScript and AssemblyScript compile this file.

/**
 * A frame is one serialized record, the same in batches, in the sort buffer and in spills:
 *
 *     | key length: u32le | value length: u32le | key | value |
 */
export const FRAME_HEADER = 8;

/** The size of one record's entry in the sort index. */
export const INDEX_ENTRY = 16;

/** Vector loads and stores overshoot, so every region is followed by this many spare bytes. */
export const PADDING = 64;

/** The size of one entry in a scanner's table of fields. */
export const FIELD_SIZE = 128;

/** A scanner's work space for the structure of a block: where its cells end, or the layout of its records. */
export const STRUCTURE_SIZE = 16384;

export const MAX_DIGIT_BITS = 14;

/** The radix sort's histogram, which precedes the index. */
export const HISTOGRAM_SIZE = 4 << MAX_DIGIT_BITS;

/** Splitters divide the keys into a power of two of partitions. Their totals lie in the histogram. */
export const MAX_PARTITIONS = 1024;

/** A splitter is this much of a key at most. Any bytes divide the keys, so a shorter one is only less exact. */
export const MAX_SPLITTER = 240;

/** The most that each splitter takes, with its frame and its entry in their table. */
export const SPLITTER_SIZE = MAX_SPLITTER + FRAME_HEADER + 16;

export const MAX_JSON_DEPTH = 1000;

/** The most that an aggregated number's digits and exponent may add up to. */
export const MAX_SUMMED_DIGITS = 2000;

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

/** How sorted frames are written out. */
export enum Layout {
  Frames,
  /** Each value, then a separator. */
  Values,
  /** Each `Payload.ReversedLine` decoded, then the separator that it was encoded around. */
  ReversedLines,
}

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

/** A row's number, or a hash, where one is part of a frame. */
export const NUMBER_SIZE = 8;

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

/**
 * What a scan makes of a field for `group`. Each record gives a summary, and two summaries of one key fold into one:
 *
 *     key    | the group's key |
 *     value  | records: f64 | limbs: f64... | arrival: f64 | a cell for each name | candidates |
 *
 * Limbs are whole numbers that add. The arrival is the place in the input of the first record, which spelled
 * the names. A candidate is a value and its rank, and the one of least rank stays. An empty one has no rank:
 *
 *     | capacity: u32le | length of the rank: u32le | rank | cell | the rest of the capacity |
 *
 * What cannot be folded is a tally, a frame of its own that sorts after its group's summaries:
 *
 *     key    | the group's key | the field's number: u16be | the value, as a key |
 *     value  | how often it came: f64, or nothing for once |
 */
export enum Measure {
  None,
  /** One of the group's keys, as it was spelled. */
  Name,
  /** This and the next five have a limb that counts the values. */
  Count,
  /** Has SUM_LIMBS more. A number that does not fit them is a tally. */
  Sum,
  /** As `Sum`, and then SQUARE_LIMBS more. */
  Squares,
  Tally,
  /** A tally of `| the value as a key | its text | that text's cell header | Counted: u8 |`. Text that the key gives is left out. */
  Census,
  /** A tally of `| arrival: u64be | item |`. The items of text are JSON, and those of objects their cells' bytes. */
  List,
  /** This and the next three are candidates. */
  First,
  Last,
  /** In its shortest spelling. */
  LeastNumber,
  /** By the field's type. The next field, a `Shown`, is the value. */
  Least,
  Shown,
}

/** What the value of a `Measure.Census` is. */
export enum Counted {
  Other,
  /** Its key is a number's, and can be summed. */
  Number,
  /** It is infinite, or has more than MAX_SUMMED_DIGITS. */
  VastNumber,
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

/** The results that the kernel can write itself. */
export enum ResultKind {
  Count,
  Sum,
  Mean,
  Candidate,
  Distinct,
  Quantile,
}

export const LIMB_SIZE = 8;
/** A sum's limbs are its units, billionths and billionths of those. Nothing is carried between them. */
export const SUM_LIMBS = 3;
/** From 10^27 down to 10^-36, in the same steps. */
export const SQUARE_LIMBS = 8;
export const LIMB_DIGITS = 9;
export const CANDIDATE_HEADER = 8;
export const ARRIVAL_SIZE = 8;
export const TALLY_TAG_SIZE = 2;
export const CENSUS_TAIL_SIZE = 5;

/** A thread's hash table has this many bytes before its frames, and at most this many in all. */
export const TABLE_HEADER = 320;
export const MAX_TABLE_SIZE = 1 << 26;

/** The types of values that a combiner's table can take unencoded: as an f64, or for `Int64` as an i64. */
export enum NumberType {
  Float64,
  Int32,
  Int64,
}

export enum NumberFold {
  Sum,
  Min,
  Max,
}

/**
 * The value of a frame in a combiner's table. Slots count the keys from 0, in order of arrival. Only numbers
 * have an accumulator: an f64 or, for a `NumberFold` of integers, an i128, which no sum overflows.
 *
 *     | slot: u32le | accumulator |
 */
export const SLOT_SIZE = 4;
export const NUMBER_VALUE_SIZE = 8;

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

/** What a value looks like. A guess counts the values of each look. */
export enum Look {
  Number,
  /** A number whose groups, by space or point, could as well be those of a phone number or an address. */
  Grouped,
  /** It spells a number, but is one such as 007 or 12E3. */
  Code,
  /** A number with a currency or percent sign. */
  Amount,
  Boolean,
  YesOrNo,
  /** It has a day, and is not all digits. */
  Date,
  Text,
  NullWord,
}

/** What a guess notes of a value beside its look, which has the bit `1 << look`. */
export enum Trait {
  /** It can have only this decimal mark. */
  Point = 1 << 9,
  Comma = 1 << 10,
  /** As in 1.234 and 1,234, whose mark may divide thousands. */
  DoubtfulPoint = 1 << 11,
  DoubtfulComma = 1 << 12,
  PointGroups = 1 << 13,
  Fraction = 1 << 14,
  /** Any number but a whole one that starts with a plus. */
  Quantity = 1 << 15,
  /** Its sign is not that of the first amount. */
  OtherUnit = 1 << 16,
  Time = 1 << 17,
  Zone = 1 << 18,
  /** Its day and month are numbers, whose order no pattern gives. */
  NeedsOrder = 1 << 19,
  /** It is no date in the other order. One with a year of two digits has both. */
  DayFirst = 1 << 20,
  MonthFirst = 1 << 21,
  /** It is a number of JSON or JavaScript, and no text. */
  Typed = 1 << 22,
}

/**
 * All that the kernel keeps of a column that is guessed, in words:
 *
 *     | a count for each look | values, less null words | traits | the first amount's sign |
 */
export const GUESS_WORDS = 12;
export const GUESS_VALUES = 9;
export const GUESS_TRAITS = 10;
export const GUESS_UNIT = 11;

/** A guess looks no further at a column whose first values, this many, are all plain text or all typed numbers. */
export const CONCLUSIVE_VALUES = 1000;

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
