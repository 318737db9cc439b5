// Has the kernel read one value for JavaScript, so that both take the same text for the same number or date.

import { KiB } from '../base/options.js';
import type { SingleValue } from '../kernel/exports.js';
import type { Kernel } from '../kernel/kernel.js';
import { type Notation, USUAL_DATE_PATTERNS } from '../kernel/notation.js';
import { Look, MAX_SUMMED_DIGITS, PADDING } from '../kernel/protocol.js';
import type { Span } from '../kernel/tasks.js';
import { NANOS_PER_SECOND } from './time.js';

/** No number or date is longer. */
const MAX_LENGTH = MAX_SUMMED_DIGITS;
const TEXT_ROOM = 3 * MAX_LENGTH + PADDING;
const SCRATCH_ROOM = 64 * KiB;

/** It holds some of the kernel's memory until it is closed. */
export class ValueReader {
  readonly #kernel: Kernel;
  /** The text, then a result, and then temporary bytes. */
  #region: Span | undefined;
  readonly #patterns = new Map<string, Span>();
  #end = 0;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  /** One that is closed with a workspace. */
  static ownedBy(space: { kernel: Kernel; own(release: () => void): void }): ValueReader {
    const reader = new ValueReader(space.kernel);
    space.own(() => reader.close());
    return reader;
  }

  /** A set of `Trait`s, and the bit of its `Look`. Blank text has none. */
  traitsOf(text: string, notation: Notation): number {
    const traits = this.#load(text, notation)?.traitsOfValue(this.#region!.start, this.#end);
    return traits ?? (text.trim() === '' ? 0 : 1 << Look.Text);
  }

  /** In nanoseconds since 1970. */
  instantOf(text: string, notation: Notation): bigint | undefined {
    const kernel = this.#load(text, notation);
    const seconds = kernel?.instantOfValue(this.#region!.start, this.#end) ?? NaN;
    return Number.isNaN(seconds)
      ? undefined
      : BigInt(seconds) * NANOS_PER_SECOND + BigInt(kernel!.nanoseconds.value);
  }

  /** The number or amount with all its digits, as JavaScript writes one. */
  numberOf(text: string, notation: Notation): string | undefined {
    const kernel = this.#load(text, notation);
    if (!kernel) return undefined;
    const { start } = this.#region!;
    const end = kernel.putNumberOfValue(start + TEXT_ROOM, start, this.#end) >>> 0;
    return end ? this.#kernel.heap.bytes.toString('latin1', start + TEXT_ROOM, end) : undefined;
  }

  close(): void {
    for (const span of [this.#region, ...this.#patterns.values()]) if (span) this.#kernel.heap.free(span);
  }

  #load(given: string, notation: Notation): SingleValue | undefined {
    const text = given.trim();
    if (text === '' || text.length > MAX_LENGTH) return undefined;
    const { heap, local } = this.#kernel;
    const { datePatterns = USUAL_DATE_PATTERNS } = notation;
    if (!this.#patterns.has(datePatterns))
      this.#patterns.set(datePatterns, this.#kernel.store(Buffer.from(datePatterns)));
    const { start, end } = (this.#region ??= heap.allocate(2 * TEXT_ROOM + SCRATCH_ROOM));
    this.#end = start + heap.bytes.write(text, start, TEXT_ROOM);
    return local.singleValue(notation, this.#patterns.get(datePatterns)!, {
      start: start + 2 * TEXT_ROOM,
      end,
    });
  }
}
