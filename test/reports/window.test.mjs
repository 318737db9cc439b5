// Windows against the same functions on arrays, at every budget, in every format and through every front end.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { read } from 'spillway';
import { Deque } from '../../dist/engine/deque.js';
import { Workspace } from '../../dist/engine/workspace.js';
import { cases } from '../support/cases.mjs';
import { folderWith } from '../support/command.mjs';
import { groupsOf, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import {
  aggregate,
  AGGREGATES,
  checkFrontEnds,
  ratio,
  salesOf,
  SETTINGS,
  sumOf,
  unitsOf,
  valuesIn,
} from './support.mjs';

const folder = folderWith(tap);
const SPANS = { '5m': 3e5, '9h': 324e5 };
const FRAMES = ['running', '1rows', '3rows', '400rows', ...Object.keys(SPANS)];

function frameAt(rows, times, i, frame) {
  if (!SPANS[frame]) return rows.slice(frame === 'running' ? 0 : Math.max(0, i + 1 - parseInt(frame)), i + 1);
  return rows[i].at && rows.filter((_, j) => j <= i && times[j] > times[i] - SPANS[frame]);
}

/** The cells of one function, for the rows of one group in their order. */
function cellsOf(spec, rows, order) {
  const [verb, name, argument] = spec.split(':');
  const times = rows.map(({ at }) => Date.parse(at));
  const startsPeers = rows.map((row, i) => i === 0 || order(rows[i - 1], row) !== 0);
  let count = 0;
  const total = verb === 'share' && sumOf(valuesIn(rows, name));
  const cellAt = {
    row_number: (i) => `${i + 1}`,
    rank: (i) => `${startsPeers.lastIndexOf(true, i) + 1}`,
    dense_rank: (i) => `${(count += startsPeers[i])}`,
    lag: (i) => rows[i - (argument ?? 1)]?.[name] ?? '',
    lead: (i) => rows[i + Number(argument ?? 1)]?.[name] ?? '',
    fill: (i) => rows.findLast((row, j) => j <= i && row[name])?.[name] ?? '',
    share: (i) => (total && rows[i][name] ? ratio(unitsOf(rows[i][name]), total) : ''),
    session: (i) => rows[i].at && `${(count += i === 0 || times[i] - times[i - 1] > SPANS[name])}`,
  }[verb];
  if (cellAt) return rows.map((_, i) => cellAt(i));
  if (!argument) return Array(rows.length).fill(aggregate(rows, verb, name));
  return rows
    .map((_, i) => frameAt(rows, times, i, argument))
    .map((frame) => frame && aggregate(frame, verb, name));
}

property(
  tap,
  'each function gives what it does on an array',
  { runs: 45, threaded: 6, ...SETTINGS },
  (given) => {
    const random = randomSource(given.seed);
    const { pick, list, below } = random;
    const rows = salesOf(random, given.count);
    const specs = list(1 + below(4), () =>
      pick([
        pick(['row_number', 'rank', 'dense_rank', 'fill:t', 'fill:n', 'share:n', 'session:5m']),
        `${pick(['lag', 'lead'])}:${pick(['n', 't'])}${pick(['', ':0', ':2', ':600'])}`,
        `${pick(['count:', 'count:t', 'sum:n', 'mean:n', 'min:n', 'max:n', 'max:at'])}:${pick(FRAMES)}`,
        pick(AGGREGATES),
      ]),
    );
    const per = pick([undefined, ['g'], ['g:desc', 'k']]);
    const by = specs.some((spec) => /:\d+[mh]$/.test(spec))
      ? pick([['at'], ['at', 'k:desc']])
      : pick([undefined, ['k'], ['n:desc', 't']]);
    const keepOrder = below(3) === 0;
    const order = orderBy(by ?? []);
    const expected = groupsOf(rows, orderBy(per ?? [])).flatMap((group) => {
      const sorted = group.toSorted(order);
      const columns = specs.map((spec) => cellsOf(spec, sorted, order));
      return sorted.map((row, i) => ({
        ...row,
        ...Object.fromEntries(columns.map((cells, j) => [`f${j}`, cells[i]])),
      }));
    });
    const agg = specs.map((spec, i) => `f${i}=${spec}`);
    const flags = Object.entries({ per, by, agg }).flatMap(([name, list]) =>
      list ? [`--${name}`, list.join()] : [],
    );
    return checkFrontEnds(folder, rows, given, {
      args: ['window', ...flags, ...(keepOrder ? ['--keep-order'] : [])],
      chain: (source) => source.window({ per, by, agg, keepOrder }),
      expected: keepOrder ? expected.toSorted((a, b) => a.id - b.id) : expected,
    });
  },
);

property(
  tap,
  'a deque that spills is an array',
  { runs: 10, seed: fc.nat(), compress: fc.boolean() },
  ({ seed, compress }) => {
    const { below, pick } = randomSource(seed);
    const space = new Workspace({ memory: '64K', compress });
    const textOf = (entry) => entry.bytes.toString('latin1', entry.at, entry.end);
    return space.useUp(async () => {
      const [deque, plain] = [new Deque(space), []];
      for (let round = 0; round < 40; round++) {
        const moves = round < 3 ? ['push'] : pick([['push'], ['pop'], ['shift'], ['push', 'pop', 'shift']]);
        for (let i = 0; i < 150; i++) {
          const move = plain.length === 0 ? 'push' : pick(moves);
          if (move === 'push') {
            const out = deque.begin();
            out.latin1(plain[plain.push(`${below(1e6)}`.repeat(pick([0, 1, 1, 90]))) - 1]);
            deque.end(out);
          } else {
            assert.equal(textOf(move === 'pop' ? deque.last() : deque.first()), plain[move]());
            deque[move]();
          }
        }
        await deque.relieve();
        assert.equal(deque.length, plain.length);
      }
      assert.ok(space.monitor.counters.spilledBytes > 0);
    });
  },
);

cases('windows', [
  [
    'window --agg row_number,sum:n:running,count::2rows,lag:n:2',
    'n\n1\n2\n',
    'n,row_number,sum_n_running,count_2rows,lag_n_2\n1,1,1,1,\n2,2,3,2,\n',
  ],
  ['window --agg rank', '"a b",c\r\n"x",01\r\n', 'a b,c,rank\r\n"x",01,1\r\n'],
  ['window --agg v=fill:v', 'k,v,z\na,1.50,x\nb,NA,y\n', 'k,v,z\na,1.50,x\nb,1.50,y\n'],
  [
    'window --agg s=sum:n:running,share:n,max:n:2rows',
    'k;n\na;1,5\nb;4,5\n',
    'k;n;s;share_n;max_n_2rows\na;1,5;1,5;0,25;1,5\nb;4,5;6;0,75;4,5\n',
  ],
  [
    'window --agg sum:n:2rows --select sum_n_2rows',
    'n\n1e30\n0.1\n0.2\n',
    `sum_n_2rows\n1${'0'.repeat(30)}\n1${'0'.repeat(30)}.1\n0.3\n`,
  ],
  [
    'window --agg list:n,p90:n',
    '{"n":1.10,"o":{"x":1e3}}\n',
    '{"n":1.10,"o":{"x":1e3},"list_n":[1.10],"p90_n":1.1}\n',
  ],
  [
    'window --per k:locale --by t:locale --agg rank,min:t:locale:running --locale de',
    'k,t\nä,b\nä,ä\nb,a\n',
    'k,t,rank,min_t_running\nä,ä,1,ä\nä,b,2,ä\nb,a,1,a\n',
  ],
  [
    'window --by d --agg count::2d',
    'd,x\n13/01/2026,a\n02/02/2026,b\n01/02/2026,c\n',
    'd,x,count_2d\n13/01/2026,a,1\n01/02/2026,c,1\n02/02/2026,b,2\n',
  ],
  ['window --agg rank', 'a,b\n', 'a,b,rank\n'],
  ['window --agg sum:n:running', 'n\n1\nx\n', /in:3: .*"x".*is not a number/],
  ['window --agg median:n', 'n\n1\nx\n', /in:3: .*"x".*is not a number/],
  ['window --agg sum:n:running', 'n\n1\n1e99999\n', /in:3: .*digits/],
  ['window --by t --agg session:30m', 't\n1711095797456\n', /--date-format epoch-ms/],
  ['window --by t:desc --agg sum:n:7d', 't,n\n', /must start with a date in rising order/],
  ['window --agg sum:n:7', 'n\n', /needs a unit .* as in 7rows or 7d/],
  ['window --agg sum:n:1w', 'n\n', /needs a unit of rows, s, m, h or d/],
  ['window --agg lag:n:-1', 'n\n', /cannot be negative/],
  ['window --agg median:n:7rows', 'n\n', /cannot have a frame/],
  ['window --agg cumsum:n', 'n\n', /not known; use one of row_number/],
  ['window --by n', 'n\n', /window needs --agg/],
]);

tap.test('a row that is set aside is in no window', async (t) => {
  const rejected = [];
  const rows = read(Buffer.from('k,n\na,1\nb,x\nc,3\n'), {
    format: 'csv',
    onReject: ({ error }) => void rejected.push(error.line),
  });
  const result = await rows.window({ agg: 'median:n,row_number' }).select('k,median_n,row_number').toArray();
  t.strictSame(result.map(Object.values), [
    ['a', 2, 1],
    ['c', 2, 2],
  ]);
  t.strictSame(rejected, [3]);
});
