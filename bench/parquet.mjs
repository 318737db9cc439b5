// Parquet in and out, beside DuckDB, and again at ten times the rows.
// node bench/parquet.mjs [--runs N] [--rows N] [--small]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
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

const options = {
  runs: { type: 'string', default: '3' },
  rows: { type: 'string', default: '3e6' },
  small: { type: 'boolean' },
};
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
const sorted = duckdb({
  select: (file) => `FROM read_parquet(${file}) ORDER BY user, ts DESC`,
  format: 'parquet',
});

/** As DuckDB does, it writes the file itself. */
const writing = (args) => ({
  ...spillway(args),
  opensOutput: true,
  command: (inputs, to) => spillway([...args, '--to', 'parquet', '-o', to]).command(inputs),
});

/** Each has its name, whether it reads CSV, how its output is read, and Spillway and DuckDB. */
const CASES = [
  ['CSV to Parquet', true, 'read_parquet', writing(['cat']), toParquet],
  ['CSV to Parquet, on stdout', true, 'read_parquet', spillway(['cat', '--to', 'parquet']), toParquet],
  [
    'group',
    false,
    'read_csv',
    spillway(['group', '--by', 'user', '--agg', 'count,sum:amount', '--to', 'csv']),
    totals,
  ],
  ['sort, Parquet to Parquet', false, 'read_parquet', writing(['sort', '--by', 'user,ts:desc']), sorted],
];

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

/** The tools take turns, and must write the same rows. Gives the medians of each. */
async function measure(name, input, tools, reader, rounds) {
  const samples = tools.map(() => []);
  const digests = new Set();
  for (let round = 0; round < rounds; round++) {
    for (const [i, tool] of tools.entries()) {
      rmSync(output, { force: true });
      const sample = await timeProcess(
        tool.command([input], output),
        tool.opensOutput ? '/dev/null' : output,
        scratch,
      );
      samples[i].push({ ...sample, size: statSync(output).size });
      digests.add(digestOf(reader));
    }
  }
  if (digests.size > 1) throw new Error(`the tools gave different rows for ${name}`);
  const medianOf = (own, figure) => own.map((sample) => sample[figure]).sort((a, b) => a - b)[rounds >> 1];
  return samples.map((own) =>
    Object.fromEntries(['wall', 'rss', 'size'].map((figure) => [figure, medianOf(own, figure)])),
  );
}

console.log(describeRun(toolIds, { runs, scale: 1 }));
const lines = [];
for (const count of values.small ? [rows] : [rows, 10 * rows]) {
  const csv = await generate('csv', count, scratch, scratch);
  const parquet = join(scratch, 'events.parquet');
  execute(toParquet, csv, parquet);
  for (const [name, readsCsv, reader, ...tools] of CASES) {
    const [own, peer] = await measure(
      name,
      readsCsv ? csv : parquet,
      tools,
      reader,
      count === rows ? runs : 1,
    );
    const ratio = (a, b) => `${(a / b).toFixed(2)}×`;
    lines.push([
      ...[name, `${count / 1e6}M`, seconds(own.wall), seconds(peer.wall), ratio(peer.wall, own.wall)],
      ...[megabytes(own.rss), megabytes(peer.rss), ratio(own.size, peer.size)],
    ]);
  }
  rmSync(csv);
}
const HEADER = [
  'Case',
  'Rows',
  'Spillway, s',
  'DuckDB, s',
  'Speed',
  'Spillway, MB',
  'DuckDB, MB',
  'File size',
];
console.log(`\n${table(HEADER, lines)}`);
