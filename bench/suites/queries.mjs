// DuckDB's and ClickHouse's side of each case: of the forms tried, the fastest. Types are given, never sniffed.

const RAW = `DELIMITER e'\\x01', QUOTE '', ESCAPE ''`;
const TSV = `HEADER false, DELIMITER '\t'`;

const rawLines = (file, header = false) =>
  `read_csv(${file}, columns = {line: 'VARCHAR'}, header = ${header}, auto_detect = false,
    delim = e'\\x01', quote = '', escape = '')`;

const table = (file, columns, dialect = 'header = true') =>
  `read_csv(${file}, columns = {${columns}}, auto_detect = false, ${dialect})`;

export const events = (file, amountType) =>
  table(
    file,
    `id: 'BIGINT', user: 'VARCHAR', ts: 'BIGINT', city: 'VARCHAR', path: 'VARCHAR', amount: '${amountType}'`,
  );

/** A peer's DECIMAL keeps the trailing zeros of an amount, and its DOUBLE may add one. */
export const withoutTrailingZeros = (line) => line.replace(/\.0+(?=}?$)|(?<=\.\d)0(?=}?$)/, '');

/** For CSV, in which peers also differ in what they quote. */
export const plainCells = (line) => line.replaceAll('"', '').replace(/\.0+(?=,|$)|(?<=\.\d)0(?=,|$)/g, '');

export const lines = {
  select: (file) => `FROM ${rawLines(file)} ORDER BY line`,
  options: `HEADER false, ${RAW}`,
};

export const pairs = {
  select: (file) =>
    `FROM ${table(file, `a: 'INTEGER', b: 'INTEGER'`, `header = false, delim = '\t'`)} ORDER BY a, b DESC`,
  options: TSV,
};

export const ndjson = {
  select: (file) => `
    SELECT line
    FROM (SELECT line, json_transform(line, '{"user": "VARCHAR", "ts": "BIGINT"}') AS k FROM ${rawLines(file)})
    ORDER BY k.user, k.ts DESC`,
  options: `HEADER false, ${RAW}`,
};

// Splitting at commas is right only because no quoted field comes before the keys.
export const csv = {
  select: (file) => `
    SELECT line AS "id,user,ts,city,path,amount" FROM ${rawLines(file, true)}
    ORDER BY split_part(line, ',', 2), split_part(line, ',', 3)::BIGINT DESC`,
  options: `HEADER true, ${RAW}`,
};

export const wordCount = {
  select: (file) => `
    SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ${rawLines(file)})
    GROUP BY word ORDER BY word`,
  options: TSV,
};

export const totals = (key) => ({
  select: (file) => `
    SELECT ${key}, count(*) AS count, sum(amount) AS sum_amount FROM ${events(file, 'DECIMAL(18, 2)')}
    GROUP BY ${key} ORDER BY ${key}`,
  options: 'HEADER true',
  normalize: plainCells,
});

export const totalsOfNdjson = {
  select: (file) => `
    SELECT user, count(*) AS count, round(sum(amount), 2) AS sum_amount
    FROM read_ndjson(${file}, columns = {user: 'VARCHAR', amount: 'DOUBLE'}) GROUP BY user ORDER BY user`,
  format: 'json',
  normalize: withoutTrailingZeros,
};

// These two keep every value or row, and fail with less memory.
export const medians = {
  select: (file) => `
    SELECT user, round(median(amount), 3) AS median_amount, count(DISTINCT path) AS distinct_path
    FROM ${events(file, 'DOUBLE')} GROUP BY user ORDER BY user`,
  options: 'HEADER true',
  normalize: plainCells,
  memory: '2GB',
};

export const top = {
  select: (file) => `
    FROM ${events(file, 'DOUBLE')}
    QUALIFY row_number() OVER (PARTITION BY user ORDER BY amount DESC, id) <= 3 ORDER BY user, amount DESC, id`,
  options: 'HEADER true',
  normalize: plainCells,
  memory: '2GB',
};

export const flights = {
  select: (file) => `
    SELECT carrier, count(*) AS count, sum(dep_delay) AS sum_dep_delay
    FROM read_csv(${file}, nullstr = 'NA', types = {dep_delay: 'INTEGER'}) GROUP BY carrier ORDER BY carrier`,
  options: 'HEADER true',
};

// Ids ascend in the input, so they give arrival order more cheaply than row_number() does.
export const join = {
  select: (left, right) => `
    FROM ${events(left, 'VARCHAR')} AS l
    JOIN ${table(right, `user: 'VARCHAR', name: 'VARCHAR', plan: 'VARCHAR'`)} AS r USING (user)
    ORDER BY user, id`,
  options: 'HEADER true',
};

export const lookup = {
  select: (left, right) => `
    FROM ${events(left, 'VARCHAR')} AS l
    JOIN ${table(right, `user: 'VARCHAR', name: 'VARCHAR', plan: 'VARCHAR'`)} AS r USING (user)`,
  options: 'HEADER true',
  settings: 'SET preserve_insertion_order = false;',
};

export const asof = {
  select: (left, right) => `
    SELECT l.*, since, price FROM ${events(left, 'VARCHAR')} AS l
    ASOF JOIN ${table(right, `user: 'VARCHAR', since: 'BIGINT', price: 'VARCHAR'`)} AS r
    ON l.user = r.user AND ts >= since ORDER BY l.user, ts`,
  options: 'HEADER true',
  // It takes the left side for small, and its nested loop would run for many minutes.
  settings: 'SET asof_loop_join_threshold = 0;',
  memory: '2GB',
};

export const convert = {
  select: (file) => `FROM ${events(file, 'DOUBLE')}`,
  format: 'json',
  normalize: withoutTrailingZeros,
};

export const largeInOslo = {
  select: (file) =>
    `SELECT user, amount FROM ${events(file, 'DOUBLE')} WHERE amount > 5000 AND city = 'Oslo'`,
  options: 'HEADER true',
  normalize: withoutTrailingZeros,
};

export const netAndTop = {
  select: (file) =>
    `SELECT *, amount * 0.8::DOUBLE AS net, split_part(path, '/', 2) AS top FROM ${events(file, 'DOUBLE')}`,
  options: 'HEADER true',
  normalize: plainCells,
};

const clickhouseEvents = (file, amountType) =>
  `file(${file}, CSVWithNames, 'id Int64, user String, ts Int64, city String, path String, amount ${amountType}')`;

const AS_CSV = { format: 'CSVWithNames', normalize: plainCells };

export const clickhouse = {
  lines: {
    select: (file) => `SELECT line FROM file(${file}, LineAsString) ORDER BY line`,
    format: 'LineAsString',
  },
  pairs: {
    select: (file) => `SELECT * FROM file(${file}, TSV, 'a UInt32, b UInt32') ORDER BY a, b DESC`,
    format: 'TSV',
  },
  csv: {
    select: (file) => `SELECT * FROM ${clickhouseEvents(file, 'String')} ORDER BY user, ts DESC`,
    format: 'CSVWithNames',
    normalize: (line) => line.replace(/"([^",]*)"(?=,|$)/g, '$1'),
  },
  ndjson: {
    select: (file) => `
      SELECT * FROM file(${file}, JSONEachRow, 'id Int64, user String, ts Int64, city String, path String, amount Decimal(18, 2)')
      ORDER BY user, ts DESC`,
    format: 'JSONEachRow',
  },
  convert: {
    select: (file) => `SELECT * FROM ${clickhouseEvents(file, 'Decimal(18, 2)')}`,
    format: 'JSONEachRow',
  },
  totals: (key) => ({
    select: (file) => `
      SELECT ${key}, count() AS count, sum(amount) AS sum_amount FROM ${clickhouseEvents(file, 'Decimal(18, 2)')}
      GROUP BY ${key} ORDER BY ${key}`,
    ...AS_CSV,
  }),
  totalsOfNdjson: {
    select: (file) => `
      SELECT user, count() AS count, sum(amount) AS sum_amount
      FROM file(${file}, JSONEachRow, 'user String, amount Decimal(18, 2)') GROUP BY user ORDER BY user`,
    format: 'JSONEachRow',
  },
  medians: {
    select: (file) => `
      SELECT user, round(quantileExactInclusive(0.5)(amount), 3) AS median_amount, uniqExact(path) AS distinct_path
      FROM ${clickhouseEvents(file, 'Float64')} GROUP BY user ORDER BY user`,
    ...AS_CSV,
  },
  top: {
    select: (file) => `
      SELECT * FROM ${clickhouseEvents(file, 'Decimal(18, 2)')} ORDER BY user, amount DESC, id LIMIT 3 BY user`,
    ...AS_CSV,
  },
  flights: {
    select: (file) => `
      SELECT carrier, count() AS count, sum(toInt32OrNull(dep_delay)) AS sum_dep_delay
      FROM file(${file}, CSVWithNames, 'carrier String, dep_delay String') GROUP BY carrier ORDER BY carrier`,
    ...AS_CSV,
  },
};
