// A tool is `command(inputs, output)`, which gives the argv of one process. The result is its
// stdout unless it `opensOutput`. `stable`, `normalize` and `verify` are read by the check.
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { digest } from './check/verify.mjs';
import { findGnu } from './measure/process.mjs';

const NODE = process.execPath;
const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url));

export const SPILLWAY_BIN = pathOf('../dist/cli/bin.js');
export const WORD_COUNT_JOB = pathOf('programs/word-count-job.mjs');
export const WORD_SUM_JOB = pathOf('programs/word-sum-job.mjs');
export const SORT_JOB = pathOf('programs/sort-job.mjs');
export const GNU_SORT = findGnu('sort', 'gsort');

export const spillway = ([name, ...args], threads = 2, memory = '64M') => ({
  id: 'spillway',
  label: 'Spillway',
  stable: true,
  args: [name, ...args],
  command: (inputs) => [
    NODE,
    `--require=${pathOf('programs/thread-share.cjs')}`,
    SPILLWAY_BIN,
    name,
    ...args,
    '-S',
    memory,
    '--parallel',
    `${threads}`,
    ...inputs,
  ],
});

const program = (file, ...args) => ({
  opensOutput: true,
  command: (inputs, output) => [NODE, pathOf(`programs/${file}`), ...args, ...inputs, output],
});

export const spillwayLibrary = (file, ...args) => ({
  id: 'spillway',
  label: 'Spillway',
  stable: true,
  ...program(file, ...args),
});

export const gnuSort = (...args) => ({
  id: 'gnu',
  label: 'GNU sort',
  command: (inputs) => [GNU_SORT, '-S', '64M', '--parallel=2', ...args, ...inputs],
});

export const gnuWordCount = {
  id: 'gnu',
  label: 'tr, sort, uniq',
  command: ([input]) => [
    'sh',
    '-c',
    `tr ' ' '\\n' < "$1" | "$0" -S 64M --parallel=2 | uniq -c`,
    GNU_SORT,
    input,
  ],
  normalize: (line) => line.replace(/^ *(\d+) (.*)/, '$2\t$1'),
};

/** Files that differ are no failure. */
export const spillwayDiff = {
  ...spillway(['diff']),
  command: (inputs) => ['sh', '-c', '"$@"; test $? = 1', 'sh', ...spillway(['diff']).command(inputs)],
};

/** The two sorts run at once, and share the budget. `comm` drops the header, which is the same in both. */
export const gnuComm = {
  id: 'gnu',
  label: 'sort, comm',
  command: (inputs) => [
    'bash',
    '-c',
    'echo "_diff,_changed,$(head -1 "$1")"; comm -3 <("$0" -S 32M "$1") <("$0" -S 32M "$2"); wait',
    GNU_SORT,
    ...inputs,
  ],
  normalize: (line) => line.replace(/^(?=\d)/, 'removed,,').replace(/^\t/, 'added,,'),
};

const sqlString = (text) => `'${text.replaceAll("'", "''")}'`;

/** It runs out of memory at the 64 MB that Spillway and GNU sort get. */
export const duckdb = ({ select, format = 'csv', options, normalize, memory = '256MB', settings = '' }) => ({
  id: 'duckdb',
  label: 'DuckDB',
  opensOutput: true,
  normalize,
  command: (inputs, output) => [
    NODE,
    pathOf('programs/duckdb.mjs'),
    memory,
    `${settings} COPY (${select(...inputs.map(sqlString))}) TO ${sqlString(output)} (FORMAT ${[format, options ?? []].flat().join(', ')})`,
  ],
});

export const clickhouse = ({ select, format, normalize }) => ({
  id: 'clickhouse',
  label: 'ClickHouse',
  opensOutput: true,
  normalize,
  command: ([input], output) => [
    NODE,
    pathOf('optional/clickhouse.mjs'),
    `${select(sqlString(input))} INTO OUTFILE ${sqlString(output)} FORMAT ${format}`,
  ],
});

export const polars = (name, normalize) => ({
  id: 'polars',
  label: 'Polars',
  opensOutput: true,
  normalize,
  command: ([input], output) => [NODE, pathOf('optional/polars.mjs'), name, input, output],
});

/** The same tool as another built clone of the project has it. */
export const inClone = (tool, clone) => ({
  ...tool,
  id: 'baseline',
  label: 'Spillway, baseline',
  command: (...files) =>
    tool
      .command(...files)
      .map((arg) => (arg.startsWith(pathOf('..')) ? join(clone, relative(pathOf('..'), arg)) : arg)),
});

export const externalMergeSort = (kind, itemsPerRun) => ({
  id: 'external-merge-sort',
  label: 'external-merge-sort',
  ...program('external-merge-sort.mjs', kind, `${itemsPerRun}`),
});

export const arraySort = (amountToExceed = -Infinity) => ({
  id: 'array-sort',
  label: 'Array.prototype.sort',
  stable: true,
  ...program('array-sort.mjs', `${amountToExceed}`),
});

export const pairSort = (kind) => ({
  id: 'array-sort',
  label: 'Array.prototype.sort',
  ...program('pair-sort.mjs', kind),
});

/** For a program that writes to standard output. */
const printing = (id, label, file, ...args) => ({
  ...{ id, label, stable: true },
  command: (inputs) => [NODE, pathOf(`programs/${file}`), ...args, ...inputs],
});

export const spillwayMap = (...args) => printing('spillway', 'Spillway', 'spillway-map.mjs', ...args);

export const jsonLoop = printing('json-loop', 'JSON.parse loop', 'json-loop.mjs');

export const csvParser = (id, label = id) => printing(id, label, 'csv-rows.mjs', id);

export const loader = (id, label = id) => printing(id, label, 'load.mjs', id);

export const copy = {
  id: 'copy',
  label: 'plain copy',
  command: ([input]) => ['cat', input],
  async verify(output, [input]) {
    if ((await digest(output)) !== (await digest(input))) throw new Error('the copy differs');
  },
};

export const floor = {
  ...copy,
  id: 'floor',
  label: 'floor',
  command: ([input]) => [NODE, pathOf('programs/floor.mjs'), input],
};

export const emptyNode = {
  id: 'node',
  label: 'node -e 0',
  command: () => [NODE, '-e', '0'],
  // It is given no work, so there is no result to check.
  verify() {},
};
