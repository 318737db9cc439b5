// Joins that keep the left's order, and joins as of a time.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { from, Monitor, read } from 'spillway';
import { BIN, folderWith, spillway, start } from '../support/command.mjs';
import { releasingAll } from '../support/internals.mjs';
import { isEmpty, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { inChunks } from '../support/streams.mjs';
import { budgets, COLUMNS, READERS, WRITERS } from '../support/tables.mjs';

const [LEFT, RIGHT] = [
  ['k', 't', 'v'],
  ['v', 'since', 'w', 'k'],
];

/** Each kind of time has several spellings of one value. */
const TIMES = {
  num: ({ pick }, step) => `${step - 20}${pick(['', '.0', '.5'])}`,
  date: ({ pick }, step) => new Date(step * 36e5).toISOString().replace('Z', pick(['Z', '+01:00'])),
};
const instantOf = (time) => (time.includes('T') ? Date.parse(time) : Number(time));

function sides({ seed, size, kind = 'num' }) {
  const random = randomSource(seed);
  function cell(name, i) {
    if (name === 'v' || name === 'w') return `${i}${COLUMNS.word(random)}.`;
    if (random.below(12) === 0) return '';
    return name === 'k'
      ? `${random.pick('xxX')}${random.below(size.keys)}`
      : TIMES[kind](random, random.below(40));
  }
  return [LEFT, RIGHT].map((columns, side) =>
    random.list(size.rows[side], (i) => Object.fromEntries(columns.map((name) => [name, cell(name, i)]))),
  );
}

function joined([left, right], { on, how, asof, keepOrder }) {
  const keyOf = ({ k }) => (!on ? 'all' : on.endsWith('nocase') ? k.toLowerCase() : k);
  const byKey = new Map(right.map((row) => [keyOf(row), []]));
  const timed = right.map((row) => ({ ...row, instant: instantOf(row.since) })).filter(({ since }) => since);
  for (const row of asof ? timed.sort((a, b) => a.instant - b.instant) : right)
    if (keyOf(row) !== '') byKey.get(keyOf(row)).push(row);
  function matchesOf(row) {
    const all = byKey.get(keyOf(row)) ?? [];
    if (!asof) return all;
    const time = row.t ? instantOf(row.t) : NaN;
    return all.filter(({ instant }) => instant <= time).slice(-1);
  }
  const timeOrder = orderBy(['t:num'], ({ t }) => t && instantOf(t));
  const keyOrder = orderBy(on ? [on] : []);
  return (keepOrder ? left : left.toSorted((a, b) => keyOrder(a, b) || timeOrder(a, b))).flatMap((row) => {
    const matches = matchesOf(row);
    if (how === 'semi' || how === 'anti') return matches.length > 0 === (how === 'semi') ? [row] : [];
    return (matches.length === 0 && how === 'left' ? [{}] : matches).map(({ v, since, w, k }) => ({
      ...row,
      ...{ v_right: v, since, w, ...(!on && { k_right: k }) },
    }));
  });
}

const entries = (rows) =>
  rows.map((row) => Object.entries(row).map(([name, value]) => [name, isEmpty(value) ? '' : value]));

/** Gives the output as it was written, and the counters. */
async function run(tables, { formats, memory, parallel, isPiped }, options) {
  const monitor = new Monitor();
  const [left, right] = tables.map((rows, side) => {
    const format = formats[side];
    const resources = { memory, parallel, monitor };
    if (format === 'objects') return from(rows, resources);
    const columns = [LEFT, RIGHT][side];
    const bytes = Buffer.from(WRITERS[format](rows, columns));
    const input = isPiped ? PassThrough.from(inChunks(bytes, [7, 9000, 300])) : bytes;
    return read(input, {
      ...resources,
      format,
      ...(format === 'csv' && { types: columns.map((name) => `${name}:text`) }),
    });
  });
  const locale = options.on?.endsWith('locale') ? 'sv' : undefined;
  const output = await releasingAll(() => text(left.join(right, { ...options, locale }).stream()));
  return {
    output,
    rows: READERS[formats[0].replace('objects', 'ndjson')](output),
    counters: monitor.counters,
  };
}

const format = fc.constantFrom('csv', 'csv', 'csv', 'ndjson', 'json', 'objects');
const settings = {
  seed: fc.nat(),
  size: fc.constantFrom(
    { rows: [8, 5], keys: 3 },
    { rows: [1500, 30], keys: 20 },
    { rows: [1500, 1000], keys: 700 },
    { rows: [20, 900], keys: 2 },
  ),
  formats: fc.tuple(format, format),
  isPiped: fc.boolean(),
  memory: budgets,
};
const keys = ['k', 'k', 'k:nocase', 'k:locale'];

property(
  tap,
  'keepOrder equals a join in memory',
  {
    runs: 40,
    threaded: 8,
    ...settings,
    on: fc.constantFrom(...keys),
    how: fc.constantFrom('inner', 'left', 'semi', 'anti'),
  },
  async ({ on, how, ...rest }) => {
    const [tables, options] = [sides(rest), { on, how, keepOrder: true }];
    assert.deepEqual(entries((await run(tables, rest, options)).rows), entries(joined(tables, options)));
  },
);

property(
  tap,
  'asof equals a join in memory',
  {
    runs: 40,
    threaded: 8,
    ...settings,
    on: fc.constantFrom(undefined, ...keys),
    how: fc.constantFrom('inner', 'left'),
    keepOrder: fc.boolean(),
    kind: fc.constantFrom('num', 'date'),
    isTyped: fc.boolean(),
  },
  async ({ on, how, keepOrder, isTyped, ...rest }) => {
    const [tables, options] = [
      sides(rest),
      { on, how, keepOrder, asof: `t=since${isTyped ? `:${rest.kind}` : ''}` },
    ];
    assert.deepEqual(entries((await run(tables, rest, options)).rows), entries(joined(tables, options)));
  },
);

property(
  tap,
  'the table and the sort give the same bytes',
  {
    runs: 16,
    threaded: 4,
    ...settings,
    kind: fc.constantFrom({ how: 'left' }, { how: 'anti' }, { asof: 't=since' }),
  },
  async ({ seed, kind, ...rest }) => {
    const tables = sides({ seed, size: { rows: [1200, 2000], keys: 1500 } });
    const [table, sort] = [
      await run(tables, { ...rest, memory: '16M' }, { on: 'k', keepOrder: true, ...kind }),
      await run(tables, { ...rest, memory: '64K' }, { on: 'k', keepOrder: true, ...kind }),
    ];
    assert.deepEqual(
      [table.counters.sortIn, sort.counters.sortIn],
      [2000, 3200],
      'only the sort sees the left',
    );
    assert.equal(table.counters.records, sort.counters.records);
    assert.equal(table.output, sort.output);
  },
);

const cwd = folderWith(tap, {
  'names.csv': 'k,name\na,Ann\nb,Bo\nb,"B, jr."\n',
  'rates.csv': 'day,rate\n2026-03-02,2\n2026-03-01,1\n',
});

tap.test('the command', async (t) => {
  const results = [
    [
      '--on k --keep-order - names.csv',
      '\ufeffid;K\r\n"1";b\r\n2;z\r\n3;a',
      '\ufeffid;K;name\r\n"1";b;Bo\r\n"1";b;B, jr.\r\n3;a;Ann\r\n',
    ],
    ['--on k --keep-order --how anti - names.csv', '{ "k": "z" }\n{"k":"a"}\n{}\n', '{ "k": "z" }\n{}\n'],
    [
      '--on k --keep-order --where id>1 --select name,id - names.csv',
      '{"k":"b","id":1}\n{"k":"a","id":2}\n',
      '{"name":"Ann","id":2}\n',
    ],
    [
      '--on k --keep-order --to csv - names.csv',
      '{"k":"a"}\n{"name":1,"k":"a"}\n',
      'k,name,name_right\na,,Ann\na,1,Ann\n',
    ],
    ['--on k --keep-order --to table - names.csv', 'k\na\n', 'k  name\na  Ann\n'],
    ['--on k --keep-order --how left - names.csv', '', 'k,name\n'],
    ['--on k --keep-order --how left names.csv -', '', 'k,name\na,Ann\nb,Bo\nb,"B, jr."\n'],
    [
      '--asof at=day --tz Europe/Oslo - rates.csv',
      'at\n2026-03-01T23:30Z\n2026-03-01 23:30\n',
      'at,day,rate\n2026-03-01 23:30,2026-03-01,1\n2026-03-01T23:30Z,2026-03-02,2\n',
    ],
    [
      '--asof day --date-format DD.MM.YYYY --keep-order --how left - rates.csv',
      'day\n03.03.2026\n28.02.2026\n',
      'day,day_right,rate\n03.03.2026,2026-03-02,2\n28.02.2026,,\n',
    ],
  ];
  for (const [args, stdin, stdout] of results)
    t.has(await spillway(`join ${args}`, { cwd, stdin }), { code: 0, stdout }, args);

  const mistakes = [
    ['--on k --keep-order --how full', /--keep-order has no place for right rows/],
    ['--asof day --how semi', /--asof needs --how inner or --how left/],
    ['--asof day:text', /--asof takes one key of numbers or dates/],
    ['--asof day', /rates\.csv:2: the time is a date here, but a number at stdin:2; .*--asof day:date/],
    ['--asof k=day', /stdin:2: the field "k" holds "a", which is not a date/],
  ];
  for (const [args, stderr] of mistakes)
    t.match(
      await spillway(`join ${args} - rates.csv`, { cwd, stdin: 'k,day\na,1772400000\n' }),
      { code: 2, stderr },
      args,
    );
});

tap.test('rows leave while the left is still open', async (t) => {
  for (const parallel of ['1', '2']) {
    for (const [top, row] of [
      ['k\n', 'a\n'],
      ['', '{"k":"a"}\n'],
    ]) {
      const argv = [
        process.execPath,
        BIN,
        ...`join --on k --keep-order --parallel ${parallel} - names.csv`.split(' '),
      ];
      const { child, result } = start(argv, { cwd, stdin: null });
      let count = 0;
      child.stdout.on('data', (bytes) => (count += bytes.toString('latin1').split('A').length - 1));
      // The last row is cut short, as a buffered writer leaves it.
      child.stdin.write(top + row.repeat(30_000) + row[0]);
      while (count < 30_000) await once(child.stdout, 'data');
      child.stdin.end(row.slice(1));
      t.has([await result, count], [{ code: 0 }, 30_001]);
    }
  }
});

tap.test('the first 1,000 records of JSON settle its names, at any budget', async (t) => {
  const right = `k,name\n${Array.from({ length: 3000 }, (_, k) => `${k},Ann\n`).join('')}`;
  for (const [before, last, warnings] of [
    [999, '{"k":1,"name":1,"name_left":2,"age":3,"name_right":"Ann"}', 0],
    [1000, '{"k":1,"name_left":1,"name_left_left":2,"age":3,"name":"Ann"}', 2],
    [30_000, '{"k":1,"name_left":1,"name_left_left":2,"age":3,"name":"Ann"}', 2],
  ]) {
    const left = `${'{"k":1}\n'.repeat(before)}{"k":1,"name":1,"name_left":2,"age":3}\n`;
    const [table, sort] = await Promise.all(
      ['16M', '64K'].map(async (memory) => {
        const codes = [];
        const monitor = new Monitor({ onWarning: ({ code }) => codes.push(code) });
        const rows = read(Buffer.from(left), { memory, monitor }).join(read(Buffer.from(right)), {
          on: 'k',
          keepOrder: true,
        });
        return { lines: (await text(rows.stream())).split('\n'), codes };
      }),
    );
    assert.deepEqual(sort, table);
    t.strictSame([table.lines[before], table.codes], [last, Array(warnings).fill('LATE_MEMBER')]);
  }
});

tap.test('one key may have all the rows, and a row may be large', async (t) => {
  const times = (count, more) =>
    Array.from({ length: count }, (_, i) => ({ k: 1, t: (i * 7919) % count, ...more }));
  const monitor = new Monitor();
  const rows = await from(times(5000), { memory: '64K', monitor })
    .join(times(5000), { on: 'k', asof: 't', keepOrder: true })
    .toArray();
  t.ok(rows.length === 5000 && rows.every((row, i) => row.t === (i * 7919) % 5000 && row.t_right === row.t));
  t.ok(monitor.counters.spills > 0);

  const right = `k,pad\n${`1,${'x'.repeat(3e6)}\n`.repeat(2)}`;
  const output = await releasingAll(() =>
    text(
      read(Buffer.from('k\n1\n1\n'))
        .join(read(Buffer.from(right)), { on: 'k', keepOrder: true })
        .stream(),
    ),
  );
  t.ok(output === right + right.slice('k,pad\n'.length));
});

tap.test('a function may give times as strings and as Dates', async (t) => {
  const right = [2013, 2014].map((year) => ({ t: new Date(`${year}-01-01`), year }));
  const joined = (time) =>
    from([{ t: time }])
      .join(right, { asof: (row) => row.t })
      .toArray();
  t.has(await joined('2013-02-01'), [{ year: 2013 }]);
  await t.rejects(joined(7), /the time is a date here, but a number at item 1/);
});

tap.test('leaving early releases the table', async (t) => {
  const left = new PassThrough();
  left.write(`k\n${'a\n'.repeat(5000)}`);
  const rows = read(left, { format: 'csv', parallel: 2 }).join(read(`${cwd}/names.csv`), {
    on: 'k',
    keepOrder: true,
  });
  t.strictSame(await releasingAll(() => rows.take(1).toArray()), [{ k: 'a', name: 'Ann' }]);
  t.ok(left.destroyed);
});
