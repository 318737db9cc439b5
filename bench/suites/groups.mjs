import { delaysByCarrier, mediansByUser, topByUser, totalsBy } from '../check/expected.mjs';
import { clickhouse, duckdb, polars, spillway } from '../tools.mjs';
import * as limits from './limits.mjs';
import * as queries from './queries.mjs';
import { timesAsFast } from './speed.mjs';

export { report } from './speed.mjs';

const TOTALS = '--agg count,sum:amount';

const groupCase = (name, command, workload, expect, peers, target) => ({
  name,
  about: command,
  inputs: [workload],
  expect,
  tools: [
    {
      ...spillway(command.split(' ')),
      normalize: workload.workload === 'ndjson' ? undefined : queries.plainCells,
    },
    ...peers,
  ],
  targets: target === undefined ? [] : [timesAsFast(target, ...peers.map(({ id }) => id))],
  rssLimit: limits.BYTE_PATH,
});

const CSV = { workload: 'csv', rows: 3e6 };

const totals = (name, key, target) =>
  groupCase(
    name,
    `group --by ${key} ${TOTALS}`,
    CSV,
    totalsBy(key),
    [
      duckdb(queries.totals(key)),
      clickhouse(queries.clickhouse.totals(key)),
      polars(`totals-${key}`, queries.plainCells),
    ],
    target,
  );

const bothSql = (name) => [duckdb(queries[name]), clickhouse(queries.clickhouse[name])];

export const cases = [
  totals('group', 'user', 1.4),
  totals('few-groups', 'city'),
  totals('new-groups', 'id', 1.2),
  groupCase(
    'group-ndjson',
    `group --by user ${TOTALS}`,
    { workload: 'ndjson', rows: 3e6 },
    totalsBy('user'),
    bothSql('totalsOfNdjson'),
  ),
  groupCase(
    'flights',
    'group --by carrier --agg count,sum:dep_delay',
    { given: 'flights' },
    delaysByCarrier,
    bothSql('flights'),
  ),
  groupCase(
    'medians',
    'group --by user --agg median:amount,distinct:path',
    CSV,
    mediansByUser,
    bothSql('medians'),
    1.3,
  ),
  groupCase('top', 'sort --by amount:desc --limit 3 --per user', CSV, topByUser, bothSql('top'), 1.5),
];
