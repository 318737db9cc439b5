// One harness over the radix and comparator paths, in memory and spilled.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import {
  mapStream,
  mergeStream,
  Monitor,
  partitionStream,
  quickSort,
  reduceStream,
  schema,
  spillSortStream,
  t,
} from 'spillway';
import { threading } from '../support/internals.mjs';
import { compareText, groupsOf } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';

const sign = (a, b) => (a < b ? -1 : Number(a > b));
const PIECES = ['', '\0', '\x01', 'a', 'b', 'é', '\uffff', '😀', 'a shared prefix of some length '];
const FLOATS = [-Infinity, -1e300, -1.5, -5e-324, -0, 0, 5e-324, 2 ** 53, Infinity, NaN];

class Long {
  constructor(value) {
    this.value = value;
  }
  write(out) {
    out.writeLong(this.value);
  }
  readFields(input) {
    this.value = input.readLong();
  }
  compareTo(other) {
    return this.value - other.value;
  }
  hashCode() {
    return Number(BigInt.asIntN(32, this.value));
  }
}

const long = ({ below, pick }) => BigInt(below(9) - 4) * pick([1n, 2n ** 32n, 2n ** 60n]);
const byLength = (a, b) => a.length - b.length || Buffer.compare(a, b);

const SCALARS = [
  { type: t.text, make: ({ text }) => text(4, PIECES), compare: compareText },
  {
    type: t.bytes,
    make: ({ list, below, pick }) => Buffer.from(list(below(12), () => pick([0, 1, 2, 255]))),
    compare: Buffer.compare,
  },
  { type: t.boolean, make: ({ below }) => below(2) === 0, compare: sign },
  { type: t.int32, make: ({ below }) => (below(9) - 4) << below(30), compare: sign },
  { type: t.int64, make: long, compare: sign },
  {
    type: t.float64,
    make: ({ pick }) => pick(FLOATS),
    compare: (a, b) => FLOATS.findIndex((x) => Object.is(x, a)) - FLOATS.findIndex((x) => Object.is(x, b)),
  },
  { type: t.date, make: ({ below }) => new Date((below(99) - 50) * 1e11), compare: sign },
  {
    type: t.json,
    make: ({ below }) => [below(12), { a: null }],
    compare: (a, b) => compareText(JSON.stringify(a), JSON.stringify(b)),
  },
  {
    type: t.writable(Long),
    make: (random) => new Long(long(random)),
    compare: (a, b) => sign(a.value, b.value),
  },
  {
    type: t.orderedBy(t.text, byLength),
    make: ({ text }) => text(3, PIECES),
    compare: (a, b) => byLength(Buffer.from(a), Buffer.from(b)),
  },
];

const WRAPPERS = [
  (field) => field,
  ({ type, make, compare }) => ({ type: t.desc(type), make, compare: (a, b) => compare(b, a) }),
  ({ type, make, compare }) => ({
    type: t.nullable(type),
    make: (random) => (random.below(5) === 0 ? null : make(random)),
    compare: (a, b) => (a === null || b === null ? (a === null) - (b === null) : compare(a, b)),
  }),
];

const fields = fc
  .tuple(fc.nat(SCALARS.length - 1), fc.nat(2), fc.nat(2))
  .map(([scalar, inner, outer]) => WRAPPERS[outer](WRAPPERS[inner](SCALARS[scalar])));

const settings = {
  seed: fc.nat(),
  first: fields,
  second: fields,
  count: fc.constantFrom(0, 1, 30, 4000, 4000),
  memory: fc.constantFrom(1, '64K', '200K', '32M'),
  fanIn: fc.constantFrom(undefined, 2, 3),
  compress: fc.boolean(),
  partitions: fc.constantFrom(1, 1, 3, 300),
  sorter: fc.constantFrom(undefined, undefined, quickSort),
};

const sorting = ({ memory, compress, sorter, parallel }) => ({ memory, compress, sorter, parallel });

function setUp({ seed, first, second, count, partitions }) {
  const random = randomSource(seed);
  const records = random.list(count, (i) => ({
    key: { a: first.make(random), b: second.make(random) },
    value: `${i},`,
  }));
  const partitioner = ({ a }) =>
    a === null ? 0 : Math.abs(first.compare(a, records[0].key.a)) > 0 ? partitions - 1 : partitions >> 1;
  const byGroup = (x, y) => partitioner(x.key) - partitioner(y.key) || first.compare(x.key.a, y.key.a);
  const byKey = (x, y) => byGroup(x, y) || second.compare(x.key.b, y.key.b);
  const pairs = schema({ key: t.struct({ a: first.type, b: second.type }), value: t.text, groupBy: ['a'] });
  const front = [
    mapStream(pairs, ({ key, value }, emit) => emit(key, value)),
    partitionStream({ partitions, partitioner }),
  ];
  return { records, pairs, front, byGroup, byKey };
}

property(
  tap,
  'a secondary sort equals a stable sort in memory',
  { runs: 100, threaded: 12, ...settings },
  async (options) => {
    const { records, pairs, front, byGroup, byKey } = setUp(options);
    const reducer = async function* (_key, values) {
      const group = [];
      for await (const [key, value] of values.entries()) group.push({ key, value });
      yield group;
    };
    const actual = await collect(
      records,
      ...front,
      spillSortStream(sorting(options)),
      mergeStream({ fanIn: options.fanIn }),
      reduceStream(pairs, reducer),
    );
    assert.deepEqual(actual, groupsOf(records.toSorted(byKey), byGroup));
  },
);

property(
  tap,
  'a combiner joins equal keys in order of arrival',
  { runs: 60, threaded: 8, ...settings },
  async (options) => {
    const { records, front, byKey } = setUp(options);
    const batches = await collect(
      records,
      ...front,
      spillSortStream({ ...sorting(options), combine: (a, b) => a + b }),
      mergeStream({ fanIn: options.fanIn }),
    );
    assert.deepEqual(
      batches.flatMap((batch) => [...batch].map(({ key, value }) => ({ key, value }))),
      groupsOf(records, byKey).map((group) => ({
        key: group[0].key,
        value: group.map(({ value }) => value).join(''),
      })),
    );
  },
);

const words = schema({ key: t.text, value: t.int32 });
const keysOf = (batches) => batches.flatMap((batch) => [...batch].map(({ key }) => key));

async function sorted(keys, { fanIn, ...options }) {
  const monitor = new Monitor();
  const map = mapStream(words, (key, emit) => emit(key, 1), { monitor });
  return {
    keys: keysOf(await collect(keys, map, spillSortStream(options), mergeStream({ fanIn }))),
    ...monitor.counters,
  };
}

tap.test('hundreds of spills take several merge passes', async (test) => {
  const { list, below } = randomSource(1);
  const keys = list(50_000, () => `${below(1e9)}`.padEnd(200, '.'));
  const result = await sorted(keys, { memory: '64K', fanIn: 4 });
  assert.deepEqual(result.keys, keys.toSorted());
  test.ok(
    result.spills > 200 && result.mergePasses > 3,
    `${result.spills} spills, ${result.mergePasses} passes`,
  );
  test.ok(result.spilledBytes > 3 * 200 * keys.length);
  test.has(result, {
    mapIn: 50_000,
    mapOut: 50_000,
    sortIn: 50_000,
    sortOut: 50_000,
    mergeIn: 50_000,
    mergeOut: 50_000,
    sortComparisons: 0,
  });
});

tap.test('input that fits never touches the disk', async (test) => {
  test.has(await sorted(['b', 'a'], { tmpDir: '/no/such/folder' }), { keys: ['a', 'b'], spills: 0 });
});

tap.test('records larger than the budget sort', async (test) => {
  const keys = ['c', 'b', 'd', 'a', 'b'].flatMap((letter) => [letter, letter.repeat(300_000)]);
  test.ok((await sorted(keys, { memory: '64K' })).keys.join() === keys.toSorted().join());
});

tap.test('threads give the same result', async (test) => {
  const { list, below } = randomSource(2);
  const keys = list(150_000, () => `${below(1e5)}`.padEnd(200, '.'));
  const before = threading.tasks;
  assert.deepEqual((await sorted(keys, { memory: '8M', parallel: 3 })).keys, keys.toSorted());
  test.ok(threading.tasks > before, 'workers ran tasks');
});

tap.test('a combiner keeps few keys off the disk, and copes with many', async (test) => {
  const combine = (a, b) => a + b;
  const { list } = randomSource(3);
  test.has(
    await sorted(
      list(100_000, (i) => `${i % 50}`),
      { memory: '64K', combine },
    ),
    { spills: 0, sortOut: 50 },
  );
  test.has(
    await sorted(
      list(40_000, (i) => `${i % 20_000}`),
      { memory: '64K', combine },
    ),
    { mergeOut: 20_000 },
  );
});
