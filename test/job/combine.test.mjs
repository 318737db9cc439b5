import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import {
  defineJob,
  from,
  mapStream,
  mergeStream,
  reduceStream,
  schema,
  spillSortStream,
  t as types,
} from 'spillway';
import { FloatWritable, LongWritable } from 'spillway/hadoop';
import { folderWith, spillway } from '../support/command.mjs';
import { compareText, groupsOf } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';

const listing = {
  init: () => [],
  step: (all, value) => [...all, value],
  finish: (all, key) => [key, ...all],
};

const viaJob = (records, of, combine, resources, options) =>
  from(records, resources)
    .run({ schema: of, map: ([key, value], emit) => emit(key, value), combine, reduce: listing }, options)
    .toArray();

const viaStages = (records, of, combine, resources) =>
  from(records)
    .through(
      mapStream(of, ([key, value], emit) => emit(key, value)),
      spillSortStream({ ...resources, combine }),
      mergeStream(),
      reduceStream(of, listing),
    )
    .toArray();

/** As `t.float64` orders: -0 before 0, and NaN last. */
const isBefore = (a, b) => a < b || (Object.is(a, -0) && Object.is(b, 0)) || (a === a && b !== b);
const ORACLES = {
  sum: (a, b) => a + b,
  min: (a, b) => (isBefore(b, a) ? b : a),
  max: (a, b) => (isBefore(a, b) ? b : a),
};

const KEYS = {
  text: [
    types.text,
    ({ text }, spread) => text(spread, ['a', 'b', 'c', 'é', '😀', 'a long stretch of text ']),
  ],
  escaped: [types.text, ({ text }, spread) => text(spread, ['a', 'b', '\0', '\x01'])],
  number: [types.int32, ({ below }, spread) => below(4 ** spread)],
  ordered: [types.orderedBy(types.text, Buffer.compare), ({ text }, spread) => text(spread, ['a', 'b', 'c'])],
};
const VALUES = {
  float: [types.float64, ({ below, pick }) => (below(50) ? below(200) / 4 - 25 : pick([-0, NaN, -Infinity]))],
  int: [types.int32, ({ below }) => below(2000) - 1000],
  long: [LongWritable, ({ below }) => BigInt(below(2000) - 1000) << 36n],
};

property(
  tap,
  'sum, min, max and a function equal a fold in memory',
  {
    runs: 60,
    threaded: 3,
    seed: fc.nat(),
    keys: fc.constantFrom(...Object.keys(KEYS)),
    values: fc.constantFrom(...Object.keys(VALUES)),
    combine: fc.constantFrom(
      'sum',
      'min',
      'max',
      (a) => a,
      (_, b) => b,
      ORACLES.sum,
    ),
    spread: fc.constantFrom(1, 4, 8),
    count: fc.constantFrom(0, 5, 6000),
    memory: fc.constantFrom('64K', '8M'),
    partitions: fc.constantFrom(1, 3),
    via: fc.constantFrom(viaJob, viaJob, viaStages),
  },
  async ({ seed, keys, values, combine, spread, count, memory, parallel, partitions, via }) => {
    const random = randomSource(seed);
    const [[key, makeKey], [value, makeValue]] = [KEYS[keys], VALUES[values]];
    const records = random.list(count, () => [makeKey(random, spread), makeValue(random)]);
    const byKey = ([a], [b]) => compareText(`${a}`, `${b}`);
    const expected = groupsOf(records, byKey).map((group) => [
      group[0][0],
      group.map(([, each]) => each).reduce((a, b) => (ORACLES[combine] ?? combine)(a, b)),
    ]);
    const options = { partitions: keys === 'ordered' ? 1 : partitions };
    const results = await via(records, schema({ key, value }), combine, { memory, parallel }, options);
    assert.deepEqual(results.sort(byKey), expected);
  },
);

tap.test('only a whole sum overflows, at any budget, and the error names its key', async (t) => {
  const filler = (zero) => Array.from({ length: 5000 }, (_, i) => [`key ${i}`, zero]);
  for (const [value, most, one] of [
    [types.int32, 2 ** 31 - 1, 1],
    [types.int64, 2n ** 63n - 1n, 1n],
  ]) {
    const of = schema({ key: types.text, value });
    const over = [['a', most], ['a', most], ...filler(one), ['a', one]];
    for (const via of [viaJob, viaStages])
      for (const memory of ['64K', '8M']) {
        t.strictSame((await via([...over, ['a', -most], ['a', -one]], of, 'sum', { memory }))[0], [
          'a',
          most,
        ]);
        await t.rejects(via(over, of, 'sum', { memory }), {
          code: 'ERR_SPILLWAY_TYPE',
          message: `the sum for the key "a" is ${2n * BigInt(most) + 1n}, which overflows ${value.name}`,
        });
      }
  }
});

tap.test('parts of a sum pass between workers, and through a total order', async (t) => {
  const job = `import { schema, t } from 'spillway';
    export default { schema: schema({ key: t.text, value: t.int32 }), combine: 'sum',
      map: (line, emit) => emit(line[0], Number(line.slice(1))),
      reduce: { init: () => 0, step: (a, b) => a + b, finish: (sum, key) => key + sum } };`;
  const cwd = folderWith(t, {
    'job.mjs': job,
    up: 'a2000000000\nb1\n'.repeat(9),
    down: 'a-2000000000\n'.repeat(8),
  });
  const flags = '--parallel 2 --partitions 2 --total-order';
  t.has(await spillway(`run job.mjs up down ${flags}`, { cwd }), { code: 0, stdout: 'a2000000000\nb9\n' });
  t.match(await spillway(`run job.mjs up up ${flags}`, { cwd }), {
    code: 2,
    stderr: /^spillway: the sum for the key "a" is 36000000000, which overflows int32; .*t\.int64\n$/,
  });
});

tap.test('min and max take any type that has an order', async (t) => {
  const extremes = async (value, all) => {
    const records = all.map((each) => [0, each]);
    const of = schema({ key: types.int32, value });
    return [(await viaJob(records, of, 'min'))[0][1], (await viaJob(records, of, 'max'))[0][1]];
  };
  t.strictSame(await extremes(types.text, ['😀', '～', 'é']), ['é', '😀']);
  t.strictSame(await extremes(types.date, [new Date(5), new Date(-1)]), [new Date(-1), new Date(5)]);
});

tap.test('a function gets the values that an encoding would have given it', async (t) => {
  const first = async (value, given) =>
    (
      await viaJob(
        [
          [0, given],
          [0, 1],
        ],
        schema({ key: types.int32, value }),
        (a) => (Object.is(a, given) ? 1 : 2),
      )
    )[0][1];
  t.equal(await first(types.int32, -0), 2);
  t.equal(await first(FloatWritable, 0.1), 2);
  t.equal(await first(types.float64, -0), 1);
});

tap.test('mistakes are named where they are made', async (t) => {
  const of = schema({ key: types.text, value: types.int32 });
  const define = (value, combine) => () =>
    defineJob({ schema: schema({ key: types.text, value }), map() {}, combine, reduce: listing });
  t.throws(define(types.int32, 'mean'), /must be a function, 'sum', 'min' or 'max'/);
  t.throws(define(types.text, 'sum'), /needs values of t\.float64.* but the schema has text/);
  t.throws(define(types.any, 'max'), /needs values that have an order/);
  await t.rejects(
    viaJob(
      [
        ['a', 1],
        ['b', 0.5],
      ],
      of,
      'sum',
    ),
    /item 2: map failed: value must be a 32-bit integer/,
  );
  await t.rejects(
    viaJob(
      [
        ['a', 1],
        ['\ud800', 1],
      ],
      of,
      'sum',
    ),
    /item 2: map failed: key must be a string without/,
  );
  await t.rejects(
    viaJob(
      [
        ['a', 1],
        ['b', 1],
        ['b', 1],
      ],
      of,
      () => 'x',
    ),
    { code: 'ERR_SPILLWAY_TYPE', message: /for the key "b": combine's result must be/ },
  );
  const large = Array.from({ length: 2 }, () => ['c', 2 ** 31 - 1]);
  await t.rejects(
    viaJob(large, of, (a, b) => a + b),
    { code: 'ERR_SPILLWAY_TYPE', message: /for the key "c": combine's result must be/ },
  );
});
