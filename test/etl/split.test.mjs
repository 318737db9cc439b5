import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import tap from 'tap';
import { from, Monitor, read } from 'spillway';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { releasingAll } from '../support/internals.mjs';
import { notLinux } from '../support/leaks.mjs';
import { groupsOf, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, READERS, WRITERS } from '../support/tables.mjs';

/** The text of each file, by its path within the folder. */
function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  const textOf = (path) =>
    `${(path.endsWith('.gz') ? gunzipSync : Buffer.from)(readFileSync(join(folder, path)))}`;
  return Object.fromEntries(paths.map((path) => [path, textOf(path)]));
}

const VALUES = [
  '',
  'a',
  'A',
  'é',
  'e\u0301',
  'É',
  'ß',
  'SS',
  '.',
  '..',
  '../up',
  '/',
  '\\',
  'CON',
  'nul.txt',
  'com1 ',
  '%61',
  '__empty__',
  '__EMPTY__',
  '_x',
  'a.',
  ' a',
  'a:b',
  'k=v',
  '\0',
  '\n',
  '\u202e',
  '北',
  '😀',
  '10',
  '9',
];

// eslint-disable-next-line no-control-regex -- no name may have these
const NOT_PORTABLE = /[\0-\x1f"*:<>?\\|]|^[. ]|[. ]$|^(con|nul|com1) *(\.|$)/i;

const cwd = folderWith(tap);

property(
  tap,
  'split equals one in memory, under names that are safe and give their values back',
  {
    runs: 40,
    threaded: 6,
    seed: fc.nat(),
    count: fc.constantFrom(0, 30, 1500),
    by: fc.constantFrom(['a'], ['a:desc'], ['b:nocase', 'a'], ['b:locale', 'c', 'b:nocase']),
    hive: fc.boolean(),
    input: fc.constantFrom('csv', 'ndjson', 'json', 'objects'),
    format: fc.constantFrom(undefined, undefined, 'csv', 'json', 'ndjson.gz'),
    memory: budgets,
  },
  async ({ seed, count, by, hive, input, format, memory, parallel }) => {
    const { list, pick } = randomSource(seed);
    const rows = list(count, (id) => ({
      id: `#${id}`,
      // Hive's names may escape only ASCII, so they cannot keep these apart from é and SS.
      a: pick(VALUES.filter((value) => !hive || !['É', 'e\u0301', 'ß'].includes(value))),
      b: pick(['x', 'X', 'ö']),
      c: pick(['p', 'q']),
    }));
    const resources = { memory, parallel, monitor: new Monitor() };
    const bytes = () => Buffer.from(WRITERS[input](rows, ['id', 'a', 'b', 'c']));
    const source =
      input === 'objects' ? from(rows, resources) : read(bytes(), { ...resources, format: input });
    const folder = join(cwd, 'out');
    rmSync(folder, { recursive: true, force: true });
    await releasingAll(() =>
      source.split(folder, { by, hive, format, locale: by[0] === 'b:locale' ? 'sv' : undefined }),
    );

    const extension = format ?? input.replace('objects', 'ndjson');
    const files = filesIn(folder);
    const actual = Object.entries(files).map(([path, text]) => {
      assert.ok(path.endsWith(`${hive ? '/part-00000' : ''}.${extension}`), path);
      for (const name of path.split('/')) assert.doesNotMatch(name, NOT_PORTABLE);
      assert.doesNotMatch(path, hive ? /%[89A-F]/ : /\u202e/);
      const names = path
        .slice(0, -extension.length - 1)
        .split('/')
        .slice(0, by.length);
      const values = names.map((name) =>
        decodeURIComponent(name.replace(hive ? /^\w+=(__HIVE_DEFAULT_PARTITION__$)?/ : /^__empty__$/, '')),
      );
      const held = READERS[extension.replace('.gz', '')](text).map((row) => ({ ...row, a: row.a ?? '' }));
      const named = Object.fromEntries(by.map((key, i) => [key[0], values[i]]));
      assert.ok(orderBy(by)(held[0], named) === 0, path);
      return held;
    });
    assert.deepEqual(
      actual.sort(([a], [b]) => orderBy(by)(a, b)),
      groupsOf(rows, orderBy(by)),
    );
    const all = readdirSync(folder, { recursive: true });
    assert.equal(
      new Set(all.map((path) => path.normalize().toUpperCase())).size,
      all.length,
      'names differ in more than case',
    );
    assert.equal((await read(folder).toArray()).length, count, 'reading the folder skips no file');
  },
);

async function split(t, args, stdin) {
  const cwd = folderWith(t);
  const result = await spillway(`split -o out ${args}`, { cwd, stdin });
  return result.code === 0 ? filesIn(join(cwd, 'out')) : { ...result, left: readdirSync(cwd) };
}

tap.test('names', async (t) => {
  const values = [
    'lima',
    'Lima',
    'São Paulo',
    'CON',
    'con',
    '..',
    'a/b',
    '',
    '__empty__',
    '-1.5',
    '50%',
    'Inc.',
  ];
  const stdin = `k,n\n${values.map((value) => `${value},1\n`).join('')}`;
  t.strictSame(
    Object.keys(await split(t, '--by k', stdin)).sort(),
    [
      '%2E%2E',
      '%43ON',
      '%5F_empty__',
      '%63on',
      '%6Cima',
      '-1.5',
      '50%25',
      'Inc.',
      'Lima',
      'São Paulo',
      '__empty__',
      'a%2Fb',
    ].map((name) => `${name}.csv`),
  );
  t.strictSame(Object.keys(await split(t, '--by k', Buffer.from('k\nK\xf6ln\n', 'latin1'))), ['K%F6ln.csv']);

  const long = `k\n${'é'.repeat(500)}a\n${'é'.repeat(500)}b\n${'/'.repeat(1000)}\n`;
  const names = Object.keys(await split(t, '--by k --to csv.gz', long));
  t.ok(names.length === 3 && names.every((name) => /^(é+|(%2F)+)~\w+\.csv\.gz$/.test(name)), names.join());
  t.match(await split(t, '--by k --hive', long), {
    code: 2,
    stderr: /too long .*--hive/,
    left: { length: 0 },
  });
});

tap.test('files', async (t) => {
  const results = [
    [
      '--by K',
      '\ufeffk;n\r\n"a";1,5\r\nb;2\r\na;3',
      { 'a.csv': '\ufeffk;n\r\n"a";1,5\r\na;3\r\n', 'b.csv': '\ufeffk;n\r\nb;2\r\n' },
    ],
    ['--by k --to gz', 'k\tn\n"a"\t1\n', { 'a.tsv.gz': 'k\tn\n"a"\t1\n' }],
    [
      '--by at:month,K --hive --select n',
      'at,k,n\n2026-03-09,a,1\n',
      { 'at_month=2026-03/k=a/part-00000.csv': 'n\n1\n' },
    ],
    [
      '--by u.id --to csv',
      '{"u":{"id":1}}\n{"u":{"id":2},"x":3}\n',
      { '1.csv': 'u,x\n"{""id"":1}",\n', '2.csv': 'u,x\n"{""id"":2}",3\n' },
    ],
    ['--by k --select u.id', '{"k":true,"u":{"id":1}}\n', { 'true.ndjson': '{"u.id":1}\n' }],
    [
      '--by odd --set odd=n%2 --where n>1 --to table',
      'n\n1\n2\n3\n',
      { '0.txt': 'n  odd\n2    0\n', '1.txt': 'n  odd\n3    1\n' },
    ],
    [
      '--by k:num --null NA',
      'k,n\n ,1\nNA,2\n0,3\n',
      { '__empty__.csv': 'k,n\n ,1\nNA,2\n', '0.csv': 'k,n\n0,3\n' },
    ],
    ['--by k', 'k\n', {}],
  ];
  for (const [args, stdin, files] of results) t.strictSame(await split(t, args, stdin), files, args);
});

tap.test('a failure leaves no folder, and replaces none', async (t) => {
  t.match(await split(t, '--by n:num', 'n\n1\nx\n'), { code: 2, stderr: /stdin:3: /, left: { length: 0 } });
  t.match(await split(t, '--by n --to csv.bz2', ''), { code: 2, stderr: /\.bz2 is not supported/ });
  t.match(await split(t, '--by n --to xml', ''), { code: 2, stderr: /--to must be one of csv, .*\.gz/ });

  const cwd = folderWith(t, { 'in.csv': 'k\na\n', 'out/old.csv': 'k\nb\n' });
  const run = (args) => spillway(`split --by k -o out ${args}`, { cwd });
  t.match(await run('in.csv'), { code: 2, stderr: /out already exists.*--overwrite/ });
  t.match(await run('out/old.csv --overwrite'), { code: 2, stderr: /would remove out\/old\.csv/ });
  t.match(await run('in.csv --overwrite --rejects out/bad'), { code: 2, stderr: /would remove out\/bad/ });
  t.match(await run('. --overwrite'), { code: 2, stderr: /would remove out\/old\.csv/ });
  const joined = from([{ k: 'b' }]).join(read(join(cwd, 'out/old.csv')), { on: 'k' });
  await t.rejects(joined.split(join(cwd, 'out'), { by: 'k', overwrite: true }), /would remove .*old\.csv/);
  t.has(await spillway('split --by k:num -o a/b/c in.csv', { cwd }), { code: 2 });
  t.notOk(existsSync(join(cwd, 'a')));
  t.match(await run('in.csv --overwrite --where k.no.no'), { code: 2 });
  t.strictSame(filesIn(cwd), { 'in.csv': 'k\na\n', 'out/old.csv': 'k\nb\n' });
  t.match(await spillway('split --by k -o . in.csv', { cwd }), { code: 2, stderr: /a folder of its own/ });
  t.has(await run('in.csv --overwrite'), { code: 0 });
  rmSync(join(cwd, 'out/a.csv'));
  t.has(await run('in.csv'), { code: 0 }, 'an empty folder has nothing to lose');
  t.strictSame(filesIn(cwd), { 'in.csv': 'k\na\n', 'out/a.csv': 'k\na\n' });
});

tap.test('a file that comes into an empty folder during the run is kept', async (t) => {
  const folder = join(folderWith(t), 'out');
  mkdirSync(folder);
  const rows = from([{ k: 1 }]).filter(() => (writeFileSync(join(folder, 'mine'), 'x'), true));
  await t.rejects(rows.split(folder, { by: 'k' }), /is no longer empty/);
  t.strictSame(filesIn(folder), { mine: 'x' });
});

tap.test('64 descriptors are enough, and a full disk leaves nothing', { skip: notLinux }, async (t) => {
  const cwd = folderWith(t);
  const numbers = (count) => `(echo n; seq ${count}) | spillway split`;
  t.has(
    await shell(`ulimit -n 64; ${numbers(3000)} --by n -o many --to csv.gz && ls many | wc -l`, { cwd }),
    { stdout: '3000\n', stderr: '' },
  );
  t.match(await shell(`ulimit -f 20; ${numbers(50_000)} --set 'k=n > 5' --by k -o full`, { cwd }), {
    code: 2,
    stderr: /cannot write full: .*free some space/,
  });
  t.strictSame(readdirSync(cwd), ['many']);
});

tap.test('a chain splits items, and calls a key once for each', async (t) => {
  const folder = (name) => join(cwd, name);
  let calls = 0;
  await read(Buffer.from('n\n1\n2\n3\n')).split(folder('turns'), {
    by: () => (calls++ % 2 ? 'test' : 'train'),
    hive: true,
  });
  t.strictSame(filesIn(folder('turns')), {
    'key=test/part-00000.csv': 'n\n2\n',
    'key=train/part-00000.csv': 'n\n1\n3\n',
  });
  await read(Buffer.from('n,x\n1.50,NA\n1.50,2\n')).split(folder('kept'), { by: ({ n }) => new Date(n * 2) });
  t.strictSame(filesIn(folder('kept')), { '1970-01-01T00%3A00%3A00.003Z.csv': 'n,x\n1.50,NA\n1.50,2\n' });
  await read(Buffer.from('ab\nb\nac\n'), { format: 'lines' }).split(folder('lines'), {
    by: (line) => line[0],
  });
  t.strictSame(filesIn(folder('lines')), { 'a.txt': 'ab\nac\n', 'b.txt': 'b\n' });
  await from([{ at: new Date(0) }, { at: null, x: 1 }]).split(folder('days'), {
    by: 'at:day',
    format: 'csv',
  });
  t.strictSame(filesIn(folder('days')), {
    '1970-01-01.csv': 'at,x\n1970-01-01T00:00:00.000Z,\n',
    '__empty__.csv': 'at,x\n,1\n',
  });

  const aborted = new AbortController();
  const rows = from(
    Array.from({ length: 5000 }, (_, n) => ({ n })),
    { signal: aborted.signal },
  );
  const timer = setInterval(
    () =>
      readdirSync(cwd).some((name) => name.startsWith('.') && readdirSync(folder(name)).length > 0) &&
      aborted.abort(),
    1,
  );
  await t.rejects(
    rows.split(folder('cut'), { by: 'n' }).finally(() => clearInterval(timer)),
    { name: 'AbortError' },
  );
  t.notOk(existsSync(folder('cut')) || readdirSync(cwd).some((name) => name.startsWith('.')));
});
