import { Readable, Transform, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import tap from 'tap';
import {
  mapStream,
  mergeStream,
  Monitor,
  partitionStream,
  reduceStream,
  schema,
  spillSortStream,
  t,
} from 'spillway';
import { collect } from '../support/streams.mjs';

const numbers = schema({ key: t.int32, value: t.int32 });
const range = (length) => Array.from({ length }, (_, i) => i);
const byRemainder = (divisor, options) => mapStream(numbers, (n, emit) => emit(n % divisor, n), options);
const shuffle = (options) => [spillSortStream(options), mergeStream()];
const listing = { init: () => [], step: (list, value) => [...list, value], finish: (list) => list };
const valuesOf = (batches) => batches.flatMap((batch) => [...batch].map(({ value }) => value));

tap.test('every stage is a Transform', async (test) => {
  for (const stage of [byRemainder(2), partitionStream(), ...shuffle(), reduceStream(numbers, listing)])
    test.type(stage, Transform);
});

tap.test('async mappers overlap, and keep the order of the input', async (test) => {
  let [running, most] = [0, 0];
  const mapper = async (n, emit) => {
    most = Math.max(most, ++running);
    emit(0, 2 * n);
    await setTimeout((n * 7) % 5);
    emit(0, 2 * n + 1);
    running--;
  };
  test.strictSame(
    valuesOf(await collect(range(50), mapStream(numbers, mapper, { concurrency: 4 }))),
    range(100),
  );
  test.equal(most, 4);
});

tap.test('an emit after the mapper has finished is an error', async (test) => {
  let late;
  await collect(
    [1],
    mapStream(numbers, (_, emit) => void (late = emit)),
  );
  test.throws(() => late(1, 1), { code: 'ERR_SPILLWAY_USAGE' });
});

tap.test('a fold sees its context, and may give nothing', async (test) => {
  const monitor = new Monitor();
  const fold = {
    init: () => 0,
    step: (sum, value, context) => (context.count('values'), sum + value),
    finish: (sum, key, { params, partition }) =>
      key === 1 ? undefined : `${params.label} ${partition} ${key} ${sum}`,
  };
  const partition = partitionStream({ partitions: 2, partitioner: (key) => Number(key === 0) });
  const output = await collect(
    range(6),
    byRemainder(3, { monitor }),
    partition,
    ...shuffle(),
    reduceStream(numbers, fold, { params: { label: 'x' } }),
  );
  test.strictSame(output, ['x 0 2 7', 'x 1 0 3']);
  test.has(monitor.counters, {
    partitionIn: 6,
    partitionOut: 6,
    reduceIn: 6,
    groups: 3,
    reduceOut: 2,
    custom: { values: 6 },
  });
});

tap.test('a reducer may leave a group that is far larger than memory unread', async (test) => {
  const first = async function* (key, values) {
    for await (const value of values) return yield [key, value];
  };
  test.strictSame(
    await collect(range(60_000), byRemainder(2), ...shuffle({ memory: '64K' }), reduceStream(numbers, first)),
    [
      [0, 0],
      [1, 1],
    ],
  );
});

tap.test('a reducer may ask for values ahead of time', async (test) => {
  const reduced = (reducer) =>
    collect(range(40_000), byRemainder(5000), ...shuffle(), reduceStream(numbers, reducer));
  const firsts = await reduced(async function* (_, values) {
    yield Readable.from(values).take(2).toArray();
  });
  test.ok(
    firsts.join(' ') ===
      range(5000)
        .map((key) => [key, key + 5000])
        .join(' '),
  );
  const all = await reduced(async function* (_, values) {
    const iterator = values[Symbol.asyncIterator]();
    yield (await Promise.all(range(10).map(() => iterator.next()))).flatMap(({ value }) => value ?? []);
  });
  test.ok(
    all.join(' ') ===
      range(5000)
        .map((key) => range(8).map((i) => key + 5000 * i))
        .join(' '),
  );
});

tap.test('a reducer that breaks its contract is told how', async (test) => {
  const reducers = [
    [
      async function* () {
        yield null;
      },
      /cannot output null/,
    ],
    [async () => 1, /async generator/],
    [{ ...listing, finish: async () => 1 }, /must not be async/],
    [
      async function* (_, values) {
        yield* values;
        yield* values;
      },
      /only once/,
    ],
  ];
  for (const [reducer, message] of reducers) {
    await test.rejects(collect([1], byRemainder(2), ...shuffle(), reduceStream(numbers, reducer)), {
      code: 'ERR_SPILLWAY_USAGE',
      message,
    });
  }
});

tap.test('comparator calls are counted by phase', async (test) => {
  const monitor = new Monitor();
  let calls = 0;
  const key = t.orderedBy(t.int32, (a, b) => (calls++, Buffer.compare(a, b)));
  const custom = schema({ key, value: t.int32, groupBy: (a, b) => (calls++, (a >> 2) - (b >> 2)) });
  const map = mapStream(custom, (n, emit) => emit((n * 7919) % 8000, n), { monitor });
  const groups = await collect(
    range(8000),
    map,
    ...shuffle({ memory: '64K' }),
    reduceStream(custom, listing),
  );
  const { sortComparisons, mergeComparisons, groupingComparisons } = monitor.counters;
  test.equal(groups.length, 2000);
  test.ok(sortComparisons > 0 && mergeComparisons > 0);
  test.equal(groupingComparisons, 7999);
  test.equal(sortComparisons + mergeComparisons + groupingComparisons, calls);
});

tap.test('a stage says which stage it expects before it', async (test) => {
  await test.rejects(collect([1], spillSortStream()), /spillSortStream expects mapStream/);
  await test.rejects(collect([1], byRemainder(2), mergeStream()), /mergeStream expects spillSortStream/);
  await test.rejects(
    collect([1], byRemainder(2), spillSortStream(), reduceStream(numbers, listing)),
    /reduceStream expects mergeStream/,
  );
});

tap.test('wrong options fail at once', async (test) => {
  const makers = [
    () => spillSortStream({ memory: 'lots' }),
    () => mergeStream({ fanIn: 1 }),
    () => partitionStream({ partitions: 0 }),
    () => mapStream({}, () => {}),
    () => reduceStream(numbers, {}),
  ];
  test.throws(() => mapStream(numbers, function* () {}), /must call emit/);
  test.throws(() => spillSortStream({ monitor: {} }), /new Monitor/);
  for (const make of makers) test.throws(make, { code: 'ERR_SPILLWAY_OPTION' });
});

tap.test('each partition can be its own stream, also an empty one', async (test) => {
  const parts = [];
  await pipeline(
    range(6),
    byRemainder(2),
    partitionStream({ partitions: 3, partitioner: (key) => 2 * key }),
    ...shuffle(),
    reduceStream(numbers, listing, { perPartition: true }),
    async (outputs) => {
      for await (const output of outputs) parts[output.partition] = await output.toArray();
    },
  );
  test.strictSame(parts, [[[0, 2, 4]], [], [[1, 3, 5]]]);
});

tap.test('progress goes through the phases, and each ends complete', async (test) => {
  const reports = [];
  const monitor = new Monitor({ onProgress: (progress) => reports.push(progress) });
  await collect(
    range(20_000),
    byRemainder(997, { monitor }),
    spillSortStream({ memory: '64K' }),
    mergeStream({ fanIn: 2 }),
  );
  test.strictSame([...new Set(reports.map(({ phase }) => phase))], ['sort', 'merge', 'output']);
  test.ok(reports.at(-1).done > 0 && reports.at(-1).done === reports.at(-1).total);
});

tap.test('a stalled sink stops the merge', async (test) => {
  const monitor = new Monitor();
  const stalled = new AbortController();
  const sink = new Writable({
    objectMode: true,
    write: () => void setTimeout(200).then(() => stalled.abort()),
  });
  const stages = [
    byRemainder(1e9, { monitor }),
    ...shuffle({ memory: '256K' }),
    reduceStream(numbers, listing),
  ];
  await test.rejects(pipeline(Readable.from(range(200_000)), ...stages, sink, { signal: stalled.signal }), {
    name: 'AbortError',
  });
  test.ok(monitor.counters.mergeOut < 30_000, `${monitor.counters.mergeOut} records were merged`);
  test.ok(monitor.counters.reduceOut < 100);
});
