import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import tap from 'tap';
import { formatStream, from, read, runJob } from 'spillway';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { property } from '../support/property.mjs';
import {
  decimal,
  footerOf,
  INT32,
  INT64,
  list,
  map,
  parquet,
  rowsOf,
  STRING,
  struct,
  timestamp,
  typesOf,
  withFooter,
  written,
} from './support.mjs';

tap.jobs = 2;

const converted = (text, options) => written(read(Buffer.from(text), { name: 'in', ...options }));
const long = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
const text = fc.string({ unit: 'binary', maxLength: 6 });

/** Each gives a type and its values. */
const SCALARS = [
  [{ type: 'BOOLEAN' }, fc.boolean()],
  [INT32, fc.integer()],
  [INT64, long],
  [{ type: 'INT64', converted_type: 'UINT_64' }, long.map((n) => BigInt.asUintN(64, n))],
  [{ type: 'INT32', converted_type: 'INT_8' }, fc.integer({ min: -128, max: 127 })],
  [{ type: 'FLOAT' }, fc.float()],
  [{ type: 'DOUBLE' }, fc.double()],
  [decimal(15, 4), long.map((n) => n % 10n ** 15n)],
  [STRING, text],
  [{ type: 'BYTE_ARRAY' }, fc.oneof(fc.uint8Array({ maxLength: 5 }), fc.constant(Buffer.from('\\x41')))],
  [{ type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } }, fc.uuid()],
  [{ type: 'INT32', converted_type: 'DATE' }, fc.integer()],
  [{ type: 'INT32', converted_type: 'TIME_MILLIS' }, fc.nat(86_399_999)],
  ...['MILLIS', 'MICROS', 'NANOS'].map((unit, i) => [timestamp(unit, i > 0), long]),
];

const { column } = fc.letrec((tie) => ({
  column: fc
    .oneof(
      { maxDepth: 3 },
      { arbitrary: fc.constantFrom(...SCALARS), weight: 3 },
      tie('column').map(([type, values]) => [list(type), fc.array(values, { maxLength: 3 })]),
      tie('column').map(([type, value]) => [
        map(STRING, type),
        fc.array(fc.record({ key: text, value }), { maxLength: 2 }),
      ]),
      fc
        .tuple(tie('column'), tie('column'))
        .map(([a, b]) => [struct({ a: a[0], 'é b': b[0] }), fc.record({ a: a[1], 'é b': b[1] })]),
    )
    .map(([type, values]) => [type, fc.option(values)]),
}));

property(
  tap,
  'a filter and a sort change no type and no value',
  {
    runs: 40,
    threaded: 3,
    columns: fc.array(column, { minLength: 1, maxLength: 4 }),
    count: fc.constantFrom(1, 7, 1500),
    seed: fc.nat(),
    rowGroupSize: fc.constantFrom(100, 1e5),
  },
  async ({ columns, count, seed, rowGroupSize, parallel }) => {
    const id = [{ ...INT32, repetition_type: 'REQUIRED' }, Array.from({ length: count }, (_, i) => i)];
    const others = columns.map(([type, values], i) => [
      `c${i}`,
      [type, fc.sample(values, { seed, numRuns: count })],
    ]);
    const kvMetadata = [{ key: 'k', value: 'v' }];
    const file = parquet({ id, ...Object.fromEntries(others) }, { rowGroupSize, pageSize: 500, kvMetadata });
    const rows = read(file, { memory: '512K', parallel });
    const copy = await written(rows.filter((row) => row.id % 5 !== 1).sort({ by: 'id:desc' }));
    assert.deepEqual(await rowsOf(copy), (await rowsOf(file)).filter((row) => row.id % 5 !== 1).reverse());
    assert.deepEqual(typesOf(copy), typesOf(file));
    const [before, after] = [file, copy].map(footerOf);
    const repetitions = ({ schema }) => schema.slice(1).map((element) => element.repetition_type);
    assert.deepEqual([repetitions(after), after.key_value_metadata], [repetitions(before), kvMetadata]);
  },
);

tap.test('row groups follow neither the budget nor the threads, and have statistics', async (t) => {
  const rows = Array.from({ length: 140_000 }, (_, i) => `${i},${'k'.repeat(i ? 3 : 100)}${i % 7}\n`);
  const cwd = folderWith(t, { 'a.csv': `n,k\n${rows.join('')}` });
  const bytes = async (flags) => (await spillway(`cat a.csv --to parquet ${flags}`, { cwd })).bytes;
  const small = await bytes('-S 1M --parallel 1');
  t.ok(small.equals(await bytes('-S 128M --parallel 2')));
  const { row_groups } = footerOf(small);
  t.strictSame(
    row_groups.map(({ num_rows }) => num_rows),
    [131_072n, 8928n],
  );
  t.match(
    row_groups[0].columns.map(({ meta_data }) => meta_data),
    [
      { codec: 'SNAPPY', statistics: { min_value: 0n, max_value: 131_071n, null_count: 0n } },
      { statistics: { min_value: /^kkk0$/, max_value: /^k{63}l$/, is_max_value_exact: false } },
    ],
  );
  t.strictSame(
    (await rowsOf(small)).map(({ n, k }) => `${n},${k}\n`),
    rows,
  );
});

tap.test('from CSV, each column has the first type that holds all of it', async (t) => {
  const early = '1,1,1,007,,2026-01-02,2026-01-02 03:04\n'.repeat(1000);
  const file = await converted(
    `int,late,long,zip,none,day,at\n${early}9223372036854775807,0.5,0.1234567890123456789,1,,,2026-01-02T00:00:00.000000001Z\n`,
    { types: 'day:date,at:date', tz: 'Etc/GMT-1' },
  );
  t.strictSame(typesOf(file), {
    int: 'INT64',
    late: 'DOUBLE',
    long: 'DECIMAL19',
    zip: 'UTF8',
    none: 'UTF8',
    day: 'DATE',
    at: 'NANOS',
  });
  const rows = await read(file).toArray();
  t.has(rows[0], { zip: '007', none: null, day: '2026-01-02', at: '2026-01-02T02:04:00Z' });
  t.has(rows[1000], { int: 2n ** 63n - 1n, late: 0.5, long: '0.1234567890123456789', day: null });
});

tap.test('from JSON, objects are structs and arrays lists, unless their values disagree', async (t) => {
  const file = await converted(
    '{"u":{"n":1,"t":[1,2.5]},"any":[1,"a"],"id":5}\n{"u":{"b":true},"e":{},"n":"7"}\n',
    { types: 'id:text,n:num' },
  );
  t.strictSame(typesOf(file), {
    ...{ 'u.n': 'INT64', 'u.t.list.element': 'DOUBLE', 'u.b': 'BOOLEAN' },
    ...{ 'any.list.element': 'JSON', id: 'UTF8', e: 'JSON', n: 'INT64' },
  });
  t.strictSame(await rowsOf(file), [
    { u: { n: 1n, t: [1, 2.5], b: null }, any: [1, 'a'], id: '5', e: null, n: null },
    { u: { n: null, t: null, b: true }, any: null, id: null, e: {}, n: 7n },
  ]);
});

tap.test('a value that does not fit names its line and the way out', async (t) => {
  const numbers = '{"n":1}\n'.repeat(1000);
  for (const [input, options, message] of [
    [`n\n1\n${'1'.repeat(39)}\n`, {}, /^in:3: .* no number type of Parquet can hold exactly/],
    ['{"n":"soon"}\n', { types: 'n:date' }, /^in:1: .* is not a date/],
    ['{"n":1}\n{"s":"\\ud800"}\n', {}, /^in:2: the column "s" .* not valid Unicode/],
    ['{"n":"2026-01-01T10:00+99:99"}\n', { types: 'n:date' }, /^in:1: .* is not a date/],
    ['{}\n{}\n', { format: 'ndjson' }, /cannot hold rows without a column/],
  ])
    await t.rejects(converted(input, options), { code: 'ERR_SPILLWAY_INPUT', message });
  t.strictSame(typesOf(await converted(`${numbers}{"n":"x"}\n`, { types: 'n:text' })), { n: 'UTF8' });
  for (const stdin of [`${numbers}{"n":"x"}\n`, '{"n":"NaN"}\n{"n":true}\n'])
    t.match(await spillway('cat --to parquet', { stdin }), {
      code: 0,
      stderr: /stdin:(2|1001): .* written as text/,
    });
});

tap.test('groups and objects keep the types that still fit', async (t) => {
  const file = parquet({
    k: [INT32, [1, 1]],
    price: [decimal(9, 2), [150n, 250n]],
    at: [timestamp('MILLIS'), [1n, 2n]],
  });
  const grouped = read(file).group({ by: 'k', agg: 'count,max:price,min:at,mean:price' });
  t.strictSame(typesOf(await written(grouped)), {
    k: 'INT32',
    count: 'INT64',
    max_price: 'DECIMAL2',
    min_at: 'MILLIS',
    mean_price: 'INT64',
  });
  const mapped = await written(read(file).map((row) => ({ ...row, k: row.k / 2, made: new Date(5) })));
  t.strictSame(typesOf(mapped), { k: 'DOUBLE', price: 'DECIMAL2', at: 'MILLIS', made: 'MICROS' });
  t.strictSame((await rowsOf(mapped))[1], { k: 0.5, price: 2.5, at: 2n, made: 5000n });
});

const NOTHING = { type: 'INT32', logical_type: { type: 'NULL' } };

tap.test(
  'files that disagree on a type are written with one that changes no value, in either order',
  async (t) => {
    const [FLOAT, DOUBLE, BINARY] = ['FLOAT', 'DOUBLE', 'BYTE_ARRAY'].map((type) => ({ type }));
    const DATE = { ...INT32, converted_type: 'DATE' };
    for (const [first, second, types, values] of [
      [[NOTHING, null], [INT64, 5n], { x: 'INT64' }, [null, 5n]],
      [[NOTHING, null], [DATE, 3], { x: 'DATE' }, [null, 3]],
      [[list(NOTHING), [null]], [list(DATE), [3]], { 'x.list.element': 'DATE' }, [[null], [3]]],
      [
        [struct({ a: NOTHING }), {}],
        [struct({ a: INT64 }), { a: 5n }],
        { 'x.a': 'INT64' },
        [{ a: null }, { a: 5n }],
      ],
      [[STRING, null], [FLOAT, 0.5], { x: 'FLOAT' }, [null, 0.5]],
      [[FLOAT, 0.5], [DOUBLE, 19.99], { x: 'DOUBLE' }, [0.5, 19.99]],
      [[list(FLOAT), [0.5]], [list(DOUBLE), [19.99]], { 'x.list.element': 'DOUBLE' }, [[0.5], [19.99]]],
      [[STRING, 'C:\\x41'], [BINARY, Buffer.from('b')], { x: 'UTF8' }, ['C:\\x41', 'b']],
    ]) {
      const [a, b] = [first, second].map(([type, value]) => parquet({ x: [type, [value]] }));
      const folder = folderWith(t, { a, b });
      for (const names of [
        ['a', 'b'],
        ['b', 'a'],
      ]) {
        const file = await written(
          read(
            names.map((name) => join(folder, name)),
            { format: 'parquet' },
          ),
        );
        t.strictSame(typesOf(file), types);
        t.not(footerOf(file).schema.at(-1).logical_type?.type, 'NULL');
        t.same(
          (await rowsOf(file)).map(({ x }) => x),
          names[0] === 'a' ? values : values.toReversed(),
        );
      }
    }
  },
);

tap.test('a callback changes a stored type that would hide what it gives', async (t) => {
  const file = parquet({ n: [NOTHING, [null, null]], at: [timestamp('MICROS', false), [0n, 0n]] });
  const annotationsOf = async (change) =>
    footerOf(await written(read(file).map(change)))
      .schema.slice(1)
      .map(({ logical_type }) => logical_type);
  t.match(await annotationsOf((row) => row), [{ type: 'NULL' }, { isAdjustedToUTC: false }]);
  const [n, at] = await annotationsOf(() => ({ n: 5, at: new Date(0) }));
  t.strictSame([n, at.isAdjustedToUTC], [undefined, true]);
});

tap.test('NaN and Infinity in a list pass through a callback and a step', async (t) => {
  const file = parquet({ x: [list({ type: 'DOUBLE' }), [[1.5, NaN, -Infinity]]] });
  const valuesOf = async (rows) => (await rowsOf(await written(rows))).map(({ x }) => x);
  t.strictSame(await valuesOf(read(file).map((row) => ({ ...row }))), [[1.5, NaN, -Infinity]]);
  t.strictSame(await valuesOf(read(file).explode('x')), [1.5, NaN, -Infinity]);
  const changed = read(file).map((row) => ((row.x[0] = 2), row));
  await t.rejects(written(changed), /x\.1 must be a finite number/);
});

tap.test('no rows give a file that still has its columns', async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'n,s\n1,a\n' });
  t.has(
    await shell('spillway sort a.csv --where false -o a.parquet; spillway cat a.parquet --to csv', { cwd }),
    { stdout: 'n,s\n' },
  );
  t.strictSame(typesOf(join(cwd, 'a.parquet')), { n: 'DOUBLE', s: 'UTF8' });
  t.has(await shell('spillway cat --to parquet | spillway sort --by x --to csv'), {
    code: 0,
    stdout: '',
    stderr: '',
  });
  t.strictSame(
    typesOf(await written(from([]))),
    { __empty__: 'UTF8' },
    'DuckDB refuses a file without columns',
  );
  await from([]).write(join(cwd, '0.parquet'));
  await spillway('cat a.csv -o 1.parquet', { cwd });
  t.has(await spillway('cat 0.parquet 1.parquet --to csv', { cwd }), { stdout: 'n,s\n1,a\n', stderr: '' });
});

tap.test('a JSON null within a list, a map or a struct is not a missing value', async (t) => {
  const json = { type: 'BYTE_ARRAY', converted_type: 'JSON' };
  const asJson = (type) =>
    type.converted_type === 'UTF8' && type.name !== 'key'
      ? { ...type, ...json, logical_type: undefined }
      : type;
  const texts = parquet({
    l: [list(STRING), [['null', null, '1']]],
    m: [map(STRING, STRING), [{ a: 'null', b: null }]],
    s: [struct({ a: STRING, b: STRING }), [{ a: 'null', b: null }]],
  });
  const retyped = (file, change) => withFooter(file, (footer) => (footer.schema = footer.schema.map(change)));
  const copy = await written(read(retyped(texts, asJson)).sort({ by: 's.a' }));
  const asText = (type) =>
    type.converted_type === 'JSON' ? { ...type, ...STRING, logical_type: undefined } : type;
  t.strictSame(await rowsOf(retyped(copy, asText)), await rowsOf(texts));
});

// What pyarrow serializes for one column v of strings, and of a list of dictionaries.
const ARROW_SCHEMAS = [
  '/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAEFEAAAABgAAAAEAAAAAAAAAAEAAAB2AAAABAAEAAQAAAAAAAAA',
  '/////8gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAEAAAAgP///wQAAAABAAAAFAAAABAAFAAIAAYABwAMAAAAEAAQAAAAAAABDBQAAAAYAAAABAAAAAEAAAAgAAAAAQAAAHYAAACg////EAAYAAgABgAHAAwAEAAUABAAAAAAAAEFFAAAAEQAAAAgAAAABAAAAAAAAAAEAAAAaXRlbQAAAAAIAAgAAAAEAAgAAAAMAAAACAAMAAgABwAIAAAAAAAAAQgAAAAEAAQABAAAAA==',
];

tap.test('a copy keeps the Arrow schema, unless that has a dictionary', async (t) => {
  for (const [i, value] of ARROW_SCHEMAS.entries()) {
    const kvMetadata = [
      { key: 'owner', value: 'sales' },
      { key: 'ARROW:schema', value },
    ];
    const copy = await written(read(parquet({ v: [STRING, ['a']] }, { kvMetadata })).sort({ by: 'v' }));
    t.strictSame(footerOf(copy).key_value_metadata, kvMetadata.slice(0, 2 - i));
  }
});

tap.test('the files of a split share their types', async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'k,n\na,1\nb,1.5\n' });
  await spillway('split --by k --to parquet --select n --hive -o lake a.csv', { cwd });
  await from([
    { k: 'a', n: 1 },
    { k: 'b', n: 1.5 },
  ]).split(join(cwd, 'items'), { by: 'k', format: 'parquet' });
  t.strictSame(typesOf(join(cwd, 'lake/k=a/part-00000.parquet')), { n: 'DOUBLE' });
  t.strictSame(typesOf(join(cwd, 'items/a.parquet')), { k: 'UTF8', n: 'DOUBLE' });
  t.has(await spillway('cat lake --to csv', { cwd }), { stdout: 'n,k\n1,a\n1.5,b\n' });
});

tap.test('formatStream takes its columns from all the items', async (t) => {
  const format = async (items, options) =>
    Buffer.concat(await Readable.from(items).pipe(formatStream('parquet', options)).toArray());
  const file = await format(
    [
      { n: 1, big: 1n, at: new Date(0) },
      { tags: ['a'], day: '2026-01-01' },
    ],
    { types: 'day:date' },
  );
  t.strictSame(typesOf(file), {
    n: 'DOUBLE',
    big: 'INT64',
    at: 'MICROS',
    'tags.list.element': 'UTF8',
    day: 'DATE',
  });
  const full = [{ n: 1, none: null, s: 'x'.repeat(9e6) }, { n: 2 }];
  t.strictSame(typesOf(await format([...full, { late: true, none: 1 }])), {
    n: 'DOUBLE',
    none: 'DOUBLE',
    s: 'UTF8',
    late: 'BOOLEAN',
  });
  t.has(typesOf(await format([...full, { none: 1 }], { types: 'none:num' })), { none: 'DOUBLE' });
});

tap.test('a job reads row groups as splits, and writes parts', async (t) => {
  const ids = Array.from({ length: 3000 }, (_, i) => i);
  const cwd = folderWith(t, {
    'in/day=7/a.parquet': parquet({ id: [INT32, ids] }, { rowGroupSize: 500 }),
    'job.mjs': `export default { input: 'parquet', output: 'parquet', map: (row, emit, { line }) => emit({ ...row, line }) };`,
  });
  const args = 'run job.mjs in --split-size 3K --where id<1000||id>=2000 --parallel';
  for (const threads of [1, 2]) {
    t.has(await spillway(`${args} ${threads} -o out${threads}`, { cwd }), { code: 0, stderr: '' });
    t.strictSame(fs.readdirSync(join(cwd, `out${threads}`)), [
      '_SUCCESS',
      'part-m-00000.parquet',
      'part-m-00002.parquet',
    ]);
  }
  const expected = ids.filter((id) => id < 1000 || id >= 2000).map((id) => ({ id, day: '7', line: id + 1 }));
  t.strictSame(await read(join(cwd, 'out2')).toArray(), expected);
  t.strictSame(await rowsOf((await spillway(`${args} 2`, { cwd })).bytes), expected);
  const input = fs.createReadStream(join(cwd, 'in/day=7/a.parquet'));
  t.has(await runJob(join(cwd, 'job.mjs'), { input, output: join(cwd, 'streamed') }), { mapIn: 3000 });
});

tap.test('a date that JavaScript has made is written as one', async (t) => {
  const cwd = folderWith(t, {
    'a.csv': 'n\n1\n',
    'a.parquet': parquet({ day: [{ ...INT32, converted_type: 'DATE' }, [new Date(0)]] }),
  });
  const typeOf = (bytes, name) => footerOf(bytes).schema.find((column) => column.name === name);
  const set = await spillway('cat a.csv --set d="2026-03-0"+n --types d:date --to parquet', { cwd });
  t.has(typeOf(set.bytes, 'd'), { converted_type: 'DATE' });
  await read(join(cwd, 'a.parquet'))
    .map(({ day }) => ({ day: new Date(`${day}T10:00Z`) }))
    .write(join(cwd, 'b.parquet'));
  t.has(typeOf(fs.readFileSync(join(cwd, 'b.parquet')), 'day'), { logical_type: { type: 'TIMESTAMP' } });
});
