import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { crc32, gzipSync } from 'node:zlib';
import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import tap from 'tap';
import { parseStream, read, SpillwayError } from 'spillway';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { randomSource } from '../support/property.mjs';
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
} from './support.mjs';

tap.jobs = 2;

const fixed = (type_length, more) => ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length, ...more });
const text = (bytes, options) =>
  read(bytes, options)
    .stream({ format: 'ndjson' })
    .reduce((all, piece) => all + piece, '');

/** A type, a stored value, its JSON and its object. */
const VALUES = [
  [{ type: 'BOOLEAN' }, true, 'true', true],
  [INT32, -7, '-7', -7],
  [INT64, 2n ** 63n - 1n, '9223372036854775807', 2n ** 63n - 1n],
  [{ type: 'INT32', converted_type: 'UINT_32' }, 4e9, '4000000000', 4e9],
  [{ type: 'INT64', converted_type: 'UINT_64' }, 2n ** 64n - 1n, '18446744073709551615', 2n ** 64n - 1n],
  [{ type: 'FLOAT' }, 1.1, '1.1', 1.1],
  [{ type: 'DOUBLE' }, 1e20, '100000000000000000000', 1e20],
  [{ type: 'DOUBLE' }, NaN, '"NaN"', NaN],
  [{ type: 'DOUBLE' }, -0, '-0', -0],
  [fixed(2, { logical_type: { type: 'FLOAT16' } }), -1.5, '-1.5', -1.5],
  [decimal(9, 2, INT32), -5n, '-0.05', -0.05],
  [decimal(38, 2, fixed(16)), 4990n, '49.90', 49.9],
  [decimal(38, 2, fixed(16)), -(10n ** 30n) - 1n, `-1${'0'.repeat(28)}.01`, `-1${'0'.repeat(28)}.01`],
  [STRING, 'é\n"', '"é\\n\\""', 'é\n"'],
  [STRING, '', '""', ''],
  [{ type: 'BYTE_ARRAY' }, Buffer.from('é'), '"é"', 'é'],
  [{ type: 'BYTE_ARRAY' }, Buffer.of(0x61, 0xff, 0x5c), '"a\\\\xFF\\\\x5C"', 'a\\xFF\\x5C'],
  [{ type: 'BYTE_ARRAY', converted_type: 'JSON' }, { a: [1] }, '{"a":[1]}', { a: [1] }],
  [{ type: 'INT32', converted_type: 'DATE' }, -719_529, '"-000001-12-31"', '-000001-12-31'],
  [{ type: 'INT64', converted_type: 'TIME_MICROS' }, 3_600_000_001n, '"01:00:00.000001"', '01:00:00.000001'],
  [timestamp('NANOS'), -1n, '"1969-12-31T23:59:59.999999999Z"', '1969-12-31T23:59:59.999999999Z'],
  [timestamp('MILLIS', false), 1000n, '"1970-01-01T00:00:01"', '1970-01-01T00:00:01'],
  [list(INT64), [2n ** 62n + 1n, null], '[4611686018427387905,null]', [2n ** 62n + 1n, null]],
  [map(INT32, list({ type: 'DOUBLE' })), [{ key: 2, value: [NaN] }], '{"2":["NaN"]}', { 2: [NaN] }],
  [
    struct({ 'a.b': STRING, c: struct({ d: INT32 }) }),
    { 'a.b': 'x', c: null },
    '{"a.b":"x","c":null}',
    { 'a.b': 'x', c: null },
  ],
];

tap.test('each type as JSON and as an object', async (t) => {
  for (const [type, stored, json, object] of VALUES) {
    const file = parquet({ v: [type, [stored, null]] });
    t.equal(await text(file), `{"v":${json}}\n{"v":null}\n`);
    assert.deepEqual(await read(file).toArray(), [{ v: object }, { v: null }]);
    assert.deepEqual(await Readable.from([file]).pipe(parseStream('parquet')).toArray(), [
      { v: object },
      { v: null },
    ]);
  }
});

tap.test('keys and extremes have the type of the schema', async (t) => {
  const cwd = folderWith(t, {
    'a.parquet': parquet({
      s: [STRING, ['9', '10', '8']],
      at: [timestamp('NANOS'), [10n ** 9n + 1n, 10n ** 9n, 5n * 10n ** 8n]],
      u: [
        struct({ id: STRING, n: decimal(18, 1) }),
        [1, 2, 3].map((n) => ({ id: `${n + 8}`, n: 10n ** 17n - BigInt(n) })),
      ],
    }),
  });
  const column = async (args) =>
    (await spillway(`${args} a.parquet --to csv`, { cwd })).stdout.trim().split('\n').slice(1).join(' ');
  t.equal(await column('sort --by s --select s'), '10 8 9');
  t.equal(await column('sort --by s:num --select s'), '8 9 10');
  t.equal(await column('sort --by at --select s'), '8 10 9');
  t.equal(await column('sort --by u.id --select u.id'), '10 11 9');
  t.equal(await column('sort --by u.n --select s'), '8 10 9');
  t.equal(
    await column('group --agg min:s,max:at,sum:u.n'),
    '10,1970-01-01T00:00:01.000000001Z,29999999999999999.4',
  );
  t.equal(await column('cat --types s:num --where s>8 --set t=s+1 --select t'), '10 11');
  t.match(await spillway('sort --by u.x a.parquet', { cwd }), {
    code: 2,
    stderr: /a.parquet: there is no column "u.x"/,
  });
});

tap.test('old layouts of lists are read, and written as LIST', async (t) => {
  const required = [...list(INT32).slice(0, 2), { name: 'element', repetition_type: 'REQUIRED', ...INT32 }];
  const relaid = (type, ...elements) =>
    withFooter(parquet({ v: [type, [[1, 2], []]] }), (footer) => {
      footer.schema.splice(1, 3, ...elements);
      footer.row_groups[0].columns[0].meta_data.path_in_schema = elements.map(({ name }) => name);
    });
  const outer = { ...required[0], name: 'v', repetition_type: 'OPTIONAL' };
  const items = (name) => ({ name, repetition_type: 'REPEATED', ...INT32 });
  const structs = [{ v: [{ element: 1 }, { element: 2 }] }, { v: [] }];
  for (const [file, rows = [{ v: [1, 2] }, { v: [] }]] of [
    [relaid(required, outer, items('array'))],
    [relaid(required.with(0, { ...outer, repetition_type: 'REQUIRED' }), items('v'))],
    [relaid(required, outer, { ...required[1], name: 'v_tuple' }, required[2]), structs],
  ]) {
    t.strictSame(await read(file).toArray(), rows);
    const copy = Buffer.concat(await read(file).stream().toArray());
    t.strictSame(await rowsOf(copy), rows);
    t.match(Object.keys(typesOf(copy)), [/^v\.list\.element/]);
  }
});

tap.test('INT96 becomes microseconds, or nanoseconds if it has them', async (t) => {
  for (const [nanos, unit, count] of [
    [5000n, 'MICROS', 86_400_000_005n],
    [5001n, 'NANOS', 86_400_000_005_001n],
  ]) {
    const bytes = Buffer.alloc(12);
    bytes.writeBigInt64LE(nanos);
    bytes.writeInt32LE(2_440_589, 8);
    // The repeats are in a dictionary.
    for (const rows of [1, 50]) {
      const file = withFooter(
        parquet({ v: [fixed(12), Array(rows).fill(bytes)] }),
        ({ schema, row_groups }) => {
          schema[1].type = row_groups[0].columns[0].meta_data.type = 'INT96';
        },
      );
      const copy = Buffer.concat(await read(file).stream().toArray());
      t.strictSame([typesOf(copy), (await rowsOf(copy))[0]], [{ v: unit }, { v: count }]);
      t.equal(footerOf(copy).schema[1].logical_type.isAdjustedToUTC, true);
    }
  }
});

tap.test('a folder is one table, with columns from its K=VALUE folders', async (t) => {
  const part = (...ids) => parquet({ id: [INT32, ids] });
  const cwd = folderWith(t, {
    'env=test/lake/n=10/city=a%2Fb/part-0.snappy.parquet': part(1, 2),
    'env=test/lake/n=9/city=__HIVE_DEFAULT_PARTITION__/000000_0': part(3),
    'env=test/lake/_SUCCESS': '',
    'other.parquet': parquet({ ID: [STRING, ['x']], more: [INT32, [5]] }),
    'plain.parquet': part(4),
  });
  const run = (script) => shell(script, { cwd });
  const rows = '{"id":3,"n":9,"city":null}\n{"id":1,"n":10,"city":"a/b"}\n{"id":2,"n":10,"city":"a/b"}\n';
  t.has(await run('spillway sort --by n env=test/lake --to ndjson'), { stdout: rows, stderr: '' });
  t.has(await run('spillway sort --by n env=test/lake/*/*/* | spillway cat --to ndjson'), { stdout: rows });
  t.match(await run('spillway cat plain.parquet other.parquet'), {
    stdout: /^$/,
    stderr: /other.parquet: its columns differ from those of plain.parquet: it has "more"; .* --union/,
  });
  t.has(await run('spillway cat --union plain.parquet other.parquet | spillway cat --to ndjson'), {
    stdout: '{"id":"4","more":null}\n{"id":"x","more":5}\n',
  });
});

tap.test('a pipe, a compressed file, a join, a diff, a merge and rejects', async (t) => {
  const file = parquet({
    id: [INT64, [1n, 2n]],
    tags: [list(STRING), [['a'], null]],
    n: [STRING, ['1.50', 'x']],
  });
  const cwd = folderWith(t, {
    'a.parquet': file,
    'b.parquet.gz': gzipSync(file),
    'c.csv': 'id,tags,n\n1,"[""a""]",1.50\n3,,x\n',
  });
  const out = async (script) => (await shell(script, { cwd })).stdout;
  t.equal(
    await out('cat a.parquet | spillway join --on id - b.parquet.gz --select id,n_right --to csv'),
    'id,n_right\n1,1.50\n2,x\n',
  );
  t.equal(
    await out('spillway diff a.parquet c.csv --to csv'),
    '_diff,_changed,id,tags,n\nremoved,,2,,x\nadded,,3,,x\n',
  );
  t.equal(
    await out('spillway join --on id --how full a.parquet c.csv | spillway cat --select id --to csv'),
    'id\n1\n2\n3\n',
  );
  t.equal(await out('spillway sort -m --by id a.parquet a.parquet --select id --to csv'), 'id\n1\n1\n2\n2\n');
  t.equal(
    await out('spillway group --agg sum:n a.parquet --to csv --rejects bad; cat bad'),
    'sum_n\n1.5\n{"id":2,"tags":null,"n":"x"}\n',
  );
  t.match(await shell('spillway group --agg sum:n a.parquet', { cwd }), {
    stderr: /a.parquet: item 2: the field "n" holds "x"/,
  });
  t.match(await shell('spillway cat c.csv a.parquet', { cwd }), {
    stderr: /a.parquet: this is Parquet, but is read as text/,
  });
});

tap.test(
  'a terminal gets a table',
  { skip: !fs.existsSync('/usr/bin/script') || process.platform !== 'linux' },
  async (t) => {
    const cwd = folderWith(t, { 'a.parquet': parquet({ id: [INT32, [1]], name: [STRING, ['a']] }) });
    const { stdout } = await shell(`NO_COLOR=1 script -qc "'$0' '$BIN' cat a.parquet" /dev/null`, { cwd });
    t.equal(stdout, 'id  name\r\n──  ────\r\n 1  a\r\n');
  },
);

const SAMPLE = parquet({ a: [INT32, [1, 2, 3]], b: [STRING, ['x', 'y', 'z']] }, { codec: 'UNCOMPRESSED' });
const chunkChanged = (change) =>
  withFooter(SAMPLE, ({ row_groups }) => change(row_groups[0].columns[1].meta_data, row_groups[0]));

/** A file whose one page has three values, under a header that may lie. */
function withPageHeader(claims) {
  const page = Buffer.from(Int32Array.of(1, 2, 3).buffer);
  const out = new ByteWriter();
  const data_page_header = {
    num_values: 3,
    encoding: 'PLAIN',
    definition_level_encoding: 'RLE',
    repetition_level_encoding: 'RLE',
  };
  const header = {
    type: 'DATA_PAGE',
    uncompressed_page_size: 12,
    compressed_page_size: 12,
    crc: crc32(page) | 0,
  };
  writePageHeader(out, {
    ...header,
    ...claims,
    data_page_header: { ...data_page_header, ...claims.data_page_header },
  });
  const file = parquet(
    { a: [{ ...INT32, repetition_type: 'REQUIRED' }, [1, 2, 3]] },
    { codec: 'UNCOMPRESSED' },
  );
  const before = Buffer.concat([file.subarray(0, 4), out.getBytes(), page, file.subarray(4)]);
  return withFooter(
    before,
    ({ row_groups }) => (row_groups[0].columns[0].meta_data.total_compressed_size = BigInt(out.offset + 12)),
  );
}

tap.test('a file that cannot be read is named, with the cause', async (t) => {
  t.equal((await read(withPageHeader({})).toArray()).length, 3);
  const hugeFooter = Buffer.concat([
    SAMPLE.subarray(0, -8),
    Buffer.of(255, 255, 255, 127),
    SAMPLE.subarray(-4),
  ]);
  for (const [bytes, cause] of [
    [SAMPLE.subarray(0, -1), /has no footer, so it was cut short/],
    [Buffer.alloc(0), /has no footer/],
    [Buffer.from('a,b\n1,2\n3,4\n5,6\n'), /not a Parquet file/],
    [Buffer.from('PARE0123456789PARE'), /is encrypted/],
    [hugeFooter, /said to be longer than the file/],
    [chunkChanged((chunk) => (chunk.total_compressed_size = 2n ** 40n)), /a column lies outside it/],
    [chunkChanged((_, group) => (group.num_rows = 2n ** 50n)), /fewer values than its row group has rows/],
    [chunkChanged((chunk) => (chunk.codec = 'LZO')), /the column "b" is compressed with LZO/],
    [withPageHeader({ crc: 1 }), /in the column "a", near row 1: a page fails its checksum/],
    [withPageHeader({ uncompressed_page_size: 2 ** 30 }), /claims a size that it cannot have/],
    [withPageHeader({ data_page_header: { num_values: 2 ** 30 } }), /a page has more values than its column/],
    [withPageHeader({ uncompressed_page_size: 2 ** 31 - 1 }), /a page has more than 1G/],
    [
      withPageHeader({ compressed_page_size: 8, uncompressed_page_size: 8, crc: undefined }),
      /a page ends before its values do/,
    ],
    [chunkChanged((_, group) => (group.num_rows = 2n)), /more values than rows/],
    [parquet({ a: [STRING, [Buffer.of(0xff)]] }), /the column "a" has text that is not UTF-8/],
  ]) {
    const path = join(folderWith(t, { 'x.parquet': bytes }), 'x.parquet');
    await t.rejects(read(path).toArray(), { name: 'SpillwayError', file: path, message: cause });
  }
});

tap.test('a column that is not needed is not read', async (t) => {
  const cwd = folderWith(t, { 'a.parquet': chunkChanged((chunk) => (chunk.codec = 'LZO')) });
  t.has(await spillway('group --agg sum:a --to csv a.parquet', { cwd }), { stdout: 'sum_a\n6\n' });
  t.has(await spillway('sort --by a:desc --where a>1 --select a --to csv a.parquet', { cwd }), {
    stdout: 'a\n3\n2\n',
  });
});

tap.test('any damaged byte gives rows or an error of ours', async (t) => {
  const random = randomSource(16);
  const columns = VALUES.map(([type, stored], i) => [
    `c${i}`,
    [type, random.list(20, () => (random.below(4) ? stored : null))],
  ]);
  const file = parquet(Object.fromEntries(columns));
  let errors = 0;
  for (let i = 0; i < 200; i++) {
    const damaged = Buffer.from(file);
    damaged[random.below(file.length)] ^= 1 + random.below(255);
    await read(damaged, { format: 'parquet', name: 'x' })
      .toArray()
      .catch((error) => (errors++, assert.ok(error instanceof SpillwayError && error.file === 'x', error)));
  }
  t.ok(errors > 50, `${errors} were refused`);
});

tap.test('a sort without keys knows Parquet by its first bytes', async (t) => {
  const stdin = parquet({ id: [INT32, [10, 9]] });
  t.strictSame(await rowsOf((await spillway('sort', { stdin })).bytes), [{ id: 9 }, { id: 10 }]);
});

tap.test('an expression compares long decimals exactly', async (t) => {
  const stdin = parquet({ m: [decimal(18, 3), [123456789012345678n, 123456789012345679n]] });
  for (const where of ['m>"123456789012345.678"', 'm=="123456789012345.679"&&m+1>0'])
    t.has(await spillway(`cat --where ${where} --to csv`, { stdin }), {
      stdout: 'm\n123456789012345.679\n',
      stderr: '',
    });
});

tap.test('binary orders by its bytes', async (t) => {
  const values = [[0], [9], [0x41], [0x5c], [0x61], [0x61, 0], [0x7f], [0x80], [0xc3, 0xa9], [0xff]].map(
    (bytes) => Uint8Array.from(bytes),
  );
  const file = parquet({
    v: [{ type: 'BYTE_ARRAY' }, values.toReversed()],
    n: [INT32, values.map((_, i) => values.length - 1 - i)],
  });
  const order = async (rows) => (await rows.toArray()).map(({ n }) => n);
  t.strictSame(await order(read(file).sort({ by: 'v' })), [...values.keys()]);
  t.strictSame(await order(read(file).group({ by: 'v', agg: { n: 'first:n' } })), [...values.keys()]);
  const [{ max_v }] = await rowsOf(
    Buffer.concat(await read(file).group({ agg: 'max:v' }).stream({ format: 'parquet' }).toArray()),
  );
  t.strictSame([...max_v], [0xff]);
});
