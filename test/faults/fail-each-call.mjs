// Runs a command again and again in this process, failing its first I/O call, then its second, and so
// on, until none is left. Prints what each run did.
import fs from 'node:fs';
import { main } from '../../dist/cli/main.js';
import { descriptorsIn } from '../support/leaks.mjs';
import { leftIn, targetOf } from './fixture.mjs';
import { interpose } from './interpose.mjs';

const input = targetOf('.');
const runs = [];
let callsLeft = Infinity;
let run;

const { writeSync } = fs;
interpose((call, [first], real) => {
  if (callsLeft-- !== 0) return;
  run.call = call;
  // A descriptor is gone even when closing it fails.
  if (call === 'close') real(first);
  throw Object.assign(new Error('injected'), { code: 'EIO', errno: -5 });
});
const interposed = fs.writeSync;
fs.writeSync = (fd, bytes, ...rest) =>
  fd === 2 ? ((run.stderr += bytes), bytes.length) : (fd === 1 ? writeSync : interposed)(fd, bytes, ...rest);

do {
  fs.writeFileSync('in.csv', input);
  runs.push((run = { stderr: '' }));
  callsLeft = runs.length - 1;
  await main(process.argv.slice(2));
  callsLeft = Infinity;
  const target = targetOf('.');
  Object.assign(run, {
    code: process.exitCode,
    target: target === input ? 'old' : target,
    left: [...leftIn('.'), ...descriptorsIn(process.cwd())],
  });
} while (run.call);
console.log(JSON.stringify(runs));
