import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { groupStream, Monitor } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { onThreads } from '../support/internals.mjs';
import { groupsOf, isEmpty, orderBy, scaled, unscaled } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { budgets, COLUMNS, keySpecs, READERS, rowCounts, tableOf, WRITERS } from '../support/tables.mjs';

const agg = [
  'count',
  'count:amount',
  'sum:amount',
  'mean:amount',
  'min:amount',
  'max:amount',
  'first:word',
  'last:word',
];

/** Computed values are numbers, but for the sum, which is exact text. */
function grouped(rows, by) {
  return groupsOf(rows, orderBy(by)).map((group) => {
    const present = (name) => group.map((row) => row[name]).filter((cell) => !isEmpty(cell));
    const amounts = present('amount')
      .map(scaled)
      .sort((a, b) => (a < b ? -1 : Number(a > b)));
    const sum = amounts.reduce((a, b) => a + b, 0n);
    const ifAny = (units) => (amounts.length > 0 ? unscaled(units()) : null);
    return {
      ...Object.fromEntries(by.map((spec) => spec.split(':')[0]).map((name) => [name, group[0][name]])),
      count: `${group.length}`,
      count_amount: `${amounts.length}`,
      sum_amount: ifAny(() => sum),
      mean_amount: ifAny(() => scaled(Number(unscaled(sum / BigInt(amounts.length))))),
      min_amount: ifAny(() => amounts[0]),
      max_amount: ifAny(() => amounts.at(-1)),
      first_word: present('word')[0] ?? null,
      last_word: present('word').at(-1) ?? null,
    };
  });
}

const mapComputed = (rows, convert) =>
  rows.map((row) =>
    Object.entries(row).map(([name, value]) => [
      name,
      isEmpty(value) ? null : /^count|_amount/.test(name) ? convert(value) : value,
    ]),
  );

const settings = { seed: fc.nat(), count: rowCounts, by: keySpecs, memory: budgets };

property(
  tap,
  'groupStream equals grouping in memory',
  { runs: 16, threaded: 3, ...settings },
  async ({ seed, count, by, memory, parallel }) => {
    const rows = tableOf(randomSource(seed), count);
    assert.deepEqual(
      mapComputed(await collect(rows, groupStream({ by, agg, memory, parallel })), Number),
      mapComputed(grouped(rows, by), Number),
    );
  },
);

property(
  tap,
  'the command equals grouping in memory',
  { runs: 5, threaded: 2, ...settings, format: fc.constantFrom('csv', 'csv', 'ndjson', 'json') },
  async ({ seed, count, by, memory, format }) => {
    const rows = tableOf(randomSource(seed), count);
    const stdin = WRITERS[format](rows, ['id', ...Object.keys(COLUMNS)]);
    const { stdout } = await spillway(`group --by ${by} --agg ${agg} -S ${memory}`, { stdin });
    const convert = format === 'csv' ? scaled : Number;
    assert.deepEqual(mapComputed(READERS[format](stdout), convert), mapComputed(grouped(rows, by), convert));
  },
);

const group = async (args, stdin) => (await spillway(`group ${args}`, { stdin })).stdout;

tap.test('sums are exact', async (t) => {
  const stdin = 'k,n\na,0.1\na,0.2\nb,9007199254740993\nb,1\nc,\nd,1e-7\ne,1.50\ne,-1.5\n';
  t.equal(
    await group('--by k --agg sum:n,mean:n', stdin),
    'k,sum_n,mean_n\na,0.3,0.15\nb,9007199254740994,4503599627370497\nc,,\nd,0.0000001,1e-7\ne,0,0\n',
  );
  const items = [
    { n: 0.1, id: 2n ** 63n },
    { n: 0.2, id: 1 },
  ];
  t.strictSame(await collect(items, groupStream({ agg: 'sum:n,sum:id' })), [
    { sum_n: 0.3, sum_id: 2n ** 63n + 1n },
  ]);
});

tap.test("the output has the input's dialect", async (t) => {
  t.equal(
    await group('--by city --agg total=sum:n', '\ufeffSales\r\n\r\nCity;N\r\n"a;b";1,5\r\n"a;b";2\r\n'),
    '\ufeffCity;total\r\n"a;b";3,5\r\n',
  );
  t.equal(await group('--by 1 --agg sum:2 --no-header --decimal comma', 'a;1,5\na;2\n'), 'a;3,5\n');
  t.equal(await group('--by k --escape-formulas --agg sum:n', 'k,n\n=1+1,-2\n'), "k,sum_n\n'=1+1,-2\n");
  t.equal(
    await group(
      '--by u.id --agg last:__proto__',
      '{"u":{"id":1},"__proto__":{"a": 1}}\n{"u":{"id":"\\ud800"}}\n',
    ),
    '{"u.id":1,"last___proto__":{"a": 1}}\n{"u.id":"\\ud800","last___proto__":null}\n',
  );
  t.equal(
    (await spillway('group --by k', { stdin: Buffer.from('k\n\xe9\n', 'latin1') })).bytes.toString('latin1'),
    'k,count\n\xe9,1\n',
  );
});

tap.test('objects keep the types of their keys and values', async (t) => {
  const items = [{ ['__proto__']: new Date(0), tags: new Set([1]) }];
  assert.deepEqual(await collect(items, groupStream({ by: '__proto__', agg: 'first:tags' })), [
    { ['__proto__']: new Date(0), first_tags: new Set([1]) },
  ]);
  const rejected = [];
  const monitor = new Monitor({ onReject: ({ item }) => rejected.push(item) });
  t.strictSame(await collect([{ n: 1 }, { n: NaN }, { n: 'x' }], groupStream({ agg: 'sum:n', monitor })), [
    { sum_n: 1 },
  ]);
  t.strictSame(rejected, [{ n: 'x' }]);
});

tap.test('mistakes are named', async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'k,n\na,1\na,many\n' });
  t.match(await spillway('group --by k --agg sum:n a.csv', { cwd }), {
    code: 2,
    stderr: /a\.csv:3: the field "n" holds "many"/,
  });
  t.match(await spillway('group --by k --agg sum:n a.csv --rejects bad', { cwd }), {
    code: 0,
    stdout: 'k,sum_n\na,1\n',
  });
  for (const [options, message] of [
    [{ agg: 'mode:n' }, /use one of count, sum/],
    [{ agg: 'p999:n' }, /from p0 to p100/],
    [{ agg: 'sum:n:date' }, /takes no modifier/],
    [{ agg: 'max:n:desc' }, /no order/],
    [{ by: 't:day', tz: 'Mars/Olympus' }, /IANA/],
    [{ agg: 'sum' }, /needs a field/],
    [{ by: 'count' }, /two columns/],
  ]) {
    t.throws(() => groupStream(options), message);
  }
});

tap.test('rows without fields, long and then short, are all counted', async (t) => {
  t.equal(
    await group('-S 2M', `a\n${`${'x'.repeat(200)}\n`.repeat(5000)}${'1\n'.repeat(600_000)}`),
    'count\n605000\n',
  );
});

tap.test('a row with too many cells is not summed by the wrong one', async (t) => {
  t.match(await spillway('group --by k --agg sum:n', { stdin: 'k,n\n"a,b",1,\nc,1,200\nd,5\ne,6\n' }), {
    code: 2,
    stderr: /stdin:3: .*more cells/,
  });
});

tap.test('threads give the same result', async (t) => {
  const { list, below } = randomSource(1);
  const stdin = `k,n,pad\n${list(100_000, (i) => `${below(60_000)},${i}.5,${'x'.repeat(60)}\n`).join('')}`;
  const grouped = () => group('--by k --agg sum:n,first:n,last:n -S 4M', stdin);
  const one = await grouped();
  t.ok(await onThreads(async () => t.ok(one.length > 1e6 && one === (await grouped()))), 'workers ran tasks');
});

tap.test("one column's decimal comma stays in that column", async (t) => {
  t.equal(
    await group('--by k:num --agg sum:n,sum:m', 'k,n,m\n"1,5",2.5,"0,5"\n'),
    'k,sum_n,sum_m\n"1,5",2.5,"0,5"\n',
  );
});

tap.test('a sum has no exponent, also of one value', async (t) => {
  t.equal(
    await group('--by k --agg sum:n', 'k,n\na,1e-7\nb,1e22\n'),
    `k,sum_n\na,0.0000001\nb,1${'0'.repeat(22)}\n`,
  );
});

tap.test('no rows have a total, from a stream as from a command', async (t) => {
  t.strictSame(await collect([], groupStream({ agg: 'count' })), [{ count: 0 }]);
  t.strictSame(await collect([], groupStream({ by: 'k', agg: 'count' })), []);
  t.equal((await spillway('group --agg count --to ndjson', { stdin: 'k\n' })).stdout, '{"count":0}\n');
});
