// A stream of JSON is not held up for a guess, so expressions read each of its strings by itself. A file's guess gives
// another number only where one string has a decimal comma and another may divide thousands, so that is a fault.

import { type ErrorDetails, inputError, show, type SpillwayError } from '../../base/errors.js';
import { Guesser, SAMPLE_BYTES } from '../../cells/guesser.js';
import { DECIMAL_ADVICE } from '../../cells/problems.js';
import type { Workspace } from '../../engine/workspace.js';
import { DecimalMark, Trait } from '../../kernel/protocol.js';
import { type BasePlan, sizeOf, type Span } from '../../kernel/tasks.js';
import { guessOf } from '../../types/guess.js';
import type { Finding } from '../text/scan.js';

interface Watched {
  path: string;
  /** Its number in the guess. */
  limb: number;
  /** All that has been noted so far, in the order of the input. */
  traits: number;
  /** The first value that has a meaning with either mark. */
  doubtful?: string;
}

function showsComma({ traits }: Watched): boolean {
  return guessOf({ traits }, {}).decimalMark === DecimalMark.Comma;
}

function errorOf({ path, doubtful }: Watched, place: ErrorDetails): SpillwayError {
  return inputError(
    `the field ${show(path)} has decimal commas, so its ${show(doubtful)} could mean two numbers`,
    { ...place, field: path, value: doubtful, advice: DECIMAL_ADVICE, rejectable: false },
  );
}

export class MarkWatch {
  readonly #guesser: Guesser;
  #watched: Watched[];
  /** How many more bytes would have been part of a file's sample. */
  #unsampled = SAMPLE_BYTES;

  constructor(space: Workspace, paths: string[]) {
    this.#guesser = new Guesser(space.kernel, paths.length);
    this.#watched = paths.map((path, limb) => ({ path, limb, traits: 0 }));
    space.own(() => this.#guesser.close());
  }

  review(plan: BasePlan, text: Span): Finding['fault'] {
    const watched = this.#watched;
    if (watched.length === 0) return undefined;
    const keys = watched.map(({ path, limb }) => ({ path, limb }));
    for (const { field, observation, recordStart, value } of this.#guesser.see(plan, keys, text)
      .observations) {
      const member = watched[field];
      if (!member) continue;
      // What lies past the sample would not have changed a file's mark.
      if (recordStart - text.start < this.#unsampled) member.traits |= observation;
      if (observation & (Trait.DoubtfulPoint | Trait.DoubtfulComma)) member.doubtful ??= value;
      if (member.doubtful && showsComma(member))
        return { recordStart, error: (place) => errorOf(member, place) };
    }
    this.#unsampled -= sizeOf(text);
    this.#watched = watched.filter(
      (member) => showsComma(member) || (this.#unsampled > 0 && this.#guesser.isOpen(member.limb)),
    );
    return undefined;
  }
}
