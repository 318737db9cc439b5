import { asNdjson, sortedBy } from '../check/expected.mjs';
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

const { clickhouse, copy, duckdb, floor, gnuSort, polars, spillway } = tools;
const PAIR_KEYS = ['-k1,1n', '-k2,2nr'];
export const EVENT_KEYS = 'user,ts:desc';
const DATABASES = ['duckdb', 'clickhouse', 'polars'];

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

const events = (workload, order, factor) => ({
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
  targets: [timesAsFast(factor, ...DATABASES)],
  rssLimit: limits.BYTE_PATH,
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
    targets: [timesAsFast(1.5, 'gnu', ...DATABASES)],
    rssLimit: limits.BYTE_PATH,
  },
  events('ndjson', orders.ndjsonEvents, 2.5),
  events('csv', orders.csvEvents, 2),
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
    targets: [timesAsFast(2, ...DATABASES)],
    rssLimit: limits.BYTE_PATH,
  },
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
        'Calling thread, %',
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
  return [...rows, [name, 'peak RSS', `${megabytes(own.rss)} MB`, limit, rssVerdict(own.rss, rssLimit)]];
}
