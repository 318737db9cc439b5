// A stage hands its items straight to the next stage. No other stream may be able to tell.
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate, setTimeout } from 'node:timers/promises';
import {
  formatStream,
  mapStream,
  mergeStream,
  parseStream,
  read,
  schema,
  spillSortStream,
  t as types,
} from 'spillway';
import tap from 'tap';
import { collect, collectText, inChunks } from '../support/streams.mjs';

const numbers = (count, first = 0) => Array.from({ length: count }, (_, i) => String(first + i));
const textOf = (lines) => `${lines.join('\n')}\n`;
const keys = schema({ key: types.text });

tap.test('a listener between two stages sees every item from when it listens', async (t) => {
  const parser = parseStream('lines');
  const seen = [];
  let passed = 0;
  const counter = mapStream(keys, (line, emit) => (passed++, emit(line)));
  async function* chunks() {
    yield textOf(numbers(1000));
    while (passed < 1000) await setTimeout(5);
    parser.on('data', (line) => seen.push(line));
    yield textOf(numbers(1000, 1000));
  }
  await collect(chunks(), parser, counter);
  t.equal(passed, 2000);
  t.strictSame(seen, numbers(1000, 1000));
});

tap.test('a stage that is piped to two gives both all items', async (t) => {
  const parser = Readable.from(inChunks(textOf(numbers(5000)), [100])).pipe(parseStream('lines'));
  const texts = await Promise.all([0, 1].map(() => collectText(parser.pipe(formatStream('lines')))));
  t.strictSame(texts, [textOf(numbers(5000)), textOf(numbers(5000))]);
});

tap.test('a stage with several writers gets one item at a time, and the end after all', async (t) => {
  let running = 0;
  let most = 0;
  const mapper = mapStream(keys, async (line, emit) => {
    most = Math.max(most, ++running);
    await setImmediate();
    running--;
    emit(line);
  });
  const batches = collect(mapper);
  const parsers = [0, 100].map((first) =>
    Readable.from([textOf(numbers(100, first))]).pipe(parseStream('lines')),
  );
  for (const parser of parsers) parser.pipe(mapper, { end: false });
  await Promise.all(parsers.map((parser) => once(parser, 'end')));
  mapper.end();
  const found = (await batches).flatMap((batch) => Array.from(batch, ({ key }) => Number(key)));
  t.equal(most, 1);
  t.strictSame(found.filter((n) => n < 100).map(String), numbers(100));
  t.strictSame(found.filter((n) => n >= 100).map(String), numbers(100, 100));
});

tap.test('a reader that stalls stops the source', async (t) => {
  let chunks = 0;
  function* endless() {
    for (; ; chunks++) yield textOf(numbers(10_000));
  }
  const stalled = new Writable({ write() {} });
  const source = Readable.from(endless(), { highWaterMark: 1 });
  const done = pipeline(source, parseStream('lines'), formatStream('lines'), stalled);
  await setTimeout(300);
  t.ok(chunks > 0 && chunks < 20, `${chunks} chunks were read`);
  stalled.destroy(new Error('enough'));
  await t.rejects(done, /enough/);
});

tap.test('an error belongs to the stage that had it, and the one before can go on', async (t) => {
  for (const fail of [() => throwing(), async () => throwing()]) {
    const parser = Readable.from([textOf(numbers(10))]).pipe(parseStream('lines'));
    const [error] = await once(parser.pipe(mapStream(keys, fail)), 'error');
    t.equal(error.message, 'mapper');
    t.equal((await parser.toArray()).at(-1), '9');
  }
  function throwing() {
    throw new Error('mapper');
  }
});

tap.test('a key class is decoded about once for the sort and once for the merge', async (t) => {
  let decoded = 0;
  class Key {
    constructor(n = 0) {
      this.n = n;
    }
    write(out) {
      out.writeInt(this.n);
    }
    readFields(input) {
      decoded++;
      this.n = input.readInt();
    }
    compareTo(other) {
      return this.n - other.n;
    }
  }
  const count = 100_000;
  const emitter = mapStream(schema({ key: types.writable(Key) }), (n, emit) =>
    emit(new Key((n * 7919) % count)),
  );
  await collect(numbers(count), emitter, spillSortStream({ memory: '8M' }), mergeStream());
  t.ok(decoded >= 2 * count && decoded < 2.05 * count, `${decoded} for ${count} keys`);
});

tap.test('for await gives the rows before an error, and runs no callback ahead', async (t) => {
  const csv = (last) =>
    Buffer.from(
      `n,m\n${numbers(2000)
        .map((n) => `${n},x\n`)
        .join('')}${last}`,
    );
  const found = [];
  await t.rejects(async () => {
    for await (const { n } of read(csv('1,2,3\n'), { format: 'csv', types: '*:text' })) found.push(n);
  }, /more cells/);
  t.strictSame(found, numbers(2000));

  let calls = 0;
  for await (const { n } of read(csv(''), { format: 'csv' }).filter(() => ++calls)) if (n === 9) break;
  t.equal(calls, 10);
});
