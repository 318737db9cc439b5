// CSV to a workbook and back, beside exceljs's streams and SheetJS.
// node bench/workbooks.mjs [--runs N] [--rows N]
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { generate } from './data/generate.mjs';
import { timeProcess } from './measure/process.mjs';
import { prepare } from './prepare.mjs';
import { describeRun } from './report/machine.mjs';
import { megabytes, seconds, table } from './report/markdown.mjs';
import { SPILLWAY_BIN } from './tools.mjs';

const options = { runs: { type: 'string', default: '3' }, rows: { type: 'string', default: '1e6' } };
const { values } = parseArgs({ options });
const [runs, rows] = [Number(values.runs), Number(values.rows)];
const toolIds = new Set(['spillway', 'exceljs', 'sheetjs']);
prepare(toolIds);

const scratch = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const csv = await generate('csv', rows, scratch, scratch);
const [book, written, text] = ['in.xlsx', 'out.xlsx', 'out.csv'].map((name) => join(scratch, name));

const own = (_work, input, output) => [
  process.execPath,
  SPILLWAY_BIN,
  'cat',
  '-S',
  '64M',
  '--parallel',
  '2',
  input,
  '-o',
  output,
];
const peer = (name) => (work, input, output) => [
  ...[process.execPath, '--max-old-space-size=8192', join(import.meta.dirname, 'programs/workbooks.mjs')],
  ...[name, work, input, output],
];
const TOOLS = { Spillway: own, exceljs: peer('exceljs'), SheetJS: peer('sheetjs') };

const execute = ([program, ...args]) => execFileSync(program, args);

/** exceljs decodes each chunk by itself, and so breaks a character that lies across two. */
function check(label) {
  const ascii = (path) => readFileSync(path, 'latin1').replace(/[\x80-\xff]+/g, '?');
  if (label === 'exceljs' ? ascii(text) !== ascii(csv) : !readFileSync(text).equals(readFileSync(csv)))
    throw new Error(`${label} gave other rows`);
}

console.log(describeRun(toolIds, { runs, scale: 1 }));
const lines = [];
for (const [work, input, output] of [
  ['write', csv, written],
  ['read', book, text],
]) {
  const samples = Object.fromEntries(Object.keys(TOOLS).map((label) => [label, []]));
  for (let round = 0; round < runs; round++)
    for (const [label, command] of Object.entries(TOOLS)) {
      samples[label].push(await timeProcess(command(work, input, output), '/dev/null', scratch));
      if (round > 0) continue;
      if (work === 'write') execute(own('read', written, text));
      check(label);
      // All read the workbook that exceljs wrote.
      if (work === 'write' && label === 'exceljs') copyFileSync(written, book);
    }
  const median = (label, figure) =>
    samples[label].map((each) => each[figure]).sort((a, b) => a - b)[runs >> 1];
  for (const label of Object.keys(TOOLS)) {
    const ratio =
      label === 'Spillway' ? '' : `${(median(label, 'wall') / median('Spillway', 'wall')).toFixed(2)}×`;
    lines.push([
      label === 'Spillway' ? work : '',
      label,
      seconds(median(label, 'wall')),
      megabytes(median(label, 'rss')),
      ratio,
    ]);
  }
}
console.log(`\n${table(['Case', 'Tool', 'Wall, s', 'Peak RSS, MB', 'Ratio'], lines)}`);
