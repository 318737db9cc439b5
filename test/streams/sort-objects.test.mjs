import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import tap from 'tap';
import { groupStream, mergeSorted, mergeSortedText, Monitor, sortStream } from 'spillway';
import { releasingAll } from '../support/internals.mjs';
import { orderBy, selected } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { budgets, keySpecs, rowCounts, selections, tableOf } from '../support/tables.mjs';

const settings = { seed: fc.nat(), count: rowCounts, by: keySpecs, memory: budgets, selection: selections };

/** Some numbers as numbers, and some empty values as null. */
function objectsOf(random, count) {
  const typed = (cell) =>
    cell === ''
      ? random.pick(['', null])
      : `${Number(cell)}` === cell
        ? random.pick([cell, Number(cell)])
        : cell;
  return tableOf(random, count).map((row) => ({
    ...row,
    amount: typed(row.amount),
    mixed: typed(row.mixed),
  }));
}

property(
  tap,
  'sortStream equals a stable sort in memory',
  { runs: 60, threaded: 8, ...settings, compares: fc.boolean() },
  async ({ seed, count, by, memory, parallel, selection, compares }) => {
    const items = objectsOf(randomSource(seed), count);
    const compare = orderBy(by);
    const actual = await collect(
      items,
      sortStream({ ...(compares ? { compare } : { by }), memory, parallel, ...selection }),
    );
    assert.deepEqual(actual, selected(items, compare, selection));
  },
);

property(
  tap,
  'mergeSorted equals a sort of its inputs in turn',
  { runs: 25, ...settings, inputs: fc.constantFrom(1, 3, 40) },
  async ({ seed, count, by: given, memory, selection, inputs }) => {
    const random = randomSource(seed);
    // A merge has only the first value to guess by, so it would take a mixed key for one of numbers.
    const by = given.map((spec) => spec.replace('mixed', 'mixed:text'));
    const compare = orderBy(by);
    const lists = random.list(inputs, () =>
      objectsOf(random, random.below(1 + (2 * count) / inputs)).sort(compare),
    );
    const merged = mergeSorted(
      lists.map((list, i) => (i % 2 ? list : Readable.from(list))),
      { by, memory, ...selection },
    );
    assert.deepEqual(await releasingAll(() => merged.toArray()), selected(lists.flat(), compare, selection));
  },
);

const keysSorted = async (keys, by, options) =>
  (
    await collect(
      keys.map((k) => ({ k })),
      sortStream({ by, ...options }),
    )
  ).map(({ k }) => k);

tap.test('JavaScript values sort as JSON would spell them', async (test) => {
  test.strictSame(await keysSorted([2n ** 64n, 'x', null, 1e3, -Infinity, '20', true], 'k'), [
    -Infinity,
    '20',
    1e3,
    2n ** 64n,
    true,
    'x',
    null,
  ]);
  const dates = [new Date(-1e12), new Date(0), new Date(1e12)];
  for (const by of ['k', 'k:date']) test.strictSame(await keysSorted(dates.toReversed(), by), dates);
  test.strictSame(await keysSorted(['\ud801', '\ud800'], 'k', { unique: true }), ['\ud800', '\ud801']);
  test.strictSame(await keysSorted(['ö', 'z', 'a'], 'k:locale', { locale: 'de' }), ['a', 'ö', 'z']);
});

tap.test('without by or compare, each item is its own key', async (test) => {
  test.strictSame(await collect([10, 'b', 9, 'a'], sortStream()), [9, 10, 'a', 'b']);
});

tap.test('reverse is stable too', async (test) => {
  const items = [{ k: 1 }, { k: 2, first: true }, { k: 2 }];
  for (const order of [{ by: 'k' }, { compare: (a, b) => a.k - b.k }])
    test.strictSame(await collect(items, sortStream({ ...order, reverse: true })), [
      items[1],
      items[2],
      items[0],
    ]);
});

tap.test('a merge that is cut short closes its generators', async (test) => {
  const closed = [];
  function* counting(resolve) {
    try {
      for (let n = 0; ; n++) yield n;
    } finally {
      resolve();
    }
  }
  const inputs = [0, 1].map(() => {
    let generator;
    closed.push(new Promise((resolve) => (generator = counting(resolve))));
    return generator;
  });
  test.strictSame(await mergeSorted(inputs).take(3).toArray(), [0, 0, 1]);
  await Promise.all(closed);
  test.strictSame(await mergeSorted([[{ b: 1 }], [{ a: 1 }]], { by: 'a' }).toArray(), [{ a: 1 }, { b: 1 }]);
});

tap.test('paths, getters and names with dots', async (test) => {
  const items = [
    { a: { b: [3] } },
    { 'a.b': [2], a: { b: [9] } },
    new (class {
      id = 3;
      get a() {
        return { b: [1] };
      }
    })(),
  ];
  test.strictSame(await collect(items, sortStream({ by: 'a.b.0' })), [{ id: 3 }, items[1], items[0]]);
});

tap.test('errors and warnings name the item', async (test) => {
  const many = Array.from({ length: 9000 }, (_, i) => i);
  await test.rejects(keysSorted([...many, 'abc'], 'k:num'), {
    code: 'ERR_SPILLWAY_INPUT',
    message: /^item 9001: the field "k" holds "abc"/,
  });
  await test.rejects(keysSorted([1], 'key'), /no record has the field "key"; the first has "k"/);
  await test.rejects(collect([{ k: 1, f() {} }], sortStream({ by: 'k' })), {
    code: 'ERR_SPILLWAY_TYPE',
    message: /^item 1: row\.f /,
  });
  await test.rejects(
    collect([1, 2], sortStream({ compare: (a, b) => a > b })),
    /must return a negative number/,
  );
  await test.rejects(mergeSorted([[1], [...many, 5]]).toArray(), {
    code: 'ERR_SPILLWAY_UNSORTED',
    message: /^input 2: item 9001: /,
  });

  const reported = [];
  const monitor = new Monitor({
    onWarning: ({ message }) => reported.push(message),
    onReject: ({ item }) => reported.push(item),
  });
  test.strictSame(await keysSorted([2, 'x', {}, 1], 'k', { monitor }), [1, 2, 'x']);
  test.match(reported, [/^item 2: the key "k" mixes numbers and text/, { k: {} }]);
});

tap.test('Dates of any year sort by time', async (test) => {
  const dates = [-271000, -50, -5, 2026, 9999, 10000, 275000].map(
    (year) => new Date(new Date(0).setUTCFullYear(year)),
  );
  for (const by of ['k', 'k:date']) test.strictSame(await keysSorted(dates.toReversed(), by), dates, by);
});

tap.test('disorder is found wherever a batch ends', async (test) => {
  const inputs = [['b\n', 'a\n'], ['c\n']];
  await test.rejects(mergeSortedText(inputs).toArray(), { code: 'ERR_SPILLWAY_UNSORTED', line: 2 });
  const large = ['b', 'a'].map((letter) => letter.repeat(2 ** 20));
  await test.rejects(mergeSorted([large]).toArray(), /item 2: it is out of order/);
});

tap.test('many objects of one shape keep their members, whatever these are named', async (t) => {
  const names = ['n', '__proto__', 'constructor', '', '0', 'a"b\\', '});throw 1;({', '\u2028', '\ud800'];
  const items = Array.from({ length: 1000 }, (_, n) =>
    Object.fromEntries(names.map((name) => [name, name === 'n' ? 999 - n : { inner: n }])),
  );
  const sorted = await collect(items, sortStream({ by: 'n' }));
  t.doesNotThrow(() => assert.deepEqual(sorted, items.toReversed()));
});

tap.test('a fold of groupStream gets a class as itself, with encode and decode', async (t) => {
  const urls = ['https://b.example/1', 'https://a.example/2', 'https://b.example/3'].map(
    (url) => new URL(url),
  );
  const paths = { init: () => '', step: (all, url) => all + url.pathname };
  const hooks = { encode: (url) => url.href, decode: (href) => new URL(href) };
  t.strictSame(await collect(urls, groupStream({ by: 'host', agg: { paths }, ...hooks })), [
    { host: 'a.example', paths: '/2' },
    { host: 'b.example', paths: '/1/3' },
  ]);
});
