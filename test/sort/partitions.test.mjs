// Sorts that partition by splitters, with samples that are good, bad and misleading, against Array.prototype.sort.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { Monitor, read } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { onThreads, releasingAll, tasksOf } from '../support/internals.mjs';
import { property, randomSource } from '../support/property.mjs';

const folder = folderWith(tap);
const word = ({ text }, longest = 6) => `w${text(longest, [...'abcdefgh'])}`;
const padded = (n) => `w${String(n).padStart(6, '0')}`;

/** Each gives the key of a row that lies a `fraction` of the way through. */
const SHAPES = {
  random: (random) => padded(random.below(1e6)),
  ties: (random) => word(random, 3),
  // Keys agree for longer than a prefix, and some for longer than a splitter.
  long: (random) => `${'/shared'.repeat(random.pick([0, 1, 2, 2, 2, 3, 40]))}${word(random)}`,
  // Later keys lack the bytes that all splitters share.
  outside: (random, fraction) =>
    fraction > 0.5 && random.below(50) === 0 ? random.pick(['a', 'w', 'wsh', 'z']) : `wshared${word(random)}`,
  hot: (random) => (random.below(3) === 0 ? 'whot' : padded(random.below(1e6))),
  lateHot: (random, fraction) => (fraction > 0.4 ? 'whot' : padded(random.below(1e6))),
  drifting: (random, fraction) =>
    padded(random.below(1e5) + (fraction > 0.3 ? Math.floor(fraction * 8e5) : 0)),
  sorted: (_, fraction) => padded(Math.floor(fraction * 1e3)),
  reversed: (_, fraction) => padded(Math.floor((1 - fraction) * 1e5)),
  sawtooth: (_, fraction) => padded(Math.floor(((3 * fraction) % 1) * 1e3)),
};

function rowsOf(shape, seed, count) {
  const random = randomSource(seed);
  return random.list(count, (n) => ({ k: SHAPES[shape](random, n / count), n, v: random.below(9) }));
}

const csvOf = (header, rows) => `${[header, ...rows.map((row) => Object.values(row))].join('\n')}\n`;
const byKey = (a, b) => (a.k < b.k ? -1 : a.k > b.k ? 1 : 0);

function groupsOf(rows) {
  const groups = new Map();
  for (const row of rows.toSorted(byKey)) (groups.get(row.k) ?? groups.set(row.k, []).get(row.k)).push(row);
  return [...groups.values()];
}

const OPERATIONS = {
  sort: [(source) => source.sort({ by: 'k' }), (rows) => csvOf('k,n,v', rows.toSorted(byKey))],
  top: [
    (source) => source.sort({ by: 'v', per: 'k', limit: 2 }),
    (rows) =>
      csvOf(
        'k,n,v',
        groupsOf(rows).flatMap((group) => group.toSorted((a, b) => a.v - b.v).slice(0, 2)),
      ),
  ],
  distinct: [
    (source) => source.group({ by: 'k', agg: { c: 'count', d: 'distinct:n' } }),
    (rows) =>
      csvOf(
        'k,c,d',
        groupsOf(rows).map(({ 0: { k }, length }) => [k, length, length]),
      ),
  ],
};

/** The size of a stream is not known in advance. */
function sourceOf(rows, isFile, options) {
  const [csv, path] = [csvOf('k,n,v', rows), join(folder, 'in.csv')];
  if (isFile) writeFileSync(path, csv);
  return read(isFile ? path : new Response(csv).body, { format: 'csv', ...options });
}

const ways = new Set();

property(
  tap,
  'any sample gives the rows of a stable sort',
  {
    ...{ runs: 40, threaded: 8 },
    shape: fc.constantFrom(...Object.keys(SHAPES)),
    operation: fc.constantFrom('sort', ...Object.keys(OPERATIONS)),
    seed: fc.nat(),
    count: fc.constantFrom(2000, 6000, 12_000),
    memory: fc.constantFrom('200K', '500K', '1M'),
    isFile: fc.boolean(),
  },
  async ({ shape, operation, seed, count, memory, isFile, parallel }) => {
    const [rows, [apply, oracle]] = [rowsOf(shape, seed, count), OPERATIONS[operation]];
    const output = () => text(apply(sourceOf(rows, isFile, { memory, parallel })).stream());
    const tasks = await tasksOf(async () => assert.equal(await releasingAll(output), oracle(rows)));
    ways.add(['partitions', 'merge'].filter((kind) => tasks.has(kind)).join(' and '));
  },
);

tap.test('those cases took every way', async (t) =>
  t.strictSame([...ways].sort(), ['merge', 'partitions', 'partitions and merge']),
);

/** Which ways a sort took, by the tasks that the kernel got. */
async function waysOf(shape, count, options) {
  const [rows, monitor] = [rowsOf(shape, 1, count), new Monitor()];
  const source = sourceOf(rows, true, { memory: '1M', monitor, ...options });
  const tasks = await tasksOf(async () =>
    assert.equal(await text(source.sort({ by: 'k' }).stream()), OPERATIONS.sort[1](rows)),
  );
  const { spills } = monitor.counters;
  return { partitions: tasks.has('partitions'), merge: tasks.has('merge'), spills, tasks };
}

tap.test('a good sample needs no merge, and a bad one falls back to it', async (t) => {
  t.match(await waysOf('random', 8000), { partitions: true, merge: false, spills: /^0$/ }, 'in memory');
  t.match(await waysOf('random', 40_000), { partitions: true, merge: false, spills: /^\d\d+$/ }, 'on disk');
  t.match(await waysOf('hot', 40_000), { partitions: false, merge: true }, 'a hot key');
  t.match(await waysOf('lateHot', 40_000), { partitions: true, merge: true }, 'a hot key after the sample');
  t.match(
    await waysOf('lateHot', 100_000, { memory: '8M' }),
    { merge: true, spills: /^0$/ },
    'the same in memory',
  );
  t.match(await waysOf('sorted', 40_000), { partitions: false, spills: /^[12]$/ }, 'sorted input is one run');
});

tap.test('threads read ranges of a file, whatever its lines end', async (t) => {
  const random = randomSource(2);
  const cellOf = (n) =>
    n % 500 === 499 ? 'long\n'.repeat(n) : random.text(6, ['a', '\n', '\n1,', '"', 'é', '\r\n']);
  const rows = random.list(6000, (n) => ({ n: random.below(1000), cell: `<${cellOf(n)}>` }));
  const path = join(folder, 'quoted.csv');
  writeFileSync(
    path,
    `n,cell\n${rows.map(({ n, cell }) => `${n},"${cell.replaceAll('"', '""')}"\n`).join('')}`,
  );
  const sorted = () =>
    text(read(path, { memory: '600K', parallel: 2 }).sort({ by: 'n' }).stream({ format: 'ndjson' }));
  const expected = rows.toSorted((a, b) => a.n - b.n).map((row) => `${JSON.stringify(row)}\n`);
  await onThreads(async () => {
    const tasks = await tasksOf(async () => t.ok((await releasingAll(sorted)) === expected.join('')));
    t.ok(tasks.has('read'));
  });
});
