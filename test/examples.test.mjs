import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import tap from 'tap';
import { folderWith, ROOT, shell } from './support/command.mjs';

const example = async (command, stdin) =>
  (await shell(`"$0" examples/${command}`, { cwd: ROOT, stdin })).stdout;

function report(orders) {
  const lines = Object.entries(orders).flatMap(([name, rows]) => [
    name,
    `  typed key: ${rows} \\(compareTo calls: 0 sorting, 0 merging, 0 grouping\\)`,
    `  key class: ${rows} \\(compareTo calls: [1-9]\\d* sorting, 0 merging, 5 grouping\\)`,
  ]);
  return new RegExp(`^${lines.join('\n')}\n$`);
}

tap.test("two columns come out as Hadoop's five rows", async (t) => {
  const expected = report({
    'ascending, ascending': '1 1, 1 2, 2 2, 3 0, 3 2',
    'descending, ascending': '3 0, 3 2, 2 2, 1 1, 1 2',
    'ascending, descending': '1 2, 1 1, 2 2, 3 2, 3 0',
  });
  t.match(await example('two-columns.mjs'), expected);
  const longs = await example(
    `two-columns.mjs '${folderWith(t, { pairs: '4294967296\t0\n3000000000\t0\n1\t0\n0\t0\n' })}/pairs'`,
  );
  t.match(longs, /^ascending, ascending\n( {2}.*: 0 0, 1 0, 3000000000 0, 4294967296 0 .*\n){2}/);
});

tap.test('word count', async (t) => t.equal(await example('word-count.mjs', 'b a  b\nb\n'), 'a\t1\nb\t3\n'));

tap.test('sessions', async (t) => {
  const sessions = (await example('sessions.mjs < examples/data/clicks.ndjson'))
    .trim()
    .split('\n')
    .map(JSON.parse);
  t.strictSame(
    sessions.map(
      ({ user, start, end, landing, clicks }) =>
        `${user} ${start.slice(11, 16)}-${end.slice(11, 16)} ${landing} ${clicks}`,
    ),
    ['u1 09:00-09:25 / 3', 'u1 14:00-14:00 /docs 1', 'u2 09:00-09:05 / 2'],
  );
});

tap.test('ETL', async (t) =>
  t.equal(await example('etl.mjs'), 'country,orders,revenue\nIndia,1,12\nNorway,1,49.9\nPeru,2,0.3\n'),
);

tap.test('the chains in TypeScript give the same as the stages', async (t) => {
  for (const [name, input] of [
    ['etl', 'examples/data/orders.ndjson.gz examples/data/cities.csv'],
    ['sessions', '< examples/data/clicks.ndjson'],
  ]) {
    const SCRIPT = transformSync(readFileSync(join(ROOT, `examples/${name}.mts`), 'utf8'), {
      loader: 'ts',
    }).code;
    const { stdout } = await shell(`"$0" --input-type=module -e "$SCRIPT" script ${input}`, {
      cwd: ROOT,
      env: { SCRIPT },
    });
    t.equal(stdout, await example(`${name}.mjs ${input}`));
  }
});

tap.test('the reduce-side join, and the key class as a job', async (t) => {
  const run = async (args) => (await shell(`spillway run ${args}`, { cwd: join(ROOT, 'examples') })).stdout;
  const joined = (await run('join-job.mjs clicks=data/clicks.ndjson users=data/users.csv')).split('\n');
  t.strictSame(
    joined.map((row) => row.replace(/,2026.*Z/, '')),
    [
      'user,name,ts,path',
      'u1,Ada,/docs',
      'u1,Ada,/pricing',
      'u1,Ada,/',
      'u1,Ada,/signup',
      'u2,Bo,/pricing',
      'u2,Bo,/',
      '',
    ],
  );
  t.equal(await run('two-columns-job.mjs data/pairs.tsv'), '1\t2\n1\t1\n2\t2\n3\t2\n3\t0\n');
});
