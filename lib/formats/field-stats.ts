import {
  type ErrorDetails,
  inputError,
  message,
  type Message,
  option,
  placeName,
  placeOf,
  show,
} from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import type { ScanRequest } from '../engine/rows.js';
import { Observation } from '../kernel/protocol.js';
import { type KeySpec, modifierHint } from '../keys/key-spec.js';
import { DECIMAL_ADVICE } from './problems.js';

const ANY_TEXT = Observation.Text | Observation.FormattedNumber;

const CONTRADICTIONS = [
  [Observation.GuessedPoint, Observation.DecimalComma],
  [Observation.GuessedComma, Observation.DecimalPoint],
];

function isMixed(seen: number): boolean {
  return (seen & Observation.Number) !== 0 && (seen & ANY_TEXT) !== 0;
}

/** What each field has been seen to hold, over all inputs, and what to tell the user about that. */
export class FieldStats {
  readonly fields: KeySpec[];
  readonly #monitor: Monitor;
  readonly #seen: number[];
  readonly #places: Map<Observation, ErrorDetails>[];
  readonly #ordersKeys: boolean;
  #describe: (() => Promise<Message>) | undefined;

  constructor(fields: KeySpec[], monitor: Monitor, { keySuffixes, isUnordered }: ScanRequest) {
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
    if (observation !== Observation.Present) {
      this.#places[field].set(observation, place());
      this.fields[field].observe?.(observation, place());
    }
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

  /** The decimal mark that the field's numbers have shown, if any has had one. */
  decimalMarkOf(field: number): 'comma' | 'point' | undefined {
    const seen = this.#seen[field];
    if (seen & (Observation.DecimalComma | Observation.GuessedComma)) return 'comma';
    return seen & (Observation.DecimalPoint | Observation.GuessedPoint) ? 'point' : undefined;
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
    for (const [field, { name, nullsFirst, isShown, isOptional }] of this.fields.entries()) {
      const seen = this.#seen[field];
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
