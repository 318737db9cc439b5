import { changedRows, joinedOnUser, latestPrices } from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import { USERS } from '../data/workloads.mjs';
import { copy, duckdb, gnuComm, spillway, spillwayDiff } from '../tools.mjs';
import * as limits from './limits.mjs';
import * as queries from './queries.mjs';
import { timesAsFast } from './speed.mjs';

export { report } from './speed.mjs';

const EVENTS = { workload: 'csv', rows: 3e6 };
const ONE_FOR_EACH_USER = { workload: 'users', rows: USERS, fixed: true };

const joinCase = (name, command, right, expect, query, targets) => ({
  name,
  about: command,
  inputs: [EVENTS, right],
  expect,
  tools: [spillway(command.split(' ')), duckdb(query), copy],
  targets,
  rssLimit: limits.BYTE_PATH,
});

export const cases = [
  joinCase('join', 'join --on user', ONE_FOR_EACH_USER, joinedOnUser(orders.csvUserThenId), queries.join, [
    timesAsFast(1, 'duckdb'),
  ]),
  joinCase(
    'lookup',
    'join --on user --keep-order',
    ONE_FOR_EACH_USER,
    joinedOnUser(orders.idIfStable),
    queries.lookup,
    [timesAsFast(1.5, 'duckdb')],
  ),
  joinCase(
    'asof',
    'join --on user --asof ts=since',
    { workload: 'prices', rows: 1e6 },
    latestPrices,
    queries.asof,
    [],
  ),
  {
    name: 'diff',
    about: 'diff, with 1% of the rows changed',
    inputs: [EVENTS, { ...EVENTS, workload: 'csv-edited' }],
    expect: changedRows,
    tools: [spillwayDiff, gnuComm, copy],
    targets: [timesAsFast(1, 'gnu')],
    rssLimit: limits.BYTE_PATH,
  },
];
