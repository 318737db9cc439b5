// Shows records to the kernel, which keeps a few words of state for each column that is to be guessed.

import { KiB, MiB } from '../base/options.js';
import type { ScanRequest } from '../engine/rows.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Notation } from '../kernel/notation.js';
import { GUESS_TRAITS, GUESS_WORDS, KeyType, Payload } from '../kernel/protocol.js';
import {
  type BasePlan,
  type FieldPlan,
  type ScanPlan,
  type ScanResult,
  scanWorkSize,
  sizeOf,
  type Span,
} from '../kernel/tasks.js';
import { isDateType } from '../keys/key-spec.js';
import { isNumeric, isTemporal } from '../types/data-type.js';
import type { Field } from '../types/field.js';
import { type Evidence, type Guess, guessOf } from '../types/guess.js';
import { isNamed } from '../types/schema.js';

/** How much of the input decides. */
export const SAMPLE_BYTES = 16 * MiB;
/** How many rows do, where waiting for more would hold up the output. */
export const SAMPLE_ROWS = 1000;

/** The kernel's temporary bytes, for any scan and for each of its fields. */
const LEAST_CAPACITY = 64 * KiB;
const CAPACITY_PER_FIELD = KiB;

export class Guesser {
  readonly #kernel: Kernel;
  readonly #states: Span;

  /** Its columns go by numbers below `count`. */
  constructor(kernel: Kernel, count: number) {
    this.#kernel = kernel;
    this.#states = kernel.heap.allocate(4 * GUESS_WORDS * count);
    kernel.heap.slice(this.#states).fill(0);
  }

  /** `keys` say where the columns lie in a record, each with its number as its `limb`, or -1 to be passed over. It passes over bad records. */
  see(given: BasePlan, keys: Partial<FieldPlan>[], input: Span): ScanResult {
    const { heap, local } = this.#kernel;
    const plan: ScanPlan = {
      ...given,
      keys: keys.map((key) => ({ ...key, type: KeyType.Guessed, flags: 0 })),
      payload: Payload.None,
      skipsBadRecords: true,
      guessStates: this.#states.start,
    };
    const capacity = LEAST_CAPACITY + CAPACITY_PER_FIELD * keys.length + 3 * sizeOf(input);
    const work = heap.allocate(scanWorkSize(plan, capacity));
    const result = local.run({ op: 'scan', plan, input, work: work.start, capacity });
    heap.free(work);
    return result;
  }

  evidenceOf(column: number): Evidence {
    const state = new Uint32Array(this.#kernel.heap.memory.buffer, this.#stateOf(column), GUESS_WORDS);
    return { traits: state[GUESS_TRAITS], counts: state };
  }

  /** Whether more values would be looked at. */
  isOpen(column: number): boolean {
    return !this.#kernel.local.isConcluded(this.#stateOf(column));
  }

  guess(column: number, notation: Notation): Guess {
    return guessOf(this.evidenceOf(column), notation);
  }

  close(): void {
    this.#kernel.heap.free(this.#states);
  }

  #stateOf(column: number): number {
    return this.#states.start + 4 * GUESS_WORDS * column;
  }
}

/**
 * The request's fields whose strings have had no guess, and need one: for their order, or for how they write a number
 * or a date. A step that `hasNewPatterns` for dates may see others than an earlier guess did. Only an order is worth holding up a stream for.
 */
export function unguessedFields(
  { keys = [], fields = [], streams, eager }: ScanRequest,
  hasNewPatterns = false,
): Field[] {
  return [...keys, ...fields].filter(({ type, raw, isShown, column }) => {
    if (raw || isShown || (column.guess && !hasNewPatterns) || isNamed(column)) return false;
    if (type === KeyType.Guessed) return true;
    const hasPlainValues = column.origin === 'stored' && (isNumeric(column.type) || isTemporal(column.type));
    return (
      (type === KeyType.Num || type === KeyType.Bin || isDateType(type)) &&
      !hasPlainValues &&
      !streams &&
      !eager
    );
  });
}

/** The request with a guess for each of those fields. */
export function withGuesses(request: ScanRequest, guesses: Map<Field, Guess>): ScanRequest {
  const guessed = (field: Field): Field =>
    guesses.has(field) ? { ...field, column: { ...field.column, guess: guesses.get(field) } } : field;
  return { ...request, keys: request.keys?.map(guessed), fields: request.fields?.map(guessed) };
}
