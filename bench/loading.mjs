// A tee beside three passes, the time that a load needs to go on near the end of 1 GB, and memory while a consumer stalls.
// node bench/loading.mjs [--runs N] [--scale X] [--stall SECONDS]
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { generate } from './data/generate.mjs';
import { timeProcess } from './measure/process.mjs';
import { megabytes, seconds, table } from './report/markdown.mjs';

const numeric = (value) => ({ type: 'string', default: value });
const { values } = parseArgs({ options: { runs: numeric('3'), scale: numeric('1'), stall: numeric('60') } });
const [runs, scale] = [Number(values.runs), Number(values.scale)];
const scratch = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const [folder, stdout] = ['out', 'stdout'].map((name) => join(scratch, name));

async function measure(program, input, argument) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const argv = [
    process.execPath,
    join(import.meta.dirname, 'programs/loading.mjs'),
    program,
    input,
    folder,
    argument,
  ];
  const figures = await timeProcess(argv, stdout, scratch);
  const hash = createHash('sha256');
  for (const name of readdirSync(folder)) hash.update(readFileSync(join(folder, name)));
  return { ...figures, printed: readFileSync(stdout, 'utf8').trim().split(' '), digest: hash.digest('hex') };
}

const median = (samples) => samples.toSorted((a, b) => a.wall - b.wall)[samples.length >> 1];
const lines = [];
const report = (name, { wall, rss }, remark = '') =>
  lines.push([name, seconds(wall), megabytes(rss), remark]);

const small = await generate('csv', 1e6 * scale, scratch, scratch);
for (const trunk of ['plain', 'map']) {
  const [tees, passes] = [[], []];
  for (let run = 0; run < runs; run++) {
    tees.push(await measure('tee', small, trunk));
    passes.push(await measure('passes', small, trunk));
  }
  if (new Set([...tees, ...passes].map(({ digest }) => digest)).size > 1)
    throw new Error(`the files differ after ${trunk}`);
  report(`three passes, ${trunk}`, median(passes));
  report(
    `tee, ${trunk}`,
    median(tees),
    `${(median(tees).wall / median(passes).wall).toFixed(2)} of their time`,
  );
}

const rows = 16.5e6 * scale;
const large = await generate('csv', rows, scratch, scratch);
const [cursor, last] = (await measure('cursor', large, 0.9 * rows)).printed;
const resumes = [];
for (let run = 0; run < runs; run++) resumes.push(await measure('resume', large, cursor));
if (resumes.some(({ printed }) => Number(printed) !== Number(last) + 1))
  throw new Error('the load went on at another row');
report('the first batch after a cursor at 90%', median(resumes));

const stalled = await measure('stall', large, values.stall);
report('a branch that stalls', stalled, `RSS from ${stalled.printed.map(megabytes).join(' to ')} MB`);
console.log(table(['Case', 'Wall, s', 'Peak RSS, MB', ''], lines));
