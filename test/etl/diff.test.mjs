import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { from, Monitor, read } from 'spillway';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { releasingAll } from '../support/internals.mjs';
import { notLinux } from '../support/leaks.mjs';
import { groupsOf, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, COLUMNS, READERS, WRITERS } from '../support/tables.mjs';

const SHARED = ['id', 'word', 'amount'];

/** Under `isKeyed` no id repeats, and otherwise whole rows do. */
function exportsOf({ seed, count, isKeyed, hasOwn }) {
  const random = randomSource(seed);
  const fresh = (id) => ({
    id: id === 1 ? '' : `${id}`,
    word: `${COLUMNS.word(random)}.`,
    amount: COLUMNS.amount(random),
  });
  const rows = random.list(count, fresh);
  const change = (row) =>
    random.pick([row, row, row, { ...row, amount: COLUMNS.amount(random) }, fresh(Number(row.id || 1))]);
  return [
    [...SHARED, ...(hasOwn ? ['old'] : [])],
    random.pick([SHARED, SHARED.toReversed()]).concat(hasOwn ? ['new'] : []),
  ].map((columns, side) => {
    const kept = rows.flatMap((row, i) =>
      random.list(i === 0 ? 1 : random.pick(isKeyed ? [0, 1, 1, 1] : [0, 1, 1, 3]), () =>
        side ? change(row) : row,
      ),
    );
    const shuffled = kept.map((row) => [random.below(1e9), row]).sort(([a], [b]) => a - b);
    return {
      columns,
      rows: shuffled.map(([rank, row]) =>
        Object.fromEntries(columns.map((name) => [name, row[name] ?? `${rank}`])),
      ),
    };
  });
}

/** `type` is that of the keys, unless they have their own. */
function differences([old, current], on, type) {
  const tagged = [old, current].flatMap(({ rows }, side) => rows.map((row) => ({ ...row, side })));
  const marked = (_diff, { side, ...row }, _changed) => ({
    _diff,
    _changed,
    ...row,
    side: side && undefined,
  });
  return groupsOf(
    tagged,
    orderBy((on ? [on] : SHARED).map((key) => (key.includes('locale') ? key : key + type))),
  ).flatMap((group) => {
    const [olds, news] = [0, 1].map((side) => group.filter((row) => row.side === side));
    const changed =
      olds.length > 0 && news.length > 0 ? SHARED.filter((name) => olds[0][name] !== news[0][name]) : [];
    if (changed.length > 0) return [marked('changed', news[0], changed.join(' '))];
    return [
      ...olds.slice(news.length).map((row) => marked('removed', row)),
      ...news.slice(olds.length).map((row) => marked('added', row)),
    ];
  });
}

const filled = (rows) =>
  rows.map((row) => ['_diff', '_changed', ...SHARED, 'old', 'new'].map((name) => row[name] ?? ''));
const format = fc.constantFrom('csv', 'csv', 'ndjson', 'json', 'objects');

property(
  tap,
  'diff equals one in memory',
  {
    runs: 70,
    threaded: 12,
    seed: fc.nat(),
    count: fc.constantFrom(1, 12, 1200),
    on: fc.constantFrom(undefined, undefined, 'id', 'id:desc', 'id:locale'),
    hasOwn: fc.boolean(),
    namesTypes: fc.boolean(),
    formats: fc.tuple(format, format),
    memory: budgets,
  },
  async ({ on, formats, namesTypes, memory, parallel, ...rest }) => {
    const tables = exportsOf({ ...rest, isKeyed: !!on });
    const warnings = [];
    const resources = {
      memory,
      parallel,
      monitor: new Monitor({ onWarning: ({ code }) => warnings.push(code) }),
    };
    // Without a key, two files of CSV compare by text even if no type is named.
    const isNamed = namesTypes || on || formats.some((each) => each !== 'csv');
    const [old, current] = tables.map(({ rows, columns }, side) => {
      const format = formats[side];
      if (format === 'objects') return from(rows, resources);
      const types = format === 'csv' && isNamed ? columns.map((name) => `${name}:text`) : undefined;
      return read(Buffer.from(WRITERS[format](rows, columns)), { ...resources, format, types });
    });
    const output = await releasingAll(() =>
      text(old.diff(current, { on, locale: on === 'id:locale' ? 'sv' : undefined }).stream()),
    );
    assert.deepEqual(
      filled(READERS[formats[0].replace('objects', 'ndjson')](output)),
      filled(differences(tables, on, on && formats.includes('csv') ? ':text' : '')),
    );
    assert.deepEqual(warnings, rest.hasOwn ? ['UNSHARED_COLUMNS'] : []);
  },
);

const NUMBER_PIECES = [
  '0',
  '00',
  '1',
  '7',
  '90',
  '12345678901234567',
  '.',
  '-',
  '+',
  'e',
  'E-',
  'Infinity',
  ' ',
];
const TEXT_PIECES = [...NUMBER_PIECES, '\0', '\x01', '\x02', 'é', '/', '"', ',', 'x'.repeat(20)];

property(
  tap,
  'a row that is sorted as nothing but its key comes back with its own text',
  { runs: 12, threaded: 2, seed: fc.nat(), memory: budgets },
  async ({ seed, memory, parallel }) => {
    const random = randomSource(seed);
    const rows = random.list(600, (id) => ({
      a: random.text(4, NUMBER_PIECES),
      b: random.text(4, id === 7 ? ['9'.repeat(40_000)] : TEXT_PIECES),
      id: `row ${id}`,
    }));
    const file = (some, columns) =>
      read(Buffer.from(WRITERS.csv(some, columns)), { format: 'csv', header: true, memory, parallel });
    const output = await releasingAll(() =>
      text(
        file(rows.slice(0, 400), ['a', 'b', 'id'])
          .diff(file(rows.slice(200), ['id', 'b', 'a']))
          .stream(),
      ),
    );
    const lines = (some) => some.map(({ _diff, a, b, id }) => JSON.stringify([_diff, a, b, id])).sort();
    assert.deepEqual(
      lines(READERS.csv(output)),
      lines([
        ...rows.slice(0, 200).map((row) => ({ ...row, _diff: 'removed' })),
        ...rows.slice(400).map((row) => ({ ...row, _diff: 'added' })),
      ]),
    );
  },
);

/** The kernel reads the plain ones, and JavaScript the others. */
const SPELLINGS = [
  ['0', '0.0', '-0', '0e0'],
  ['12.5', '12.50', '1.25e1', '12.500000000000000000'],
  ['-12.5', '-125e-1'],
  ['1200', '1200.0', '1.2e3'],
  ['0.0012', '12e-4'],
  ['9007199254740991', '9007199254740991.0'],
];

property(
  tap,
  'beside a stored type, numbers are equal by value however each is spelled',
  {
    runs: 12,
    seed: fc.nat(),
    format: fc.constantFrom('csv', 'ndjson'),
    on: fc.constantFrom('id', undefined),
  },
  async ({ seed, format, on }) => {
    const random = randomSource(seed);
    const rows = random.list(200, (id) => {
      const own = random.pick(SPELLINGS);
      return { id, own, other: random.pick([own, own, random.pick(SPELLINGS)]), ok: id % 2 === 0 };
    });
    const stored = rows.map(({ id, own, ok }) => ({ id, n: Number(own[0]), ok, s: `s${id}` }));
    const lines = rows.map(({ id, other, ok }) =>
      format === 'csv'
        ? `${id},${random.pick(other)},${random.pick([ok, `${ok}`.toUpperCase()])},s${id}\n`
        : `{"s":"${random.pick(['s', '\\u0073'])}${id}","ok":${ok},"n":${random.pick(other)},"id":${id}}\n`,
    );
    const parquet = await buffer(from(stored).stream({ format: 'parquet' }));
    const found = await read(parquet)
      .diff(read(Buffer.from((format === 'csv' ? 'id,n,ok,s\n' : '') + lines.join('')), { format }), { on })
      .toArray();
    assert.deepEqual(
      found.map(({ id }) => Number(id)).sort((a, b) => a - b),
      rows.flatMap(({ id, own, other }) => (own === other ? [] : on ? [id] : [id, id])),
    );
  },
);

tap.test('a workbook equals its table, though it holds long numbers as text', async (t) => {
  const csv = 'id,n\n1,5\n2,9007199254740993\n3,-9007199254740995\n';
  const copy = async (format, text = csv) =>
    read(await buffer(read(Buffer.from(text), { format: 'csv' }).stream({ format })));
  for (const on of ['id', undefined]) {
    const changed = async (old, current) =>
      (await old.diff(current, { on }).toArray()).map(({ id }) => Number(id));
    for (const format of ['parquet', 'ndjson'])
      t.strictSame(await changed(await copy(format), await copy('xlsx')), []);
    t.strictSame(
      await changed(await copy('parquet'), await copy('xlsx', csv.replace('993', '997'))),
      on ? [2] : [2, 2],
    );
  }
});

const cwd = folderWith(tap);

function diff(args, old, current) {
  writeFileSync(join(cwd, 'new'), current);
  return spillway(`diff - new ${args}`.trim(), { cwd, stdin: old });
}

tap.test('values are compared as text, in any two formats', async (t) => {
  const same = [
    ['id,n,on,no\n1,49.90,true,\n', '{"n":49.90,"id":1,"on":true,"no":null}\n'],
    ['id,s\n1,"é""\n"\n', '[{"id":"1","s":"\\u00e9\\"\\n"}]'],
    ['id,o\n1,"{""b"":[1.0],""a"":""x y""}"\n', '[{ "id": 1, "o": { "a": "x\\u0020y", "b": [ 1.0 ] } }]'],
    ['{"id":1,"a":""}\n{"id":2,"a":null}\n', '{"id":1}\n{"id":2,"a":""}\n'],
    ['\ufeffID ;x\r\n"1";a\r\n;b\r\n\r\n', 'Export\nx\tid\nb\t\na\t1\n'],
    ['id,x,x\n1,a,b\n2,c\n', 'x,x,id\na,b,1\nc,,2\n'],
    ['id\n1.0\n1e3\n1.10\n1.1\n', '{"id":1.1}\n{"id":1.0}\n{"id":1.10}\n{"id":1e3}\n'],
    ['', 'id\n'],
  ];
  const different = [
    ['id,n\n1,49.90\n', '{"id":1,"n":49.9}\n'],
    ['{"id":1,"o":[1,2]}\n', '{"id":1,"o":[2,1]}\n'],
    ['{"id":1,"s":"[1, 2]"}\n', '{"id":1,"s":"[1,2]"}\n'],
    ['id,s\n1,a \n', 'id,s\n1,a\n'],
    ['', '{"id":1}\n'],
    ['id,a\n1,x\n', 'id\n1\n'],
    ['id\n', 'id,b\n'],
  ];
  for (const [code, pairs] of [same, different].entries())
    for (const pair of pairs)
      t.has(
        await Promise.all(['--on id', ''].map((args) => diff(args, ...pair))),
        [{ code }, { code }],
        pair.join(' '),
      );
});

tap.test('the output', async (t) => {
  const [old, current] = ['id,n,a\n1,2,x\n2,3,y\n', 'b,n,id\nq,2.5,1\nr,4,3\n'];
  t.has(await diff('--on id', old, current), {
    code: 1,
    stdout: '_diff,_changed,id,n,a,b\nchanged,n,1,2.5,,q\nremoved,,2,3,y,\nadded,,3,4,,r\n',
    stderr:
      'spillway: warning: some columns are not compared: only the old side has "a", and only the new side has "b"\n',
  });
  const results = [
    ['--on id --to ndjson --select _diff,n --where id==1', old, current, '{"_diff":"changed","n":2.5}\n'],
    [
      '--on id --to ndjson',
      'id;n\n1;1,5\n',
      'id,n\n1,1.5\n',
      '{"_diff":"changed","_changed":"n","id":1,"n":1.5}\n',
    ],
    ['--on id --set n=null', 'n,id\n1,1\n', 'id,n\n1,2\n', '_diff,_changed,n,id\n'],
    ['--on id:num --null NA', 'id,n\n07,NA\n', 'id,n\n7,\n', '_diff,_changed,id,n\nchanged,id,7,\n'],
    [
      '--on u.id',
      '{"u":{"id":1},"a":1}\n',
      '{"a":2,"u":{"id":1}}\n',
      '{"_diff":"changed","_changed":"a","u":{"id":1},"a":2}\n',
    ],
    ['--on id --set n=n', 'id;n\n1;1,50\n', 'id,n\n1,1.5\n', '_diff;_changed;id;n\n'],
    ['--on id=key', 'id,n\n1,a\n', 'n,key\nb,1\n', '_diff,_changed,id,n\nchanged,n,1,b\n'],
    ['--backslash', 'a,b\n,x\n\\N,y\n', 'a,b\n', '_diff,_changed,a,b\nremoved,\\N,,x\nremoved,\\N,\\N,y\n'],
    ['--no-header', 'a,1\na,1\n', 'a,1\n', 'removed,,a,1\n'],
  ];
  for (const [args, a, b, stdout] of results) t.has(await diff(args, a, b), { stdout }, args);
});

tap.test('trouble exits with 2', async (t) => {
  const mistakes = [
    [
      '--on id',
      'id\n7\n8\n7\n',
      'id\n7\n',
      /stdin:4: the key "7" is also at stdin:2, on the old side; .*--on/,
    ],
    [
      '--on id',
      'id\n7\n',
      '{"id":7}\n\n{"id":"7"}\n',
      /new:3: the key "7" is also at new:1, on the new side/,
    ],
    ['--on id', 'id,a\n', 'id,a\n,1\n,2\n', /new:3: the key "" is also at new:2/],
    ['--on id', 'id\n1\n', 'key\n1\n', /new:1: there is no column "id"/],
    ['', '1,2\n3,4\n', '5,6\n3,4\n', /share no column.*--no-header/],
    ['other', '', '', /diff takes two files/],
  ];
  for (const [args, old, current, stderr] of mistakes)
    t.match(await diff(args, old, current), { code: 2, stderr }, args);
});

tap.test(
  'a terminal gets the counts, and a reader that leaves does not hide a difference',
  { skip: notLinux },
  async (t) => {
    const files = '<(echo id,n; echo 1,a; echo 2,b) <(echo id,n; echo 1,c; echo 3,d; echo 4,e)';
    const onTerminal = `SHELL=bash script -qec "'$0' '$BIN' diff --on id --to csv ${files}" /dev/null`;
    t.match(await shell(onTerminal), { code: 1, stdout: /added,,4,e\r\n2 added, 1 removed, 1 changed\r\n$/ });
    t.has(await shell('spillway diff <(echo n) <(echo n; seq 300000) | head -1; echo ${PIPESTATUS[0]}'), {
      stdout: '_diff,_changed,n\n1\n',
      stderr: '',
    });
  },
);

tap.test('a chain gives objects, and goes on', async (t) => {
  const old = [
    { id: 1, at: new Date(0), tags: new Set([1]) },
    { id: 2, at: new Date(0), tags: new Set([1]) },
  ];
  const current = [
    { ...old[0], at: '1970-01-01T00:00:00.000Z' },
    { ...old[1], tags: new Set([2]) },
  ];
  t.strictSame(
    await from(old)
      .diff(current, { on: ({ id }) => id })
      .toArray(),
    [{ _diff: 'changed', _changed: 'tags', ...current[1] }],
  );
  const csv = (content) => read(Buffer.from(content), { name: 'a.csv' });
  t.has(
    await csv('id,n\n1,49.90\n')
      .diff(csv('id,n\n1,49.9\n'), { on: ({ id }) => id })
      .toArray(),
    [{ _changed: 'n' }],
  );
  const changes = csv('id,n\n1,5\n2,6\n').diff(
    csv('id,n\n2,7\n3,8\n').filter(({ n }) => n > 1),
    { on: 'id' },
  );
  t.strictSame(await changes.group({ by: '_diff', agg: 'sum:n' }).toArray(), [
    { _diff: 'added', sum_n: 8 },
    { _diff: 'changed', sum_n: 7 },
    { _diff: 'removed', sum_n: 5 },
  ]);
  await t.rejects(changes.map(({ id }) => assert(id < 3)).toArray(), /a\.csv:3: once compared, /);
  await t.rejects(
    from([old[0], old[0]]).diff([], { on: 'id' }).toArray(),
    /item 2: the key "1" is also at item 1/,
  );
});

tap.test('sparse records without a key are matched whole, whatever the order of their members', async (t) => {
  const random = randomSource(3);
  const record = () => Object.fromEntries(random.list(3, () => [`c${random.below(300)}`, random.below(3)]));
  const reordered = (row) => Object.fromEntries(Object.entries(row).reverse());
  const [shared, removed, added] = [2000, 5, 7].map((count) => random.list(count, record));
  const file = (rows) => read(Buffer.from(WRITERS.ndjson(rows)), { format: 'ndjson', memory: '1M' });
  const rows = await file([...shared, ...removed])
    .diff(file([...added, ...shared.map(reordered)]))
    .toArray();
  const canonical = (row) =>
    JSON.stringify(
      Object.entries(row)
        .filter(([, value]) => value !== null)
        .sort(),
    );
  t.strictSame(
    rows.map(canonical).sort(),
    [
      ...removed.map((row) => ({ ...row, _diff: 'removed' })),
      ...added.map((row) => ({ ...row, _diff: 'added' })),
    ]
      .map(canonical)
      .sort(),
  );
});

tap.test('among many equal rows, each near miss between CSV and JSON is found', async (t) => {
  /** A cell of CSV, a member's JSON, and whether they are equal. */
  const PAIRS = [
    ['7', '7', true],
    ['7', '"7"', true],
    ['7', '7.0', false],
    ['true', 'true', true],
    ['', 'null', true],
    ['', '""', true],
    ['null', 'null', false],
    ['null', '"null"', true],
    ['é', '"\\u00e9"', true],
    ['\\u00e9', '"\\u00e9"', false],
    ['"""a"""', '"a"', false],
    ['"[1, 2]"', '[1,2]', true],
    ['a', 'null', false],
  ];
  const rows = Array.from({ length: 5 * PAIRS.length }, (_, id) => [id, ...PAIRS[id % PAIRS.length]]);
  const cwd = folderWith(t, {
    'old.csv': `id,v\n${rows.map(([id, cell]) => `${id},${cell}\n`).join('')}`,
    'new.ndjson': rows.map(([id, , json]) => `{"v":${json},"id":${id}}\n`).join(''),
  });
  const changed = rows.flatMap(([id, , , isEqual]) => (isEqual ? [] : `${id}`));
  for (const keys of ['--on id ', '']) {
    const { stdout } = await spillway(`diff ${keys}old.csv new.ndjson --select id`, { cwd });
    t.strictSame(new Set(stdout.trim().split('\n').slice(1)), new Set(changed), keys);
  }
});
