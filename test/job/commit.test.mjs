// The output folder is the old one or the whole new one, whatever happens, also when it is the input.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { BIN, folderWith, run, shell, spillway, start } from '../support/command.mjs';
import { notLinux } from '../support/leaks.mjs';
import { example, filesIn, jobFile } from './support.mjs';

if (notLinux) tap.plan(0, notLinux);
tap.jobs = 2;

const onItself = (job) => ['run', job, 'data', '-o', 'data', '--overwrite', '-T', '.'];
const numbers = (count) => Array.from({ length: count }, (_, i) => `${i}\n`).join('');

tap.test('each I/O call fails in turn', async (t) => {
  const { stdout, stderr } = await run([process.execPath, join(import.meta.dirname, 'fail-each-call.mjs')], {
    cwd: folderWith(t, { 'data/old': numbers(3000) }),
  });
  t.equal(stderr, '');
  const runs = JSON.parse(stdout);
  const clean = runs.pop();
  t.ok(!clean.code && clean.target !== 'old' && runs.length > 30, `${runs.length} calls`);
  for (const { call, code, target, left, open } of runs) {
    // Some calls, such as closing an input or removing the old output, can fail without harm.
    assert.deepEqual(
      [code, target, open],
      code ? ['ERR_SPILLWAY_IO', 'old', []] : [undefined, clean.target, []],
      call,
    );
    if (code) assert.deepEqual(left, ['data'], call);
  }
});

tap.test('the disk fills', async (t) => {
  const cwd = folderWith(t, { 'data/old': numbers(30000) });
  const limited = (flags) =>
    shell(`ulimit -f 50; spillway run "$JOB" data -o data --overwrite -T . ${flags}`, {
      cwd,
      env: { JOB: example('word-count') },
    });
  t.match(await limited('--parallel 2'), {
    code: 2,
    stderr: /^spillway: .* temp file in \.: .*-T.*--compress\n$/,
  });
  t.match(await limited(''), {
    code: 2,
    stderr: /^spillway: cannot write data: .*free some space in \/.*\n$/,
  });
  t.strictSame([readdirSync(cwd), readdirSync(join(cwd, 'data'))], [['data'], ['old']]);
});

for (const [signal, parallel] of [
  ['SIGINT', '1'],
  ['SIGTERM', '2'],
  ['SIGKILL', '2'],
]) {
  tap.test(`${signal} in mid-job`, async (t) => {
    const cwd = folderWith(t, { 'data/old': 'a\nbad\n' });
    const args = [...onItself(jobFile('faulty')), '--parallel', parallel];
    const { child, result } = start(
      [process.execPath, BIN, ...args, '--param=where=reduce', '--param=how=wait'],
      { cwd },
    );
    await once(child.stderr, 'readable');
    child.kill(signal);
    t.equal((await result).signal, signal);
    t.strictSame(filesIn(join(cwd, 'data')), { old: 'a\nbad\n' });
    if (signal === 'SIGKILL') {
      t.match(readdirSync(cwd).join(), /^\.data\.spillway-partial-[\d-]+,data$/);
      await spillway(args, { cwd });
    }
    t.strictSame(readdirSync(cwd), ['data']);
  });
}

for (const RENAME of ['1', '2', '3']) {
  tap.test(`SIGKILL before rename ${RENAME} of a replacement loses nothing`, async (t) => {
    const cwd = folderWith(t, { 'data/old': 'a\n' });
    const preload = join(import.meta.dirname, 'kill-at-rename.mjs');
    const args = onItself(example('word-count'));
    t.has(await run([process.execPath, '--import', preload, BIN, ...args], { cwd, env: { RENAME } }), {
      signal: 'SIGKILL',
    });
    t.has(await spillway(args, { cwd }), { code: 0 });
    t.equal(filesIn(join(cwd, 'data'))['part-r-00000'], RENAME === '3' ? 'a\t1\t1\n' : 'a\t1\n');
    t.strictSame(readdirSync(cwd), ['data']);
  });
}
