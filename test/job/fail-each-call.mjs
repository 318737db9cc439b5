// Runs a job again and again over its own output folder, failing its first I/O call, then its second,
// and so on, until none is left. Prints what each run did.
import fs from 'node:fs';
import { runJob } from 'spillway';
import { failingCalls } from '../faults/interpose.mjs';
import { descriptorsIn } from '../support/leaks.mjs';
import { example, textIn } from './support.mjs';

const input = textIn('data');
const runs = [];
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

const failingCall = failingCalls();

do {
  for (const name of fs.readdirSync('.')) fs.rmSync(name, { recursive: true });
  fs.mkdirSync('data');
  fs.writeFileSync('data/old', input);
  runs.push((run = {}));
  run.call = await failingCall(runs.length - 1, () =>
    runJob(example('word-count'), options).catch(({ code }) => (run.code = code)),
  );
  const target = textIn('data');
  Object.assign(run, {
    target: target === input ? 'old' : target.length,
    left: fs.readdirSync('.'),
    open: descriptorsIn(process.cwd()),
  });
} while (run.call);
console.log(JSON.stringify(runs));
