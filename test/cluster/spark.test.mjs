// Jobs on a real cluster, against the same jobs run locally. Each submission costs many seconds, so
// each tries many things at once.
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import tap from 'tap';
import { Monitor, runJob } from 'spillway';
import { example, filesIn, jobFile, traceInput } from '../job/support.mjs';
import { BIN, folderWith, ROOT, shell, spillway, start } from '../support/command.mjs';
import { randomSource } from '../support/property.mjs';

const SPARK = ['--engine', 'spark', '--master', process.env.SPARK_MASTER];
const env = { LC_ALL: process.env.LC_ALL };
const random = randomSource(6);
const lines = (count, make) => random.list(count, (i) => `${make(i)}\n`).join('');

function countersOf({ stderr }) {
  const { bytesRead, rejected, mapIn, mapOut, reduceIn, reduceOut, groups, custom } = JSON.parse(
    stderr.trim().split('\n').at(-1),
  );
  return { bytesRead, rejected, mapIn, mapOut, reduceIn, reduceOut, groups, custom };
}

async function sameAsLocal(t, cwd, args, { output = 'spark', more = [] } = {}) {
  const local = await spillway(['run', ...args, '--stats', '-o', 'local'], { cwd });
  const spark = await spillway(['run', ...args, '--stats', '-o', output, ...SPARK, ...more], { cwd, env });
  if (!t.match([local, spark], [{ code: 0 }, { code: 0, stdout: /^$/, stderr: /"mapIn"/ }])) return;
  t.strictSame(filesIn(join(cwd, output)), filesIn(join(cwd, 'local')));
  t.strictSame(countersOf(spark), countersOf(local));
}

tap.test('word count: a folder with gzip, empty and split files, and a total order', async (t) => {
  const text = () => lines(4000, () => random.text(30, ['a', 'b', 'é', ' ', ' ', '\t', '\r']));
  const cwd = folderWith(t, {
    'books/a': text(),
    'books/b/c.gz': gzipSync(text()),
    'books/empty': '',
    'books/_skipped': 'x',
  });
  await sameAsLocal(t, cwd, [
    example('word-count'),
    'books',
    '--split-size',
    '40K',
    '--partitions',
    '3',
    '--total-order',
  ]);
});

tap.test('sessions: NDJSON, a secondary sort, and names that a shell or SQL would trip on', async (t) => {
  const name = `it's "$(touch x)"; -- é %20 #?*,[a]:b`;
  const clicks = lines(3000, (i) =>
    JSON.stringify({
      user: `u${random.below(50)}`,
      ts: new Date(random.below(9000) * 1000),
      path: `/${i},"`,
    }),
  );
  const cwd = folderWith(t, { [`${name}.ndjson`]: clicks, [`${name}/old`]: '' });
  const args = [
    example('sessions'),
    `${name}.ndjson`,
    '--param',
    'minutes=2',
    '--param',
    `x=${name}`,
    '--partitions',
    '3',
  ];
  await sameAsLocal(t, cwd, args, { output: name, more: ['--overwrite'] });
  t.equal(fs.readdirSync(cwd).length, 3);
});

tap.test(
  'CSV, any bytes as keys and the order of arrival survive a retry and a killed executor',
  async (t) => {
    const marks = folderWith(t);
    const cwd = folderWith(t, { 'in.csv': `${traceInput(random, 4000).csv}61,1,too,many\n` });
    const args = [
      jobFile('mishaps'),
      'in.csv',
      '--split-size',
      '30K',
      '--partitions',
      '4',
      '--rejects',
      'rejects',
    ];
    await sameAsLocal(t, cwd, args, { more: ['--param', `marks=${marks}`] });
    t.strictSame(fs.readdirSync(marks), ['killed', 'thrown']);
    t.equal(fs.readFileSync(join(cwd, 'rejects'), 'utf8'), '61,1,too,many\n');
  },
);

tap.test('equal keys without a combiner keep their order of arrival', async (t) => {
  const cwd = folderWith(t, { 'a.csv': traceInput(random, 3000).csv, 'b.csv': traceInput(random, 500).csv });
  await sameAsLocal(t, cwd, [jobFile('trace'), 'b.csv', 'a.csv', '--split-size', '30K']);
});

tap.test('a reduce task keeps its runs through a garbage collection', async (t) => {
  const job = `import { setFlagsFromString } from 'node:v8';
    import { runInNewContext } from 'node:vm';
    import { schema, t } from 'spillway';
    setFlagsFromString('--expose-gc');
    let collected = false;
    export default {
      schema: schema({ key: t.text, value: t.text }),
      map: (line, emit) => emit(line, line.repeat(40)),
      async *reduce(key) {
        if (!collected) await new Promise((resolve) => setTimeout(resolve, 100, runInNewContext('gc')()));
        collected = true;
        yield key;
      },
    };`;
  const cwd = folderWith(t, { 'job.mjs': job, in: lines(50_000, () => random.below(1e9)) });
  await sameAsLocal(t, cwd, ['job.mjs', 'in', '--partitions', '1', '-S', '4M']);
});

const pairs = () =>
  lines(6000, () => `${random.pick([0, 3e9, 2 ** 32, random.below(40)])}\t${random.below(50)}`);

tap.test('a key class, into compressed parts', async (t) => {
  const args = [example('two-columns'), 'in', '--split-size', '20K', '--partitions', '3', '--to', 'zst'];
  await sameAsLocal(t, folderWith(t, { in: pairs() }), args);
});

tap.test(
  'a join of two formats, with a bundle, a setting and rejects of over 20M characters each',
  async (t) => {
    const long = 'x'.repeat(21e6);
    const cwd = folderWith(t, {
      'job.mjs': `export { default } from ${JSON.stringify(example('join'))}; globalThis.ballast = '${long}';`,
      'clicks.ndjson': lines(3000, (i) =>
        i % 1000
          ? JSON.stringify({ user: `u${random.below(50)}`, ts: i, path: '/' })
          : `{${i}${i ? '' : long}`,
      ),
      'users.csv': `user,name\n${lines(40, (i) => `u${i},name ${i}`)}`,
    });
    const inputs = { users: join(cwd, 'users.csv'), clicks: join(cwd, 'clicks.ndjson') };
    async function run(output, more) {
      const rejected = [];
      const monitor = new Monitor({ onReject: ({ record }) => rejected.push(record.length) });
      const options = {
        inputs,
        output: join(cwd, output),
        partitions: 2,
        params: { long },
        monitor,
        ...more,
      };
      const { mapIn } = await runJob(join(cwd, 'job.mjs'), options);
      return { mapIn, rejected, parts: filesIn(options.output) };
    }
    const local = await run('local');
    t.has(local, { mapIn: 3037, rejected: [21e6 + 3, 6, 6] });
    t.strictSame(await run('spark', { engine: 'spark' }), local);
  },
);

tap.test("grep: a map-only job from a glob, between URIs of one of Hadoop's own file systems", async (t) => {
  const cwd = folderWith(t, {
    'logs/a': lines(9, (i) => i * 3),
    'logs/b/c': '1\n',
    'logs/_SUCCESS': '1\n',
    'out/old': '',
  });
  const mount = `spark.hadoop.fs.viewfs.mounttable.test.link./data=${pathToFileURL(cwd)}`;
  const args = [
    'run',
    example('grep'),
    'viewfs://test/data/logs/b',
    'viewfs://test/data/l?gs/{_*,[a]}',
    '-o',
    'viewfs://test/data/out',
    '--overwrite',
    '--param',
    'pattern=1',
  ];
  t.has(await spillway([...args, ...SPARK, '--conf', mount], { cwd, env }), { code: 0, stderr: '' });
  const found = (file, ...places) =>
    places.map((place) => `viewfs://test/data/logs/${file}:${place}\n`).join('');
  const visible = Object.entries(filesIn(join(cwd, 'out'))).filter(([name]) => !name.endsWith('.crc'));
  t.strictSame(Object.fromEntries(visible), {
    _SUCCESS: '',
    'part-m-00001': found('a', '5:12', '6:15', '7:18', '8:21'),
    'part-m-00000': found('b/c', '1:1'),
  });
  t.strictSame(fs.readdirSync(cwd), ['logs', 'out']);
});

tap.test("an error in the job is shown with its line and the user's stack", async (t) => {
  const cwd = folderWith(t, { in: `${lines(2000, (i) => i)}bad\n` });
  const args = [
    'run',
    jobFile('faulty'),
    'in',
    '-o',
    'out',
    '--split-size',
    '5K',
    '--param',
    'where=map',
    ...SPARK,
  ];
  const { code, stderr } = await spillway(args, { cwd, env });
  t.match(stderr, /^spillway: in:2001: map failed: boom\nRangeError: boom\n/);
  t.match(stderr, `(${jobFile('faulty')}:8:`);
  t.strictSame([code, fs.readdirSync(cwd)], [2, ['in']]);
});

tap.test('when the command is killed, the driver stops its tasks and clears up', async (t) => {
  const job = `import fs from 'node:fs';
    export default { map: (_line, _emit, { params }) => new Promise(() => setInterval(() => fs.writeFileSync(params.mark, \`\${process.pid}\`), 50)) };`;
  const cwd = folderWith(t, { in: 'a\n', 'job.mjs': job });
  const mark = join(folderWith(t), 'pid');
  const { child } = start(
    [process.execPath, BIN, 'run', 'job.mjs', 'in', '-o', 'out', '--param', `mark=${mark}`, ...SPARK],
    { cwd, env },
  );
  while (!fs.existsSync(mark) && child.exitCode === null) await setTimeout(100);
  child.kill('SIGKILL');
  await once(child, 'exit');
  // The task is gone once it no longer renews its mark.
  do {
    fs.rmSync(mark, { force: true });
    await setTimeout(1000);
  } while (fs.existsSync(mark) || fs.readdirSync(cwd).length > 2);
  t.strictSame(fs.readdirSync(cwd), ['in', 'job.mjs']);
});

tap.test('Parquet in and out: row groups as splits, and no empty part', async (t) => {
  const job = `export default { input: 'parquet', output: 'parquet', map: (row, emit) => (row.id < 139_990 ? undefined : emit(row)) };`;
  const cwd = folderWith(t, {
    'job.mjs': job,
    'a.ndjson': lines(140_000, (id) => JSON.stringify({ id, tags: [`${id}`] })),
  });
  await spillway('cat a.ndjson -o a.parquet', { cwd });
  await sameAsLocal(t, cwd, ['job.mjs', 'a.parquet', '--split-size', '30K']);
  // Only the last split has rows to give.
  t.match(fs.readdirSync(join(cwd, 'spark')).join(' '), /^_SUCCESS part-m-0000[1-9]\.parquet$/);
});

tap.test('Spark reads the Parquet that we write from CSV and from nested JSON', async (t) => {
  const nested = '{"u":{"n":"é","t":[1.5,null],"o":[{"x":true}]},"big":9007199254740993}';
  const cwd = folderWith(t, {
    'a.csv': 'n,x,long,day,at,s\n1,0.5,0.1234567890123456789,2026-03-01,2026-03-01T10:00:00.123Z,007\n',
    'b.ndjson': `${nested}\n`,
  });
  const query = ['a', 'b']
    .map((name) => `SELECT to_json(struct(*)) FROM parquet.\`${cwd}/${name}.parquet\`;`)
    .join('');
  const { stdout } = await shell(
    `spillway cat a.csv --types day:date,at:date -o a.parquet; spillway cat b.ndjson -o b.parquet
    "$SPARK_HOME/bin/spark-sql" --master local -S -c spark.sql.catalogImplementation=in-memory -c spark.sql.session.timeZone=UTC -e "$QUERY"`,
    { cwd, env: { QUERY: query, LC_ALL: 'C.UTF-8' } },
  );
  t.strictSame(stdout.match(/^\{.*/gm), [
    '{"n":1,"x":0.5,"long":0.1234567890123456789,"day":"2026-03-01","at":"2026-03-01T10:00:00.123Z","s":"007"}',
    nested,
  ]);
});

tap.test("the manual's snippets", async (t) => {
  const page = fs.readFileSync(join(ROOT, 'docs/spark.md'), 'utf8');
  const snippets = [...page.matchAll(/^```sh cluster\n([^]*?)^```\n\n```text\n([^]*?)^```/gm)];
  const cwd = folderWith(t);
  fs.symlinkSync(join(ROOT, 'examples'), join(cwd, 'examples'));
  t.equal(snippets.length, page.split('```sh cluster').length - 1);
  for (const [, script, stdout] of snippets)
    t.has(await shell(`set -e\n${script}`, { cwd, env }), { code: 0, stdout });
});

// The last, since it leaves the cluster with one worker.
tap.test('a raw comparator and a total order survive the loss of a worker in the shuffle', async (t) => {
  const marks = folderWith(t);
  const args = [jobFile('raw-pairs'), 'in', '--split-size', '20K', '--partitions', '2', '--total-order'];
  await sameAsLocal(t, folderWith(t, { in: pairs() }), args, { more: ['--param', `marks=${marks}`] });
  t.match(fs.readdirSync(marks), [/^executor/, /^executor/, 'killed']);
});
