import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { mergeSorted, Monitor, sortStream } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { inProcess } from '../support/internals.mjs';
import { groupsOf, orderBy, selected } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { budgets, COLUMNS, keySpecs, READERS, rowCounts, tableOf, WRITERS } from '../support/tables.mjs';

const settings = {
  seed: fc.nat(),
  count: rowCounts,
  by: fc.oneof(keySpecs, keySpecs, fc.constantFrom([], ['id:desc'], ['word:locale'])),
  per: fc.constantFrom(['g'], ['g:desc'], ['word:nocase', 'g'], ['amount:num'], ['word:locale']),
  limit: fc.constantFrom(0, 1, 1, 3, 3, 200),
  selection: fc.constantFrom({}, {}, { unique: true }, { unique: true, keep: 'last' }),
  memory: budgets,
};

function caseOf({ seed, count, by, per, limit, selection }) {
  const random = randomSource(seed);
  const rows = tableOf(random, count).map((row) => ({ ...row, g: `${random.below(7)}` }));
  const expected = groupsOf(rows, orderBy(per)).flatMap((group) =>
    selected(group, orderBy(by), { ...selection, limit }),
  );
  const locale = [...by, ...per].includes('word:locale') ? 'sv' : undefined;
  return {
    rows,
    expected,
    options: { by: by.length > 0 ? by : undefined, per, limit, locale, ...selection },
  };
}

const folder = folderWith(tap);

property(
  tap,
  'the top of each group of a file equals the plain one',
  { runs: 40, threaded: 8, ...settings, format: fc.constantFrom('csv', 'csv', 'ndjson') },
  async ({ memory, format, parallel = 1, ...shape }) => {
    const { rows, expected, options } = caseOf(shape);
    const flags = Object.entries({ ...options, 'buffer-size': memory, parallel }).filter(
      ([, value]) => value !== undefined,
    );
    const args = flags.map(([name, value]) => (value === true ? `--${name}` : `--${name}=${value}`));
    const input = WRITERS[format](rows, ['id', ...Object.keys(COLUMNS), 'g']);
    assert.deepEqual(READERS[format](await inProcess(folder, ['sort', ...args], format, input)), expected);
  },
);

property(
  tap,
  'the top of each group of objects equals the plain one',
  { runs: 20, threaded: 3, ...settings, compares: fc.boolean() },
  async ({ memory, parallel, compares, ...shape }) => {
    const { rows, expected, options } = caseOf(shape);
    const locale = shape.per.includes('word:locale') ? options.locale : undefined;
    const order = compares ? { by: undefined, locale, compare: orderBy(shape.by) } : {};
    assert.deepEqual(await collect(rows, sortStream({ ...options, ...order, memory, parallel })), expected);
  },
);

tap.test('what cannot make the top is not sorted', async (t) => {
  const { list, below } = randomSource(1);
  const monitor = new Monitor();
  const items = list(50_000, () => ({ g: below(100), n: below(1e9) }));
  const top = await collect(items, sortStream({ by: 'n:desc', per: 'g', limit: 2, memory: '1M', monitor }));
  t.equal(top.length, 200);
  t.match(monitor.counters, { records: 50_000, spills: 0 });
});

tap.test('sorted inputs merge', async (t) => {
  const inputs = [
    [
      { g: 1, n: 2 },
      { g: 2, n: 1 },
    ],
    [{ g: 1, n: 1 }],
  ];
  t.strictSame(await mergeSorted(inputs, { by: 'n', per: 'g', limit: 1 }).toArray(), [
    { g: 1, n: 1 },
    { g: 2, n: 1 },
  ]);
});

tap.test('-r turns the keys around, and not the groups', async (t) => {
  const { stdout } = await spillway('sort -r --by n --per k --limit 1 --to ndjson', {
    stdin: 'k,n\nb,1\na,1\na,2\n',
  });
  t.equal(stdout, '{"k":"a","n":2}\n{"k":"b","n":1}\n');
});

tap.test('mistakes are named', async (t) => {
  t.match((await spillway('sort --by n --per k')).stderr, /--per needs --limit/);
  t.match((await spillway('sort --format lines --per 1 --limit 1')).stderr, /lines have no names for --per/);
});
