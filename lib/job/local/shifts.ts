// A worker maps several neighbouring splits in one shift, into one sort. Each is still a task of its
// own, so shifts may follow the thread count without changing the output.

import { MiB } from '../../base/options.js';
import type { Input } from '../inputs.js';
import type { Program } from '../program.js';
import type { Split } from '../splits.js';

/** A combiner gains from seeing much at once. Otherwise, short shifts share the work more evenly. */
const LONGEST_WITH_COMBINER = 64 * MiB;
const LONGEST = MiB;

/** Splits with their task numbers. A stream is alone in its shift. */
export type Shift = { task: number; split: Split }[];

function sizeOf(split: Split): number {
  if ('stream' in split) return Infinity;
  return split.piece ? split.piece.end - split.piece.start : split.size;
}

/** Such that every thread gets the same number of shifts. */
export function shiftSize({ reduction }: Program, inputs: Input[], threads: number): number {
  if (!reduction) return 0;
  const perThread = inputs.reduce((total, input) => total + ('size' in input ? input.size : 0), 0) / threads;
  return (
    perThread /
    Math.max(1, Math.ceil(perThread / (reduction.combiner?.(0) ? LONGEST_WITH_COMBINER : LONGEST)))
  );
}

export async function* shiftsOf(splits: AsyncIterable<Split>, size: number): AsyncGenerator<Shift> {
  const shift: Shift = [];
  let task = 0;
  let filled = 0;
  for await (const split of splits) {
    if (shift.length > 0 && filled + sizeOf(split) / 2 >= size) {
      yield shift.splice(0);
      filled = 0;
    }
    shift.push({ task: task++, split });
    filled += sizeOf(split);
  }
  if (shift.length > 0) yield shift;
}
