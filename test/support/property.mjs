import fc from 'fast-check';
import { onThreads } from './internals.mjs';

// `SEED=7 SCALE=100 npm test` tries other cases, and a hundred times as many.
export const SEED = Number(process.env.SEED ?? 1);
export const SCALE = Number(process.env.SCALE ?? 1);

/**
 * A test that `check`, which throws when it fails, holds for `runs` seeded cases. It then gets `threaded`
 * more with `parallel: 2`, however small they are, and workers must have run them.
 */
export function property(t, name, { runs = 30, threaded = 0, ...arbitraries }, check) {
  const holds = (count, seed, more) =>
    fc.assert(
      fc.asyncProperty(fc.record(arbitraries), async (values) => void (await check({ ...values, ...more }))),
      { seed, numRuns: count * SCALE, includeErrorInReport: true, endOnFailure: !process.env.SHRINK },
    );
  return t.test(name, async (t) => {
    // Tap follows every promise, to name the test that leaves an error uncaught. Without that, such an error ends the file.
    for (let each = t; each; each = each.parent) each.hookDomain.destroy();
    await t.resolves(holds(runs, SEED));
    if (threaded > 0)
      t.ok((await onThreads(() => holds(threaded, SEED + 1, { parallel: 2 }))) > 0, 'workers ran tasks');
  });
}

/** Seeded choices, for inputs too large to build with fast-check. */
export function randomSource(seed) {
  let state = (Math.imul(seed, 0x9e3779b1) + SEED) | 1;
  const below = (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
  const pick = (choices) => choices[below(choices.length)];
  const list = (length, make) => Array.from({ length }, (_, i) => make(i));
  return {
    below,
    pick,
    list,
    text: (longest, pieces) => list(below(longest + 1), () => pick(pieces)).join(''),
  };
}
