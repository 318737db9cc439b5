// The cases in which every row meets the user's JavaScript.
import {
  largeInOslo,
  netsAndTops,
  rowsAndCharacters,
  rowsAndWeight,
  sortedBy,
  wordCounts,
} from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import * as tools from '../tools.mjs';
import * as limits from './limits.mjs';
import * as queries from './queries.mjs';
import { EVENT_KEYS, timesAsFast } from './speed.mjs';

export { report } from './speed.mjs';

const { arraySort, csvParser, duckdb, externalMergeSort, spillway, spillwayLibrary } = tools;
const SORT_JOB = ['run', tools.SORT_JOB, '--total-order'];
const SETS = ['--set', 'net=amount * 0.8', '--set', 'top=path.split("/")[1]'];

// external-merge-sort is fastest with long runs. At full size, the events and the pairs spill once.
const EVENTS_PER_RUN = 600_000;
const PAIRS_PER_RUN = 1_250_000;

const stages = (kind, about, factor, ...others) => ({
  name: kind,
  about: `the five stages, with ${about}`,
  inputs: [{ workload: 'pairs', rows: 2e6 }],
  expect: sortedBy(orders.pairs),
  tools: [spillwayLibrary('spillway-stages.mjs', kind), tools.pairSort(kind), ...others],
  targets: [timesAsFast(factor, 'array-sort')],
  rssLimit: limits.OBJECT_PATH,
});

const mapping = (name, about, keepOneIn) => ({
  name,
  about,
  inputs: [{ workload: 'ndjson', rows: keepOneIn === 'none' ? 1e6 : 3e6 }],
  expect: netsAndTops,
  tools: [tools.spillwayMap(keepOneIn), tools.jsonLoop],
  targets: [timesAsFast(2, 'json-loop')],
  rssLimit: limits.OBJECT_PATH,
});

const objects = (name, about, workload) => ({
  name,
  about,
  inputs: [{ workload, rows: 1e6 }],
  expect: sortedBy(orders.ndjsonEvents),
  tools: [
    spillwayLibrary('spillway-objects.mjs', EVENT_KEYS),
    arraySort(),
    externalMergeSort('events', EVENTS_PER_RUN),
  ],
  targets: [timesAsFast(2.5, 'array-sort'), timesAsFast(2, 'external-merge-sort')],
  rssLimit: limits.OBJECT_PATH,
});

/** The scan tries leading comparisons itself. Behind any other JavaScript, it cannot. */
const filtering = (name, expression) => ({
  name,
  about: `cat --where '${expression}' --select user,amount`,
  inputs: [{ workload: 'csv', rows: 3e6 }],
  expect: largeInOslo,
  tools: [spillway(['cat', '--where', expression, '--select', 'user,amount']), duckdb(queries.largeInOslo)],
  targets: [timesAsFast(1, 'duckdb')],
  rssLimit: limits.OBJECT_PATH,
});

const countingWords = (name, about, job) => ({
  name,
  about,
  inputs: [{ workload: 'words', rows: 1e6 }],
  expect: wordCounts,
  tools: [spillway(['run', job]), tools.gnuWordCount, duckdb(queries.wordCount)],
  targets: [timesAsFast(2, 'gnu')],
  rssLimit: limits.JOB,
});

export const cases = [
  stages('struct', 'a struct as key', 3),
  stages('class', 'a key class', 1.5, externalMergeSort('pairs', PAIRS_PER_RUN)),
  objects('objects', 'NDJSON through sortStream', 'ndjson'),
  objects('nulls', 'the same with a null in each record', 'ndjson-nulls'),
  {
    name: 'chain',
    about: 'NDJSON through filter and sort, by a function',
    inputs: [{ workload: 'ndjson', rows: 1e6 }],
    expect: sortedBy(orders.ndjsonEvents, (line) => JSON.parse(line).amount > 100),
    tools: [{ ...spillwayLibrary('spillway-chain.mjs'), opensOutput: false }, arraySort(100)],
    targets: [timesAsFast(2, 'array-sort')],
    rssLimit: limits.OBJECT_PATH,
  },
  mapping('map', 'NDJSON through a map that adds two members', 'none'),
  mapping('keep', 'the same, keeping one row in a thousand', '1000'),
  {
    name: 'iterate',
    about: 'for await over CSV',
    inputs: [{ workload: 'csv', rows: 3e6 }],
    expect: rowsAndCharacters,
    tools: [
      csvParser('spillway', 'Spillway'),
      csvParser('csv-parse'),
      csvParser('papaparse', 'PapaParse'),
      csvParser('udsv', 'uDSV'),
    ],
    targets: [timesAsFast(1, 'csv-parse', 'papaparse', 'udsv')],
    rssLimit: limits.OBJECT_PATH,
  },
  {
    name: 'load',
    about: 'CSV through a zod schema, in batches of 5,000',
    inputs: [{ workload: 'csv', rows: 3e6 }],
    expect: rowsAndWeight,
    tools: [tools.loader('spillway', 'Spillway'), tools.loader('csv-parse')],
    targets: [timesAsFast(3, 'csv-parse')],
    rssLimit: limits.OBJECT_PATH,
  },
  {
    name: 'set',
    about: 'cat --set of two columns',
    inputs: [{ workload: 'csv', rows: 3e6 }],
    expect: netsAndTops,
    tools: [{ ...spillway(['cat', ...SETS]), normalize: queries.plainCells }, duckdb(queries.netAndTop)],
    targets: [timesAsFast(1, 'duckdb')],
    rssLimit: limits.OBJECT_PATH,
  },
  filtering('where', 'amount > 5000 && city == "Oslo"'),
  filtering('where-js', 'Math.abs(amount) > 5000 && city == "Oslo"'),
  countingWords('wordcount', 'a job whose combiner is a function', tools.WORD_COUNT_JOB),
  countingWords('wordsum', "the same with combine: 'sum'", tools.WORD_SUM_JOB),
  {
    name: 'sort-job',
    about: 'a job that sorts lines to standard output',
    inputs: [{ workload: 'records', rows: 2e6 }],
    expect: sortedBy(orders.wholeLine),
    tools: [
      spillway(SORT_JOB),
      { ...spillway(SORT_JOB, 1), id: 'one-thread', label: 'Spillway, one thread' },
      tools.gnuSort(),
    ],
    targets: [timesAsFast(1, 'gnu'), timesAsFast(1, 'one-thread')],
    rssLimit: limits.JOB,
  },
];
