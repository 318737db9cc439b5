// What is known of one group, from its summaries. kernel/protocol/reduce.ts has their layout, under `Measure`.

import { ByteWriter } from '../../base/bytes.js';
import { type CellReader, type FrameReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import {
  ARRIVAL_SIZE,
  CANDIDATE_HEADER,
  LIMB_DIGITS,
  LIMB_SIZE,
  Measure,
  SQUARE_LIMBS,
  SUM_LIMBS,
} from '../../kernel/protocol.js';
import type { SummaryLayout } from '../../kernel/tasks.js';
import { type Field, shown } from '../../types/field.js';
import type { Decimal } from './decimal.js';

const LIMB_BASE = 10n ** BigInt(LIMB_DIGITS);

const LIMBS_OF: Partial<Record<Measure, number>> = {
  [Measure.Count]: 1,
  [Measure.Sum]: 1 + SUM_LIMBS,
  [Measure.Squares]: 1 + SUM_LIMBS + SQUARE_LIMBS,
  [Measure.Tally]: 1,
  [Measure.Census]: 1,
  [Measure.List]: 1,
};

/** Where a measured field is found again. */
export interface Measured {
  /** Among the scan's fields, which is its tallies' tag. */
  field: number;
  /** Its first limb, which counts its values. */
  limb: number;
  candidate: number;
}

/** The fields that a group's scan reads. Aggregates that need the same of a field share it. */
export class Measures {
  readonly fields: Field[];
  readonly layout: SummaryLayout;
  readonly #known = new Map<string, Measured>();

  /** A group's row starts with the `names` of its first record. */
  constructor(names: Field[]) {
    this.fields = names.map((name) => ({ ...name, measure: Measure.Name }));
    this.layout = { limbs: 1, names: names.length, candidates: 0 };
  }

  add(measure: Measure, spec: Field): Measured {
    const { fields, layout } = this;
    const identity = JSON.stringify([
      measure,
      spec.name,
      spec.ref,
      spec.type,
      spec.bucket,
      spec.descending,
      spec.flags,
    ]);
    if (this.#known.has(identity)) return this.#known.get(identity)!;
    const measured = { field: fields.length, limb: layout.limbs, candidate: layout.candidates };
    this.#known.set(identity, measured);
    fields.push({ ...spec, measure, limb: layout.limbs });
    if (measure === Measure.Least) fields.push({ ...shown(spec), measure: Measure.Shown });
    if (measure >= Measure.First) layout.candidates++;
    else layout.limbs += LIMBS_OF[measure]!;
    return measured;
  }
}

/** Whether a frame is a summary, and not a tally. */
export function isSummary({ valueStart, end }: FrameReader): boolean {
  return end - valueStart > LIMB_SIZE;
}

/** How often a tally's value came. */
export function timesOf({ view, valueStart, end }: FrameReader): number {
  return end > valueStart ? view.getFloat64(valueStart, true) : 1;
}

/** A copy of the best candidate so far. */
class Candidate {
  rankLength = 0;
  readonly bytes = new ByteWriter(64);

  /** Returns where the next starts. */
  offer(summary: CellReader, at: number): number {
    const rank = at + CANDIDATE_HEADER;
    const rankLength = summary.view.getUint32(at + 4, true);
    if (rankLength > 0 && (this.rankLength === 0 || this.#isOutranked(summary.bytes, rank))) {
      summary.cellEnd = rank + rankLength;
      summary.nextCell();
      this.rankLength = rankLength;
      this.bytes.length = 0;
      this.bytes.appendFrom(summary, rank, summary.cellEnd);
    }
    return rank + summary.view.getUint32(at, true);
  }

  /** No rank is the start of another. */
  #isOutranked(other: Buffer, rank: number): boolean {
    const { bytes } = this.bytes;
    let i = 0;
    while (i < this.rankLength && bytes[i] === other[rank + i]) i++;
    return i < this.rankLength && other[rank + i] < bytes[i];
  }
}

export class Totals {
  /** The cells of the keys, as the group's first record spelled them. */
  readonly names = new ByteWriter();
  readonly #nameCount: number;
  readonly #limbs: Float64Array;
  /** By limb: what a double could not hold. */
  readonly #carried = new Map<number, bigint>();
  readonly #candidates: Candidate[];
  #arrival = Infinity;

  constructor({ limbs, names, candidates }: SummaryLayout) {
    this.#nameCount = names;
    this.#limbs = new Float64Array(limbs);
    this.#candidates = Array.from({ length: candidates }, () => new Candidate());
  }

  get records(): number {
    return this.#limbs[0];
  }

  reset(): void {
    for (let limb = 0; limb < this.#limbs.length; limb++) this.#limbs[limb] = 0;
    for (let i = 0; i < this.#candidates.length; i++) this.#candidates[i].rankLength = 0;
    if (this.#carried.size > 0) this.#carried.clear();
    this.#arrival = Infinity;
  }

  add(summary: CellReader): void {
    const limbs = this.#limbs;
    const { view } = summary;
    let at = summary.valueStart;
    for (let limb = 0; limb < limbs.length; limb++, at += LIMB_SIZE) {
      const term = view.getFloat64(at, true);
      if (Math.abs(limbs[limb] + term) <= Number.MAX_SAFE_INTEGER) limbs[limb] += term;
      else this.#carried.set(limb, (this.#carried.get(limb) ?? 0n) + BigInt(term));
    }
    const arrival = view.getFloat64(at, true);
    summary.cellEnd = at + ARRIVAL_SIZE;
    for (let i = 0; i < this.#nameCount; i++) summary.nextCell();
    if (arrival < this.#arrival) {
      this.#arrival = arrival;
      this.names.length = 0;
      this.names.appendFrom(summary, at + ARRIVAL_SIZE, summary.cellEnd);
    }
    at = summary.cellEnd;
    for (let i = 0; i < this.#candidates.length; i++) at = this.#candidates[i].offer(summary, at);
  }

  /** How many of the field's values were not empty. */
  countOf({ limb }: Measured): number {
    return this.#limbs[limb];
  }

  /** This and the next leave out the numbers that became tallies. */
  sumOf({ limb }: Measured): Decimal {
    return { units: this.#joined(limb + 1, SUM_LIMBS), scale: 2 * LIMB_DIGITS };
  }

  squaresOf({ limb }: Measured): Decimal {
    return { units: this.#joined(limb + 1 + SUM_LIMBS, SQUARE_LIMBS), scale: 4 * LIMB_DIGITS };
  }

  writeCandidate({ candidate }: Measured, out: FrameWriter): void {
    const { bytes, rankLength } = this.#candidates[candidate];
    if (rankLength === 0) out.cell(MISSING);
    else out.append(bytes.bytes, rankLength, bytes.length);
  }

  #joined(first: number, count: number): bigint {
    let units = 0n;
    for (let limb = first; limb < first + count; limb++)
      units = units * LIMB_BASE + BigInt(this.#limbs[limb]) + (this.#carried.get(limb) ?? 0n);
    return units;
  }
}
