import fs from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { folderWith, ROOT, run, shell, spillway } from '../support/command.mjs';
import { notLinux } from '../support/leaks.mjs';
import { example, filesIn, jobFile, textIn } from './support.mjs';

tap.jobs = 2;
const WORD_COUNT = example('word-count');
const source = fs.readFileSync(WORD_COUNT, 'utf8');

tap.test("a job's import of the package works from any folder, on any thread", async (t) => {
  const cwd = folderWith(t, {
    'job.mjs': `import 'spillway/hadoop';\n${source}`,
    'job.cjs': source
      .replace(/import (.*) from 'spillway'/, "const $1 = require('spillway')")
      .replace('export default', 'module.exports ='),
  });
  for (const job of ['job.mjs --parallel 2', 'job.cjs'])
    t.has(await spillway(`run ${job}`, { cwd, stdin: 'b a b' }), {
      code: 0,
      stdout: 'a\t1\nb\t2\n',
      stderr: '',
    });
});

tap.test('a job in TypeScript runs where Node can load it', async (t) => {
  const cwd = folderWith(t, { 'job.mts': source.replace('(line, emit)', '(line: string, emit)') });
  const result = await spillway('run job.mts --parallel 2', { cwd, stdin: 'a' });
  t.match(
    result,
    process.features.typescript
      ? { stdout: 'a\t1\n' }
      : { code: 2, stderr: /cannot load TypeScript.*--import tsx/ },
  );
});

tap.test('--parallel runs both phases on workers, and what they print arrives', async (t) => {
  const job = `import { isMainThread } from 'node:worker_threads';
    import job from ${JSON.stringify(WORD_COUNT)};
    export default { ...job, cleanup({ phase, params, count }) {
      count(params.name);
      for (const word of [phase, isMainThread]) console.error(word);
    } };`;
  const cwd = folderWith(t, { 'job.mjs': job, in: 'a\n' });
  const { stderr } = await spillway('run job.mjs in --parallel 2 --param name=a=b --stats', { cwd });
  t.match(stderr, /^map\nfalse\nreduce\nfalse\n\{.*"custom":\{"a=b":2\}\}\n$/);
});

tap.test('an existing folder is refused, and replaced only by success', async (t) => {
  const cwd = folderWith(t, { 'real/old': 'bad\nb\n' });
  fs.chmodSync(join(cwd, 'real'), 0o750);
  fs.symlinkSync('real', join(cwd, 'out'));
  const onItself = (job, ...flags) => spillway(['run', job, 'out', '-o', 'out', ...flags], { cwd });
  t.match(await onItself(WORD_COUNT), { code: 2, stderr: /^spillway: out already exists.*--overwrite\n$/ });
  t.match(await onItself(jobFile('faulty'), '--overwrite', '--param', 'where=map'), {
    code: 2,
    stderr: /^spillway: out\/old:1: map failed: boom\nRangeError: boom\n +at .*faulty\.mjs:/,
  });
  t.strictSame(filesIn(join(cwd, 'out')), { old: 'bad\nb\n' });
  t.has(await onItself(WORD_COUNT, '--overwrite'), { code: 0, stdout: '', stderr: '' });
  t.strictSame(filesIn(join(cwd, 'real')), { _SUCCESS: '', 'part-r-00000': 'b\t1\nbad\t1\n' });
  t.strictSame([fs.readdirSync(cwd), fs.statSync(join(cwd, 'real')).mode & 0o777], [['out', 'real'], 0o750]);
});

tap.test('a mistake gets one line, with the way out', async (t) => {
  const cwd = folderWith(t, {
    'in.txt': 'a\n',
    'empty.mjs': '',
    'syntax.mjs': '\nexport default {{',
    'typo.mjs': 'export default { mapper() {} }',
    'lost.mjs': "import './gone.mjs'",
  });
  const mistakes = {
    run: /a job is needed/,
    'run none.mjs': /cannot read the job none\.mjs: no such file/,
    'run in.txt': /name the job first/,
    'run empty.mjs': /empty\.mjs: .*export default defineJob/,
    'run typo.mjs': /typo\.mjs: a job has no member "mapper"/,
    'run syntax.mjs': /syntax\.mjs:2: syntax error/,
    'run lost.mjs': /Cannot find module .*gone\.mjs/,
    'run JOB none.txt -o out': /cannot read none\.txt/,
    'run JOB --param x': /NAME=VALUE/,
    'run JOB -o in.txt --overwrite': /in\.txt is a file/,
    'run JOB -o . --overwrite': /would remove/,
  };
  for (const [args, message] of Object.entries(mistakes)) {
    const { code, stderr } = await spillway(
      args.split(' ').map((arg) => (arg === 'JOB' ? WORD_COUNT : arg)),
      { cwd },
    );
    t.match([code, stderr, stderr.split('\n').length], [2, message, 2], args);
  }
  t.equal(fs.readdirSync(cwd).length, 5);
});

tap.test('a job that ends the process in its own way does not pass for success', async (t) => {
  const cwd = folderWith(t);
  for (const [how, stderr] of [
    ['exit', /called process\.exit\(0\)/],
    ['hang', /never settles/],
    ['later', /job failed: boom/],
  ])
    t.match(
      await spillway(['run', jobFile('faulty'), '-o', 'out', '--param=where=map', `--param=how=${how}`], {
        cwd,
        stdin: 'bad',
      }),
      { code: 2, stderr },
    );
  t.strictSame(fs.readdirSync(cwd), []);
});

tap.test('output may be a pipe that closes early, or /dev/stdout', { skip: notLinux }, async (t) => {
  const script =
    'seq 200000 | spillway run "$JOB" --param pattern=. -o /dev/stdout | head -1; echo "${PIPESTATUS[1]}"';
  t.has(await shell(script, { env: { JOB: example('grep') } }), { stdout: 'stdin:1:1\n0\n', stderr: '' });
});

tap.test(
  'thousands of partitions need few descriptors, and little address space',
  { skip: notLinux },
  async (t) => {
    const words = Array.from({ length: 300 }, (_, i) => `${1000 + i}`);
    const cwd = folderWith(t, { in: words.join('\n'), 'job.mjs': source });
    for (const [limit, partitions] of [
      ['-n 64', 2000],
      ['-v 4000000', 3],
    ]) {
      const script = `ulimit ${limit}; spillway run job.mjs in -o out --overwrite --split-size 100 --partitions ${partitions} --total-order --parallel 8`;
      t.has(await shell(script, { cwd }), { code: 0, stderr: '' });
      t.equal(fs.readdirSync(join(cwd, 'out')).length, partitions + 1);
      t.equal(textIn(join(cwd, 'out')), words.map((word) => `${word}\t1\n`).join(''));
    }
  },
);

tap.test('the library starts workers from a script given with --input-type', async (t) => {
  const script = `import { runJob } from 'spillway'; await runJob(${JSON.stringify(WORD_COUNT)}, { parallel: 2 });`;
  t.has(await run([process.execPath, '--input-type=module', '-e', script], { cwd: ROOT, stdin: 'a' }), {
    code: 0,
    stdout: 'a\t1\n',
  });
});
