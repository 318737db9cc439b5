import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import tap from 'tap';
import { mapStream, mergeStream, Monitor, partitionStream, schema, spillSortStream, t } from 'spillway';
import * as hadoop from 'spillway/hadoop';
import { collect } from '../support/streams.mjs';
import { fixtureRows, valueOf, Visit, writeSequence } from './support.mjs';

const { FloatWritable, IntWritable, LongWritable, NullWritable, Text, VIntWritable } = hadoop;
const rows = fixtureRows('writables.jsonl').map((row) => ({ ...row, value: valueOf(row.type, row.value) }));

async function shuffle(keys, options, partitions = 1, monitor) {
  const batches = await collect(
    keys.map((key) => ({ key })),
    mapStream(schema(options), ({ key }, emit) => emit(key), { monitor }),
    partitionStream({ partitions }),
    spillSortStream(),
    mergeStream(),
  );
  return batches.flatMap((batch) => [...batch]);
}

for (const [name, type] of Object.entries(hadoop)) {
  const cases = rows.filter((row) => row.type === name);
  const values = cases.map(({ value }) => value);

  tap.test(`${name} has Hadoop's bytes, hash codes, order and partitions`, async (test) => {
    test.ok(cases.length > 0);
    for (const { value, hex, hashCode, rank } of cases) {
      assert.equal(type.hashCode(value), hashCode);
      for (const other of cases) assert.equal(type.compare(value, other.value), Math.sign(rank - other.rank));
      const file = await writeSequence([{ key: value }], { key: type });
      assert.ok(file.toString('hex').endsWith((hex.length / 2).toString(16).padStart(8, '0') + hex), hex);
    }

    const monitor = new Monitor();
    const records = await shuffle(values, { key: type }, 7, monitor);
    const expected = cases.toSorted((a, b) => a.partitionOf7 - b.partitionOf7 || a.rank - b.rank);
    assert.deepEqual(
      records.map(({ partition, key }) => [partition, key]),
      expected.map(({ partitionOf7, value }) => [partitionOf7, value]),
    );
    test.equal(monitor.counters.sortComparisons, 0, 'on the radix path');
  });
}

const texts = rows.filter(({ type }) => type === 'Text');

tap.test("a secondary sort goes to the partition of its group's Writable", async (test) => {
  const key = t.struct({ user: Text, time: t.desc(IntWritable) });
  const keys = texts.flatMap(({ value }) => [1, 2].map((time) => ({ user: value, time })));
  const expected = texts
    .toSorted((a, b) => a.partitionOf7 - b.partitionOf7 || a.rank - b.rank)
    .flatMap(({ value, partitionOf7 }) => [2, 1].map((time) => [partitionOf7, value, time]));
  const records = await shuffle(keys, { key, groupBy: ['user'] }, 7);
  test.strictSame(
    records.map(({ partition, key }) => [partition, key.user, key.time]),
    expected,
  );
});

tap.test("a class of the user's can be made of Writables", async (test) => {
  const visits = texts.map(({ value }) => new Visit(value, 1));
  const expected = texts.toSorted((a, b) => a.partitionOf7 - b.partitionOf7 || a.rank - b.rank);
  const records = await shuffle(visits, { key: t.writable(Visit) }, 7);
  test.strictSame(
    records.map(({ partition, key }) => [partition, key.user]),
    expected.map(({ partitionOf7, value }) => [partitionOf7, value]),
  );
});

tap.test('a FloatWritable is rounded, so numbers that round alike are one key', async (test) => {
  const records = await shuffle([0.1, Math.fround(0.1)], { key: FloatWritable });
  test.strictSame(
    records.map(({ key }) => key),
    [Math.fround(0.1), Math.fround(0.1)],
  );
});

tap.test('a value that does not fit is an error', async (test) => {
  const misfits = [
    [Text, 1],
    [Text, '\ud800'],
    [IntWritable, 2 ** 31],
    [VIntWritable, 1.5],
    [LongWritable, 1],
    [FloatWritable, 1e39],
    [FloatWritable, '1'],
    [NullWritable, 0],
  ];
  const code = 'ERR_SPILLWAY_TYPE';
  for (const [key, value] of misfits) {
    await test.rejects(shuffle([value], { key }), { code, message: /^key must be/ });
    await test.rejects(writeSequence([{ key: value }], { key }), { code, message: /^item 1.key must be/ });
    test.throws(() => key.hashCode(value), { code });
    test.throws(() => key.compare(value, value), { code });
  }
});

tap.test('require() loads the same types', async (test) => {
  test.equal(createRequire(import.meta.url)('spillway/hadoop').Text.hashCode('a'), Text.hashCode('a'));
});
