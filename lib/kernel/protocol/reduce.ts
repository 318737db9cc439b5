// The summaries of groups, and the tables that fold them and a combiner's values.

/** The most that an aggregated number's digits and exponent may add up to. */
export const MAX_SUMMED_DIGITS = 2000;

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
