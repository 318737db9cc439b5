// What Spark costs: word count here, and on a master and two workers on this machine.
// node bench/spark.mjs [LINES]...
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startCluster } from '../test/cluster/spark-cluster.mjs';
import { generate } from './data/generate.mjs';
import { timeProcess } from './measure/process.mjs';
import { describeRun } from './report/machine.mjs';
import { megabytes, seconds, table } from './report/markdown.mjs';
import { SPILLWAY_BIN, WORD_COUNT_JOB } from './tools.mjs';

const RUNS = 3;
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10, 1e6, 4e6];

const scratch = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
for (const [name, value] of Object.entries(await startCluster())) if (value) process.env[name] = value;

async function timeOn(engine, input) {
  const flags = [
    '--engine',
    engine,
    '-S',
    '64M',
    '--partitions',
    '2',
    '--overwrite',
    '-o',
    join(scratch, engine),
  ];
  const argv = [process.execPath, SPILLWAY_BIN, 'run', WORD_COUNT_JOB, input, ...flags];
  return (await timeProcess(argv, '/dev/null', scratch)).wall;
}

const partsOf = (engine) =>
  Buffer.concat([0, 1].map((i) => readFileSync(join(scratch, engine, `part-r-0000${i}`))));
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

const rows = [];
for (const lines of sizes) {
  const input = await generate('words', lines, scratch, scratch);
  const times = { local: [], spark: [] };
  // The median leaves out the very first run, which compiles the driver.
  for (let run = 0; run < RUNS; run++)
    for (const engine of ['local', 'spark']) times[engine].push(await timeOn(engine, input));
  if (!partsOf('local').equals(partsOf('spark'))) throw new Error('the two engines gave different parts');
  rows.push([
    lines.toLocaleString('en'),
    megabytes(statSync(input).size),
    seconds(median(times.local)),
    seconds(median(times.spark)),
  ]);
}
console.log(describeRun(new Set(['spillway']), { runs: RUNS, scale: 1 }));
console.log(`\n${table(['Lines', 'MB', 'Local, s', 'Spark, s'], rows)}`);
process.exit();
