// What a scan leaves unread.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import tap from 'tap';
import { folderWith, spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { decimal, footerOf, INT32, INT64, parquet, STRING, timestamp, withFooter } from './support.mjs';

const cwd = folderWith(tap);
const DAY = 86_400_000_000n;

/** Each has a type, its values in their order, and constants to compare them with. */
const COLUMNS = {
  n: [INT32, [-5, 0, 1, 2, 7], [-5, 0, 1.5, 7, '"2"']],
  u: [{ ...INT64, converted_type: 'UINT_64' }, [0n, 5n, 2n ** 53n + 1n, 2n ** 63n], [0, 5, 2 ** 53 - 1]],
  x: [{ type: 'DOUBLE' }, [-Infinity, -0, 0, 0.1, NaN, Infinity], [0, 0.1, -1]],
  f: [{ type: 'FLOAT' }, [0.1, 0.2, NaN, 16_777_216], [0.1, 0.2]],
  m: [decimal(18, 17), [10n ** 17n - 1n, 10n ** 17n, 10n ** 17n + 1n, 2n * 10n ** 17n], [1, 2]],
  s: [
    STRING,
    ['', '10', '9', 'NA', 'a'.repeat(70), 'b', 'é', '😀'],
    ['"9"', '"NA"', '"b"', `"${'a'.repeat(70)}"`, '"~"'],
  ],
  d: [{ ...INT32, converted_type: 'DATE' }, [-1, 0, 1, 2], ['"1970-01-01"', '"1970-01-02T01:00:00Z"']],
  t: [
    timestamp('MICROS', false),
    [-1n, 0n, 1n, 1000n, DAY - 1n, DAY],
    ['"1970-01-01"', '"1970-01-01T23:00:00Z"'],
  ],
};

let skipping = 0;

property(tap, 'skipping never changes a result', { runs: 25, seed: fc.nat() }, async ({ seed }) => {
  const random = randomSource(seed);
  const names = Object.keys(COLUMNS);
  // Row groups of two rows, whose values are neighbours.
  const valuesOf = (all) =>
    random
      .list(40, () => random.below(all.length))
      .flatMap((at) => [at, at + random.below(2)].map((i) => (random.below(6) ? all[i] : null) ?? null));
  const columns = names.map((name) => [name, [COLUMNS[name][0], valuesOf(COLUMNS[name][1]), 'PLAIN']]);
  writeFileSync(join(cwd, 'a.parquet'), parquet(Object.fromEntries(columns), { rowGroupSize: 2 }));
  const comparison = (name) => {
    const sides = [name, random.pick(COLUMNS[name][2])];
    return (random.below(4) ? sides : sides.reverse()).join(
      ` ${random.pick(['<', '<=', '>', '>=', '==', '===', '!='])} `,
    );
  };
  const where = random.list(1 + random.below(2), () => comparison(random.pick(names))).join(' && ');
  const flags = random.pick([[], [], ['--tz', 'Asia/Tokyo'], ['--null', '7,b']]);
  const run = (text, ...more) =>
    spillway(['cat', 'a.parquet', '--to', 'csv', '--where', text, ...flags, ...more], { cwd });
  const [skipped, whole, plan] = await Promise.all([
    run(where),
    run(`!!(${where})`),
    run(where, '--explain'),
  ]);
  assert.deepEqual([where, skipped.code, skipped.stdout], [where, 0, whole.stdout]);
  skipping += plan.stdout.includes('(skips');
});

tap.test('and most of those cases skipped something', async (t) => t.ok(skipping > 12, `${skipping}`));

const FILE = parquet(
  { n: [INT32, [1, 2, 3, 4], 'PLAIN'], s: [STRING, ['a', 'b', 'c', 'd']] },
  { rowGroupSize: 2, pageSize: 1 },
);

/** Without the pages from this one of a chunk on. */
function blanked(group, column, skippedPages = 0) {
  const { data_page_offset, total_compressed_size } =
    footerOf(FILE).row_groups[group].columns[column].meta_data;
  const [start, size] = [data_page_offset, total_compressed_size].map(Number);
  return Buffer.from(FILE).fill(0xff, start + (skippedPages * size) / 2, start + size);
}

tap.test('row groups, folders and pages that are not needed are not read', async (t) => {
  const cwd = folderWith(t, {
    'a.parquet': blanked(0, 0),
    'b.parquet': blanked(0, 0, 1),
    'lake/k=1/a.parquet': blanked(0, 0),
    'lake/k=2/a.parquet': FILE,
  });
  const out = async (args) => (await spillway(`${args} --to csv`, { cwd })).stdout;
  t.match(await spillway('cat a.parquet', { cwd }), { code: 2, stderr: /damaged/ });
  t.equal(await out('cat --where n>2 a.parquet'), 'n,s\n3,c\n4,d\n');
  t.equal(await out('group --where s>="d" --agg sum:n a.parquet'), 'sum_n\n4\n');
  t.equal(await out('group --where k==2 --agg sum:n lake'), 'sum_n\n10\n');
  t.equal(await out('group lake'), 'count\n8\n');
  t.equal(await out('cat --limit 1 b.parquet'), 'n,s\n1,a\n');
  t.match(await out('cat --where k==2&&n<3 --explain lake'), '(skips 1 of 2 files, 3 of 4 row groups)');
});

tap.test('statistics that cannot be trusted skip nothing', async (t) => {
  const lying = (change) =>
    withFooter(FILE, (footer) => {
      for (const { columns } of footer.row_groups)
        columns[1].meta_data.statistics = { min_value: 'x', max_value: 'y', null_count: 0n };
      change(footer);
    });
  const rowsIn = async (stdin) => (await spillway('cat --where s=="a" --to csv', { stdin })).stdout;
  t.equal(await rowsIn(lying(() => {})), 'n,s\n', 'trusted ones do');
  for (const change of [
    (footer) => (footer.created_by = 'parquet-mr version 1.8.1 (build 4aba4da)'),
    (footer) => (footer.created_by = 'parquet-cpp version 1.2.0'),
    ({ row_groups }) => (row_groups[0].columns[1].meta_data.statistics = { min: 'x', max: 'y' }),
    ({ row_groups }) => (row_groups[0].columns[1].meta_data.statistics.max_value = 'y'.repeat(99)),
  ])
    t.equal(await rowsIn(lying(change)), 'n,s\n1,a\n');
});

tap.test('a comparison that may fail is not skipped past', async (t) => {
  t.match(await spillway('cat --where s>1&&n>9 --to csv', { stdin: FILE }), { code: 2, stderr: /item 1/ });
});
