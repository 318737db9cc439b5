// The rules of a guess: from what a column's values look like to its type. docs/types.md has them as a table.

import { type Notation, statesMark } from '../kernel/notation.js';
import { Cast, DayOrder, DecimalMark, Look, Trait } from '../kernel/protocol.js';
import { type DataType, NUM, TEXT } from './data-type.js';

/** The share of its values that give a column of text its order. */
const MOST = 0.9;

/** How cells, as their file wrote them, get the column's type. It is plain JSON. */
export interface Parsing extends Pick<Notation, 'decimalMark' | 'dayOrder'> {
  cast: number;
  /** Counts the changes that later rows have made to it. All copies of a column share its parsing, and so see them. */
  revision?: number;
}

export interface Guess extends Parsing {
  type: DataType;
  /** What at least nine in ten of the values are. Codes spell numbers, as 007 does. Null words do not count. */
  most: 'numbers' | 'codes' | 'amounts' | 'dates' | 'booleans' | 'yes or no' | 'text' | 'nothing';
  hasNullWords: boolean;
}

/** What has been seen of a column. */
export interface Evidence {
  /** A set of `Trait`s, and the bit of each `Look`. */
  traits: number;
  /** By look. Without them, most of the values are of a kind only if all are. */
  counts?: ArrayLike<number>;
}

const LOOKS = Array.from({ length: Look.NullWord }, (_, look): Look => look);

export function hasLook(traits: number, look: Look): boolean {
  return (traits & (1 << look)) !== 0;
}

export function hasFraction(traits: number): boolean {
  return (traits & (Trait.Fraction | Trait.DoubtfulPoint | Trait.DoubtfulComma)) !== 0;
}

/** The decimal mark that the numbers show. They are in doubt if they show both, or have only one that may divide thousands. */
function markOf(traits: number, given: Notation): DecimalMark | 'in doubt' | undefined {
  if (statesMark(given)) return undefined;
  const has = (wanted: number): boolean => (traits & wanted) !== 0;
  if (has(Trait.Point)) return has(Trait.Comma | Trait.PointGroups) ? 'in doubt' : DecimalMark.Point;
  if (has(Trait.Comma)) return DecimalMark.Comma;
  const [likely, unlikely, mark] =
    given.decimalMark === DecimalMark.LikelyComma
      ? [Trait.DoubtfulComma, Trait.DoubtfulPoint, DecimalMark.Comma]
      : [Trait.DoubtfulPoint, Trait.DoubtfulComma | Trait.PointGroups, DecimalMark.Point];
  if (!has(Trait.DoubtfulPoint | Trait.DoubtfulComma)) return undefined;
  return has(unlikely) ? 'in doubt' : has(likely) ? mark : undefined;
}

function dayOrderOf(traits: number): DayOrder | undefined {
  const shown = traits & (Trait.DayFirst | Trait.MonthFirst);
  return shown === Trait.DayFirst
    ? DayOrder.DayFirst
    : shown === Trait.MonthFirst
      ? DayOrder.MonthFirst
      : undefined;
}

/** `notation` is what the options and the file's delimiter say. */
export function guessOf({ traits, counts }: Evidence, notation: Notation): Guess {
  const has = (wanted: number): boolean => (traits & wanted) !== 0;
  const present = LOOKS.filter((look) => hasLook(traits, look));
  const countOf = (looks: Look[]): number => looks.reduce((sum, look) => sum + counts![look], 0);
  const areAll = (...looks: Look[]): boolean => present.every((look) => looks.includes(look));
  const areMost = (...looks: Look[]): boolean =>
    counts ? countOf(looks) >= MOST * countOf(LOOKS) : areAll(...looks);

  const mark = markOf(traits, notation);
  const isSure = mark !== 'in doubt';
  const dayOrder = dayOrderOf(traits);
  const hasNullWords = hasLook(traits, Look.NullWord);
  const guess = (most: Guess['most'], cast = Cast.Text, type = TEXT): Guess => ({
    ...{ most, cast, type, hasNullWords, dayOrder },
    decimalMark: isSure ? mark : undefined,
  });
  if (present.length === 0) return guess('nothing');

  const numbers = hasFraction(traits) ? [Look.Number, Look.Grouped] : [Look.Number];
  const amounts = has(Trait.OtherUnit) || !hasLook(traits, Look.Amount) ? [] : [...numbers, Look.Amount];
  if (areMost(...amounts))
    return guess('amounts', areAll(...amounts) && isSure ? Cast.NullableText : Cast.Text);
  if (areMost(...numbers) && has(Trait.Quantity | Trait.Typed))
    return areAll(...numbers) && isSure ? guess('numbers', Cast.GuessedNumber, NUM) : guess('numbers');
  if (areMost(...numbers, Look.Code)) return guess('codes');
  if (areAll(Look.Boolean)) return guess('booleans', Cast.GuessedBoolean, { kind: 'bool' });
  if (areAll(Look.Date) && (dayOrder !== undefined || !has(Trait.NeedsOrder))) {
    const isInstant = has(Trait.Zone) || (has(Trait.Time) && notation.timeZone !== undefined);
    const kind = isInstant || has(Trait.Time) ? 'timestamp' : 'date';
    return guess('dates', isInstant ? Cast.GuessedInstant : Cast.GuessedDate, { kind });
  }
  if (areMost(Look.Date)) return guess('dates');
  return guess(areMost(Look.Boolean, Look.YesOrNo) ? 'yes or no' : 'text');
}

/** Whether null words stand for no value in a column of this parsing. */
export function takesNullWords({ cast }: Parsing): boolean {
  return cast > Cast.Text && cast !== Cast.String;
}

export function isDateGuess({ cast }: Parsing): boolean {
  return cast === Cast.GuessedDate || cast === Cast.GuessedInstant;
}

/** Whether the cells that were read under one guess would have been the same under a later. */
export function readsAlike(before: Guess, after: Guess): boolean {
  const staysText = (guess: Guess): boolean => guess.cast <= Cast.NullableText || isDateGuess(guess);
  if (before.most === 'nothing' || (staysText(before) && staysText(after)))
    return !before.hasNullWords || takesNullWords(before) === takesNullWords(after);
  return before.cast === after.cast && (before.decimalMark ?? after.decimalMark) === after.decimalMark;
}
