import assert from 'node:assert/strict';
import { once } from 'node:events';
import fc from 'fast-check';
import tap from 'tap';
import { formatStream, Monitor, parseStream, t } from 'spillway';
import * as hadoop from 'spillway/hadoop';
import { property } from '../support/property.mjs';
import { oracle } from './sequence-oracle.mjs';
import {
  fixture,
  fixtureRows,
  LAYOUTS,
  readSequence,
  valueOf,
  VALUES,
  Visit,
  writeSequence,
} from './support.mjs';

const { IntWritable, Text } = hadoop;
const CLASSES = { text: 'Text', int: 'IntWritable', long: 'LongWritable', bytes: 'BytesWritable' };

for (const name of [
  'text-int.none',
  'text-int.record-default',
  'long-text.record-gzip',
  'long-text.block-default',
  'bytes-bytes.block-gzip',
]) {
  tap.test(`reads ${name}, which Hadoop wrote`, async (test) => {
    const [keys, values] = name.split(/[-.]/).map((word) => CLASSES[word]);
    const expected = fixtureRows(`${name}.jsonl`).map(({ key, value }) => ({
      key: valueOf(keys, key),
      value: valueOf(values, value),
    }));
    const file = fixture(`${name}.seq`);
    const monitor = new Monitor();
    assert.deepEqual(await readSequence(file, { monitor }, [1, 7, 300]), expected);
    assert.deepEqual(oracle(file).items, expected);
    test.equal(monitor.counters.bytesRead, file.length);
  });
}

const typeName = fc.constantFrom(...Object.keys(VALUES));
const contents = fc.tuple(typeName, typeName).chain(([key, value]) =>
  fc.record({
    types: fc.constant({ key: hadoop[key], value: hadoop[value] }),
    items: fc.array(fc.tuple(VALUES[key], VALUES[value]).map(([key, value]) => ({ key, value }))),
  }),
);
const chunkSizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });

property(
  tap,
  'what is written is read back, in any layout and however it is cut into chunks',
  { runs: 100, contents, layout: fc.constantFrom(...LAYOUTS), chunkSizes },
  async ({ contents: { types, items }, layout, chunkSizes }) => {
    const file = await writeSequence(items, { ...types, ...layout });
    assert.deepEqual(oracle(file).items, items);
    assert.equal(oracle(file).compression, layout.compression);
    assert.deepEqual(await readSequence(file, {}, chunkSizes), items);
    assert.deepEqual(await writeSequence(items, { ...types, ...layout }), file);
  },
);

tap.test('a large file has syncs, by which Hadoop can split it', async (test) => {
  const items = Array.from({ length: 250 }, (_, i) => ({ key: `${i}`.repeat(4000), value: `${i}` }));
  for (const layout of LAYOUTS) {
    const file = await writeSequence(items, layout);
    test.ok(oracle(file).syncs >= 3);
    assert.deepEqual(await readSequence(file), items);
  }
});

tap.test('a SequenceFile within another has a marker of its own', async (test) => {
  const inner = await writeSequence([{ key: 'a', value: Buffer.of(1) }]);
  const outer = await writeSequence([{ key: 'a', value: inner }]);
  test.notSame(oracle(outer).marker, oracle(inner).marker);
});

tap.test('without options, the first item settles the classes', async (test) => {
  for (const [key, value] of [
    ['a', 1],
    [1n, true],
    [Buffer.of(1), null],
  ])
    test.strictSame(oracle(await writeSequence([{ key, value }])).items, [{ key, value }]);
  test.strictSame(await readSequence(await writeSequence([])), []);
  const code = 'ERR_SPILLWAY_TYPE';
  await test.rejects(writeSequence([{ key: 'a' }, { key: 1 }]), {
    code,
    message: /item 2.key must be a string/,
  });
  await test.rejects(writeSequence([{ key: {} }]), { code, message: /unless the key option/ });
  for (const item of ['line', {}, [1, 2], { key: 'a', count: 1 }])
    await test.rejects(writeSequence([item]), { code, message: /only a key and a value/ });
});

tap.test("a user's own class", async (test) => {
  const key = t.writable(Visit);
  const items = [{ key: new Visit('é', -1), value: 1 }];
  for (const layout of LAYOUTS) {
    const file = await writeSequence(items, { key, value: IntWritable, ...layout });
    test.strictSame(await readSequence(file, { key }), items);
  }

  const file = await writeSequence(items, { key });
  const code = 'ERR_SPILLWAY_INPUT';
  await test.rejects(readSequence(file), { code, message: /class Visit.*key: t.writable/ });
  await test.rejects(readSequence(file, { key: Text }), { code, message: /class Visit.*io.Text/ });

  class Shorter extends Visit {
    static javaClass = undefined;
    readFields(input) {
      Text.read(input);
    }
  }
  const shorter = { key: t.writable(Shorter) };
  await test.rejects(readSequence(file, shorter), { code, message: /4 of its bytes are left.*readFields/ });
  test.throws(() => formatStream('sequence', shorter), { code: 'ERR_SPILLWAY_OPTION', message: /javaClass/ });
});

tap.test('a Text that is not UTF-8 is a bad record, or a Buffer', async (test) => {
  const items = ['a', '\xff', 'c'].map((text, value) => ({ key: Buffer.from(text, 'latin1'), value }));
  const file = await writeSequence(items, { key: Text, value: IntWritable });
  test.strictSame(await readSequence(file, { buffers: true }), items);
  await test.rejects(readSequence(file), {
    code: 'ERR_SPILLWAY_INPUT',
    message: /key of record 2 is not valid UTF-8.*buffers/,
  });

  const rejected = [];
  const monitor = new Monitor({ onReject: ({ record }) => rejected.push(record.toString('hex')) });
  test.strictSame(await readSequence(file, { monitor }), [
    { key: 'a', value: 0 },
    { key: 'c', value: 2 },
  ]);
  test.strictSame(rejected, ['01ff00000001']);
});

tap.test('an item comes as soon as its bytes have', async (test) => {
  for (const layout of LAYOUTS) {
    const parser = parseStream('sequence');
    parser.write(await writeSequence([{ key: 'a', value: 'b' }], layout));
    test.strictSame(await once(parser, 'data'), [{ key: 'a', value: 'b' }]);
    parser.destroy();
  }
});

tap.test('wrong options are refused at once', async (test) => {
  for (const options of [{ codec: 'snappy' }, { compression: 'all' }, { key: t.json }, { value: 'Text' }])
    test.throws(() => formatStream('sequence', options), { code: 'ERR_SPILLWAY_OPTION' });
});
