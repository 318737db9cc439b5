// Guesses from rows of cells, which can be read only once. So the first are held, and then passed on.

import { cloneBytes } from '../base/bytes.js';
import type { ScanRequest } from '../engine/rows.js';
import type { Kernel } from '../kernel/kernel.js';
import type { Notation } from '../kernel/notation.js';
import { FrameReader } from '../kernel/frames.js';
import type { Field } from '../types/field.js';
import type { Guess } from '../types/guess.js';
import { CELL_PLAN, type CellBatch } from './batch.js';
import { Guesser, SAMPLE_BYTES } from './guesser.js';

type CellInput = AsyncGenerator<CellBatch>;

/** The whole frames among the first bytes, and at least one. */
function firstFrames(frames: Buffer, size: number): Buffer {
  if (frames.length <= size) return frames;
  const frame = new FrameReader(frames).seek(0);
  while (frame.end <= size) frame.next();
  return frames.subarray(0, frame.start || frame.end);
}

async function* replayed(held: CellBatch[], rest: CellInput): CellInput {
  try {
    while (held.length > 0) yield held.shift()!;
    yield* rest;
  } finally {
    await rest.return(undefined);
  }
}

export interface CellSampling {
  request: ScanRequest;
  wanted: Field[];
  notationOf(field: Field): Notation;
  nullWords: string;
}

/** Gives the guesses, and the inputs from their start. Inputs that are read side by side are guessed by the first row. */
export async function sampleCells(
  kernel: Kernel,
  inputs: Iterable<CellInput>,
  { request, wanted, notationOf, nullWords }: CellSampling,
): Promise<[Map<Field, Guess>, Iterable<CellInput>]> {
  const all = [...(request.keys ?? []), ...(request.fields ?? [])];
  const keys = all
    .slice(0, all.findLastIndex((field) => wanted.includes(field)) + 1)
    .map((field) => ({ limb: wanted.indexOf(field), notation: notationOf(field) }));
  const { datePatterns, timeZone } = notationOf(wanted[0]);
  const plan = { ...CELL_PLAN, datePatterns, timeZone, nullWords };
  const guesser = new Guesser(kernel, wanted.length);
  const rest = inputs[Symbol.iterator]();
  const begun: CellInput[] = [];
  let left = request.streams || request.eager ? 1 : SAMPLE_BYTES;
  const wantsMore = (): boolean => left > 0 && wanted.some((_, i) => guesser.isOpen(i));

  for (let input; wantsMore() && !(input = rest.next()).done;) {
    const held: CellBatch[] = [];
    begun.push(replayed(held, input.value));
    for (let batch; wantsMore() && !(batch = await input.value.next()).done;) {
      const frames = cloneBytes(batch.value.frames);
      held.push({ ...batch.value, frames });
      const span = kernel.store(firstFrames(frames, left));
      guesser.see(plan, keys, span);
      kernel.heap.free(span);
      left -= frames.length;
    }
  }
  const guesses = new Map(wanted.map((field, i) => [field, guesser.guess(i, notationOf(field))]));
  guesser.close();
  function* again(): Generator<CellInput> {
    yield* begun;
    yield* { [Symbol.iterator]: () => rest };
  }
  return [guesses, again()];
}
