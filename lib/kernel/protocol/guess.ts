// What a guess counts of a column's values.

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
