// The callbacks' context and options, and the steps that change columns.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setImmediate, setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import tap from 'tap';
import { from, read } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { property } from '../support/property.mjs';

const folder = folderWith(tap, {
  'a.csv': 'id;Price;day\r\n007;1,50;31/01/2026\r\n\r\n008;NA;01/02/2026\r\n',
  'a.ndjson': '{"id":1,"price":1.50,"big":12345678901234567890.5}\n{"price":2.0,"id":2}\n',
  'empty.csv': 'a,b\n',
  'n.csv': 'n,k\n1,a\n2,b\n3,c\n',
});
const at = (name) => join(folder, name);
const textOf = (rows, options) => text(rows.stream(options));

tap.test('every callback gets its place', async (t) => {
  const seen = [];
  const note = (row, { file, line, signal }) => (
    seen.push(`${file === at('a.csv')} ${line} ${signal.aborted}`),
    row
  );
  await read(at('a.csv'))
    .filter(note)
    .sort({ by: 'id' })
    .set({ x: note })
    .map(note)
    .flatMap(note)
    .forEach(note);
  t.strictSame(seen.sort(), [...Array(5).fill('true 2 false'), ...Array(5).fill('true 4 false')]);
  t.strictSame(
    await from(['a', 'b'])
      .map((_, { file, line }) => [file, line])
      .toArray(),
    [
      [undefined, 1],
      [undefined, 2],
    ],
  );
});

tap.test('the signal aborts when the chain fails, and what it cuts short is not rejected', async (t) => {
  const [signals, rejected] = [[], []];
  const waiting = from([1, 2, 3], { onReject: ({ item }) => rejected.push(item) }).map(
    async (n, { signal }) => (
      signals.push(signal),
      n > 1 ? setTimeout(60_000, n, { signal }) : setTimeout(5, n)
    ),
    { concurrency: 3, onError: 'reject' },
  );
  await t.rejects(
    waiting.forEach(() => assert.fail('down')),
    /down/,
  );
  await setImmediate();
  t.strictSame(
    [signals.map(({ reason }) => reason.code), rejected],
    [Array(3).fill('ERR_SPILLWAY_CALLBACK'), []],
  );
  const [signal] = await from([1])
    .map((_, context) => context.signal)
    .toArray();
  t.notOk(signal.aborted);
});

property(
  tap,
  'concurrency, order and onError, against an array',
  {
    runs: 100,
    delays: fc.array(fc.nat(4), { maxLength: 40 }),
    op: fc.constantFrom('map', 'filter', 'flatMap'),
    concurrency: fc.constantFrom(1, 2, 7),
    ordered: fc.boolean(),
  },
  async ({ delays, op, concurrency, ordered }) => {
    const rejected = [];
    let [running, most] = [0, 0];
    const resultOf = (i) => ({ map: -i, filter: i % 2, flatMap: [i, i] })[op];
    async function callback(i) {
      most = Math.max(most, ++running);
      for (let turn = 0; turn < delays[i]; turn++) await setImmediate();
      running--;
      return delays[i] === 2 ? assert.fail(`no ${i}`) : resultOf(i);
    }
    const numbers = [...delays.keys()];
    const source = from(numbers, {
      onReject: ({ item, error }) => rejected.push(`${item} ${error.cause.message}`),
    });
    const rows = await source[op](callback, { concurrency, ordered, onError: 'reject' }).toArray();
    const settled = (all) => (ordered ? all : all.toSorted());
    assert.deepEqual(settled(rows), settled(numbers.filter((i) => delays[i] !== 2)[op](resultOf)));
    assert.deepEqual(
      settled(rejected),
      settled(numbers.filter((i) => delays[i] === 2).map((i) => `${i} no ${i}`)),
    );
    assert.ok(most <= concurrency);
  },
);

tap.test('without an order, any number of rows pass a slow one', async (t) => {
  const others = new EventTarget();
  const rows = from(Array(50).keys()).map((n) => (n === 0 ? once(others, 'done').then(() => n) : n), {
    concurrency: 2,
    ordered: false,
  });
  const seen = [];
  await rows.forEach((n) => seen.push(n) === 49 && others.dispatchEvent(new Event('done')));
  t.equal(seen.indexOf(0), 49);
});

tap.test('a rejected row has its record, and needs a place to go', async (t) => {
  const refusing = ({ n }) => n !== 2 || assert.fail('no');
  for (const end of [(rows) => rows.toArray(), textOf, (rows) => rows.sort({ by: 'k' }).toArray()]) {
    const records = [];
    await end(
      read(at('n.csv'), { onReject: ({ record }) => records.push(`${record}`) }).filter(refusing, {
        onError: 'reject',
      }),
    );
    t.strictSame(records, ['2,b\n']);
  }
  t.match(await read(at('n.csv'), { onReject() {} }).forEach(refusing, { onError: 'reject' }), {
    written: 2,
    rejected: 1,
  });
  await t.rejects(from([]).map(refusing, { onError: 'reject' }).toArray(), /needs a place/);
});

tap.test('set, drop and rename leave the other cells as they are', async (t) => {
  const [csv, ndjson] = [read(at('a.csv')), read(at('a.ndjson'))];
  t.equal(
    await textOf(csv.drop('price').rename({ code: 'id' })),
    'code;day\r\n007;31/01/2026\r\n008;01/02/2026\r\n',
  );
  t.equal(
    await textOf(
      csv
        .set({ half: async ({ Price }) => Price && Price / 2, id: ({ id }) => Number(id) })
        .rename({ p: 'Price' }),
    ),
    'id;p;day;half\r\n7;1,50;31/01/2026;0,75\r\n8;NA;01/02/2026;\r\n',
  );
  t.equal(
    await textOf(ndjson.set({ id: ({ id }) => -id }).rename({ id: 'price', price: 'id' })),
    '{"price":-1,"id":1.50,"big":12345678901234567890.5}\n{"id":2.0,"price":-2}\n',
  );
  t.equal(await textOf(ndjson.drop('big', 'id')), '{"price":1.50}\n{"price":2.0}\n');
  t.equal(
    await textOf(
      read(at('empty.csv'))
        .set({ c: () => 1 })
        .drop('a'),
    ),
    'b,c\n',
  );
  const given = [JSON.parse('{"__proto__":1,"a":2}')];
  t.equal(
    await textOf(
      from(given)
        .set({ a: () => 3 })
        .rename({ b: '__proto__' })
        .rename({ ['__proto__']: 'a' }),
    ),
    '{"b":1,"__proto__":3}\n',
  );
  t.equal(given[0].a, 2);
  t.strictSame(
    await read(at('n.csv'), { types: 'k:num' })
      .set({ k: () => 0 })
      .take(1)
      .toArray(),
    [{ n: 1, k: 0 }],
    'a bad cell is replaced unread',
  );

  for (const rows of [csv, ndjson]) {
    await t.rejects(rows.drop('pasword').toArray(), /"pasword"/);
    await t.rejects(rows.rename({ id: rows === csv ? 'day' : 'price' }).toArray(), /would be named "id"/);
  }
  await t.rejects(
    from([1])
      .set({ a: () => 1 })
      .toArray(),
    /item 1: row must be an object/,
  );
});

tap.test('batch and forEach', async (t) => {
  t.strictSame(await from([1, 2, 3, 4, 5]).batch(2).toArray(), [[1, 2], [3, 4], [5]]);
  t.strictSame(await from([]).batch(2).toArray(), []);
  t.throws(() => from([]).batch(0), /size of batch/);
  let [running, most] = [0, 0];
  async function insert() {
    most = Math.max(most, ++running);
    await setImmediate();
    running--;
  }
  for (const concurrency of [1, 4]) {
    const { written } = await from(Array(95).keys()).batch(10).forEach(insert, { concurrency });
    t.strictSame([written, most, running], [95, concurrency, 0]);
  }
});
