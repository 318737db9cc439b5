// Files that change, pipes that close, and targets that cannot be renamed over.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import tap from 'tap';
import { runJob } from 'spillway';
import { BIN, folderWith, run, shell, spillway, start } from '../support/command.mjs';
import { notLinux } from '../support/leaks.mjs';
import { table } from './fixture.mjs';

if (notLinux) tap.plan(0, notLinux);
tap.jobs = 2;

const noNamespaces = spawnSync('unshare', ['-mpf', 'true']).status !== 0 && 'needs unshare';
const IDENTITY = 'export default { map(line, emit) { emit(line); } };';
const numbered = (word, count) => Array.from({ length: count }, (_, i) => `${word}${i}\n`).join('');

const CHANGES = {
  replaced(path, text) {
    fs.writeFileSync(`${path}.new`, text);
    fs.renameSync(`${path}.new`, path);
  },
  'cut short': (path) => fs.truncateSync(path, 60_000),
  // In place, since a worker might see a file that is written anew while it is still short.
  changed: (path, text) => fs.writeFileSync(path, text, { flag: 'r+' }),
  appended: (path) => fs.appendFileSync(path, 'more\n'),
};

for (const [change, apply] of Object.entries(CHANGES)) {
  tap.test(`a job whose input is ${change}`, async (t) => {
    const old = numbered('old', 100_000);
    for (const parallel of [1, 2]) {
      const cwd = folderWith(t, { 'job.mjs': IDENTITY, in: old });
      let written = '';
      const output = new Writable({
        write(bytes, _, done) {
          if (written === '') apply(join(cwd, 'in'), numbered('NEWER', 100_000));
          written += bytes;
          done();
        },
      });
      const job = runJob(join(cwd, 'job.mjs'), {
        input: join(cwd, 'in'),
        output,
        splitSize: '50K',
        parallel,
      });
      if (change === 'appended') t.ok(await job.then(() => written === old));
      else
        await t.rejects(job, {
          code: 'ERR_SPILLWAY_IO',
          message: `in: the file was ${change} during the run`,
        });
    }
  });
}

for (const command of ['sort', 'sort -m', 'group --by k', 'join --on k small.csv']) {
  tap.test(`an input changes between two reads: ${command}`, async (t) => {
    const input = `k\n${numbered('k', 100_000).split('\n').sort().join('\n').trim()}\n`;
    const preload = join(import.meta.dirname, 'change-at-read.mjs');
    const changed = (CHANGE) =>
      run([process.execPath, '--import', preload, BIN, ...command.split(' '), 'in.csv'], {
        cwd: folderWith(t, { 'in.csv': input, 'small.csv': 'k\nk99999\n' }),
        env: { CHANGE },
      });
    t.match(await changed('truncate'), { code: 2, stderr: 'in.csv: the file was cut short' });
    t.match(await changed('rewrite'), { code: 2, stderr: 'in.csv: the file was changed' });
    t.match(await changed('replace'), { code: 0, stdout: /k99999/ }, 'the file that was opened is read');
  });
}

tap.test('a file of /proc, which has no size, is read', async (t) =>
  t.match(await spillway('sort /proc/self/limits'), { code: 0, stdout: /Max open files/ }),
);

tap.test('nothing after a zero byte of gzip is dropped', async (t) => {
  const [a, b] = [gzipSync('a\n'), gzipSync('b\n')];
  const sorted = (...parts) =>
    spillway('sort in.gz', { cwd: folderWith(t, { 'in.gz': Buffer.concat(parts) }) });
  // The second size puts the next member at the very start of a read.
  for (const zeros of [1, 65536 - a.length, 200_000]) {
    t.has(await sorted(a, Buffer.alloc(zeros), b), { code: 0, stdout: 'a\nb\n' });
    t.has(await sorted(b, a, Buffer.alloc(zeros)), { code: 0, stdout: 'a\nb\n' });
  }
  t.match(await sorted(a, Buffer.from('text')), { code: 2, stderr: /in\.gz: cannot be read as gzip/ });
});

tap.test('only the main output may lose its reader', async (t) => {
  const cwd = folderWith(t, { 'in.csv': `n\n${numbered('bad', 30_000)}${numbered('', 30_000)}` });
  const piped = (flags) =>
    shell(`set -o pipefail; spillway sort --by n:num in.csv ${flags} | head -1`, { cwd });
  t.match(await piped('--rejects /dev/stdout -o out'), { code: 2, stderr: /\/dev\/stdout: broken pipe/ });
  t.strictSame(fs.readdirSync(cwd), ['in.csv']);
  t.match(await piped('--rejects bad'), { code: 0, stderr: /30000 rejected/ });
  t.ok(fs.readFileSync(join(cwd, 'bad'), 'utf8') === numbered('bad', 30_000));
});

tap.test('rejects wait for a slow reader', async (t) => {
  const { child, result } = start(
    ['bash', '-c', `"$0" "$1" sort --by n:num --rejects >(sleep 1.5; wc -l)`, process.execPath, BIN],
    { stdin: null },
  );
  let isTaken = false;
  child.stdin.end(`n\n${`${'x'.repeat(999)}\n`.repeat(40_000)}`, () => (isTaken = true));
  await new Promise((resolve) => setTimeout(resolve, 1200));
  t.notOk(isTaken, 'the input is not read into memory meanwhile');
  t.match(await result, { code: 0, stdout: /40000/ });
});

tap.test('two processes with one PID keep their own files', { skip: noNamespaces }, async (t) => {
  const cwd = folderWith(t);
  const name = 'x'.repeat(80);
  const sorts = [];
  for (const suffix of 'ab') {
    sorts.push(
      start(['unshare', '-pf', process.execPath, BIN, 'sort', '-o', name + suffix], { cwd, stdin: null }),
    );
    if (!sorts.at(-1).child.stdin.write(`${suffix}\n`.repeat(200_000)))
      await once(sorts.at(-1).child.stdin, 'drain');
  }
  t.equal(fs.readdirSync(cwd).length, 2);
  for (const { child } of sorts) child.stdin.end();
  t.match(await Promise.all(sorts.map(({ result }) => result)), [{ code: 0 }, { code: 0 }]);
  for (const suffix of 'ab')
    t.ok(fs.readFileSync(join(cwd, name + suffix), 'utf8') === `${suffix}\n`.repeat(200_000));
});

tap.test('an output that cannot be written is reported before any input has come', async (t) => {
  const cwd = folderWith(t);
  fs.symlinkSync('loop', join(cwd, 'loop'));
  for (const command of ['sort', 'sort -R', 'sort --by k', 'cat', 'group --by k'])
    for (const path of ['missing/out', 'loop'])
      t.match(await spillway(`${command} -o ${path}`, { cwd, stdin: null }), {
        code: 2,
        stderr: `spillway: cannot write ${path}`,
      });
});

tap.test('a target that is mounted', { skip: noNamespaces }, async (t) => {
  const cwd = folderWith(t, {
    in: 'b\na\n',
    file: 'old and longer',
    out: '',
    'data/old': '',
    'job.mjs': IDENTITY,
  });
  const mounted = (mounts, args) =>
    run(['unshare', '-m', 'bash', '-c', `${mounts}; "$0" "$1" ${args}`, process.execPath, BIN], {
      cwd,
      stdin: null,
    });
  t.has(await mounted('mount --bind file out', 'sort in -o out'), { code: 0, stderr: '' });
  t.equal(fs.readFileSync(join(cwd, 'file'), 'utf8'), 'a\nb\n');
  // Standard input never ends, so these can only have failed before the work.
  t.match(await mounted('mount --bind data data', 'run job.mjs -o data --overwrite'), {
    code: 2,
    stderr: /data cannot be replaced whole.*data\/result/,
  });
  t.match(await mounted('mount -o bind,ro data data; mount --bind file data/old', 'sort -o data/old'), {
    code: 2,
    stderr: /read-only.*use > in place of -o/,
  });
  t.strictSame(fs.readdirSync(cwd, { recursive: true }).sort(), [
    'data',
    'data/old',
    'file',
    'in',
    'job.mjs',
    'out',
  ]);
});

tap.test('a bad temp folder is reported before the first record, if it will be needed', async (t) => {
  const cwd = folderWith(t, { 'in.csv': table(3000).replace('\n', '\nx,bad\n'), 'few.csv': table(3) });
  for (const command of ['sort --by n:num in.csv', 'join --on n:num in.csv few.csv'])
    t.match(await spillway(`${command} -S 100K -T missing`, { cwd }), {
      code: 2,
      stderr: /temp file in missing.*-T/,
    });
  for (const command of ['sort in.csv', 'sort --limit 1 -S 100K in.csv', 'group -S 100K in.csv'])
    t.has(await spillway(`${command} -T missing`, { cwd }), { code: 0 }, command);
});

for (const [signal, job] of [
  ['SIGTERM', 'export default { map() { fs.writeSync(2, "looping"); for (;;); } };'],
  ['SIGINT', 'fs.writeSync(2, "looping"); for (;;) await null;'],
]) {
  tap.test(`${signal} ends a job that never yields, and nothing is left`, async (t) => {
    const cwd = folderWith(t, { in: 'x\n', 'job.mjs': `import fs from 'node:fs'; ${job}` });
    const { child, result } = start(
      [process.execPath, BIN, ...'run job.mjs in -o out --rejects bad'.split(' ')],
      { cwd },
    );
    await once(child.stderr, 'readable');
    child.kill(signal);
    t.equal((await result).signal, signal);
    t.strictSame(fs.readdirSync(cwd), ['in', 'job.mjs']);
  });
}
