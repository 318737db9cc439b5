// A worker that is ended within a call of zlib can abort the process, so each way of ending one must wait for the call.
import { execFileSync } from 'node:child_process';
import tap from 'tap';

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
