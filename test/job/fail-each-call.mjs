// Runs a job again and again over its own output folder, failing its first I/O call, then its second,
// and so on, until none is left. Prints what each run did.
import fs from 'node:fs';
import { runJob } from 'spillway';
import { interpose } from '../faults/interpose.mjs';
import { descriptorsIn } from '../support/leaks.mjs';
import { example, textIn } from './support.mjs';

const input = textIn('data');
const runs = [];
let callsLeft = Infinity;
let run;

const options = {
  input: 'data',
  output: 'data',
  overwrite: true,
  partitions: 2,
  splitSize: '10K',
  memory: '64K',
  tmpDir: '.',
};

// Once without faults, so that none falls on Node's loading of modules.
await runJob(example('word-count'), options);

interpose((call, [first], real) => {
  if (callsLeft-- !== 0) return;
  run.call = call;
  // A descriptor is gone even when closing it fails.
  if (call === 'close') real(first);
  throw Object.assign(new Error('injected'), { code: 'EIO', errno: -5 });
});

do {
  for (const name of fs.readdirSync('.')) fs.rmSync(name, { recursive: true });
  fs.mkdirSync('data');
  fs.writeFileSync('data/old', input);
  runs.push((run = {}));
  callsLeft = runs.length - 1;
  await runJob(example('word-count'), options).catch(({ code }) => (run.code = code));
  callsLeft = Infinity;
  const target = textIn('data');
  Object.assign(run, {
    target: target === input ? 'old' : target.length,
    left: fs.readdirSync('.'),
    open: descriptorsIn(process.cwd()),
  });
} while (run.call);
console.log(JSON.stringify(runs));
