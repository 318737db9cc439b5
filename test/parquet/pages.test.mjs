// Pages in every encoding and codec, large and damaged, against another reader and writer.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { compressors } from 'hyparquet-compressors';
import { parquetReadObjects } from 'hyparquet';
import tap from 'tap';
import { from, read, SpillwayError } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { decimal, footerOf, INT32, INT64, list, map, parquet, STRING, struct, written } from './support.mjs';

const DOUBLE = { type: 'DOUBLE' };
const CODECS = {
  SNAPPY: undefined,
  UNCOMPRESSED: undefined,
  GZIP: (bytes) => gzipSync(bytes),
  BROTLI: (bytes) => brotliCompressSync(bytes, { params: { 1: 1 } }),
};

/** Rows with runs, repeats and nulls, whose numbers are the same as stored and as read. */
function rowsOf(random, count) {
  const maybe = (value) => (random.below(5) ? value : null);
  const word = () => random.text(6, ['a', 'é', '"', '\n', 'abcdefgh']);
  const spread = random.pick([1, 3, 300, 2 ** 31]);
  return random.list(count, (i) => ({
    n: maybe(random.below(spread) - Math.floor(spread / 2)),
    x: maybe(random.pick([i / 8, (i + 1) * -1e-7, i * 1e21, random.below(1e9) / 1e6, 0.1 + i])),
    ok: maybe(i % 50 < 30 || random.below(2) > 0),
    s: maybe(word()),
    l: maybe(
      random.list(random.below(3), () =>
        maybe({ a: maybe(i), b: maybe(random.list(random.below(3), word)) }),
      ),
    ),
    m: maybe(Object.fromEntries(random.list(random.below(3), (k) => [`k${k}`, maybe(k)]))),
  }));
}

const TYPES = {
  n: INT32,
  x: DOUBLE,
  ok: { type: 'BOOLEAN' },
  s: STRING,
  l: list(struct({ a: INT32, b: list(STRING) })),
  m: map(STRING, INT32),
};
const ENCODINGS = {
  n: [undefined, 'PLAIN', 'RLE_DICTIONARY', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT'],
  x: [undefined, 'PLAIN', 'BYTE_STREAM_SPLIT'],
  ok: ['PLAIN', 'RLE'],
  s: [undefined, 'PLAIN', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY'],
};

function fileOf(random, rows, codec = random.pick(Object.keys(CODECS))) {
  const columns = Object.entries(TYPES).map(([name, type]) => [
    name,
    [type, rows.map((row) => row[name]), ENCODINGS[name] && random.pick(ENCODINGS[name])],
  ]);
  return parquet(Object.fromEntries(columns), {
    ...{ codec, compressors: CODECS[codec] && { [codec]: CODECS[codec] } },
    pageSize: random.pick([100, 5000, 1e6]),
    rowGroupSize: random.pick([700, 1e5]),
  });
}

property(
  tap,
  'rows come whole from any pages, and another reader gets them from a copy',
  {
    runs: 12,
    threaded: 3,
    seed: fc.nat(),
    count: fc.constantFrom(1, 9, 2000, 9000),
    memory: fc.constantFrom('64K', '8M'),
    compression: fc.constantFrom('snappy', 'zstd', 'gzip', 'none'),
  },
  async ({ seed, count, memory, compression, parallel }) => {
    const random = randomSource(seed);
    const rows = rowsOf(random, count);
    const file = fileOf(random, rows);
    assert.deepEqual(await read(file, { memory, parallel }).toArray(), rows);
    const copy = await written(read(file, { memory, parallel }), { compression });
    assert.deepEqual(await read(copy).toArray(), rows);
    const other = await parquetReadObjects({ file: new Uint8Array(copy).buffer, compressors });
    assert.equal(
      JSON.stringify(other, (_, value) => value ?? null),
      JSON.stringify(rows),
    );
    const { codec } = footerOf(copy).row_groups[0].columns[0].meta_data;
    assert.equal(codec, compression === 'none' ? 'UNCOMPRESSED' : compression.toUpperCase());
  },
);

property(
  tap,
  'seeded damage gives rows or an error that names the file, and to our own pages never other rows',
  { runs: 12, seed: fc.nat(), isOwn: fc.boolean() },
  async ({ seed, isOwn }) => {
    const random = randomSource(seed);
    const rows = rowsOf(random, 60);
    const file = isOwn ? await written(read(fileOf(random, rows))) : fileOf(random, rows);
    const pagesEnd = file.length - 8 - footerOf(file).metadata_length;
    let errors = 0;
    for (let i = 0; i < 60; i++) {
      const damaged = Buffer.from(file);
      const at = random.below(i % 4 ? pagesEnd : file.length);
      for (let left = isOwn ? 1 : 1 + random.below(4); left > 0; left--)
        damaged[at + left - 1] = random.pick([0, 0x7f, 0xff, damaged[at] ^ (1 << random.below(8))]);
      const got = await read(damaged, { format: 'parquet', name: 'x' })
        .toArray()
        .catch(
          (error) =>
            void (
              errors++,
              assert.ok(
                error instanceof SpillwayError &&
                  error.file === 'x' &&
                  !(error.cause instanceof WebAssembly.RuntimeError),
                error,
              )
            ),
        );
      if (got && isOwn && at < pagesEnd) assert.deepEqual(got, rows);
    }
    assert.ok(errors > 0);
  },
);

tap.test('a large page is read in windows, whatever its codec and however well it compresses', async (t) => {
  const random = randomSource(1);
  const values = random.list(3000, (i) =>
    i % 9 ? `${random.below(1e9)}`.repeat(i === 5 ? 300_000 : 150) : null,
  );
  for (const codec of Object.keys(CODECS)) {
    const options = {
      codec,
      compressors: CODECS[codec] && { [codec]: CODECS[codec] },
      pageSize: 1e9,
      rowGroupSize: 1e9,
    };
    const got = await read(parquet({ s: [STRING, values, 'PLAIN'] }, options)).toArray();
    t.ok(got.length === values.length && got.every(({ s }, i) => s === values[i]), codec);
  }
  const zeros = await written(from([{ s: '0'.repeat(7e7) }]), { compression: 'zstd' });
  t.ok(zeros.length < 7e7 / 4096);
  t.strictSame(
    await read(zeros)
      .map(({ s }) => s.length)
      .toArray(),
    [7e7],
  );
});

tap.test('a dictionary gives way to PLAIN pages once values stop repeating', async (t) => {
  const rows = Array.from({ length: 30_000 }, (_, i) => ({
    few: i % 3,
    many: i,
    both: i < 10_000 ? i % 3 : i,
  }));
  const file = await written(from(rows));
  const hasDictionary = footerOf(file).row_groups[0].columns.map(
    ({ meta_data }) => !!meta_data.dictionary_page_offset,
  );
  t.strictSame(hasDictionary, [true, false, true]);
  assert.deepEqual(await read(file).toArray(), rows);
});

tap.test('bounds are true, also of long text, of zeros and of long decimals', async (t) => {
  const boundsOf = async (type, values) => {
    const copy = await written(read(parquet({ v: [type, values, 'PLAIN'] })));
    const { min_value, max_value } = footerOf(copy).row_groups[0].columns[0].meta_data.statistics;
    return [min_value, max_value];
  };
  t.strictSame(await boundsOf(STRING, [`a${'é'.repeat(40)}`, 'é'.repeat(40)]), [
    `a${'é'.repeat(31)}`,
    '\u{10ffff}',
  ]);
  t.strictSame(await boundsOf(STRING, [`ab${'é'.repeat(40)}`]), [`ab${'é'.repeat(31)}`, 'ac']);
  t.strictSame(await boundsOf(DOUBLE, [0]), [-0, 0]);
  t.strictSame(await boundsOf(DOUBLE, [-2, NaN, 1]), [undefined, undefined]);
  t.strictSame(await boundsOf({ ...INT64, converted_type: 'UINT_64' }, [2n ** 63n, 1n]), [1n, 2n ** 63n]);
  t.strictSame(
    await boundsOf(decimal(30, 0, { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 13 }), [5n, -7n, 300n]),
    [-7, 300],
  );
});

tap.test("DuckDB's infinite dates are keys", async (t) => {
  const file = parquet({
    d: [{ ...INT32, converted_type: 'DATE' }, [2 ** 31 - 1, 0, 1 - 2 ** 31, 2 ** 31 - 1]],
  });
  t.strictSame(await read(file).group({ by: 'd' }).toArray(), [
    { d: '-5877641-06-24', count: 1 },
    { d: '1970-01-01', count: 1 },
    { d: '+5881580-07-11', count: 2 },
  ]);
});

tap.test('a file that an earlier release wrote opens whole', async (t) => {
  const path = (extension) => join(import.meta.dirname, `released.${extension}`);
  t.has(await spillway(['cat', '--to', 'ndjson', path('parquet')]), {
    stdout: readFileSync(path('ndjson'), 'utf8'),
  });
});

tap.test('--compression is for Parquet, in a file and in a split', async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'k\n1\n' });
  for (const [args, path] of [
    ['cat -o a.parquet', 'a.parquet'],
    ['split --by k --to parquet -o parts', 'parts/1.parquet'],
  ]) {
    await spillway(`${args} --compression zstd a.csv`, { cwd });
    t.equal(footerOf(readFileSync(join(cwd, path))).row_groups[0].columns[0].meta_data.codec, 'ZSTD');
  }
  t.match(await spillway('cat --compression zstd a.csv', { cwd }), {
    code: 2,
    stderr: /is for Parquet, but the output is csv/,
  });
  t.match(await spillway('cat --compression lzo a.csv -o b.parquet', { cwd }), {
    code: 2,
    stderr: /snappy.*zstd/,
  });
});
