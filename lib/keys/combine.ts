// What a user's `combine` does to values: a function, or one of three names.

import { ByteReader, ByteWriter } from '../base/bytes.js';
import { optionError, show } from '../base/errors.js';
import { NumberFold, NumberType } from '../kernel/protocol.js';
import type { NumberFolding } from '../kernel/tasks.js';
import { fixedWidth, numberTypeOf } from './scalars.js';
import { type Codec, orderOf, type Type } from './type.js';

const FOLDS = { sum: NumberFold.Sum, min: NumberFold.Min, max: NumberFold.Max };

export type CombineName = keyof typeof FOLDS;

type Join = (a: unknown, b: unknown) => unknown;

export type Combine = Join | CombineName;

export interface Combination {
  combine: Join;
  /** For values as they are emitted. */
  emitted: Codec<unknown>;
  /** For values within the sort. It differs only for a sum of integers, whose parts may overflow though the whole does not. */
  partial: Codec<unknown>;
  inKernel?: NumberFolding;
}

export const INT128_SIZE = 16;

/** Little-endian, as the kernel has it. */
export const int128: Codec<unknown> = {
  write(given, out) {
    const value = BigInt(given as number | bigint);
    const at = out.advance(INT128_SIZE);
    out.view.setBigUint64(at, value, true);
    out.view.setBigInt64(at + 8, value >> 64n, true);
  },
  read(input) {
    const at = input.advance(INT128_SIZE);
    return (input.view.getBigInt64(at + 8, true) << 64n) | input.view.getBigUint64(at, true);
  },
  endOf: fixedWidth(INT128_SIZE),
};

export function checkCombine(owner: string, combine: unknown): void {
  if (typeof combine === 'function' || (typeof combine === 'string' && Object.hasOwn(FOLDS, combine))) return;
  throw optionError(`${owner} must be a function, 'sum', 'min' or 'max', but is ${show(combine)}`);
}

/** Keeps whichever value comes first in the type's order or, for a `sign` of -1, last. Of equal ones, the earlier. */
function extreme(codec: Codec<unknown>, sign: number): Join {
  const order = orderOf(codec);
  const both = new ByteWriter();
  return (a, b) => {
    codec.write(a, both);
    codec.write(b, both);
    const input = new ByteReader(both.take());
    return sign * order.compare(order.load(input), order.load(input)) > 0 ? b : a;
  };
}

export function combinationOf(value: Type<unknown>, combine: Combine): Combination {
  const { name, codec } = value;
  const codecs = { emitted: codec, partial: codec };
  if (typeof combine === 'function') return { ...codecs, combine };
  const type = numberTypeOf(codec);
  const inKernel = type === undefined ? undefined : { fold: FOLDS[combine], type };
  const mismatch = (needs: string): Error =>
    optionError(
      `combine: '${combine}' needs values ${needs}, but the schema has ${name}; change its value, or give a function`,
    );
  if (combine !== 'sum') {
    if (codec.keyProblem) throw mismatch('that have an order');
    return { ...codecs, inKernel, combine: extreme(codec, combine === 'min' ? 1 : -1) };
  }
  if (!inKernel) throw mismatch('of t.float64, t.int32 or t.int64');
  const add: Join = (a, b) => (a as number) + (b as number);
  return { emitted: codec, partial: type === NumberType.Float64 ? codec : int128, inKernel, combine: add };
}
