// DuckDB's and ClickHouse's side of each case: of the forms tried, the fastest. Types are given, never sniffed.

const RAW = `DELIMITER e'\\x01', QUOTE '', ESCAPE ''`;
const TSV = `HEADER false, DELIMITER '\t'`;

const rawLines = (file, header = false) =>
  `read_csv(${file}, columns = {line: 'VARCHAR'}, header = ${header}, auto_detect = false,
    delim = e'\\x01', quote = '', escape = '')`;

const table = (file, columns, dialect = 'header = true') =>
  `read_csv(${file}, columns = {${columns}}, auto_detect = false, ${dialect})`;

const events = (file, amountType) =>
  table(
    file,
    `id: 'BIGINT', user: 'VARCHAR', ts: 'BIGINT', city: 'VARCHAR', path: 'VARCHAR', amount: '${amountType}'`,
  );

/** A peer's DECIMAL keeps the trailing zeros of an amount, and its DOUBLE may add one. */
export const withoutTrailingZeros = (line) => line.replace(/\.0+(?=}?$)|(?<=\.\d)0(?=}?$)/, '');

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

export const group = {
  select: (file) => `
    SELECT user, count(*) AS count, sum(amount) AS sum_amount FROM ${events(file, 'DECIMAL(18, 2)')}
    GROUP BY user ORDER BY user`,
  options: 'HEADER true',
  normalize: withoutTrailingZeros,
};

// Ids ascend in the input, so they give arrival order more cheaply than row_number() does.
export const join = {
  select: (left, right) => `
    FROM ${events(left, 'VARCHAR')} AS l
    JOIN ${table(right, `user: 'VARCHAR', name: 'VARCHAR', plan: 'VARCHAR'`)} AS r USING (user)
    ORDER BY user, id`,
  options: 'HEADER true',
};

export const convert = {
  select: (file) => `FROM ${events(file, 'DOUBLE')}`,
  format: 'json',
  normalize: withoutTrailingZeros,
};

const clickhouseEvents = (file, amountType) =>
  `file(${file}, CSVWithNames, 'id Int64, user String, ts Int64, city String, path String, amount ${amountType}')`;

export const clickhouse = {
  lines: {
    select: (file) => `SELECT line FROM file(${file}, LineAsString) ORDER BY line`,
    format: 'LineAsString',
  },
  convert: {
    select: (file) => `SELECT * FROM ${clickhouseEvents(file, 'Decimal(18, 2)')}`,
    format: 'JSONEachRow',
  },
  group: {
    select: (file) => `
      SELECT user, count() AS count, sum(amount) AS sum_amount FROM ${clickhouseEvents(file, 'Decimal(18, 2)')}
      GROUP BY user ORDER BY user`,
    format: 'CSVWithNames',
    normalize: (line) => line.replaceAll('"', ''),
  },
};
