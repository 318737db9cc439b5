// A scan that guesses makes no frames. It counts the looks of each field's values, and reports each trait as it first comes.

import {
  CellKind,
  CONCLUSIVE_VALUES,
  GUESS_TRAITS,
  GUESS_UNIT,
  GUESS_VALUES,
  GUESS_WORDS,
  Look,
  Trait,
} from '../../protocol';
import { skipBlanks, trimBlanks } from '../bytes';
import { reportObservation } from '../host';
import { unit } from '../keys/amount';
import { setNotation } from '../keys/notation';
import { recordStart } from '../observations';
import { Field, field, keyCount } from './fields';
import { lookOf, traits } from './looks';
import { isNullWord } from './null-words';

/** GUESS_WORDS for each column, or 0. They last from one scan to the next. */
export let guessStates: usize = 0;

export function setGuessStates(start: usize): void {
  guessStates = start;
}

/** @inline */
function wordOf(state: usize, word: i32): u32 {
  return load<u32>(state + 4 * word);
}

/** @inline */
function addTo(state: usize, word: i32): void {
  store<u32>(state + 4 * word, wordOf(state, word) + 1);
}

/** Whether no more of its values would be looked at. @inline */
export function isConcluded(state: usize): bool {
  if (wordOf(state, GUESS_VALUES) != <u32>CONCLUSIVE_VALUES) return false;
  const known = wordOf(state, GUESS_TRAITS) & ~(1 << Look.NullWord);
  return known == 1 << Look.Text || known == ((1 << Look.Number) | Trait.Typed);
}

/** @inline */
function note(i: i32, cell: Field, state: usize): void {
  const start = skipBlanks(cell.start, cell.end);
  const end = trimBlanks(start, cell.end);
  if (start == end || isNullWord(start, end) || isNullWord(cell.start, cell.end)) return;
  setNotation(cell.notation);
  const look =
    cell.kind == CellKind.Number
      ? Look.Number
      : cell.kind == CellKind.Compound
        ? Look.Text
        : lookOf(start, end);
  let shown = (1 << look) | (cell.kind == CellKind.Number ? Trait.Typed : look == Look.Text ? 0 : traits);
  if (look == Look.Amount) {
    if (!wordOf(state, GUESS_UNIT)) store<u32>(state + 4 * GUESS_UNIT, unit);
    if (wordOf(state, GUESS_UNIT) != unit) shown |= Trait.OtherUnit;
  }
  addTo(state, look);
  if (look != Look.NullWord) addTo(state, GUESS_VALUES);
  const known = wordOf(state, GUESS_TRAITS);
  if (!(shown & ~known)) return;
  store<u32>(state + 4 * GUESS_TRAITS, known | shown);
  reportObservation(shown, i, recordStart, start, end);
}

/** The fields are the plan's keys. */
export function noteFields(): void {
  for (let i = 0; i < keyCount; i++) {
    const cell = field(i);
    const state = guessStates + 4 * GUESS_WORDS * cell.limb;
    if (<i32>cell.limb >= 0 && cell.kind != CellKind.Missing && cell.start < cell.end && !isConcluded(state))
      note(i, cell, state);
  }
}
