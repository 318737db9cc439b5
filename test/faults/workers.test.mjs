// Fails each read and each write that a worker makes, one after another, by giving it a descriptor that refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { read } from 'spillway';
import { changingTasks, onThreads, releasingAll } from '../support/internals.mjs';
import { descriptorsIn, notLinux } from '../support/leaks.mjs';
import { folderFor, leftIn, targetOf } from './fixture.mjs';

if (notLinux) tap.plan(0, notLinux);

const [READ_ONLY, WRITE_ONLY] = ['r', 'w'].map((flags) => fs.openSync('/dev/null', flags));

/** For each kind of task that uses files: a function that makes it fail, if this one does use any. */
const BREAKERS = {
  read: (task) => () => (task.fd = WRITE_ONLY),
  write: (task) => () => (task.fd = READ_ONLY),
  partitions: ({ places }) => places[0] >= 0 && (() => (places[places.length - 2] = WRITE_ONLY)),
  load({ windows }) {
    const { blocks } = windows.find((window) => window.blocks?.size) ?? {};
    return blocks && (() => (blocks.fd = WRITE_ONLY));
  },
};

const CASES = {
  'a sort by partitions': [(rows) => rows.sort({ by: 'k' }), {}, 'partitions read write'],
  'a sort of sorted input': [(rows) => rows.sort({ by: 'n' }), {}, 'load read write'],
  'a sort with deflated runs': [(rows) => rows.sort({ by: 'k' }), { compress: true }, 'load read write'],
  'a group': [(rows) => rows.group({ by: 'n', agg: { d: 'distinct:k' } }), {}, 'load read write'],
  'a join': [(rows, again) => rows.join(again(), { on: 'k' }), {}, 'partitions read write'],
  'a diff': [(rows, again) => rows.diff(again().take(9000)), {}, 'partitions read write'],
};

tap.setTimeout(180_000);

for (const [name, [apply, options, kinds]] of Object.entries(CASES)) {
  tap.test(`each read and write of a worker fails in turn: ${name}`, async (t) => {
    const input = `k,n\n${Array.from({ length: 22_000 }, (_, n) => `k${(n * 7919) % 22_000},${n}\n`).join('')}`;
    const cwd = folderFor(t, input);
    const [path, tmpDir] = [join(cwd, 'in.csv'), join(cwd, 'tmp')];

    async function runFailing(callsLeft) {
      let failed;
      fs.writeFileSync(path, input);
      function change(task) {
        const fail = BREAKERS[task.op]?.(task);
        if (fail && callsLeft-- === 0) failed = (fail(), task.op);
      }
      const rows = () => read(path, { memory: '1M', parallel: 2, tmpDir, ...options });
      const write = () => apply(rows(), rows).write(path);
      const error = await releasingAll(() => changingTasks(change, write)).then(
        () => undefined,
        (error) => error,
      );
      assert.deepEqual([...leftIn(cwd), ...descriptorsIn(cwd)], []);
      return { failed, error, target: targetOf(cwd) };
    }

    const seen = new Set();
    await onThreads(async () => {
      const clean = await runFailing(Infinity);
      assert.ifError(clean.error);
      for (let call = 0, run; (run = await runFailing(call)).failed; call++) {
        const { failed, error, target } = run;
        seen.add(failed);
        // The calling thread reads that range of the input itself.
        if (failed === 'read') assert.ok(!error && target === clean.target);
        else {
          assert.match(
            `${error?.code} ${error?.message}`,
            /^ERR_SPILLWAY_IO cannot (read|write) a temp file in /,
          );
          assert.ok(target === input);
        }
      }
    });
    t.equal([...seen].sort().join(' '), kinds);
  });
}
