import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { from, read } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { inProcess, releasingAll } from '../support/internals.mjs';
import { groupsOf, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, READERS, rowCounts, WRITERS } from '../support/tables.mjs';

/** SplitMix64, which gives each row's rank. A seed must keep its order from one release to the next. */
function ranksOf(seed) {
  const STEP = 0x9e3779b97f4a7c15n;
  const word = (value) => BigInt.asUintN(64, value);
  const shift = (value, bits) => value ^ (value >> bits);
  const scramble = (value) =>
    shift(word(shift(word(shift(word(value), 30n) * 0xbf58476d1ce4e5b9n), 27n) * 0x94d049bb133111ebn), 31n);
  return (row) => scramble(scramble(BigInt(seed) + STEP) + BigInt(row) * STEP);
}

property(
  tap,
  'a shuffle equals one in memory, in every format',
  {
    runs: 50,
    threaded: 10,
    seed: fc.oneof(fc.nat(), fc.maxSafeNat()),
    count: rowCounts,
    options: fc.constantFrom(
      {},
      {},
      { limit: 9 },
      { by: 'k:desc' },
      { per: 'k', limit: 3 },
      { per: 'k:locale', limit: 200, locale: 'sv' },
    ),
    format: fc.constantFrom('csv', 'ndjson', 'json', 'objects'),
    memory: budgets,
  },
  async ({ seed, count, options, format, memory, parallel }) => {
    const { list, pick } = randomSource(count);
    const rows = list(count, (id) => ({ id: `#${id}`, k: pick(['a', 'ö', 'z', 'a\n']) }));
    const source =
      format === 'objects'
        ? from(rows, { memory, parallel })
        : read(Buffer.from(WRITERS[format](rows, ['id', 'k'])), { format, memory, parallel });
    const output = await releasingAll(() => text(source.sort({ shuffle: true, seed, ...options }).stream()));

    const rankOf = ranksOf(seed);
    const shuffled = rows
      .map((row, i) => [rankOf(i), row])
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, row]) => row);
    const groups = groupsOf(shuffled, orderBy([options.by ?? options.per ?? []].flat()));
    assert.deepEqual(
      READERS[format.replace('objects', 'ndjson')](output),
      groups.flatMap((group) => group.slice(0, options.limit)),
    );
  },
);

const cwd = folderWith(tap, { 'a.csv': 'id,k\n1,"x\ny"\n2,b\n3,"x\ny"\n4,b\n5,c\n' });

/** Pearson's statistic. With 23 degrees of freedom, it is above 60 once in 25,000 times. */
function chiSquare(samples, kinds) {
  const counts = new Map();
  for (const sample of samples) counts.set(sample, (counts.get(sample) ?? 0) + 1);
  const expected = samples.length / kinds;
  return [...counts.values()].reduce((sum, count) => sum + count ** 2 / expected, -samples.length);
}

tap.test('every order is as likely, over seeds and over groups', async (t) => {
  const bySeed = [];
  for (let seed = 0; seed < 480; seed++)
    bySeed.push(
      (
        await from([...'abcd'])
          .sort({ shuffle: true, seed })
          .toArray()
      ).join(''),
    );
  t.ok(chiSquare(bySeed, 24) < 60);

  const lines = Array.from({ length: 4 * 4800 }, (_, i) => `${i >> 2} ${i % 4}\n`).join('');
  for (const args of [
    ['--shuffle', '-k1,1n'],
    ['-k1,1n', '-k1R'],
  ]) {
    const output = await inProcess(cwd, ['sort', '--seed', '1', ...args], 'txt', lines);
    t.ok(chiSquare(output.replace(/\d+ |\n/g, '').match(/..../g), 24) < 60, args.join(' '));
  }
});

property(
  tap,
  '-R keeps equal keys together, in one order at every budget',
  {
    runs: 12,
    threaded: 4,
    seed: fc.nat(),
    memory: budgets,
    args: fc.constantFrom('-R -k1,1', '-f --sort=random -sk1,1', '-k1,1Rr', '-R --no-header --by 1'),
  },
  async ({ seed, memory, args, parallel = 1 }) => {
    const { list, below } = randomSource(seed);
    const lines = list(4000, (i) => `k${below(300)}\t${i}\n`);
    const sorted = (...more) =>
      inProcess(cwd, ['sort', ...args.split(' '), '--seed', ...more], 'tsv', lines.join(''));
    const output = await sorted(`${seed}`, '-S', memory, '--parallel', `${parallel}`);
    assert.deepEqual(output.split(/(?<=\n)/).sort(), lines.toSorted());
    const keys = output.match(/k\d+/g).filter((key, i, all) => key !== all[i - 1]);
    assert.equal(keys.length, new Set(keys).size);
    assert.equal(await sorted(`${seed}`), output);
    assert.notEqual(await sorted(`${seed + 1}`), output);
  },
);

tap.test('the command', async (t) => {
  const sort = (args, stdin) => spillway(`sort ${args}`, { cwd, stdin });
  const ids = ({ stdout }) =>
    READERS.csv(stdout)
      .map(({ id }) => id)
      .sort()
      .join('');
  for (const args of ['--shuffle a.csv', '-R a.csv', '-Rf a.csv', '-R --by k a.csv'])
    t.equal(ids(await sort(args)), '12345', args);
  t.match(ids(await sort('--shuffle --limit 1 --per k a.csv')), /^(12|14|23|34)5$/);

  const piped = [
    ['id,k\n1,"x\ny"\n2,b\n3,c\n', /^id,k\n(\d,("x\ny"|b|c)\n){3}$/, /^$/],
    ['[\n{"a":1},\n{"a":2}\n]\n', /^\[\n\{"a":\d\},\n\{"a":\d\}\n\]\n$/, /^$/],
    ['1,a\n2,b\n3,c\n', /^[23]/, /^$/],
    ['name,city\nAnn,Oslo\nBo,Lima\n', /^$/, /stdin: .*may not be a header.*--header or --no-header/],
  ];
  for (const [stdin, stdout, stderr] of piped)
    t.match(await sort('--shuffle --seed 1', stdin), { stdout, stderr }, stdin);
  const firsts = await Promise.all(
    [1, 2, 3, 4].map((seed) => sort(`-R --per k --limit 1 --seed ${seed} a.csv`)),
  );
  t.ok(
    new Set(firsts.map(ids)).size > 1 && firsts.every(({ stderr }) => stderr === ''),
    '-R orders the rows of a group',
  );
  t.match(await sort('-R', '[{"a":1}]'), { code: 2, stderr: /JSON needs --by.*--shuffle/ });

  const numbers = Array.from({ length: 50 }, (_, i) => `${i}\n`).join('');
  const [first, second] = await Promise.all([1, 2].map(() => sort('--shuffle --header', numbers)));
  t.ok(
    first.stdout !== second.stdout && first.stdout.startsWith('0\n'),
    'without a seed, each run has its own',
  );
  t.equal((await sort('-Ru', 'a\na\n')).stdout, 'a\n');

  const mistakes = [
    ['--seed 1', /--seed needs --shuffle/],
    ['--shuffle -u', /--shuffle cannot be combined with -u/],
    ['--shuffle -m', /--shuffle cannot be combined with -m/],
    ['-Rn', /the options -Rn are incompatible/],
    ['-R --by k:locale', /-R does not apply to locale keys/],
  ];
  for (const [args, stderr] of mistakes) t.match(await sort(args), { code: 2, stderr }, args);
});
