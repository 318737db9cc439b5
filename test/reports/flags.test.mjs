// The flags of reports: nested values, columns, lines, buckets, joins and diffs.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import tap from 'tap';
import { from, read } from 'spillway';
import { cases } from '../support/cases.mjs';
import { folderWith, spillway } from '../support/command.mjs';
import { groupsOf, orderBy, scaled, unscaled } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { checkFrontEnds, salesOf, SETTINGS } from './support.mjs';

const folder = folderWith(tap);
const floorTo = (value, width) => value - (((value % width) + width) % width);

const BUCKETS = {
  'n:bin=30': (n) => unscaled(floorTo(scaled(n), scaled('30'))),
  'n:bin=0.25': (n) => unscaled(floorTo(scaled(n), scaled('0.25'))),
  'at:15m': (at) => new Date(floorTo(Date.parse(at), 9e5)).toISOString().slice(0, 16),
  'at:70s': (at) => new Date(floorTo(Date.parse(at), 7e4)).toISOString().slice(0, 19),
  'at:3d': (at) => new Date(floorTo(Date.parse(at), 2592e5)).toISOString().slice(0, 10),
};

property(
  tap,
  'a bucket is spelled by its start',
  { runs: 15, threaded: 2, ...SETTINGS, by: fc.constantFrom(...Object.keys(BUCKETS)) },
  (given) => {
    const { by } = given;
    const [name] = by.split(':');
    const rows = salesOf(randomSource(given.seed), given.count);
    const starts = rows.map((row) => ({ [name]: row[name] && BUCKETS[by](row[name]) }));
    return checkFrontEnds(folder, rows, given, {
      args: ['group', '--by', by],
      chain: (source) => source.group({ by }),
      expected: groupsOf(starts, orderBy([name])).map((group) => ({ ...group[0], count: `${group.length}` })),
    });
  },
);

property(
  tap,
  'a join looks no further back than it may',
  { runs: 15, threaded: 2, seed: fc.nat(), isDate: fc.boolean(), keepOrder: fc.boolean() },
  async ({ seed, isDate, keepOrder, parallel }) => {
    const { list, below, pick } = randomSource(seed);
    const [left, right] = [300, 40].map((count) =>
      list(count, (id) => ({ id, k: pick(['a', 'é']), t: below(200) - 100 })),
    );
    const timed = (rows) => rows.map((row) => ({ ...row, t: isDate ? new Date(row.t * 500) : row.t / 10 }));
    const options = {
      on: pick(['k', 'k:locale']),
      asof: 't',
      within: isDate ? '3s' : 0.6,
      how: 'left',
      keepOrder,
    };
    const rows = await from(timed(left), { memory: '64K', parallel }).join(timed(right), options).toArray();
    const matchOf = ({ k, t }) =>
      right
        .toSorted((a, b) => a.t - b.t)
        .findLast((other) => other.k === k && other.t <= t && t - other.t <= 6);
    assert.deepEqual(
      rows.toSorted((a, b) => a.id - b.id).map((row) => row.id_right),
      left.map((row) => matchOf(row)?.id ?? null),
    );
  },
);

const nested = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 1.5, 'x', true),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('object'),
  ),
  object: fc.dictionary(fc.constantFrom('a', 'b', 'é'), tie('value'), { noNullPrototype: true }),
}));

property(
  tap,
  'exploding and flattening lose no digit',
  { runs: 40, values: fc.array(nested.value, { minLength: 1 }), memory: SETTINGS.memory },
  async ({ values, memory }) => {
    const pathsOf = (value, path) =>
      value?.constructor === Object && Object.keys(value).length > 0
        ? Object.entries(value).flatMap(([name, own]) => pathsOf(own, `${path}.${name}`))
        : [[path, value]];
    const linesOf = (rows) =>
      rows.map((row) => `${JSON.stringify(row).replaceAll('1.5', '1.50')}\n`).join('');
    const input = linesOf(values.map((v) => ({ o: { v, w: 1.5 }, z: 1.5 })));
    const elements = values.flatMap((value) =>
      Array.isArray(value) ? (value.length > 0 ? value : [null]) : [value],
    );
    const output = await read(Buffer.from(input), { format: 'ndjson', memory })
      .explode('o.v')
      .flatten()
      .stream()
      .toArray();
    assert.equal(
      output.join(''),
      linesOf(elements.map((v) => Object.fromEntries([...pathsOf(v, 'o.v'), ['o.w', 1.5], ['z', 1.5]]))),
    );
  },
);

cases('nested values', [
  [
    ['cat', '--where', 'id > 1', '--explode', 'xs', '--where', 'xs != 3', '--set', 'y=xs*2'],
    '{"id":1,"xs":[1]}\n{"id":2,"xs":[3,4]}\n',
    '{"id":2,"xs":4,"y":8}\n',
  ],
  [
    'group --explode tags --by tags',
    'id,tags\n1,"[""a"",""b""]"\n2,"[""a""]"\n3,\n',
    'tags,count\na,2\nb,1\n,1\n',
  ],
  ['sort --flatten --by a.b:desc --to csv', '{"a":{"b":1}}\n{"a":{"b":2,"c":[1]}}\n', 'a.b,a.c\n2,[1]\n1,\n'],
  ['cat --explode xs', '{"xs":"[1,2]"}\n{"xs":"[no"}\n', '{"xs":1}\n{"xs":2}\n{"xs":"[no"}\n'],
  ['cat --flatten', 'a,b\n"x",1\n', 'a,b\n"x",1\n'],
  ['cat --flatten', '{"a.b":1,"a":{"b":2}}\n', /in:1: two members would be named "a.b"/],
  ['cat --explode xs --to csv', '{"x":[1]}\n', /no item has the member "xs"/],
]);

tap.test('the structs and lists of Parquet keep their types', async (t) => {
  const path = join(folder, 'nested.parquet');
  await from([
    { id: 1, items: [{ ok: true, n: 2n }] },
    { id: 2, items: [] },
  ]).write(path);
  const rows = read(path).explode('items').flatten();
  t.strictSame(await rows.toArray(), [
    { id: 1, 'items.ok': true, 'items.n': 2 },
    { id: 2, 'items.ok': null, 'items.n': null },
  ]);
  await rows.write(path);
  t.strictSame((await read(path).schema()).slice(1), [
    { name: 'items.ok', type: 'bool' },
    { name: 'items.n', type: 'int64' },
  ]);
});

cases('columns', [
  ['cat --select b2,*', 'a,b1,b2\n1,2,3\n', 'b2,a,b1\n3,1,2\n'],
  [
    'cat --select z,B*,*1',
    '{"a1":1.10,"b1":2,"z":3}\n{"b2":4}\n',
    '{"z":3,"b1":2,"a1":1.10}\n{"z":null,"b2":4}\n',
  ],
  ['cat --drop *1 --rename y=z', '{"a1":1,"z":3.0,"b":1}\n', '{"y":3.0,"b":1}\n'],
  ['cat --select a*', 'a*,ab\n1,2\n', 'a*\n1\n'],
  ['cat --rename a=b,b=a', 'a,b\n1,2\n', 'b,a\n1,2\n'],
  ['group --by k --agg count,sum:n --drop count --rename total=sum_n', 'k,n\na,1\n', 'k,total\na,1\n'],
  ['cat --drop x*', 'a,b\n1,2\n', /no column matches "x\*"/],
  ['cat --rename b=a', 'a,b\n1,2\n', /two columns would be named "b"/],
  ['cat --rename a', 'a,b\n1,2\n', /--rename takes NEW=OLD/],
  [
    'cat --round 2',
    'n,t\n1.005,1.2.3\n-2.675,x\n1.10,y\nNA,z\n0.1234567890123456789,w\n',
    'n,t\n1.01,1.2.3\n-2.68,x\n1.10,y\nNA,z\n0.12,w\n',
  ],
  ['cat --round 0', 'k;n\na;2,5\nb;-0,4\n', 'k;n\na;3\nb;0\n'],
  [
    'cat --round 1',
    '{"n":0.04999999999999999999,"o":[{"x":1.25}],"s":"1.25","b":12345678901234567890.55}\n',
    '{"n":0,"o":[{"x":1.3}],"s":"1.25","b":12345678901234567890.6}\n',
  ],
  [
    ['group', '--with-file', 'f', '--by', 'f', 'a.ndjson', 'b.ndjson'],
    { 'a.ndjson': '{"x":1}\n', 'b.ndjson': '{"x":1}\n' },
    '{"f":"a.ndjson","count":1}\n{"f":"b.ndjson","count":1}\n',
  ],
  ['cat --with-file a', 'a,b\n1,2\n', /there is a column "a" already/],
  ['cat --with-file a', '{"a":1}\n', /there is a column "a" already/],
  ['cat --with-file f --format lines', 'a\n', /--with-file adds a column/],
]);

tap.test('a split drops and renames columns, and a key among them', async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'k,n,tmp\na,1,x\n' });
  t.has(await spillway('split --by k --drop k,t* --rename m=n -o out a.csv', { cwd }), { code: 0 });
  t.strictSame(
    readdirSync(join(cwd, 'out')).map((name) => [name, readFileSync(join(cwd, 'out', name), 'utf8')]),
    [['a.csv', 'm\n1\n']],
  );
});

const LOG = ['--parse', String.raw`^(?<ip>\S*) (?<n>\w*)(?: (?<rest>.*))?`];

cases('lines', [
  [['cat', ...LOG], 'a 1 x,"y"\r\n\n#b 2\n', 'ip,n,rest\na,1,"x,""y"""\n#b,2,\n'],
  [
    ['sort', '--by', 'n:desc', '--to', 'ndjson', '--with-file', 'f', '--comment', '#', ...LOG],
    'a 9\n# no\nb 10\nc NA',
    '{"ip":"b","n":10,"rest":null,"f":"in"}\n{"ip":"a","n":9,"rest":null,"f":"in"}\n{"ip":"c","n":null,"rest":null,"f":"in"}\n',
  ],
  [['group', ...LOG], 'a 1\n\nodd,"one"\n', /in:3: "odd,.*" does not match --parse/],
  [['cat', '--parse', '(a)'], 'a\n', /needs a named group/],
  [['cat', '--parse', '(?P<a>.)'], 'a\n', /must be a regular expression of JavaScript/],
]);

tap.test('lines that are set aside are as they were, and other bytes pass through', async (t) => {
  const cwd = folderWith(t, {
    log: Buffer.from('a 1\nodd,"\xe9"\r\nb x, "y"\n\xe9 2\n\xc3\xa9 3\n', 'latin1'),
  });
  for (const step of [
    ['window', '--agg', 'sum:n:running', '--drop', 'n,rest,f'],
    ['cat', '--types', 'n:num', '--set', 'sum_n_running=n*(n+1)/2', '--select', 'ip,sum*'],
  ]) {
    const { bytes } = await spillway([...step, ...LOG, '--with-file', 'f', '--rejects', 'bad', 'log'], {
      cwd,
    });
    t.equal(bytes.toString('latin1'), 'ip,sum_n_running\na,1\n\xe9,3\n\xc3\xa9,6\n');
    t.equal(readFileSync(join(cwd, 'bad'), 'latin1'), 'odd,"\xe9"\r\nb x, "y"\n');
  }
});

cases('buckets and reaches', [
  [
    'group --by d:quarter,d:year',
    'd,x\n2026-03-31,a\n1969-10-01,b\n',
    'd_quarter,d_year,count\n1969-Q4,1969,1\n2026-Q1,2026,1\n',
  ],
  [
    'group --by d:6h --tz Asia/Kolkata',
    'd,x\n2026-03-01T00:29Z,a\n2026-03-01T00:30Z,b\n',
    'd,count\n2026-03-01T00:00,1\n2026-03-01T06:00,1\n',
  ],
  [
    'group --by n:bin=0.1:desc --agg distinct:n:bin=1 --to ndjson',
    'n\n0.3\n-0.01\n',
    '{"n":0.3,"distinct_n":1}\n{"n":-0.1,"distinct_n":1}\n',
  ],
  ['group --by n:bin=0', 'n\n', /must be above 0/],
  ['group --by n:bin=1', 'n\n1e18\n', /in:2: .*more than 18 digits/],
  [['join', '--on', 'k', '--within', '2h', 'a', 'a'], { a: 'k\n' }, /--within needs --asof/],
  [['join', '--asof', 'k', '--within', '2 hours', 'a', 'a'], { a: 'k\n' }, /must be a span in s, m, h or d/],
]);

tap.test('a diff of cells', async (t) => {
  const old = [
    { o: { id: 1 }, a: 1, b: 'x' },
    { o: { id: 2 }, a: 1, b: 'x' },
  ];
  const current = [
    { o: { id: 3 }, a: 1, b: 'x' },
    { o: { id: 1 }, a: 2, b: null },
  ];
  t.strictSame((await from(old).diff(current, { on: 'o.id', cells: true }).toArray()).map(Object.values), [
    ['changed', 1, 'a', 1, 2],
    ['changed', 1, 'b', 'x', null],
    ['removed', 2, null, null, null],
    ['added', 3, null, null, null],
  ]);
  t.throws(() => from(old).diff(current, { cells: true }), /needs the on option/);
});

cases('rounding keeps the decimal mark, and messages name the way out', [
  ['group --by g --agg sum:v --round 3', 'g;v\na;1,2345\na;2,5\n', 'g;sum_v\na;3,735\n'],
  [
    'window --agg sum:v:running --round 1',
    'g;v\na;1,25\na;2,5\n',
    'g;v;sum_v_running\na;1,3;1,3\na;2,5;3,8\n',
  ],
  [['cat', '--parse', String.raw`(?<a>\p{L}+) (?<n>\d)`], 'Zoë 1\n', 'a,n\nZoë,1\n'],
  ['join --asof t --within 2 in', 't\n2026-01-01T12:00:00\n', /--within needs a unit/],
]);

tap.test('a reshaped row that is rejected is written as JSON', async (t) => {
  const cwd = folderWith(t, { 'a.ndjson': '5\n{"o":{"v":"x"}}\n{"o":{"v":1}}\n' });
  t.has(await spillway('group --flatten --agg sum:o.v --rejects bad a.ndjson', { cwd }), {
    stdout: '{"sum_o.v":1}\n',
  });
  t.equal(readFileSync(join(cwd, 'bad'), 'utf8'), '5\n{"o.v":"x"}\n');
});

tap.test('NaN is no value to fill with, to count or to describe', async (t) => {
  const rows = () => from([{ v: 1 }, { v: NaN }, { v: null }]);
  const stored = Buffer.concat(
    await from([{ v: 1.5 }, { v: NaN }])
      .stream({ format: 'parquet' })
      .toArray(),
  );
  const figures = async (given) =>
    (await given.window({ agg: 'f=fill:v,n=count:v:running' }).toArray()).map(({ f, n }) => [f, n]);
  t.strictSame(await figures(rows()), Array(3).fill([1, 1]));
  t.strictSame(await figures(read(stored)), Array(2).fill([1.5, 1]));
  t.match(await read(stored).describe().toArray(), [{ count: 1, empty: 1, max: 1.5, mean: 1.5 }]);
});
