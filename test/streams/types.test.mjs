import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { mapStream, mergeStream, partitionStream, quickSort, schema, spillSortStream, t } from 'spillway';
import { property } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';

async function records(definition, pairs, ...stages) {
  const map = mapStream(schema(definition), ([key, value], emit) => emit(key, value));
  return (await collect(pairs, map, ...stages)).flatMap((batch) => [...batch]);
}

const copied = async (type, value) => (await records({ key: t.int32, value: type }, [[0, value]]))[0].value;

const anything = fc.anything({
  withBigInt: true,
  withDate: true,
  withMap: true,
  withSet: true,
  withTypedArray: true,
  stringUnit: 'binary',
});
property(tap, 't.any gives an equal copy', { runs: 300, value: anything }, async ({ value }) => {
  const invalidDatesAlike = (each) =>
    JSON.stringify(each, (_, member) => (typeof member === 'bigint' ? `${member}n` : member));
  const copy = await copied(t.any, value);
  assert.equal(invalidDatesAlike(copy), invalidDatesAlike(value));
  assert.equal(Object.prototype.toString.call(copy), Object.prototype.toString.call(value));
});

tap.test('t.any keeps what JSON loses', async (test) => {
  const value = {
    zero: -0,
    nan: NaN,
    lone: '\ud800',
    id: 2n ** 70n,
    at: new Date(5),
    map: new Map([[1, Buffer.of(1)]]),
    none: undefined,
    ['__proto__']: { a: 1 },
  };
  assert.deepEqual(await copied(t.any, value), value);
  test.equal({}.a, undefined);
});

tap.test('a value that does not fit is an error that names its field', async (test) => {
  const misfits = [
    [t.text, 1],
    [t.text, '\ud800'],
    [t.bytes, 'a'],
    [t.boolean, 0],
    [t.int32, 2 ** 31],
    [t.int32, 1.5],
    [t.int64, 1],
    [t.int64, 2n ** 63n],
    [t.float64, '1'],
    [t.date, new Date(NaN)],
    [t.json, new Date()],
    [t.json, NaN],
    [t.none, 0],
    [t.any, () => {}],
  ];
  for (const [type, value] of misfits) {
    await test.rejects(
      copied(t.struct({ outer: t.struct({ inner: type }) }), { outer: { inner: value } }),
      { code: 'ERR_SPILLWAY_TYPE', message: /^value\.outer\.inner must be/ },
      type.name,
    );
  }
});

tap.test('a schema refuses what cannot work', async (test) => {
  const key = t.struct({ a: t.text, b: t.text });
  for (const definition of [{ key: t.any }, { key: 'text' }, { key, groupBy: ['b'] }, { key, groupBy: [] }]) {
    test.throws(() => schema(definition), { code: 'ERR_SPILLWAY_OPTION' });
  }
});

tap.test('a Writable writes the bytes that Java does', async (test) => {
  const calls = [
    ['Boolean', true],
    ['Byte', -2],
    ['Short', -3],
    ['Char', 0x20ac],
    ['Int', -4],
    ['Long', -5n],
    ['Float', 1.5],
    ['Double', -2.5],
    ['UTF', 'a\0😀'],
  ];
  class All {
    write(out) {
      for (const [name, value] of calls) out[`write${name}`](value);
    }
    readFields(input) {
      this.read = calls.map(([name]) => [name, input[`read${name}`]()]);
    }
  }
  let hex;
  const key = t.orderedBy(t.writable(All), (a) => ((hex = a.toString('hex')), 0));
  const [{ key: copy }] = await records(
    { key },
    [[new All()], [new All()]],
    spillSortStream(),
    mergeStream(),
  );
  test.strictSame(copy.read, calls);
  test.equal(
    hex,
    '01 fe fffd 20ac fffffffc fffffffffffffffb 3fc00000 c004000000000000 0009 61 c080 eda0bd edb880'.replaceAll(
      ' ',
      '',
    ),
  );
});

const partitionsOf = async (definition, keys, options) =>
  (
    await records(
      definition,
      keys.map((key) => [key]),
      partitionStream(options),
    )
  ).map(({ partition }) => partition);

tap.test('the hash is FNV-1a with the finalizer of MurmurHash3, for good', async (test) => {
  const hash = (bytes) => {
    let h = bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 16777619), 2166136261);
    h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
    h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
    return (h ^ (h >>> 16)) & 0x7fffffff;
  };
  const keys = ['', 'a', 'spillway', '北京'];
  const expected = keys.map((key) => hash(Buffer.from(`${key}\0`)) % 1000);
  test.strictSame(await partitionsOf({ key: t.text }, keys, { partitions: 1000 }), expected);
  const grouped = { key: t.struct({ a: t.text, b: t.int32 }), groupBy: ['a'] };
  test.strictSame(
    await partitionsOf(
      grouped,
      keys.map((a, b) => ({ a, b })),
      { partitions: 1000 },
    ),
    expected,
    'only groupBy counts',
  );
});

tap.test('a key equal to a cut goes to the higher range', async (test) => {
  test.strictSame(
    await partitionsOf({ key: t.int32 }, [-1, 0, 9, 10, 11], { partitioner: { range: [0, 10] } }),
    [0, 1, 1, 2, 2],
  );
  await test.rejects(
    partitionsOf({ key: t.int32 }, [1], { partitioner: { range: [10, 0] } }),
    /must be in key order/,
  );
});

tap.test('equal keys are never split', async (test) => {
  await test.rejects(
    partitionsOf({ key: t.orderedBy(t.text, () => 0) }, ['a'], { partitions: 2 }),
    /hashCode.*partitioner/,
  );
  await test.rejects(
    partitionsOf({ key: t.text }, ['a'], { partitions: 2, partitioner: () => 2 }),
    /must return 0 to 1/,
  );
});

tap.test("quickSort is not quadratic against McIlroy's adversary", async (test) => {
  const length = 20_000;
  const items = Array.from({ length }, () => ({ rank: Infinity }));
  let [ranked, calls, candidate] = [0, 0];
  quickSort({
    length,
    swap: (i, j) => ([items[i], items[j]] = [items[j], items[i]]),
    compare(i, j) {
      const [a, b] = [items[i], items[j]];
      calls++;
      if (a.rank === Infinity && b.rank === Infinity) (a === candidate ? a : b).rank = ranked++;
      candidate = [a, b].find(({ rank }) => rank === Infinity) ?? candidate;
      return a.rank - b.rank;
    },
  });
  test.ok(items.every(({ rank }, i) => i === 0 || items[i - 1].rank <= rank));
  test.ok(calls < 6 * length * Math.log2(length), `${calls} calls`);
});
