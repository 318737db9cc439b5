import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  placeName,
  placeOf,
  show,
} from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import type { KeyRequest } from '../engine/rows.js';
import { DecimalMark, Observation } from '../kernel/protocol.js';
import { modifierHint } from '../keys/key-spec.js';
import type { Notation } from '../keys/notation.js';
import type { Field } from '../types/field.js';
import { DECIMAL_ADVICE } from './problems.js';

const ANY_TEXT = Observation.Text | Observation.FormattedNumber;
const ANY_COMMA = Observation.DecimalComma | Observation.GuessedComma;
const ANY_POINT = Observation.DecimalPoint | Observation.GuessedPoint;

const CONTRADICTIONS = [
  [Observation.GuessedPoint, Observation.DecimalComma],
  [Observation.GuessedComma, Observation.DecimalPoint],
];

function isMixed(seen: number): boolean {
  return (seen & Observation.Number) !== 0 && (seen & ANY_TEXT) !== 0;
}

/** What each field has been seen to hold, over all inputs, and what to tell the user about that. */
export class FieldStats {
  readonly fields: Field[];
  readonly #monitor: Monitor;
  readonly #seen: number[];
  readonly #places: Map<Observation, ErrorDetails>[];
  readonly #ordersKeys: boolean;
  #describe: (() => Promise<Message>) | undefined;

  constructor(fields: Field[], monitor: Monitor, { keySuffixes, isUnordered }: KeyRequest = {}) {
    this.fields = fields;
    this.#monitor = monitor;
    this.#ordersKeys = !keySuffixes && !isUnordered;
    this.#seen = fields.map(() => 0);
    this.#places = fields.map(() => new Map());
  }

  /** Observations must come in the order of the input. */
  note(field: number, observation: Observation, place: () => ErrorDetails): void {
    const before = this.#seen[field];
    if (before & observation) return;
    const seen = (this.#seen[field] |= observation);
    if (observation !== Observation.Present) this.#places[field].set(observation, place());
    if (observation === Observation.Present || !this.fields[field].raw)
      this.fields[field].observe?.(observation, place);
    this.#checkGuesses(field);
    if (!this.#ordersKeys || isMixed(before) || !isMixed(seen)) return;
    const { name } = this.fields[field];
    const wayOut =
      seen & Observation.Text
        ? message`${name}:text or ${name}:natural orders all as text, and ${option('nulls')} names words that stand for no value`
        : `${name}:num reads commas too`;
    this.#monitor.warn(
      'MIXED_KEY',
      message`${placeOf(place())}the key ${show(name)} mixes numbers and text, which sort apart; ${wayOut}`,
    );
  }

  /** A field of whole numbers shows no mark. It follows the others only among semicolons, as a spreadsheet saves them. */
  hasDecimalComma(field: number, { decimalMark }: Notation): boolean {
    if (decimalMark === DecimalMark.Comma || decimalMark === DecimalMark.Point)
      return decimalMark === DecimalMark.Comma;
    if (this.#seen[field] & (ANY_COMMA | ANY_POINT)) return (this.#seen[field] & ANY_COMMA) !== 0;
    return decimalMark === DecimalMark.LikelyComma && this.#seen.some((seen) => seen & ANY_COMMA);
  }

  has(field: number): boolean {
    return (this.#seen[field] & Observation.Present) !== 0;
  }

  noteAllPresent(): void {
    this.#seen.forEach((_, field) => (this.#seen[field] |= Observation.Present));
  }

  get hasRecords(): boolean {
    return this.#describe !== undefined;
  }

  /** `describe` tells what the records do have, should a field be in none of them. */
  noteRecords(describe: () => Promise<Message>): void {
    this.#describe = describe;
  }

  /** Call it after the last record. If input was left unread, a field that has been empty may yet have come. */
  async conclude(file?: string, leftUnread = false): Promise<void> {
    if (!this.#describe) return;
    for (const [field, { name, ref, nullsFirst, isShown }] of this.fields.entries()) {
      const seen = this.#seen[field];
      const isOptional = ref.kind === 'member' ? ref.isOptional : ref.kind !== 'column';
      if (!this.has(field) && !isOptional && !(leftUnread && (nullsFirst || isShown))) {
        const advice = await this.#describe();
        throw inputError(`no record has the field ${show(name)}${modifierHint(name)}`, {
          file,
          field: name,
          advice,
        });
      }
      if (!this.#ordersKeys || seen !== (Observation.Present | Observation.FormattedNumber)) continue;
      const problem = `the key ${show(name)} holds numbers with commas, which sort as text; use ${name}:num`;
      this.#monitor.warn(
        'FORMATTED_NUMBERS',
        placeOf(this.#places[field].get(Observation.FormattedNumber)!) + problem,
      );
    }
  }

  #checkGuesses(field: number): void {
    for (const [guess, contrary] of CONTRADICTIONS) {
      const [place, other] = [guess, contrary].map((observation) => this.#places[field].get(observation));
      if (!place || !other) continue;
      const problem = `the field ${show(this.fields[field].name)} could mean two numbers here, since it has the other decimal mark at ${placeName(other)}`;
      throw inputError(problem, { ...place, advice: DECIMAL_ADVICE });
    }
  }
}
