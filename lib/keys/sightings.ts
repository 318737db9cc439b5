import { type ErrorDetails, inputError, placeOf, show } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import { Sighting } from '../kernel/protocol.js';
import { type KeySpec, modifierHint } from './key-spec.js';

const ANY_TEXT = Sighting.Text | Sighting.FormattedNumber;

const CONTRADICTIONS = [
  [Sighting.GuessedPoint, Sighting.DecimalComma],
  [Sighting.GuessedComma, Sighting.DecimalPoint],
];

function isMixed(seen: number): boolean {
  return (seen & Sighting.Number) !== 0 && (seen & ANY_TEXT) !== 0;
}

/** What each field has been seen to hold, over all inputs, and what to tell the user about that. */
export class Sightings {
  readonly fields: KeySpec[];
  readonly #monitor: Monitor;
  readonly #seen: number[];
  readonly #places: Map<Sighting, ErrorDetails>[];
  #hint: string | undefined;

  constructor(fields: KeySpec[], monitor: Monitor) {
    this.fields = fields;
    this.#monitor = monitor;
    this.#seen = fields.map(() => 0);
    this.#places = fields.map(() => new Map());
  }

  /** Sightings must come in the order of the input. */
  note(field: number, sighting: Sighting, place: () => ErrorDetails): void {
    const before = this.#seen[field];
    if (before & sighting) return;
    const seen = (this.#seen[field] |= sighting);
    if (sighting !== Sighting.Present) this.#places[field].set(sighting, place());
    this.#checkGuesses(field);
    if (isMixed(before) || !isMixed(seen)) return;
    const { name } = this.fields[field];
    const wayOut =
      seen & Sighting.Text
        ? `${name}:text or ${name}:natural orders all as text`
        : `${name}:num reads commas too`;
    this.#monitor.warn(
      'MIXED_KEY',
      `${placeOf(place())}the key ${show(name)} mixes numbers and text, which sort apart; ${wayOut}`,
    );
  }

  /** The decimal mark that the field's numbers have shown, if any has had one. */
  decimalMarkOf(field: number): 'comma' | 'point' | undefined {
    const seen = this.#seen[field];
    if (seen & (Sighting.DecimalComma | Sighting.GuessedComma)) return 'comma';
    return seen & (Sighting.DecimalPoint | Sighting.GuessedPoint) ? 'point' : undefined;
  }

  noteAllPresent(): void {
    this.#seen.forEach((_, field) => (this.#seen[field] |= Sighting.Present));
  }

  /** `describe` tells what the records do have, should a field be in none of them. */
  noteRecords(describe: () => string): void {
    this.#hint ??= describe();
  }

  /** Call it after the last record. If input was left unread, a key that has been empty may yet have come. */
  conclude(file?: string, leftUnread = false): void {
    if (this.#hint === undefined) return;
    this.fields.forEach(({ name, nullsFirst }, field) => {
      const seen = this.#seen[field];
      if (!(seen & Sighting.Present) && !(leftUnread && nullsFirst)) {
        throw inputError(`no record has the field ${show(name)}${modifierHint(name)}; ${this.#hint}`, {
          file,
        });
      }
      if (seen !== (Sighting.Present | Sighting.FormattedNumber)) return;
      const problem = `the key ${show(name)} holds numbers with commas, which sort as text; use ${name}:num`;
      this.#monitor.warn(
        'FORMATTED_NUMBERS',
        placeOf(this.#places[field].get(Sighting.FormattedNumber)!) + problem,
      );
    });
  }

  #checkGuesses(field: number): void {
    for (const [guess, contrary] of CONTRADICTIONS) {
      const [place, other] = [guess, contrary].map((sighting) => this.#places[field].get(sighting));
      if (!place || !other) continue;
      const problem = `the field ${show(this.fields[field].name)} could mean two numbers here, since it has the other decimal mark at ${placeOf(other).slice(0, -2)}`;
      throw inputError(`${problem}; say which with --decimal point or --decimal comma`, place);
    }
  }
}
