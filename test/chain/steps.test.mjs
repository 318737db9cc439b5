// Random chains, against the same steps on arrays. Every step gives rows of `id`, `k` and `n`, so any may follow any.
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { desc, from, Monitor, read, sortStream } from 'spillway';
import { releasingAll } from '../support/internals.mjs';
import { groupsOf, orderBy, selected } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, READERS, WRITERS } from '../support/tables.mjs';

const KEYS = [null, ...'a B é 北 x,y "q" l\nm'.split(' '), ...Array.from({ length: 90 }, (_, i) => `k${i}`)];

const SOURCES = {
  objects: (rows, options) => from(rows, options),
  json: (rows, options) => read(Buffer.from(WRITERS.json(rows)), options),
  ndjson: (rows, options) => read(Buffer.from(WRITERS.ndjson(rows)), options),
  csv(rows, options, columns) {
    const cells = rows.map((row) => Object.fromEntries(columns.map((name) => [name, `${row[name] ?? ''}`])));
    return read(Buffer.from(WRITERS.csv(cells, columns)), options);
  },
};

const isOdd = ({ id }) => id % 3 !== 0;
const changed = (row) => ({ ...row, n: row.n && (row.n * 7) % 11 });
const doubled = (row) => (row.id % 4 === 0 ? [] : [row, changed(row)].slice(0, row.id % 4));
const later = (work) => async (row) => (row.id % 50 === 0 && (await new Promise(setImmediate)), work(row));
const lengthOf = ({ k }) => k?.length ?? null;
const sumOf = (rows) => (rows.some(({ n }) => n !== null) ? rows.reduce((sum, { n }) => sum + n, 0) : null);
const mix = (hash, { n }) => (hash * 31 + (n ?? 5)) % 1009;
const hashing = { init: () => 1, step: mix, finish: (hash) => hash + 1 };
const hashOf = (rows) => rows.reduce(mix, 1) + 1;
const byK = orderBy(['k']);
const eachK = (rows, make) => groupsOf(rows, byK).map((group) => ({ k: group[0].k, ...make(group) }));

const sorting = (options, order = orderBy([options.by].flat())) => [
  (rows) => rows.sort(options),
  (rows) => selected(rows, order, options),
];

function joined(left, right, how) {
  const matches = (row, others) => (row.k === null ? [] : others.filter(({ k }) => k === row.k));
  const sorted = left.toSorted(byK);
  if (how === 'semi' || how === 'anti')
    return sorted.filter((row) => matches(row, right).length > 0 === (how === 'semi'));
  const lacking = how === 'inner' ? [] : [{ m: null }];
  const pairs = sorted.flatMap((row) =>
    (matches(row, right)[0] ? matches(row, right) : lacking).map(({ m }) => ({ ...row, n: m })),
  );
  const alone = how === 'full' ? right.filter((row) => !matches(row, left)[0]) : [];
  return [...pairs, ...alone.map(({ k, m }) => ({ id: null, k, n: m }))].sort(byK);
}

/** Each gives the step for a chain, and the same for an array. */
const STEPS = {
  filter: () => [(rows) => rows.filter(isOdd), (rows) => rows.filter(isOdd)],
  asyncFilter: ({ pick }) => [
    (rows) => rows.filter(later(isOdd), { concurrency: pick([1, 4]) }),
    (rows) => rows.filter(isOdd),
  ],
  map: () => [(rows) => rows.map(changed), (rows) => rows.map(changed)],
  asyncMap: ({ pick }) => [
    (rows) => rows.map(later(changed), { concurrency: pick([1, 3]) }),
    (rows) => rows.map(changed),
  ],
  flatMap: ({ pick }) => [
    (rows) => rows.flatMap(pick([doubled, later(doubled)])),
    (rows) => rows.flatMap(doubled),
  ],
  take({ pick }) {
    const count = pick([0, 5, 700, 700, 1e6]);
    return [(rows) => rows.take(count), (rows) => rows.slice(0, count)];
  },
  select: () => [
    (rows) => rows.select('k', 'n=id,id=n'),
    (rows) => rows.map(({ id, k, n }) => ({ id: n, k, n: id })),
  ],
  sort: ({ pick }) =>
    sorting({
      by: pick(['k:desc', ['n:num:nullsfirst', 'k']]),
      ...pick([{}, { limit: 600 }, { unique: true, keep: 'last' }]),
    }),
  sortByFunctions: () =>
    sorting(
      { by: [desc(lengthOf), 'n', (row) => `${row.id}`] },
      orderBy(
        ['length:desc', 'n', 'text:text'],
        (row, name) => ({ ...row, length: lengthOf(row), text: `${row.id}` })[name],
      ),
    ),
  top: () => [
    (rows) => rows.sort({ by: desc(({ n }) => n), per: 'k', limit: 9 }),
    (rows) => groupsOf(rows, byK).flatMap((group) => group.toSorted(orderBy(['n:desc'])).slice(0, 9)),
  ],
  group: () => [
    (rows) => rows.group({ by: 'k', agg: { id: 'last:id', n: 'sum:n' } }),
    (rows) =>
      eachK(rows, (group) => ({ id: group.findLast(({ id }) => id !== null)?.id ?? null, n: sumOf(group) })),
  ],
  groupByFunction: () => [
    (rows) => rows.group({ by: lengthOf, agg: ['k=first:k', 'n=count'] }).select('id=key', 'k', 'n'),
    (rows) =>
      groupsOf(rows, orderBy(['length'], lengthOf)).map((group) => ({
        id: lengthOf(group[0]),
        k: group[0].k,
        n: group.length,
      })),
  ],
  folds: () => [
    (rows) => rows.group({ by: 'k', agg: { id: { init: () => 0, step: (count) => count + 1 }, n: hashing } }),
    (rows) => eachK(rows, (group) => ({ id: group.length, n: hashOf(group) })),
  ],
  foldAndSpec: () => [
    (rows) => rows.group({ by: 'k', agg: { id: hashing, n: 'sum:n' } }),
    (rows) => eachK(rows, (group) => ({ id: hashOf(group), n: sumOf(group) })),
  ],
  groups: () => [
    (rows) =>
      rows.groups({ by: 'k', orderBy: 'n:desc' }).flatMap(async function* ([{ k }, group]) {
        let left = 8;
        if (k !== 'a')
          for await (const row of group)
            if (left-- > 0) yield { ...row, k };
            else break;
      }),
    (rows) =>
      groupsOf(rows, byK).flatMap((group) =>
        group[0].k === 'a' ? [] : group.toSorted(orderBy(['n:desc'])).slice(0, 8),
      ),
  ],
  join({ pick, list, below }, { length }) {
    // Without a row, the left side of JSON or objects has no `id` to select.
    const how = pick(['inner', 'left', length > 0 ? 'full' : 'left', 'semi', 'anti']);
    const right = list(80, (m) => (below(9) ? { k: pick(KEYS), m } : { k: pick(KEYS.slice(1)), m: null }));
    const side = SOURCES[pick(Object.keys(SOURCES))](right, {}, ['k', 'm']);
    const other = pick([side, side.filter(() => true), side.sort({ by: 'k:desc' }).select('m', 'k')]);
    const n = how === 'semi' || how === 'anti' ? 'n' : 'n=m';
    return [
      (rows) => rows.join(other, { on: 'k', how }).select('id', 'k', n),
      (rows) => joined(rows, right, how),
    ];
  },
  through: () => [(rows) => rows.through(sortStream({ by: 'n' })), (rows) => rows.toSorted(orderBy(['n']))],
};

const ENDS = {
  toArray: (rows) => rows.toArray(),
  async loop(rows) {
    const all = [];
    for await (const row of rows) all.push(row);
    return all;
  },
  ndjson: async (rows) => READERS.ndjson(await text(rows.stream({ format: 'ndjson' }))),
  async csv(rows) {
    const numberOf = (cell) => (cell === '' ? null : Number(cell));
    const written = READERS.csv(await text(rows.stream({ format: 'csv' })));
    return written.map(({ id, k, n }) => ({ id: numberOf(id), k: k || null, n: numberOf(n) }));
  },
};

const namesOf = (table) => fc.constantFrom(...Object.keys(table));

property(
  tap,
  'a chain equals the same steps on an array',
  {
    runs: 130,
    threaded: 6,
    seed: fc.nat(),
    count: fc.constantFrom(0, 1, 60, 60, 1200, 1200),
    source: namesOf(SOURCES),
    steps: fc.array(namesOf(STEPS), { minLength: 1, maxLength: 5, size: 'max' }),
    end: namesOf(ENDS),
    memory: budgets,
  },
  async ({ seed, count, source, steps, end, memory, parallel }) => {
    const random = randomSource(seed);
    let expected = random.list(count, (id) => ({
      id,
      k: random.pick(KEYS),
      n: random.below(8) ? random.below(50) : null,
    }));
    let rows = SOURCES[source](expected, { memory, parallel, monitor: new Monitor() }, ['id', 'k', 'n']);
    for (const name of steps) {
      const [onChain, onArray] = STEPS[name](random, expected);
      [rows, expected] = [onChain(rows), onArray(expected)];
    }
    assert.deepEqual(await releasingAll(() => ENDS[end](rows)), expected);
  },
);
