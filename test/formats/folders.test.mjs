// A folder as one table: which files it stands for, and the columns that its K=VALUE folders give.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import fc from 'fast-check';
import tap from 'tap';
import { from, read, runJob } from 'spillway';
import { LISTED, LISTING } from '../job/support.mjs';
import { parquet, INT32, STRING, typesOf } from '../parquet/support.mjs';
import { folderWith, spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';

tap.test('commands, chains and jobs list a folder alike', async (t) => {
  const cwd = folderWith(t, { ...LISTING, 'copy.mjs': 'export default { map: (line, emit) => emit(line) }' });
  const expected = LISTED.map((line) => `${line}\n`).join('');
  for (const command of ['cat --format lines', 'sort', 'run copy.mjs'])
    t.has(await spillway(`${command} lake`, { cwd }), { stdout: expected, stderr: '' }, command);
  t.strictSame(await read(join(cwd, 'lake'), { format: 'lines' }).toArray(), LISTED);
});

tap.test('a folder with only skipped files is an error, unless a job has finished it', async (t) => {
  const cwd = folderWith(t, {
    'a/_rows.csv': 'k\n1\n',
    'a/in/.hidden': '',
    'b/_SUCCESS': '',
    'b/_logs': 'x',
  });
  t.match(await spillway('cat a', { cwd }), { code: 2, stderr: /^spillway: a: .*start with _ or \./ });
  t.has(await spillway('cat b', { cwd }), { code: 0, stdout: '', stderr: '' });
  t.equal((await spillway('cat a/_rows.csv', { cwd })).stdout, 'k\n1\n');
});

const PARTS = {
  csv: (id) => `id\n${id}\n`,
  tsv: (id) => `id\n${id}\n`,
  ndjson: (id) => `{"id":${id}}\n`,
  json: (id) => `[{"id":${id}}]`,
  parquet: (id) => parquet({ id: [INT32, [id]] }),
};

for (const [format, part] of Object.entries(PARTS)) {
  tap.test(`K=VALUE folders of ${format} give columns`, async (t) => {
    const cwd = folderWith(t, {
      [`env=test/lake/_day=10/city=a%2Fb%2C é/0.${format}`]: part(1),
      [`env=test/lake/_day=9/city=__HIVE_DEFAULT_PARTITION__/0.${format}`]: part(2),
      [`env=test/lake/_day=9/city=__empty__/0.${format}`]: part(3),
    });
    const output = async (args) => (await spillway(`${args} env=test/lake --to ndjson`, { cwd })).stdout;
    t.equal(
      await output('sort --by _day,id'),
      '{"id":2,"_day":9,"city":null}\n{"id":3,"_day":9,"city":null}\n{"id":1,"_day":10,"city":"a/b, é"}\n',
    );
    t.equal(await output('group --by _day --agg sum:id'), '{"_day":9,"sum_id":5}\n{"_day":10,"sum_id":1}\n');
    t.equal(await output('cat --where _day>9 --select city'), '{"city":"a/b, é"}\n');

    const seen = [];
    const job = { input: format, map: (row) => void seen.push([row._day, row.city ?? '']) };
    await runJob(job, { input: join(cwd, 'env=test/lake'), output: join(cwd, 'out') });
    t.strictSame(seen, [
      ['10', 'a/b, é'],
      ['9', ''],
      ['9', ''],
    ]);
  });
}

tap.test("a file's own column comes before its folder's", async (t) => {
  const cwd = folderWith(t, {
    'csv/k=a/0.csv': 'k,n\nA,1\n',
    'ndjson/k=a/0.ndjson': '{"k":"A","n":1}\n',
    'parquet/k=a/0.parquet': parquet({ k: [STRING, ['A']], n: [INT32, [1]] }),
  });
  for (const folder of ['csv', 'ndjson', 'parquet'])
    t.strictSame(await read(join(cwd, folder)).toArray(), [{ k: 'A', n: 1 }], folder);
});

property(
  tap,
  'a split with Hive names is read back whole',
  {
    runs: 24,
    seed: fc.nat(),
    format: fc.constantFrom('csv', 'ndjson', 'parquet', 'parquet'),
    by: fc.constantFrom('word', 'n,word', 'word:nocase', 'code,flag', 'at:month,n'),
  },
  async ({ seed, format, by }) => {
    const { list, pick } = randomSource(seed);
    const rows = list(60, (id) => ({
      id,
      word: pick([
        'a',
        'A',
        'é',
        'a/b=c',
        '%41',
        '__empty__',
        '__HIVE_DEFAULT_PARTITION__',
        '北',
        'x.',
        null,
      ]),
      n: pick([1, -2, 30, null]),
      code: pick(['007', '7', 'x']),
      flag: pick(format === 'csv' ? ['on', 'off'] : [true, false]),
      at: pick(['2026-01-31', '2026-02-01']),
    }));
    const folder = join(folderWith(tap), 'out');
    await from(rows).split(folder, { by, hive: true, format });
    const back = await read(folder)
      .sort({ by: 'id' })
      .select(...Object.keys(rows[0]))
      .toArray();
    assert.deepEqual(back, rows);
  },
);

tap.test('Parquet parts leave out the columns of their folders, which come back in place', async (t) => {
  const cwd = folderWith(t, {
    'a.parquet': parquet({ k: [INT32, [1, null]], code: [STRING, ['7', '8']], v: [INT32, [5, 6]] }),
  });
  await spillway('split --by k,code --hive -o out a.parquet', { cwd });
  t.strictSame(typesOf(join(cwd, 'out/k=__HIVE_DEFAULT_PARTITION__/code=8/part-00000.parquet')), {
    v: 'INT32',
  });
  await spillway('cat out -o b.parquet', { cwd });
  t.strictSame(Object.entries(typesOf(join(cwd, 'b.parquet'))), [
    ['k', 'INT32'],
    ['code', 'UTF8'],
    ['v', 'INT32'],
  ]);
  t.strictSame(await read(join(cwd, 'out/k=1')).toArray(), [{ k: 1, code: '7', v: 5 }]);
});
