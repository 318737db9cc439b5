import { asNdjson, largeInOslo, sortedBy, wordCounts } from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import {
  fixed,
  megabytes,
  ratio,
  rssVerdict,
  seconds,
  spillwayOf,
  table,
  verdict,
  wallTime,
} from '../report/markdown.mjs';
import * as tools from '../tools.mjs';
import * as limits from './limits.mjs';
import * as queries from './queries.mjs';

const {
  arraySort,
  clickhouse,
  copy,
  duckdb,
  externalMergeSort,
  floor,
  gnuSort,
  polars,
  spillway,
  spillwayLibrary,
} = tools;
const PAIR_KEYS = ['-k1,1n', '-k2,2nr'];
const EVENT_KEYS = 'user,ts:desc';
const SORT_JOB = ['run', tools.SORT_JOB, '--total-order'];
const DATABASES = ['duckdb', 'clickhouse', 'polars'];

// external-merge-sort is fastest with long runs. At full size the events spill once, and the pairs,
// which fit in 64 MB, never.
const EVENTS_PER_RUN = 600_000;
const PAIRS_PER_RUN = 1_250_000;

// A target names the peers whose fastest it is judged against.
export const timesAsFast = (factor, ...peers) => ({
  peers,
  goal: `at least ${ratio(factor)}`,
  judge: (own, peer) => [ratio(peer / own), verdict(peer / own, peer / own >= factor)],
});

const withinMs = (ms, ...peers) => ({
  peers,
  goal: `within ${ms} ms`,
  judge(own, peer) {
    const extra = (own - peer) * 1000;
    return [Number.isNaN(extra) ? '–' : `${extra.toFixed(0)} ms more`, verdict(extra, extra <= ms)];
  },
});

const wholeLines = (workload) => ({
  name: workload,
  about: 'whole line',
  inputs: [{ workload, rows: 5e6 }],
  expect: sortedBy(orders.wholeLine),
  tools: [
    spillway(['sort']),
    gnuSort(),
    duckdb(queries.lines),
    clickhouse(queries.clickhouse.lines),
    polars('lines'),
    floor,
  ],
  targets: [timesAsFast(2, 'gnu', ...DATABASES)],
  rssLimit: limits.BYTE_PATH,
});

const countingWords = (name, about, job) => ({
  name,
  about,
  inputs: [{ workload: 'words', rows: 1e6 }],
  expect: wordCounts,
  tools: [spillway(['run', job]), tools.gnuWordCount, duckdb(queries.wordCount), copy],
  targets: [timesAsFast(2, 'gnu')],
  rssLimit: limits.JOB,
});

const events = (workload, order) => ({
  name: workload,
  about: `--by ${EVENT_KEYS}`,
  inputs: [{ workload, rows: 3e6 }],
  expect: sortedBy(order),
  tools: [
    spillway(['sort', '--by', EVENT_KEYS]),
    duckdb(queries[workload]),
    clickhouse(queries.clickhouse[workload]),
    polars(workload, workload === 'ndjson' ? queries.withoutTrailingZeros : undefined),
    floor,
  ],
  targets: [timesAsFast(2, ...DATABASES)],
  rssLimit: limits.BYTE_PATH,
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
    copy,
  ],
  targets: [timesAsFast(1.2, 'array-sort'), timesAsFast(2, 'external-merge-sort')],
  rssLimit: limits.OBJECT_PATH,
});

/** The scan tries leading comparisons itself. Behind any other JavaScript, it cannot. */
const filtering = (name, expression, targets) => ({
  name,
  about: `cat --where '${expression}' --select user,amount`,
  inputs: [{ workload: 'csv', rows: 3e6 }],
  expect: largeInOslo,
  tools: [
    spillway(['cat', '--where', expression, '--select', 'user,amount']),
    duckdb(queries.largeInOslo),
    copy,
  ],
  targets,
  rssLimit: limits.OBJECT_PATH,
});

export const cases = [
  wholeLines('records'),
  wholeLines('urls'),
  {
    name: 'pairs',
    about: PAIR_KEYS.join(' '),
    inputs: [{ workload: 'pairs', rows: 10e6 }],
    expect: sortedBy(orders.pairs),
    tools: [
      spillway(['sort', ...PAIR_KEYS]),
      gnuSort(...PAIR_KEYS),
      duckdb(queries.pairs),
      clickhouse(queries.clickhouse.pairs),
      polars('pairs'),
      floor,
    ],
    targets: [timesAsFast(2, 'gnu', ...DATABASES)],
    rssLimit: limits.BYTE_PATH,
  },
  events('ndjson', orders.ndjsonEvents),
  events('csv', orders.csvEvents),
  objects('objects', 'NDJSON through sortStream', 'ndjson'),
  objects('nulls', 'the same with a null in each record', 'ndjson-nulls'),
  {
    name: 'class',
    about: 'pairs with a compareTo class',
    inputs: [{ workload: 'pairs', rows: 1e6 }],
    expect: sortedBy(orders.pairs),
    tools: [spillwayLibrary('spillway-class.mjs'), externalMergeSort('pairs', PAIRS_PER_RUN), copy],
    targets: [timesAsFast(1, 'external-merge-sort')],
    rssLimit: limits.OBJECT_PATH,
  },
  {
    name: 'startup',
    about: '10 lines',
    inputs: [{ workload: 'records', rows: 10, fixed: true }],
    // Runs this short are noisy, and cheap.
    repeat: 5,
    expect: sortedBy(orders.wholeLine),
    tools: [spillway(['sort']), tools.emptyNode],
    targets: [withinMs(60, 'node')],
    rssLimit: limits.BYTE_PATH,
  },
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
      copy,
    ],
    targets: [timesAsFast(1, 'one-thread')],
    rssLimit: limits.JOB,
  },
  {
    name: 'convert',
    about: 'cat --to ndjson',
    inputs: [{ workload: 'csv', rows: 3e6 }],
    expect: asNdjson,
    tools: [
      spillway(['cat', '--to', 'ndjson']),
      duckdb(queries.convert),
      clickhouse(queries.clickhouse.convert),
      polars('convert', queries.withoutTrailingZeros),
      copy,
    ],
    targets: [timesAsFast(2, 'duckdb', 'clickhouse')],
    rssLimit: limits.BYTE_PATH,
  },
  {
    name: 'chain',
    about: 'NDJSON through filter and sort, by a function',
    inputs: [{ workload: 'ndjson', rows: 1e6 }],
    expect: sortedBy(orders.ndjsonEvents, (line) => JSON.parse(line).amount > 100),
    tools: [{ ...spillwayLibrary('spillway-chain.mjs'), opensOutput: false }, arraySort(100), copy],
    targets: [timesAsFast(2, 'array-sort')],
    rssLimit: limits.OBJECT_PATH,
  },
  filtering('where', 'amount > 5000 && city == "Oslo"', [timesAsFast(1, 'duckdb')]),
  filtering('where-js', 'Math.abs(amount) > 5000 && city == "Oslo"', []),
];

export function report(measured) {
  return [
    table(
      [
        'Case',
        'Input, MB',
        'Tool',
        'Wall, s',
        'Spread, s',
        'CPU, s',
        'Main thread, %',
        'Peak RSS, MB',
        'Ratio',
      ],
      measured.flatMap(timeRows),
    ),
    table(['Case', 'Against', 'Spillway', 'Target', 'Verdict'], measured.flatMap(targetRows)),
  ];
}

function timeRows(measured) {
  const { name, about, bytes, results } = measured;
  const own = spillwayOf(measured);
  return results.map((result, i) => [
    ...(i === 0 ? [`${name} (${about})`, megabytes(bytes)] : ['', '']),
    result.label,
    wallTime(result),
    result.spread.map(seconds).join('–'),
    seconds(result.cpu),
    result === own ? fixed(100 * result.share, 0) : '',
    megabytes(result.rss),
    own && result !== own ? ratio(result.wall / own.wall) : '',
  ]);
}

function targetRows(measured) {
  const { name, results, targets, rssLimit } = measured;
  const own = spillwayOf(measured);
  if (!own) return [];

  const rows = [...targets, timesAsFast(1 / 1.05, 'baseline')].flatMap(({ peers, goal, judge }) => {
    const rivals = results.filter((result) => peers.includes(result.id));
    // With a peer left out, the fastest is unknown.
    if (rivals.length < peers.length) return [];
    const fastest = rivals.find((rival) => rival.failed) ?? rivals.sort((a, b) => a.wall - b.wall)[0];
    const [figure, outcome] = judge(own.wall, fastest.wall);
    return [[name, fastest.label, figure, goal, outcome]];
  });
  const limit = `at most ${megabytes(rssLimit)} MB`;
  return [...rows, [name, 'the RSS limit', `${megabytes(own.rss)} MB`, limit, rssVerdict(own.rss, rssLimit)]];
}
