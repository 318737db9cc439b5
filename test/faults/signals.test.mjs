import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { sortTextStream } from 'spillway';
import { BIN, run, spillway, start } from '../support/command.mjs';
import { collect } from '../support/streams.mjs';
import { COMMANDS, folderFor, leftIn, table, targetOf } from './fixture.mjs';

tap.jobs = 2;
const input = table(5000);
const PRELOAD = join(import.meta.dirname, 'signal-at-call.mjs');

for (const command of COMMANDS) {
  tap.test(`a signal leaves the old file or the whole new one: ${command}`, async (t) => {
    const cwd = folderFor(t, input);
    const signalled = (env) => {
      writeFileSync(join(cwd, 'in.csv'), input);
      return run([process.execPath, '--import', PRELOAD, BIN, ...command.split(' ')], { cwd, env });
    };
    const calls = Number((await signalled()).stdout);
    const whole = targetOf(cwd);
    const moments = [
      ['SIGINT', 0.1],
      ['SIGTERM', 0.5],
      ['SIGINT', 0.9],
      ['SIGKILL', 0.1],
      ['SIGKILL', 0.9],
      ['SIGKILL'],
    ];
    for (const [SIGNAL, share] of moments) {
      const { signal } = await signalled({ SIGNAL, CALL: share ? `${Math.round(calls * share)}` : 'rename' });
      assert.equal(signal, SIGNAL);
      assert.ok([input, whole].includes(targetOf(cwd)));
      assert.match(leftIn(cwd).join(), SIGNAL === 'SIGKILL' ? /^\.in\.csv\.spillway-partial-[\d-]+$/ : /^$/);
    }
    await spillway(command, { cwd });
    t.ok(targetOf(cwd) === whole);
    t.strictSame(leftIn(cwd), [], 'the next run removes what SIGKILL left');
  });
}

tap.test('a signal ends a run that waits for its input', async (t) => {
  const cwd = folderFor(t, 'old');
  const { child, result } = start([process.execPath, BIN, ...'sort -S 64K -T tmp -o in.csv'.split(' ')], {
    cwd,
    stdin: null,
  });
  if (!child.stdin.write(input.repeat(4))) await once(child.stdin, 'drain');
  child.kill('SIGINT');
  t.has(await result, { signal: 'SIGINT', stderr: '' });
  t.strictSame([targetOf(cwd), leftIn(cwd)], ['old', []]);
});

tap.test('a run that fails does not wait for its input to end', async (t) => {
  const { child, result } = start([process.execPath, BIN, 'run', '--mapper', 'sleep 0.2; exit 3'], {
    stdin: null,
  });
  child.stdin.write('a\n');
  t.equal((await result).code, 2);
});

tap.test("the library leaves its host's signals alone", async (t) => {
  const listeners = () => ['SIGINT', 'SIGTERM', 'exit'].map((name) => process.listenerCount(name));
  const before = listeners();
  let during;
  await collect(
    [input],
    sortTextStream({ memory: '64K' }).once('data', () => (during = listeners())),
  );
  t.strictSame(during, before);
});
