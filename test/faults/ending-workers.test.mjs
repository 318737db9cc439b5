// A worker that is ended within a call of zlib can abort the process, so each way of ending one must wait for the call.
import { createHook } from 'node:async_hooks';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setEnvironmentData } from 'node:worker_threads';
import tap from 'tap';
import { from, read } from 'spillway';
import { folderWith } from '../support/command.mjs';

const urlOf = (name) => JSON.stringify(new URL(`../../dist/base/${name}.js`, import.meta.url));

/** Says when each call starts and ends, and tells its parent during the first. */
const CALLER = `import(${urlOf('system')}).then(({ withZlib }) => {
  const { writeSync } = process.getBuiltinModule('fs');
  for (;;)
    withZlib(() => {
      writeSync(1, '(');
      process.getBuiltinModule('worker_threads').parentPort.postMessage('inside');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
      writeSync(1, ')');
    });
})`;

const parentOf = (script, onMessage) => `import(${urlOf('workers')}).then(({ startWorker, endWorker }) => {
  const worker = startWorker(${JSON.stringify(script)}, { eval: true });
  worker.once('message', () => ${onMessage});
})`;

const RELAY = parentOf(CALLER, "process.getBuiltinModule('worker_threads').parentPort.postMessage('inside')");

const ENDS = {
  'its parent ends it': parentOf(CALLER, 'endWorker(worker)'),
  'the process exits': parentOf(CALLER, 'process.exit()'),
  'its parent is ended': parentOf(RELAY, 'endWorker(worker)'),
};

for (const [name, script] of Object.entries(ENDS))
  tap.test(`a worker finishes its call of zlib when ${name}`, async (t) => {
    t.match(execFileSync(process.execPath, ['-e', script], { encoding: 'utf8' }), /^(\(\))+$/);
  });

tap.test('every format and spill makes its zlib streams within the gate', async (t) => {
  const folder = folderWith(t);
  const rows = Array.from({ length: 5000 }, (_, n) => ({ n: (n * 7919) % 5000 }));
  // This thread stands in for a worker. The gate's first word counts who is inside.
  const gate = new Int32Array(new SharedArrayBuffer(8));
  setEnvironmentData('spillway.gates', [gate]);
  const wasInside = new Set();
  const hook = createHook({ init: (_id, type) => type === 'ZLIB' && wasInside.add(gate[0] > 0) }).enable();
  t.teardown(() => (hook.disable(), setEnvironmentData('spillway.gates', undefined)));

  const WORK = {
    'a.xlsx': {},
    'a.csv.gz': {},
    'a.csv.br': {},
    'a.parquet': { compression: 'gzip' },
  };
  for (const [name, options] of Object.entries(WORK)) {
    await from(rows).write(join(folder, name), options);
    await read(join(folder, name)).toArray();
    t.strictSame([...wasInside], [true], name);
    wasInside.clear();
  }
  await from(rows, { memory: '64K', compress: true }).sort({ by: 'n' }).toArray();
  t.strictSame([...wasInside], [true], 'spills');
});
