import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { citiesByUser, figures, runningByUser, withShortMean } from '../check/reports.mjs';
import { duckdb, spillway } from '../tools.mjs';
import * as limits from './limits.mjs';
import { events, plainCells } from './queries.mjs';
import { timesAsFast } from './speed.mjs';

export { report } from './speed.mjs';

const MONEY = 'DECIMAL(12,2)';
const COLUMNS = { id: true, user: false, ts: true, city: false, path: false, amount: true };

/** Each column's counts are made once. A median of decimals would lose its last digit. */
const figuresOf = ([name, isNumber], i) => `
  SELECT ${i} AS i, '${name}' AS column, '${isNumber ? 'num' : 'text'}' AS type, sum(n) AS count, 0 AS empty, count(*) AS distinct,
    min(v)::VARCHAR AS min, max(v)::VARCHAR AS max,
    ${isNumber ? `(SELECT avg(${name}) FROM t)` : 'NULL'} AS mean,
    ${isNumber ? `(SELECT round(median(${name}::DOUBLE), 3) FROM t)` : 'NULL'} AS median,
    arg_min(v, (-n, v))::VARCHAR AS top
  FROM (SELECT ${name} AS v, count(*) AS n FROM t GROUP BY 1)`;

const peer = (select, normalize = plainCells) => duckdb({ select, normalize, memory: '2GB' });
const plainFigures = (line) => withShortMean(plainCells(line));

const reportCase = (name, command, expect, target, peers, normalize = plainCells) => ({
  name,
  about: command,
  inputs: [{ workload: 'csv', rows: 3e6 }],
  expect,
  tools: [{ ...spillway(command.split(' ')), normalize }, ...peers],
  targets: [timesAsFast(target, 'duckdb')],
  rssLimit: limits.BYTE_PATH,
});

export const cases = [
  reportCase('window', 'window --per user --by ts --agg lag:amount,sum:amount:running', runningByUser, 1.5, [
    peer(
      (file) => `
        SELECT *, lag(amount) OVER w AS lag_amount, sum(amount) OVER w AS sum_amount_running FROM ${events(file, MONEY)}
        WINDOW w AS (PARTITION BY user ORDER BY ts ROWS UNBOUNDED PRECEDING) ORDER BY user, ts`,
    ),
  ]),
  reportCase('pivot', 'pivot --by user --on city --agg sum:amount', citiesByUser, 1, [
    peer((file) => `PIVOT ${events(file, MONEY)} ON city USING sum(amount) GROUP BY user ORDER BY user`),
  ]),
  reportCase(
    'describe',
    'describe',
    figures,
    1,
    [
      peer(
        (file) => `
        WITH t AS MATERIALIZED (FROM ${events(file, MONEY)})
        SELECT * EXCLUDE (i) FROM (${Object.entries(COLUMNS).map(figuresOf).join(' UNION ALL ')}) ORDER BY i`,
        plainFigures,
      ),
      {
        ...peer((file) => `FROM (SUMMARIZE FROM ${events(file, MONEY)})`),
        id: 'summarize',
        label: "DuckDB's SUMMARIZE, approximate",
        verify(output) {
          const names = readFileSync(output, 'utf8').match(/^\w+/gm).slice(1);
          assert.deepEqual(names, Object.keys(COLUMNS));
        },
      },
    ],
    plainFigures,
  ),
];
