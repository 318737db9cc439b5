import assert from 'node:assert/strict';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import tap from 'tap';
import { parseStream } from 'spillway';
import * as hadoop from 'spillway/hadoop';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { oracle } from './sequence-oracle.mjs';
import { fixture, LAYOUTS, readSequence, VALUES, writeSequence } from './support.mjs';

const code = 'ERR_SPILLWAY_INPUT';
const ITEMS = ['a', 'bb', 'ccc'].map((key) => ({ key, value: key.repeat(3) }));
const hex = (digits) => Buffer.from(digits.replaceAll(' ', ''), 'hex');

function replaced(file, from, to) {
  assert.ok(file.includes(from, 'latin1'));
  return Buffer.from(file.toString('latin1').replace(from, to), 'latin1');
}

/** A file of one block, with Text keys and values. Each part is at most 65,535 bytes when compressed. */
async function blockOf(countInHex, parts) {
  const header = await writeSequence([], { key: hadoop.Text, value: hadoop.Text, compression: 'block' });
  const sized = parts
    .map((part) => deflateSync(part))
    .flatMap((part) => [Buffer.of(0x8e, part.length >> 8, part.length), part]);
  return Buffer.concat([header, hex('ffffffff'), header.subarray(-16), hex(countInHex), ...sized]);
}

for (const layout of LAYOUTS) {
  tap.test(`a file cut anywhere but between records is an error: ${Object.values(layout)}`, async (test) => {
    const file = await writeSequence(ITEMS, layout);
    const { boundaries } = oracle(file);
    for (let size = 0; size < file.length; size++) {
      if (boundaries.includes(size)) continue;
      const offset = boundaries.findLast((boundary) => boundary < size) ?? 0;
      const message = new RegExp(`^in.seq: offset ${offset}: .*truncated.* ends at byte ${size},`);
      await assert.rejects(readSequence(file.subarray(0, size), { name: 'in.seq' }), {
        code,
        offset,
        message,
      });
    }
    test.equal(boundaries.at(-1), file.length);
  });
}

tap.test('what cannot be read is refused by name', async (test) => {
  const file = await writeSequence(ITEMS, { codec: 'gzip' });
  const snappy = replaced(
    file,
    '\x27org.apache.hadoop.io.compress.Gzip',
    '\x29org.apache.hadoop.io.compress.Snappy',
  );
  await test.rejects(readSequence(snappy), { code, message: /compress.SnappyCodec, which is not supported/ });
  await test.rejects(readSequence(replaced(file, 'SEQ\x06', 'SEQ\x04')), { code, message: /version 4/ });
  await test.rejects(readSequence('a,b\n'), { code, offset: 0, message: /expected a SequenceFile/ });
});

tap.test('a damaged sync marker', async (test) => {
  const file = fixture('text-int.none.seq');
  const offset = file.indexOf(Buffer.concat([hex('ffffffff'), oracle(file).marker]));
  file[offset + 10] ^= 1;
  await test.rejects(readSequence(file), { code, offset, message: /sync marker/ });
});

tap.test('a size that takes in the next compressed record', async (test) => {
  for (const codec of ['default', 'gzip']) {
    const file = await writeSequence(ITEMS, { compression: 'record', codec });
    const [offset, , third] = oracle(file).boundaries;
    file.writeInt32BE(third - offset - 8, offset);
    await test.rejects(readSequence(file), { code, offset });
  }
});

tap.test('a huge size is refused without reading on', async (test) => {
  const header = await writeSequence([], { key: hadoop.Text, value: hadoop.Text });
  let chunks = 0;
  function* endless() {
    yield Buffer.concat([header, hex('7fffffff 00000001')]);
    for (; ; chunks++) yield Buffer.alloc(65536);
  }
  await test.rejects(collect(endless(), parseStream('sequence')), {
    code: 'ERR_SPILLWAY_LIMIT',
    offset: header.length,
  });
  test.ok(chunks < 100);
});

tap.test('compressed bytes are not inflated beyond what they may hold', async (test) => {
  const bomb = Buffer.alloc(20 << 20);
  const limit = { code: 'ERR_SPILLWAY_LIMIT', message: /maxRecord/ };
  const record = await writeSequence([{ key: 'a', value: bomb }], { compression: 'record' });
  await test.rejects(readSequence(record, { maxRecord: '1M' }), limit);
  await test.rejects(readSequence(await blockOf('01', [hex('01'), bomb])), { code, message: /declares/ });
  await test.rejects(readSequence(await blockOf('01', [hex('8c7fffffff'), hex('00')])), limit);
  await test.rejects(readSequence(await blockOf('8c7fffffff', [hex('00')])), limit);
});

tap.test('maxRecord limits the records of a block, and not the block', async (test) => {
  const file = await writeSequence(ITEMS, { compression: 'block' });
  test.strictSame(await readSequence(file, { maxRecord: 14 }), ITEMS);
  await test.rejects(readSequence(file, { maxRecord: 13 }), { code: 'ERR_SPILLWAY_LIMIT' });
});

const TRICKY = ['00', '01', '7f', '80', '87', '88', '8f', 'ff', 'ffffffff', '7fffffff', '00000000'].map(hex);

function mutated(bytes, { below, pick }, from = 0) {
  const at = from + below(bytes.length - from);
  const other = below(bytes.length);
  const tricky = pick(TRICKY);
  const [removed, added] = pick([
    [1, Buffer.of(bytes[at] ^ (1 << below(8)))],
    [1, Buffer.of(bytes[at] + pick([1, -1]))],
    [tricky.length, tricky],
    [0, tricky],
    [1 + below(30), hex('')],
    [0, bytes.subarray(other, other + below(40))],
    [bytes.length, hex('')],
  ]);
  return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
}

async function agreesWithOracle(file, { below }) {
  let expected;
  try {
    expected = oracle(file).items;
  } catch {
    // Then the reader must refuse it too.
  }
  const reading = readSequence(file, {}, [1 + below(300)]);
  if (expected) return assert.deepEqual(await reading, expected);
  await assert.rejects(reading, ({ code, offset }) => /_(INPUT|LIMIT)$/.test(code) && offset <= file.length);
}

const typeName = fc.constantFrom(...Object.keys(VALUES));

property(
  tap,
  'fuzz: a mutated file gives what the oracle reads, or else an error with an offset',
  {
    runs: 30,
    key: typeName,
    value: typeName,
    layout: fc.constantFrom(...LAYOUTS),
    seed: fc.noBias(fc.nat()),
  },
  async ({ key, value, layout, seed }) => {
    const random = randomSource(seed);
    const items = fc.sample(fc.record({ key: VALUES[key], value: VALUES[value] }), { seed, numRuns: 4 });
    const file = await writeSequence(items, { key: hadoop[key], value: hadoop[value], ...layout });
    const [body] = oracle(file).boundaries;
    for (let i = 0; i < 15; i++) {
      const once = mutated(file, random, random.pick([0, body, body]));
      await agreesWithOracle(random.below(4) ? once : mutated(once, random), random);
    }
  },
);

property(
  tap,
  'fuzz: so does a block that was damaged before it was compressed',
  { runs: 150, seed: fc.noBias(fc.nat()) },
  async ({ seed }) => {
    const random = randomSource(seed);
    const parts = ['02 01 03', '0161 00 02c3a9', '01 04 02', '00 03616263 0178'].map(hex);
    const damaged = random.below(parts.length);
    parts[damaged] = mutated(parts[damaged], random);
    await agreesWithOracle(
      await blockOf(random.pick(['03', '03', '03', '03', '02', '04', 'ff']), parts),
      random,
    );
  },
);
