import fc from 'fast-check';

// `SEED=7 SCALE=100 npm test` tries other cases, and a hundred times as many.
export const SEED = Number(process.env.SEED ?? 1);
export const SCALE = Number(process.env.SCALE ?? 1);

/** A test that `check`, which throws when it fails, holds for `runs` seeded cases. */
export function property(t, name, { runs = 30, ...arbitraries }, check) {
  return t.test(name, (t) =>
    t.resolves(
      fc.assert(
        fc.asyncProperty(fc.record(arbitraries), async (values) => void (await check(values))),
        { seed: SEED, numRuns: runs * SCALE, includeErrorInReport: true, endOnFailure: !process.env.SHRINK },
      ),
    ),
  );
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
