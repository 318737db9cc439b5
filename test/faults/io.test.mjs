import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import tap from 'tap';
import { groupStream, joinStream, Monitor, sortStream, sortTextStream } from 'spillway';
import { folderWith, run, shell } from '../support/command.mjs';
import { onThreads } from '../support/internals.mjs';
import { descriptorsIn, notLinux } from '../support/leaks.mjs';
import { collect } from '../support/streams.mjs';
import { COMMANDS, folderFor, leftIn, table, targetOf } from './fixture.mjs';

if (notLinux) tap.plan(0, notLinux);

for (const command of COMMANDS) {
  tap.test(`each I/O call fails in turn: ${command}`, async (t) => {
    const script = join(import.meta.dirname, 'fail-each-call.mjs');
    const { stdout, stderr } = await run([process.execPath, script, ...command.split(' ')], {
      cwd: folderFor(t, table(400)),
    });
    t.equal(stderr, '');
    const runs = JSON.parse(stdout);
    const clean = runs.pop();
    t.ok(clean.code === 0 && clean.target !== 'old' && runs.length > 20, `${runs.length} calls`);
    t.match(
      runs.map(({ call }) => call).join(),
      /fsync.*rename/,
      'the result is on disk before it takes the name',
    );
    for (const { call, code, stderr, target, left } of runs) {
      assert.deepEqual(left, [], call);
      // Some calls, such as closing an input, can fail without harm.
      if (code === 0) assert.ok(target === clean.target, call);
      else
        assert.match(
          `${code} ${target} ${stderr}`,
          /^2 old spillway: cannot .*i\/o error.*\n$/,
          `${call}: ${stderr}`,
        );
    }
  });

  tap.test(`the disk fills: ${command}`, async (t) => {
    const input = table(4000);
    const cwd = folderFor(t, input);
    // The limit on a file's size gives a short write and then an error, as a full disk does.
    t.match(await shell(`ulimit -f 100; spillway ${command}`, { cwd }), {
      code: 2,
      stderr: /^spillway: .* in tmp: .*-T.*--compress\n$/,
    });
    t.match(await shell(`ulimit -f 100; spillway ${command} -S 64M`, { cwd }), {
      code: 2,
      stderr: /cannot write in\.csv: .*free some space in \//,
    });
    t.match(await shell(`spillway ${command.replace(' -o in.csv', '')} >/dev/full`, { cwd }), {
      code: 2,
      stderr: /no space left/,
    });
    t.ok(targetOf(cwd) === input);
    t.strictSame(leftIn(cwd), []);
  });
}

const items = Array.from({ length: 3000 }, (_, n) => ({ k: (n * 7919) % 3000, n }));
const STAGES = {
  sortTextStream: (options) => [[table(3000)], sortTextStream({ by: 'k', ...options })],
  sortStream: (options) => [items, sortStream({ by: 'k', ...options })],
  groupStream: (options) => [items, groupStream({ by: 'k', ...options })],
  joinStream: (options) => [items, joinStream(items, { on: 'k', ...options })],
};

/** Bytes may come in other pieces at another budget. */
const whole = (output) => (Buffer.isBuffer(output[0]) ? Buffer.concat(output) : output);

function flipBit(fd, position) {
  const byte = Buffer.alloc(1);
  fs.readSync(fd, byte, 0, 1, position);
  fs.writeSync(fd, Buffer.of(byte[0] ^ (1 << (position % 8))), 0, 1, position);
}

for (const [name, stageOf] of Object.entries(STAGES)) {
  tap.test(`a damaged spill is never wrong output: ${name}`, async (t) => {
    const tmpDir = folderWith(t);
    const expected = await collect(...stageOf({}));
    for (let trial = 0; trial < 24; trial++) {
      const [damage, compress] = [trial % 2 ? flipBit : fs.ftruncateSync, trial % 4 > 1];
      let mode;
      const onProgress = ({ phase }) => {
        if (phase === 'sort' || mode) return;
        const [fd] = descriptorsIn(tmpDir);
        mode = fs.fstatSync(fd).mode & 0o777;
        damage(fd, Math.floor(((fs.fstatSync(fd).size - 1) * trial) / 23));
      };
      await collect(
        ...stageOf({ memory: '64K', tmpDir, compress, monitor: new Monitor({ onProgress }) }),
      ).then(
        // A deflated block has a few bits that mean nothing.
        (output) => {
          assert.ok(compress && damage === flipBit);
          assert.deepEqual(whole(output), whole(expected));
        },
        ({ code, message }) => {
          assert.equal(code, 'ERR_SPILLWAY_CORRUPT');
          assert.equal(/cut short/.test(message), damage !== flipBit);
        },
      );
      assert.equal(mode, 0o600);
    }
    t.strictSame(descriptorsIn(tmpDir), []);
  });
}

tap.test('damage that a worker finds in a spill is reported too', async (t) => {
  const tmpDir = folderWith(t);
  const input = table(40_000);
  for (const [trial, damage] of [flipBit, fs.ftruncateSync, flipBit, fs.ftruncateSync].entries()) {
    let isDamaged = false;
    // By the first output every window is open, so the damage lies where a worker will read.
    async function damaging(chunks) {
      for await (const chunk of chunks) {
        const [fd] = descriptorsIn(tmpDir);
        if (!isDamaged && chunk.length > 100) {
          damage(fd, fs.fstatSync(fd).size - 50);
          isDamaged = true;
        }
      }
    }
    const options = { by: 'k', memory: '1M', parallel: 2, tmpDir, compress: trial > 1 };
    await onThreads(() =>
      t.rejects(pipeline([input], sortTextStream(options), damaging), { code: 'ERR_SPILLWAY_CORRUPT' }),
    );
  }
});

tap.test('an input is not replaced unless its rejects are safe', async (t) => {
  const cwd = folderFor(t, 'n\nbad\n1\n');
  // The folder goes while standard input is still open, so only the last rename of the rejects fails.
  const removal = 'until ls -A gone | grep -q partial; do sleep 0.05; done; rm -r gone';
  const script = `mkdir gone; spillway sort --by n:num in.csv - -o in.csv --rejects gone/bad < <(${removal})`;
  t.match(await shell(script, { cwd }), { code: 2, stderr: /cannot write gone\/bad/ });
  t.equal(targetOf(cwd), 'n\nbad\n1\n');
});
