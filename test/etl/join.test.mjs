import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import tap from 'tap';
import { joinStream, Monitor } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { groupsOf, isEmpty, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { budgets, COLUMNS, READERS, WRITERS } from '../support/tables.mjs';

const LEFT = ['a', 'v', 'b'];
const RIGHT = ['b', 'key', 'v', 'w'];

function sides({ seed, count, keys }) {
  const random = randomSource(seed);
  const cell = (name, i) =>
    /^[vw]/.test(name)
      ? `r${i}${COLUMNS.word(random)}`
      : random.below(12) === 0
        ? ''
        : name === 'b'
          ? random.pick(['x', 'X'])
          : `${random.below(keys)}`;
  return [LEFT, RIGHT].map((columns) =>
    random.list(1 + random.below(count), (i) =>
      Object.fromEntries(columns.map((name) => [name, cell(name, i)])),
    ),
  );
}

function joined(left, right, how, type) {
  const rows = [
    ...left.map((row) => ({ ...row, left: row })),
    ...right.map((row) => ({ a: row.key, b: row.b, right: row })),
  ];
  const pair = (l, r) => ({
    ...(l ?? { a: r.key, v: null, b: r.b }),
    v_right: r?.v ?? null,
    w: r?.w ?? null,
  });
  return groupsOf(rows, orderBy(['a', `b${type}`])).flatMap((group) => {
    const [lefts, rights] = ['left', 'right'].map((side) => group.flatMap((row) => row[side] ?? []));
    const matches = lefts.length > 0 && rights.length > 0 && !isEmpty(group[0].a) && !isEmpty(group[0].b);
    if (how === 'semi' || how === 'anti') return matches === (how === 'semi') ? lefts : [];
    if (matches) return lefts.flatMap((l) => rights.map((r) => pair(l, r)));
    return [
      ...(/left|full/.test(how) ? lefts.map((l) => pair(l)) : []),
      ...(/right|full/.test(how) ? rights.map((r) => pair(undefined, r)) : []),
    ];
  });
}

const settings = {
  seed: fc.nat(),
  size: fc.constantFrom({ count: 8, keys: 3 }, { count: 3000, keys: 2000 }, { count: 300, keys: 10 }),
  how: fc.constantFrom('inner', 'left', 'right', 'full', 'full', 'semi', 'anti'),
  type: fc.constantFrom('', ':nocase', ':desc', ':locale'),
  memory: budgets,
};

property(
  tap,
  'joinStream equals a join in memory',
  { runs: 40, threaded: 6, ...settings },
  async ({ seed, size, how, type, memory, parallel }) => {
    const [left, right] = sides({ seed, ...size });
    const locale = type === ':locale' ? 'sv' : undefined;
    assert.deepEqual(
      await collect(left, joinStream(right, { on: ['a=key', `b${type}`], how, memory, parallel, locale })),
      joined(left, right, how, type),
    );
  },
);

const cwd = folderWith(tap);
const formats = fc.constantFrom('csv', 'csv', 'ndjson', 'json');

async function joinFiles(args, left, right) {
  writeFileSync(join(cwd, 'right'), right);
  return spillway(`join ${args} - right`, { cwd, stdin: left });
}

property(
  tap,
  'the command equals a join in memory',
  { runs: 14, threaded: 4, ...settings, from: formats, to: formats },
  async ({ seed, size, how, type, memory, from, to }) => {
    const [left, right] = sides({ seed, ...size });
    const args = `--on a=key,b${type} --how ${how} -S ${memory}${type === ':locale' ? ' --locale sv' : ''}`;
    const { stdout } = await joinFiles(args, WRITERS[from](left, LEFT), WRITERS[to](right, RIGHT));
    const entries = (rows) =>
      rows.map((row) => Object.entries(row).map(([name, value]) => [name, `${value ?? ''}`]));
    assert.deepEqual(entries(READERS[from](stdout)), entries(joined(left, right, how, type)));
  },
);

tap.test("one key's rows may exceed memory", async (t) => {
  const monitor = new Monitor();
  const right = [1, 2].flatMap((k) =>
    Array.from({ length: 1500 }, (_, r) => ({ k, r, pad: 'x'.repeat(100) })),
  );
  const left = [
    { k: 1, l: 0 },
    { k: 1, l: 1 },
  ];
  const actual = await collect(
    left,
    joinStream(right, { on: 'k', how: 'full', memory: '64K', compress: true, monitor }),
  );
  assert.deepEqual(actual, [
    ...left.flatMap((l) => right.slice(0, 1500).map((r) => ({ ...l, ...r }))),
    ...right.slice(1500).map((r) => ({ l: null, ...r })),
  ]);
  t.ok(monitor.counters.spills > 50);
});

tap.test('sides may differ in format and dialect', async (t) => {
  const results = [
    [
      '--on id',
      'ID;a\r\n"1";x\r\n2\r\n',
      '{"id":1,"n":null,"o":{"p": [1]}}\n{"id":"2","s":"\\u00e9;\\""}\n',
      'ID;a;n;o;s\r\n"1";x;;"{""p"": [1]}";\r\n2;;;;"é;"""\r\n',
    ],
    [
      '--on u.id=id --how full',
      '{"u":{"id":1}}\n',
      'id,__proto__\n1,a\n2,b\n',
      '{"u":{"id":1},"__proto__":"a"}\n{"u":null,"u.id":2,"__proto__":"b"}\n',
    ],
    ['--on id=u.id --how right', 'id,a\n', '{"u":{"id":7}}\n', 'id,a,u\n7,,"{""id"":7}"\n'],
    ['--on k', 'k,v,v_right\n1,a,b\n', 'k,v\n1,c\n', 'k,v,v_right,v_right_right\n1,a,b,c\n'],
    ['--on k --escape-formulas', 'k,=v\n1,=a\n', 'k,w\n1,@b\n', "k,'=v,w\n1,'=a,'@b\n"],
    ['--on k', 'v, "k"\n1, "a, b"\n2,  c\n', 'k\nc\n"a, b"\n', 'v,k\n1,"a, b"\n2,c\n'],
    ['--on k --how anti', 'v, k\n1, a\n2, c\n', 'k\nc\n', 'v, k\n1, a\n'],
    ['--on k', '{"k":1}\n', 'k,m,m,\n1,a,b,c\n', '{"k":1,"m":"a","m_2":"b","4":"c"}\n'],
    ['--on 1=2 --no-header', '1,a\n', 'b,1\n', '1,a,b\n'],
    ['--on k --how semi', 'k,v\r\n"1" ,a\r\n1,"b"\r\n', 'k\n1\n1\n', 'k,v\r\n1,"b"\r\n'],
    ['--on k --how left', 'k,v\n1,a\n', '', 'k,v\n1,a\n'],
    ['--on k --how full', '', 'k,v\n1,a\n', 'k,v\n1,a\n'],
    ['--on k --encoding utf-8,latin1', 'k\né\n', Buffer.from('k,v\né,1\n', 'latin1'), 'k,v\né,1\n'],
  ];
  for (const [args, left, right, stdout] of results)
    t.has(await joinFiles(args, left, right), { code: 0, stdout }, args);
});

tap.test('mistakes are named', async (t) => {
  t.match(await joinFiles('--on k', 'k\n01\n', 'k\n1\n'), {
    code: 0,
    stderr: /no rows matched on "k".*k:num/,
  });
  t.match(await joinFiles('--on k', 'k\n1\n', 'id\n1\n'), {
    code: 2,
    stderr: /right:1: there is no column "k"/,
  });
  t.match(await joinFiles('--on k', 'k\na\nö\n', Buffer.from('k\na\nö\n', 'latin1')), {
    code: 2,
    stderr: /right:3: .*--encoding/,
  });
  await t.rejects(
    collect([{ k: 1 }, 2], joinStream([], { on: 'k' })),
    /^left: item 2: row must be an object/,
  );
  t.throws(() => joinStream([], { on: 'k', how: 'outer' }), /how must be one of/);
});

tap.test('the right stream shares the fate of the pipeline', async (t) => {
  const failing = new Readable({ objectMode: true, read: () => failing.destroy(new Error('lost')) });
  await t.rejects(collect([{ k: 1 }], joinStream(failing, { on: 'k' })), /lost/);
  const unread = Readable.from([{ k: 1 }]);
  await t.rejects(collect([{ k: {} }], joinStream(unread, { on: 'k' })), /left: item 1/);
  t.ok(unread.destroyed);
});
