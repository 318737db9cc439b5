// Runs a command again and again in this process, failing its first I/O call, then its second, and so
// on, until none is left. Prints what each run did.
import fs from 'node:fs';
import { main } from '../../dist/cli/main.js';
import { descriptorsIn } from '../support/leaks.mjs';
import { leftIn, targetOf } from './fixture.mjs';
import { failingCalls } from './interpose.mjs';

const input = targetOf('.');
const runs = [];
const failingCall = failingCalls();
let run;

const { writeSync } = fs;
fs.writeSync = (fd, bytes, ...rest) =>
  fd === 2 ? ((run.stderr += bytes), bytes.length) : writeSync(fd, bytes, ...rest);

do {
  fs.writeFileSync('in.csv', input);
  runs.push((run = { stderr: '' }));
  run.call = await failingCall(runs.length - 1, () => main(process.argv.slice(2)));
  const target = targetOf('.');
  Object.assign(run, {
    code: process.exitCode,
    target: target === input ? 'old' : target,
    left: [...leftIn('.'), ...descriptorsIn(process.cwd())],
  });
} while (run.call);
console.log(JSON.stringify(runs));
