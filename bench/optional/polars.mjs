// Usage: node polars.mjs CASE INPUT OUTPUT
process.env.POLARS_MAX_THREADS = '2';
const { default: pl } = await import('nodejs-polars');

const [name, input, output] = process.argv.slice(2);
const { Int32, Int64, Utf8, Float64 } = pl.DataType;
const events = (amount = Float64) =>
  pl.scanCSV(input, {
    schema: { id: Int64, user: Utf8, ts: Int64, city: Utf8, path: Utf8, amount },
  });

const totals = (key) =>
  events()
    .groupBy(key)
    .agg(pl.col('amount').count().alias('count'), pl.col('amount').sum().round(2).alias('sum_amount'))
    .sort(key)
    .collectSync()
    .writeCSV(output);

const CASES = {
  lines: () =>
    pl
      .scanCSV(input, { hasHeader: false, sep: '\x01', quoteChar: '\x02', inferSchemaLength: 0 })
      .sort('column_1')
      .collectSync()
      .writeCSV(output, { includeHeader: false, separator: '\x01', quoteChar: '\x02' }),
  pairs: () =>
    pl
      .scanCSV(input, { hasHeader: false, sep: '\t', schema: { a: Int32, b: Int32 } })
      .sort(['a', 'b'], [false, true])
      .collectSync()
      .writeCSV(output, { includeHeader: false, separator: '\t' }),
  csv: () => events(Utf8).sort(['user', 'ts'], [false, true]).collectSync().writeCSV(output),
  ndjson: () =>
    pl
      .scanJson(input)
      .sort(['user', 'ts'], [false, true])
      .collectSync()
      .writeJSON(output, { format: 'lines' }),
  convert: () => events().collectSync().writeJSON(output, { format: 'lines' }),
  ...Object.fromEntries(['user', 'city', 'id'].map((key) => [`totals-${key}`, () => totals(key)])),
};
CASES[name]();
