import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import tap from 'tap';
import { describeProgress } from '../../dist/cli/terminal.js';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { randomSource } from '../support/property.mjs';

tap.jobs = 2;

const cwd = folderWith(tap, {
  'a.csv': 'k,n\nb,1\nd,2\n',
  'b.csv.gz': gzipSync('K, n\na,3\nb,4'),
  'other.csv': 'k,m\na,1\n',
  'bad.csv': 'k,n\na,2\nb,x\nc,1\n',
  'wide.csv': Buffer.from('\ufeffk\né\na\n', 'utf16le'),
  'cut.gz': gzipSync('a\n'.repeat(1000)).subarray(0, -9),
  zipped: gzipSync('k\n1\n'),
  sorted: 'a\nc\n',
  unsorted: 'b\na\n',
  names: 'sorted\0unsorted\0',
});

const RESULTS = [
  ['-u -k1,1n -k2,2nr', '1\t2\n1\t1\n2\t2\n3\t2\n3\t0\n', '1\t2\n1\t1\n3\t0\n3\t2\n2\t2\n1\t2\n'],
  ['--by k --by n:desc a.csv b.csv.gz', 'k,n\na,3\nb,4\nb,1\nd,2\n'],
  ['--by k -u --keep last --limit 2 a.csv b.csv.gz', 'k,n\na,3\nb,4\n'],
  ['--by k -m a.csv b.csv.gz', 'k,n\na,3\nb,1\nb,4\nd,2\n'],
  ['--by k --encoding utf-16le wide.csv', 'k\na\né\n'],
  ['--by 2 --no-header -t :', 'y,:1\nx,:2\n', 'x,:2\ny,:1\n'],
  ['--header --sort=numeric --rev', 'n\n10\n9\n', 'n\n9\n10\n'],
  ['--files0-from names --compress --batch-size 2', 'a\na\nb\nc\n'],
  ['sorted - sorted', 'a\na\nb\nc\nc\n', 'b'],
];
for (const [args, stdout, stdin] of RESULTS) {
  tap.test(args, async (t) =>
    t.has(await spillway(`sort ${args}`, { cwd, stdin }), { code: 0, stdout, stderr: '' }),
  );
}

const MISTAKES = [
  ['sort --nope', /unknown option --nope/],
  ['sort missing', /cannot read missing: no such file/],
  ['sort -S lots', /-S must be a size/],
  ['sort -k0', /count from 1/],
  ['sort --random-source x', /--random-source is not supported; use --seed/],
  ['sort --by k a.csv other.csv', /other\.csv: .*a\.csv/],
  ['sort --by n:num bad.csv', /bad\.csv:3: the field "n" holds "x"/],
  ['sort --by k wide.csv', /--encoding utf-16le/],
  ['sort --by k zipped', /zipped: this is gzip data/],
  ['sort cut.gz', /cut\.gz: cannot be read as gzip/],
  ['sort -m sorted unsorted', /unsorted:2: disorder/],
  ['sort --by k --rejects a.csv a.csv', /would replace a\.csv/],
  ['shuffle', /unknown command/],
];
for (const [args, message] of MISTAKES) {
  tap.test(args, async (t) => {
    const result = await spillway(args, { cwd });
    t.has(result, { code: 2, stdout: '' });
    t.match(result.stderr, message);
    t.match(result.stderr, /^spillway: .*\n$/, 'one line');
  });
}

tap.test('-c names the first line out of order', async (t) => {
  t.match(await spillway('sort -c unsorted', { cwd }), { code: 1, stderr: /unsorted:2: disorder/ });
  t.has(await spillway('sort --check=quiet unsorted', { cwd }), { code: 1, stderr: '' });
});

tap.test('--rejects takes the bad records, and -o writes gzip', async (t) => {
  const { code, stderr } = await spillway('sort --by n:num bad.csv --rejects rejects -o out.csv.gz --stats', {
    cwd,
  });
  t.equal(code, 0);
  t.match(stderr, /1 rejected record is in rejects/);
  t.has(JSON.parse(stderr.split('\n').at(-2)), { records: 2, spills: 0, rejected: 1 });
  t.equal(readFileSync(join(cwd, 'rejects'), 'utf8'), 'b,x\n');
  t.equal(`${gunzipSync(readFileSync(join(cwd, 'out.csv.gz')))}`, 'k,n\nc,1\na,2\n');
});

tap.test('a file of several budgets, in which the rows of a run differ greatly in length', async (t) => {
  const { list, below } = randomSource(2);
  // A window's index is sized for the run's average row, so the short rows, which sort last, overflow it.
  const lines = list(400_000, (i) => (i % 20 ? `z${below(1e6)}` : `${below(1e6)}`.padEnd(2500)));
  const cwd = folderWith(t, { in: `${lines.join('\n')}\n` });
  const expected = `${lines.toSorted().join('\n')}\n`;
  for (const flags of ['--parallel 1 -S 8M', '--parallel 2 -S 20M'])
    t.ok((await spillway(`sort in ${flags}`, { cwd })).stdout === expected, flags);
});

tap.test('large input, from a pipe and on any number of threads', async (t) => {
  const { list, below } = randomSource(1);
  const lines = list(300_000, (i) => `${below(1000)} ${i}`.padEnd(100));
  const stdin = `${lines.join('\n')}\n`;
  const expected = `${lines.toSorted((a, b) => parseInt(a) - parseInt(b)).join('\n')}\n`;
  for (const flags of ['--parallel 1 -S 1M', '--parallel 4 -S 16M'])
    t.ok((await spillway(`sort -s -n ${flags}`, { stdin })).stdout === expected, flags);
  t.has(await shell('set -o pipefail; spillway sort -sn | head -1', { stdin }), {
    code: 0,
    stderr: '',
    stdout: expected.slice(0, 101),
  });
  const limited = await spillway('sort -sn --limit 3 -S 1M --stats', { stdin });
  t.strictSame([limited.stdout, JSON.parse(limited.stderr).spills], [expected.slice(0, 303), 0]);
});

tap.test('every help has examples', async (t) => {
  for (const command of [[], ['sort'], ['group'], ['join'], ['run']])
    t.match(await spillway([...command, '--help']), { code: 0, stdout: /Examples:\n {2}spillway / });
});

tap.test('progress gives the phase, the rate and the time left', async (t) => {
  t.equal(
    describeProgress({ phase: 'sort', done: 2 ** 28, total: 2 ** 30 }, 2),
    'sorting: 25% of 1G, 128M/s, 6 s left',
  );
});
