// Pins what each case of the benchmark is lowered to, so that a fused path cannot be lost unseen.
// `RECORD=1 node test/plan/lowering.test.mjs` writes lowering.txt anew.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import tap from 'tap';
import { generate } from '../../bench/data/generate.mjs';
import * as groups from '../../bench/suites/groups.mjs';
import * as joins from '../../bench/suites/joins.mjs';
import * as reports from '../../bench/suites/reports.mjs';
import * as scripts from '../../bench/suites/scripts.mjs';
import * as speed from '../../bench/suites/speed.mjs';
import { folderWith, run } from '../support/command.mjs';

const PINNED = join(import.meta.dirname, 'lowering.txt');
const ROWS = 3000;
const folder = folderWith(tap);

async function lowered({ name, inputs, tools }) {
  const paths = [];
  for (const { workload } of inputs) paths.push(await generate(workload, ROWS, folder, folder));
  const argv = tools.find(({ id }) => id === 'spillway').command(paths, join(folder, `${name}.out`));
  const own = argv.slice(argv.indexOf(process.execPath) + 1).filter((arg) => !arg.startsWith('--require='));
  // Workers are not watched.
  if (own.includes('--parallel')) own[own.indexOf('--parallel') + 1] = '1';
  const { stderr } = await run([process.execPath, join(import.meta.dirname, 'record-tasks.mjs'), ...own]);
  return `${name}\n${stderr.trim().replace(/^/gm, '  ')}\n`;
}

const cases = [speed, scripts, groups, joins, reports]
  .flatMap((suite) => suite.cases)
  .filter(({ inputs }) => inputs.every(({ workload }) => workload));
for (const { workload } of cases.flatMap(({ inputs }) => inputs))
  await generate(workload, ROWS, folder, folder);
const found = await pLimit(2).map(cases, lowered);
if (process.env.RECORD) writeFileSync(PINNED, found.join('\n'));

const pinned = readFileSync(PINNED, 'utf8').split(/(?<=\n)\n/);
tap.equal(pinned.length, cases.length);
cases.forEach(({ name }, i) => tap.equal(found[i], pinned[i], name));
