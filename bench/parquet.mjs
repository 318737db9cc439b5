// Parquet in and out, beside DuckDB and beside the libraries by themselves, and Spillway's memory at ten times the rows.
// node bench/parquet.mjs [--runs N] [--rows N]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { generate } from './data/generate.mjs';
import { timeProcess } from './measure/process.mjs';
import { prepare } from './prepare.mjs';
import { describeRun } from './report/machine.mjs';
import { megabytes, seconds, table } from './report/markdown.mjs';
import { events } from './suites/queries.mjs';
import { duckdb, spillway } from './tools.mjs';

const options = { runs: { type: 'string', default: '3' }, rows: { type: 'string', default: '3e6' } };
const { values } = parseArgs({ options });
const [runs, rows] = [Number(values.runs), Number(values.rows)];
const toolIds = new Set(['spillway', 'duckdb']);
prepare(toolIds);

const scratch = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const [output, checked] = ['output', 'checked'].map((name) => join(scratch, name));

const toParquet = duckdb({ select: (file) => `FROM ${events(file, 'DOUBLE')}`, format: 'parquet' });
const totals = duckdb({
  select: (file) =>
    `SELECT user, count(*) AS count, round(sum(amount), 2) AS sum_amount FROM ${file} GROUP BY user ORDER BY user`,
  options: 'HEADER true',
});
const library = (...args) => ({
  label: 'The library alone',
  isLibrary: true,
  command: ([input]) => [
    process.execPath,
    join(import.meta.dirname, 'programs/hyparquet.mjs'),
    args[0],
    input,
    ...args.slice(1),
  ],
});
const onThreads = (args) => [spillway(args), { ...spillway(args, 1), label: 'Spillway, one thread' }];
const GROUP = ['group', '--by', 'user', '--agg', 'count,sum:amount', '--to', 'csv'];
const CONVERT = ['cat', '--to', 'parquet'];

function execute(tool, input, to) {
  const [program, ...args] = tool.command([input], to);
  execFileSync(program, args);
}

/** DuckDB's count and hash of the rows that a tool wrote. */
function digestOf(reader) {
  execute(
    duckdb({ select: (file) => `SELECT count(*), sum(hash(t)) FROM ${reader}(${file}) AS t` }),
    output,
    checked,
  );
  return readFileSync(checked, 'utf8');
}

/** The tools take turns, and must all write the same rows. The library's time leaves out all but its own calls. */
async function measure(name, input, tools, reader, rounds = runs) {
  const samples = tools.map(() => []);
  const digests = new Set();
  for (let round = 0; round < rounds; round++) {
    for (const [i, tool] of tools.entries()) {
      const sample = await timeProcess(
        tool.command([input], output),
        tool.opensOutput ? '/dev/null' : output,
        scratch,
      );
      samples[i].push(tool.isLibrary ? { wall: Number(readFileSync(output, 'utf8')) } : sample);
      if (!tool.isLibrary) digests.add(digestOf(reader));
    }
  }
  if (digests.size > 1) throw new Error(`the tools gave different rows for ${name}`);
  return tools.map(({ label }, i) => {
    const median = (figure) =>
      samples[i].map((sample) => sample[figure] ?? NaN).sort((a, b) => a - b)[rounds >> 1];
    return [
      i === 0 ? name : '',
      label,
      seconds(median('wall')),
      seconds(median('cpu')),
      megabytes(median('rss')),
    ];
  });
}

console.log(describeRun(toolIds, { runs, scale: 1 }));
const lines = [];
for (const count of [rows, 10 * rows]) {
  const csv = await generate('csv', count, scratch, scratch);
  const parquet = join(scratch, 'events.parquet');
  execute(toParquet, csv, parquet);
  const isSmall = count === rows;
  const [reading, writing] = isSmall
    ? [
        [...onThreads(GROUP), library('read', 'user', 'amount'), totals],
        [...onThreads(CONVERT), library('write', checked), toParquet],
      ]
    : [
        [spillway(GROUP), totals],
        [spillway(CONVERT), toParquet],
      ];
  const size = `${count / 1e6}M rows`;
  lines.push(...(await measure(`group, ${size}`, parquet, reading, 'read_csv', isSmall ? runs : 1)));
  lines.push(...(await measure(`CSV to Parquet, ${size}`, csv, writing, 'read_parquet', isSmall ? runs : 1)));
  rmSync(csv);
}
console.log(`\n${table(['Case', 'Tool', 'Wall, s', 'CPU, s', 'Peak RSS, MB'], lines)}`);
