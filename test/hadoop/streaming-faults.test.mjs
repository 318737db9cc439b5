import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import tap from 'tap';
import { BIN, folderWith, run, spillway, start } from '../support/command.mjs';

// Some of these only wait.
tap.jobs = 4;

const LARGE = 'key\tvalue\n'.repeat(100_000);

/** Starts a process that would stay for long, and notes its id. */
const STRAY = 'sleep 100 >/dev/null 2>&1 & echo $! >>pids;';

async function until(condition) {
  while (!(await condition())) await setTimeout(20);
}

/** One that is left running makes the test time out. A zombie has ended, and waits only for init. */
async function straysEnded(cwd) {
  const pids = readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n');
  await until(async () => !/^\s*[^Z\s]/m.test((await run(['ps', '-o', 'stat=', '-p', pids.join()])).stdout));
  return pids.length;
}

tap.test('a process that keeps only stderr open is ended, and the job succeeds', async (test) => {
  const cwd = folderWith(test);
  const mapper = 'sleep 100 >/dev/null & echo $! >pids; cat';
  test.has(await spillway(['run', '--mapper', mapper], { cwd, stdin: 'a\n' }), { code: 0, stdout: 'a\n' });
  test.equal(await straysEnded(cwd), 1);
});

const FAILURES = [
  ['--mapper', 'cat; sleep 100 &', /left a process behind/],
  ['--mapper', 'cat; echo why >&2; exit 3', /^why\nspillway: in: the mapper, .*, failed with exit code 3;/],
  ['--combiner', 'exit 4', /the combiner, .*exit code 4/],
  ['--reducer', 'cat; kill -s KILL $$', /the reducer of partition 0, .*SIGKILL/],
  ['--mapper', 'no-such-program', /exit code 127; check that the program exists/],
  ['--mapper', 'head -n 1', /the mapper, .*exited early/],
  ['--reducer', 'true', /the reducer .*exited early/],
  ['--reducer', 'kill -s TERM 0', /was killed/],
  ['--mapper', 'cat /dev/zero', /the output of the mapper:1: .*--max-record/],
];

for (const [i, [flag, command, stderr]] of FAILURES.entries()) {
  tap.test(`${flag} '${command}' fails the job`, { timeout: 60_000 }, async (test) => {
    const cwd = folderWith(test, { in: LARGE });
    const programs = Object.entries({ '--reducer': 'cat', [flag]: STRAY + command }).flat();
    const flags = ['--max-record', '1M', '--parallel', i % 4 === 1 ? 2 : 1, 'in', '-o', 'out'];
    const result = await spillway(['run', ...programs, ...flags], { cwd });
    test.match(result, { code: 2, stderr });
    test.notMatch(result.stderr, /^\s+at /m);
    test.strictSame(readdirSync(cwd).sort(), ['in', 'pids']);
    test.equal(await straysEnded(cwd), 1);
  });
}

tap.test('an early exit is seen even when the pipe took all of the input', async (test) => {
  const result = await spillway(['run', '--mapper', 'read -r line'], { stdin: 'a\nb\n' });
  test.match(result, { code: 2, stderr: /exited early/ });
});

tap.test('a program that fails does not wait for input that is slow to come', async (test) => {
  const { child, result } = start([process.execPath, BIN, 'run', '--mapper', 'exit 1'], { stdin: null });
  child.stdin.write('a\n');
  await new Promise((resolve) => child.stderr.once('data', resolve));
  child.stdin.end();
  test.match(await result, { code: 2, stderr: /exit code 1/ });
});

tap.test('a program may write much before it reads, and leaves nothing behind', async (test) => {
  const cwd = folderWith(test, { in: LARGE });
  const mapper = `${STRAY} cat in; cat in >&2; cat; (sleep 0.2; echo late) &`;
  const { code, stdout, stderr } = await spillway(['run', '--mapper', mapper, 'in'], { cwd });
  test.strictSame([code, stdout === `${LARGE}${LARGE}late\n`, stderr === LARGE], [0, true, true]);
  test.equal(await straysEnded(cwd), 1);
});

for (const signal of ['SIGINT', 'SIGKILL']) {
  tap.test(`${signal} ends the programs too`, { timeout: 60_000 }, async (test) => {
    const cwd = folderWith(test, { in: LARGE });
    const mapper = `trap '' INT TERM; ${STRAY} touch started; wait`;
    const args = ['run', '--mapper', mapper, '--parallel', '2', 'in', '-o', 'out'];
    const { child, result } = start([process.execPath, BIN, ...args], { cwd });
    await until(() => existsSync(join(cwd, 'started')));
    child.kill(signal);
    test.equal((await result).signal, signal);
    test.equal(await straysEnded(cwd), 1);
  });
}
