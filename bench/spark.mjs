// What Spark costs, on a master and two workers on this machine: word count at several sizes against a local run,
// and a sort of 1 GB against a local run, Spark's own sort and, if one is named, another built clone.
// node bench/spark.mjs [--against DIR] [--runs N] [LINES]...
import { createHash } from 'node:crypto';
import { createReadStream, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { startCluster } from '../test/cluster/spark-cluster.mjs';
import { generate } from './data/generate.mjs';
import { timeProcess } from './measure/process.mjs';
import { describeRun } from './report/machine.mjs';
import { megabytes, seconds, table } from './report/markdown.mjs';
import { SORT_JOB, SPILLWAY_BIN, WORD_COUNT_JOB } from './tools.mjs';

const PARTITIONS = 2;
const options = { against: { type: 'string' }, runs: { type: 'string', default: '3' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const runs = Number(values.runs);
const sizes = positionals.length > 0 ? positionals.map(Number) : [10, 1e6, 4e6, 16e6];

const scratch = mkdtempSync(join(tmpdir(), 'spillway-bench-'));
const output = join(scratch, 'out');
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
for (const [name, value] of Object.entries(await startCluster())) if (value) process.env[name] = value;

const job = (bin, engine, ...args) => [
  ...[process.execPath, bin, 'run', ...args, '--engine', engine],
  ...['-S', '64M', '--partitions', `${PARTITIONS}`, '-o', output],
];

function sparkSort(input) {
  const query = `INSERT OVERWRITE DIRECTORY '${output}' USING text SELECT value FROM text.\`${input}\` ORDER BY value;`;
  writeFileSync(join(scratch, 'sort.sql'), query);
  const conf = {
    'spark.sql.catalogImplementation': 'in-memory',
    'spark.sql.shuffle.partitions': PARTITIONS,
    'spark.sql.warehouse.dir': scratch,
  };
  const flags = Object.entries(conf).flatMap((entry) => ['--conf', entry.join('=')]);
  return [join(process.env.SPARK_HOME, 'bin/spark-sql'), ...flags, '-f', join(scratch, 'sort.sql')];
}

async function takeOutput() {
  const hash = createHash('sha1');
  for (const name of readdirSync(output).sort())
    if (name.startsWith('part-'))
      for await (const piece of createReadStream(join(output, name))) hash.update(piece);
  rmSync(output, { recursive: true });
  return hash.digest('hex');
}

/** Each command's median, which leaves out a first run that compiles the driver. All must write the same. */
async function timesOf(commands) {
  const times = commands.map(() => []);
  const digests = new Set();
  for (let run = 0; run < runs; run++) {
    for (const [i, argv] of commands.entries()) {
      times[i].push((await timeProcess(argv, '/dev/null', scratch)).wall);
      digests.add(await takeOutput());
    }
  }
  if (digests.size > 1) throw new Error('the commands gave different parts');
  return times.map((each) => seconds(each.sort((a, b) => a - b)[runs >> 1]));
}

console.log(describeRun(new Set(['spillway']), { runs, scale: 1 }));
const rows = [];
for (const lines of sizes) {
  const input = await generate('words', lines, scratch, scratch);
  const times = await timesOf(
    ['local', 'spark'].map((engine) => job(SPILLWAY_BIN, engine, WORD_COUNT_JOB, input)),
  );
  rows.push([lines.toLocaleString('en'), megabytes(statSync(input).size), ...times]);
  rmSync(input);
}
console.log(`\n${table(['Lines', 'MB', 'Local, s', 'Spark, s'], rows)}`);

const records = await generate('records', 1e7, scratch, scratch);
const sort = (bin, engine) => job(bin, engine, SORT_JOB, records, '--total-order');
const sorts = {
  'The job, locally': sort(SPILLWAY_BIN, 'local'),
  'The job on Spark': sort(SPILLWAY_BIN, 'spark'),
  "Spark SQL's ORDER BY": sparkSort(records),
  ...(values.against && {
    'The other clone on Spark': sort(resolve(values.against, 'dist/cli/bin.js'), 'spark'),
  }),
};
const times = await timesOf(Object.values(sorts));
console.log(
  `\n${table(
    ['Sorting 1 GB', 'Wall, s'],
    Object.keys(sorts).map((name, i) => [name, times[i]]),
  )}`,
);
process.exit();
