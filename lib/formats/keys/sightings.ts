import { type ErrorDetails, inputError, placeOf, show } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import { Sighting } from '../../kernel/protocol.js';
import { type KeySpec, modifierHint } from './key-spec.js';

const ANY_TEXT = Sighting.Text | Sighting.FormattedNumber;

function isMixed(seen: number): boolean {
  return (seen & Sighting.Number) !== 0 && (seen & ANY_TEXT) !== 0;
}

/** What each field has been seen to hold, over all inputs, and what to tell the user about that. */
export class Sightings {
  readonly fields: KeySpec[];
  readonly #monitor: Monitor;
  readonly #seen: number[];
  readonly #firstFormatted: ErrorDetails[] = [];
  #hasRecords = false;

  constructor(fields: KeySpec[], monitor: Monitor) {
    this.fields = fields;
    this.#monitor = monitor;
    this.#seen = fields.map(() => 0);
  }

  /** Sightings must come in the order of the input. */
  note(field: number, sighting: Sighting, place: () => ErrorDetails): void {
    const before = this.#seen[field];
    if (before & sighting) return;
    const seen = (this.#seen[field] |= sighting);
    if (sighting === Sighting.FormattedNumber) this.#firstFormatted[field] = place();
    if (isMixed(before) || !isMixed(seen)) return;
    const { name } = this.fields[field];
    const wayOut =
      seen & Sighting.Text
        ? `${name}:text or ${name}:natural orders all as text`
        : `${name}:num reads commas too`;
    this.#monitor.warn(
      'MIXED_KEY',
      `${placeOf(place())}the key ${show(name)} mixes numbers and text, and numbers sort first; ${wayOut}`,
    );
  }

  noteAllPresent(): void {
    this.#seen.forEach((_, field) => (this.#seen[field] |= Sighting.Present));
  }

  noteRecords(): void {
    this.#hasRecords = true;
  }

  /** Call it after the last record. */
  conclude(file?: string, hint = 'check its spelling and letter case'): void {
    if (!this.#hasRecords) return;
    this.fields.forEach(({ name }, field) => {
      const seen = this.#seen[field];
      if (!(seen & Sighting.Present)) {
        throw inputError(`no record has the field ${show(name)}${modifierHint(name)}; ${hint}`, { file });
      }
      if (seen !== (Sighting.Present | Sighting.FormattedNumber)) return;
      const problem = `the key ${show(name)} holds numbers with commas, which sort as text; use ${name}:num`;
      this.#monitor.warn('FORMATTED_NUMBERS', placeOf(this.#firstFormatted[field]) + problem);
    });
  }
}
