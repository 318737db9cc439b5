import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { groupStream, Monitor } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { inProcess } from '../support/internals.mjs';
import { groupsOf, isEmpty, orderBy, scaled, unscaled } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { budgets, COLUMNS, READERS, WRITERS } from '../support/tables.mjs';

const ONE = scaled(1);
const ascending = (cells) => cells.map(scaled).sort((a, b) => (a < b ? -1 : Number(a > b)));
const sumOf = (numbers) => numbers.reduce((a, b) => a + b, 0n);
const rounded = (units) => scaled(Number(unscaled(units)));
const least = (spec) => (cells) => cells.toSorted(orderBy([`v:${spec}`], (cell) => cell))[0];
const distinct = (type) => (cells) =>
  groupsOf(
    cells,
    orderBy([`v:${type}`], (cell) => cell),
  ).length;

const percentile = (percent) => (cells) => {
  const numbers = ascending(cells);
  const rank = (BigInt(numbers.length - 1) * scaled(percent)) / 100n;
  const [low, high = low] = numbers.slice(Number(rank / ONE));
  return low + ((high - low) * (rank % ONE)) / ONE;
};

function stddev(cells) {
  const [numbers, n] = [cells.map(scaled), BigInt(cells.length)];
  if (n < 2) return undefined;
  const total = sumOf(numbers);
  const variance = sumOf(numbers.map((x) => (n * x - total) ** 2n)) / (n * n * (n - 1n));
  let root = 10n ** BigInt(Math.ceil(`${variance}`.length / 2));
  while (root * root > variance) root = (root + variance / root) / 2n;
  return rounded(root);
}

/** Each takes the cells that are not empty, of which there is one at least. A bigint is an exact number. */
const ORACLES = {
  'count:n': (cells) => cells.length,
  'sum:n': (cells) => sumOf(cells.map(scaled)),
  'mean:n': (cells) => rounded(sumOf(cells.map(scaled)) / BigInt(cells.length)),
  'min:n': (cells) => ascending(cells)[0],
  'max:n': (cells) => ascending(cells).at(-1),
  'median:n': percentile(50),
  'p0:n': percentile(0),
  'p5:n': percentile(5),
  'p99.9:n': percentile(99.9),
  'p100:n': percentile(100),
  'distinct:n': distinct('text'),
  'distinct:n:num': distinct('num'),
  'distinct:word:nocase': distinct('nocase'),
  'first:word': (cells) => cells[0],
  'last:word': (cells) => cells.at(-1),
  'last:when': (cells) => cells.at(-1),
  'min:when:date': least('date'),
  'max:word:text': least('text:desc'),
  'min:word:natural': least('natural'),
  'max:n:num': least('num:desc'),
  // The kernel writes no row that has one of these, so they come last and are picked less often.
  'stddev:n': stddev,
  'list:word': (cells) => cells,
};

const OF_NO_VALUES = { count: 0, distinct: 0, list: [] };

/** From what the fastest paths take to what only bigints hold. */
const NUMBERS = {
  small: ({ below, pick }) =>
    pick(['', `${below(20) - 5}`, `${below(2000) - 900}.${below(100)}`, `0.${below(1e8)}`]),
  doubles: ({ below }) => `${(below(2e6) - 1e6) / (1 + below(1e4))}`,
  large: ({ below, pick }) => `${pick(['', '', '-'])}99999999999${1000 + below(9000)}.${below(10)}`,
  close: ({ below }) => `17000000000000000000${below(10)}`,
  any: COLUMNS.amount,
};

function tableOf(random, count, groups, numbers) {
  const { list, below, pick } = random;
  return list(count, (id) => ({
    id: `${id}`,
    k: pick(['k', 'K', 'a longer name, ', '']) + (below(groups) || ''),
    j: pick(['1', '1.0', '2']),
    n: NUMBERS[numbers](random),
    word: `${COLUMNS.word(random)}${'x'.repeat(below(3) ** 3)}`.replace(/^[\d\s]/, 'w$&'),
    when: COLUMNS.when(random),
  }));
}

function expectedRows(rows, by, specs) {
  return groupsOf(rows, orderBy(by)).map((group) => [
    ...by.map((spec) => group[0][spec.split(':')[0]]),
    group.length,
    ...specs.map((spec) => {
      const [verb, field] = spec.split(':');
      const cells = group.map((row) => row[field]).filter((cell) => !isEmpty(cell));
      return cells.length > 0 ? ORACLES[spec](cells) : OF_NO_VALUES[verb];
    }),
  ]);
}

/** Where the result is text, it must have every digit. */
function check(actual, expected, isText) {
  assert.equal(actual.length, expected.length);
  expected.forEach((cells, i) =>
    Object.values(actual[i]).forEach((value, column) => {
      const wanted = cells[column];
      if (isEmpty(wanted)) assert.ok(isEmpty(value));
      else if (typeof wanted === 'bigint' && isText) assert.equal(unscaled(scaled(value)), unscaled(wanted));
      else if (typeof wanted === 'bigint') assert.equal(Number(value), Number(unscaled(wanted)));
      else assert.deepEqual(typeof wanted !== 'string' && isText ? JSON.parse(value) : value, wanted);
    }),
  );
}

const SPECS = Object.keys(ORACLES);
const settings = {
  seed: fc.nat(),
  count: fc.constantFrom(1, 60, 3000, 3000),
  groups: fc.constantFrom(1, 5, 200, 5000),
  numbers: fc.constantFrom('small', ...Object.keys(NUMBERS)),
  by: fc.constantFrom([], ['k'], ['k'], ['k:nocase:desc'], ['j:num', 'k:text'], ['id'], ['k:locale']),
  specs: fc.oneof(
    fc.shuffledSubarray(SPECS, { minLength: 1 }),
    fc.shuffledSubarray(SPECS.slice(0, -2), { minLength: 1, maxLength: 6 }),
  ),
  memory: budgets,
};

function caseOf({ seed, count, groups, numbers, by, specs }) {
  const rows = tableOf(randomSource(seed), count, groups, numbers);
  const agg = ['count', ...specs.map((spec, i) => `a${i}=${spec}`)];
  const locale = by.includes('k:locale') ? 'sv' : undefined;
  return { rows, agg, locale, expected: expectedRows(rows, by, specs) };
}

const folder = folderWith(tap);

property(
  tap,
  'every aggregate of a file equals the plain one',
  { runs: 36, threaded: 6, ...settings, format: fc.constantFrom('csv', 'csv', 'csv', 'ndjson', 'json') },
  async ({ by, memory, format, parallel = 1, ...shape }) => {
    const { rows, agg, locale, expected } = caseOf({ by, ...shape });
    const flags = { by: by.join(), agg: agg.join(), locale, 'buffer-size': memory, parallel, to: 'csv' };
    const args = Object.entries(flags).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
    const text = await inProcess(
      folder,
      ['group', ...args],
      format,
      WRITERS[format](rows, Object.keys(rows[0])),
    );
    check(READERS.csv(text), expected, true);
  },
);

property(
  tap,
  'every aggregate of objects equals the plain one',
  { runs: 12, threaded: 3, ...settings },
  async ({ by, memory, parallel, ...shape }) => {
    const { rows, agg, locale, expected } = caseOf({ by, ...shape });
    const options = { by: by.length > 0 ? by : undefined, agg, locale, memory, parallel };
    check(await collect(rows, groupStream(options)), expected, false);
  },
);

const group = (args, stdin) => spillway(`group ${args}`, { stdin });

tap.test('values keep their types', async (t) => {
  t.equal(
    (await group('--by k --agg list:n,list:t,max:n:num', 'k,n,t\na,1.50,007\na,,"x""y"\nb,,\n')).stdout,
    'k,list_n,list_t,max_n\na,[1.50],"[""007"",""x\\""y""]",1.50\nb,[],[],\n',
  );
  t.equal(
    (
      await group(
        '--agg list:v,distinct:n',
        '{"v":{"a":[1]},"n":1}\n{"v":"\\u00e9","n":1.0}\n{"v":true,"n":2}\n',
      )
    ).stdout,
    '{"list_v":[{"a":[1]},"é",true],"distinct_n":2}\n',
  );
  const [early, late] = [new Date(-1e14), new Date(5)];
  t.strictSame(await collect([{ d: late }, { d: early }], groupStream({ agg: 'min:d:date,list:d' })), [
    { min_d: early, list_d: [late, early] },
  ]);
  t.equal(
    (await group('--agg min:w:locale,max:w:locale --locale sv', 'w\nz\nÅ\na\nB\n')).stdout,
    'min_w,max_w\na,Å\n',
  );
  t.equal(
    (await group('--agg median:n,stddev:n', 'k;n\na;1,5\na;2,5\na;3,5\n')).stdout,
    'median_n;stddev_n\n2,5;1\n',
  );
});

tap.test('no records give a count of 0', async (t) => {
  t.equal(
    (await group('--agg median:n,distinct:n,list:n,stddev:n', 'n\n')).stdout,
    'median_n,distinct_n,list_n,stddev_n\n,0,[],\n',
  );
});

tap.test('mistakes are named', async (t) => {
  t.match((await group('--agg max:d', 'd\nMar 2026\n')).stderr, /stdin:2: .*max:d:date/);
  t.match((await group('--agg median:n', 'n\n1\nInfinity\n')).stderr, /stdin:3: .*is infinite/);
  t.match(await group('--by k --agg list:n --max-record 1K', `k,n\na,1\n${'big,12345\n'.repeat(200)}`), {
    code: 2,
    stderr: /the list of "n" for k "big" is longer than 1K/,
  });
});

tap.test('a rejected record counts in no aggregate', async (t) => {
  const cwd = folderWith(t);
  const stdin = `k,a,b\n${'x,1,2\n'.repeat(200)}x,100,oops\nx,1,2\n`;
  const { stdout } = await spillway('group --by k --agg count,sum:a,max:a,distinct:a,p100:b --rejects bad', {
    stdin,
    cwd,
  });
  t.equal(stdout, 'k,count,sum_a,max_a,distinct_a,p100_b\nx,201,201,1,1,2\n');
});

tap.test('groups that fit the budget stay off the disk, however many their records', async (t) => {
  const monitor = new Monitor();
  const items = randomSource(1).list(60_000, (i) => ({ k: i % 500, n: i % 7, w: 'x'.repeat(i % 41) }));
  const rows = await collect(
    items,
    groupStream({ by: 'k', agg: 'stddev:n,last:w,max:w:text', memory: '1M', monitor }),
  );
  t.match({ rows: rows.length, ...monitor.counters }, { rows: 500, groups: 500, records: 60_000, spills: 0 });
});

tap.test('many aggregates find their members in records that all differ', async (t) => {
  const { list, below } = randomSource(2);
  const names = list(40, (i) => (i % 4 ? `c${i}` : `c${i + 1}.x`));
  const records = list(200, () =>
    Object.fromEntries(names.filter(() => below(3)).map((name) => [name, below(100)])),
  );
  const stdin = records.map((record) => `${JSON.stringify({ in: record, ...record })}\n`).join('');
  const fields = [...names, 'in.c1', 'in.c1.x'];
  const { stdout } = await spillway(`group --agg ${fields.map((field) => `sum:${field}`)}`, { stdin });
  const total = (field) => records.reduce((sum, record) => sum + (record[field.replace('in.', '')] ?? 0), 0);
  t.same(Object.values(JSON.parse(stdout)), fields.map(total));
});
