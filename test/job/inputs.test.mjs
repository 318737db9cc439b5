// Jobs with several inputs, compressed parts, and jobs within a chain.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import tap from 'tap';
import { defineJob, from, Monitor, read, runJob, schema, t as types } from 'spillway';
import sessions from '../../examples/sessions-job.mjs';
import wordCount from '../../examples/word-count-job.mjs';
import { folderWith, ROOT, spillway } from '../support/command.mjs';
import { compareText } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { example, filesIn, outputOf, streamOf } from './support.mjs';

const textOf = (lines) => lines.map((line) => `${line}\n`).join('');

property(
  tap,
  'a reduce-side join equals one in memory',
  { runs: 4, seed: fc.nat(), parallel: fc.constantFrom(1, 2), memory: fc.constantFrom('64K', '8M') },
  async ({ seed, ...resources }) => {
    const { list, below } = randomSource(seed);
    const clicks = list(3000, (i) => ({ user: `u${below(300)}`, ts: i, path: `/${below(9)}` }));
    const folder = folderWith(tap, {
      'a.ndjson': textOf(clicks.slice(0, 2000).map((click) => JSON.stringify(click))),
      'b/c.ndjson.gz': gzipSync(textOf(clicks.slice(2000).map((click) => JSON.stringify(click)))),
    });
    const users = streamOf(textOf(['name;user', ...list(200, (i) => `name ${i};u${i}`)]));
    const inputs = { clicks: [join(folder, 'a.ndjson'), join(folder, 'b')], users };
    const expected = clicks
      .sort((a, b) => compareText(a.user, b.user))
      .map(({ user, ts, path }) => [user, user.slice(1) < 200 ? `name ${user.slice(1)}` : '', ts, path]);
    assert.equal(
      await outputOf(example('join'), { ...resources, inputs, splitSize: '20K' }),
      textOf(['user,name,ts,path', ...expected]),
    );
  },
);

const NAMED = `export default { inputs: {
  plain: { map: (line, emit, { file }) => emit(file, line) },
  typed: { format: 'csv', options: { types: 'n:num', skip: 1 }, map: ({ n }, emit) => emit(n + 1) } } };`;

tap.test('each input has its own format and options, and they are read in the order given', async (t) => {
  const cwd = folderWith(t, {
    'job.mjs': NAMED,
    'a=b': 'x\n',
    c: 'title\nn\n1\n',
    'one.mjs': 'export default { map: (line, emit) => emit(line) }',
  });
  const { stdout } = await spillway('run job.mjs plain=a=b typed=c plain=-', { cwd, stdin: 'y\n' });
  t.equal(stdout, 'a=b\tx\n2\nstdin\ty\n');
  t.has(await spillway('run one.mjs a=b', { cwd }), { code: 0, stdout: 'x\n' });

  const mistakes = {
    'plain=c': 'the input "typed" is missing',
    'plain=c typed=c other=c': 'there is no input named "other"',
    'plain=c c': 'the input "c" needs a name',
  };
  for (const [operands, problem] of Object.entries(mistakes)) {
    const stderr = `spillway: ${problem}; the job's inputs are plain, typed, as in plain=FILE typed=FILE\n`;
    t.has(await spillway(`run job.mjs ${operands}`, { cwd }), { code: 2, stderr });
  }
  t.match(await spillway('run job.mjs plain=- typed=c --rejects c', { cwd }), {
    code: 2,
    stderr: /would replace c;/,
  });
  t.match(await spillway('run job.mjs plain=- typed=-', { cwd }), { code: 2, stderr: /read only once/ });
  await t.rejects(
    runJob(join(cwd, 'job.mjs'), { inputs: { plain: [] } }),
    /"typed" is missing.*inputs: { plain: path/,
  );
  await t.rejects(runJob(wordCount, { inputs: { a: 'a' } }), /has no name/);
});

tap.test('inputs that cannot work are refused', async (t) => {
  const map = () => {};
  t.throws(() => defineJob({ inputs: { a: { map } }, map }), /has no map of its own/);
  t.throws(() => defineJob({ inputs: {} }), /inputs must be such as/);
  t.throws(
    () => defineJob({ inputs: { a: { format: 'csv' } } }),
    /the map of the input "a" must be a function/,
  );
  t.throws(() => defineJob({ inputs: { a: { map, input: 'csv' } } }), /the input "a" has no option "input"/);
  t.throws(() => defineJob({ inputs: { 'a=b': { map } } }), /without "="/);
});

tap.test('parts are written in each compression, and read again', async (t) => {
  const text = textOf(randomSource(1).list(30_000, (i) => `word${i}`));
  const cwd = folderWith(t, { in: text, 'copy.mjs': 'export default { map: (line, emit) => emit(line) }' });
  for (const ending of ['gz', 'zst', 'br', 'deflate']) {
    await spillway(`run copy.mjs in --split-size 200K --parallel 2 --to ${ending} -o ${ending}`, { cwd });
    t.strictSame(readdirSync(join(cwd, ending)), [
      '_SUCCESS',
      `part-m-00000.${ending}`,
      `part-m-00001.${ending}`,
    ]);
    t.ok((await spillway(`run copy.mjs ${ending}`, { cwd })).stdout === text, ending);
  }
  await runJob(join(cwd, 'copy.mjs'), {
    input: join(cwd, 'in'),
    output: join(cwd, 'plain'),
    splitSize: '200K',
  });
  await runJob(
    { map: (line, emit) => emit(line), output: 'lines.gz' },
    { input: join(cwd, 'in'), output: join(cwd, 'one'), splitSize: '200K' },
  );
  t.strictSame(filesIn(join(cwd, 'one')), filesIn(join(cwd, 'gz')));
  t.strictSame(
    gunzipSync(readFileSync(join(cwd, 'gz/part-m-00001.gz'))),
    readFileSync(join(cwd, 'plain/part-m-00001')),
  );
  const { bytes } = await spillway('run copy.mjs --to ndjson.gz', { cwd, stdin: 'a\n' });
  t.equal(`${gunzipSync(bytes)}`, '"a"\n');
  t.match(await spillway('run copy.mjs in --to=csv.bz2', { cwd }), {
    code: 2,
    stderr: /\.bz2 is not supported/,
  });
});

tap.test('a chain through a job gives what a run of it writes', async (t) => {
  const input = join(ROOT, 'examples/data/clicks.ndjson');
  const options = { params: { minutes: '10' }, partitions: 3 };
  const monitor = new Monitor();
  const results = await read(input, { monitor }).run(sessions, options).toArray();
  t.equal(
    textOf(results.map((result) => JSON.stringify(result))),
    await outputOf({ ...sessions, output: 'ndjson' }, { ...options, input }),
  );
  t.ok(results[0].start instanceof Date);
  t.has(monitor.counters, { records: 6, mapIn: 6, reduceOut: results.length });
});

tap.test('a job in a chain may reuse its objects, has its hooks, and can be left early', async (t) => {
  const reused = { list: [] };
  const job = {
    setup: ({ emit }) => emit('start'),
    map(count, emit) {
      for (let i = 0; i < count; i++) emit(((reused.list[0] = i), reused));
    },
    cleanup: ({ emit }) => emit('key', 'value'),
  };
  const slowly = from([2])
    .run(job)
    .map(async (row) => row);
  t.strictSame(await slowly.toArray(), [
    'start',
    { list: [0] },
    { list: [1] },
    { key: 'key', value: 'value' },
  ]);
  t.strictSame(await from([9, 9]).run(job).take(2).toArray(), ['start', { list: [0] }]);

  const counts = from(
    Array.from({ length: 20_000 }, (_, i) => `w${i}`),
    { memory: '64K' },
  ).run(wordCount);
  t.strictSame(await counts.take(1).toArray(), ['w0\t1']);
  for await (const line of counts) if (t.equal(line, 'w0\t1')) break;
  await t.rejects(counts.map(() => assert.fail('later')).toArray(), { code: 'ERR_SPILLWAY_CALLBACK' });
});

tap.test("a chain names the row at which a job's code failed", async (t) => {
  const input = join(folderWith(t, { 'a.csv': 'n\n1\n2\n' }), 'a.csv');
  const job = { schema: schema({ key: types.int32 }), map: ({ n }, emit) => emit(3 / n), *reduce() {} };
  await t.rejects(read(input).run(job).toArray(), { code: 'ERR_SPILLWAY_JOB', file: input, line: 3 });
  t.throws(() => from([]).run('job.mjs'), /import that module/);
  t.throws(() => from([]).run({ inputs: { a: { map() {} }, b: { map() {} } } }), /a chain is one input/);
});
