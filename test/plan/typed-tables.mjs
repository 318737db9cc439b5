// Random tables with a column of each type, in every format. In the plain version of a table, each value is null or
// something that `<` orders: a count of cents or of milliseconds, say.
import { parse } from 'csv-parse/sync';
import { decimal, INT32, INT64, list, parquet, STRING, timestamp } from '../parquet/support.mjs';
import { csvRow } from '../support/tables.mjs';
import { rowsXml, workbook } from '../xlsx/support.mjs';

const [HOUR, DAY] = [36e5, 864e5];
const MARCH = Date.UTC(2026, 2, 1);
const iso = (time) => new Date(time).toISOString();

function inZone(time, { pick }) {
  const [hours, zone] = pick([
    [0, 'Z'],
    [9, '+09:00'],
    [-5, '-05:00'],
  ]);
  return iso(time + hours * HOUR).slice(0, 19) + zone;
}

/**
 * `make` gives a plain value, and `text` and `object` its other forms. `stored` has its type and its value in Parquet.
 * `plain` reads a cell of the output.
 */
export const TYPES = {
  id: {
    name: 'int64',
    make: ({ below }) => 2n ** 62n + BigInt(below(30)),
    stored: [INT64],
    plain: BigInt,
  },
  code: {
    name: 'text',
    make: ({ pick }) => pick(['9', '10', '007', '1.1', '1.10', 'a', 'B', 'x,"y"', 'é']),
    isQuoted: true,
    stored: [STRING],
    plain: String,
  },
  price: {
    name: 'decimal(9,2)',
    make: ({ below }) => 10 * below(150) - 300,
    text: (cents, { pick }) => pick([(cents / 100).toFixed(2), `${cents / 100}`]),
    object: (cents) => cents / 100,
    stored: [decimal(9, 2), BigInt],
    plain: (text) => Math.round(100 * text),
  },
  ok: {
    name: 'bool',
    make: ({ below }) => below(2) === 1,
    stored: [{ type: 'BOOLEAN' }],
    plain: JSON.parse,
  },
  day: {
    name: 'date',
    make: ({ below }) => MARCH + DAY * (below(70) - 40),
    text: (time) => iso(time).slice(0, 10),
    isQuoted: true,
    object: (time) => new Date(time),
    stored: [{ ...INT32, converted_type: 'DATE' }, (time) => new Date(time)],
    plain: Date.parse,
  },
  at: {
    name: 'timestamp',
    make: ({ below }) => MARCH + HOUR * (below(20) - 10),
    text: inZone,
    isQuoted: true,
    object: (time) => new Date(time),
    stored: [timestamp('MILLIS'), BigInt],
    plain: Date.parse,
  },
  tags: {
    make: ({ pick }) => pick(['[]', '["a"]', '["1.0","b c"]']),
    object: JSON.parse,
    stored: [list(STRING), JSON.parse],
    plain: String,
  },
};

export const KEYS = Object.keys(TYPES).filter((name) => TYPES[name].name);

/** The `types` option for these columns. */
export const typesFor = (names) =>
  names.filter((name) => TYPES[name].name).map((name) => `${name}:${TYPES[name].name}`);

export const mapValues = (row, change) =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [name, change(value, name)]));

/** The first row has no empty value, since objects and JSON show their types only by their values. */
export function tableOf(random, names, count) {
  return random.list(count, (i) =>
    Object.fromEntries(names.map((name) => [name, i && !random.below(8) ? null : TYPES[name].make(random)])),
  );
}

export const objectsOf = (rows) =>
  rows.map((row) =>
    mapValues(row, (value, name) => (value === null ? null : (TYPES[name].object?.(value) ?? value))),
  );

const textOf = (value, name, random) => TYPES[name].text?.(value, random) ?? `${value}`;

function jsonOf(row, random) {
  const members = Object.entries(row).map(([name, value]) => {
    const text = value === null ? 'null' : textOf(value, name, random);
    return `"${name}":${value !== null && TYPES[name].isQuoted ? JSON.stringify(text) : text}`;
  });
  return `{${members}}`;
}

const delimited = (delimiter) => (rows, random) =>
  [
    Object.keys(rows[0]),
    ...rows.map((row) =>
      Object.entries(row).map(([name, value]) => (value === null ? '' : textOf(value, name, random))),
    ),
  ]
    .map((cells) => `${csvRow(cells, delimiter)}\n`)
    .join('');

export const FILES = {
  csv: delimited(','),
  tsv: delimited('\t'),
  ndjson: (rows, random) => rows.map((row) => `${jsonOf(row, random)}\n`).join(''),
  json: (rows, random) => `[${rows.map((row) => jsonOf(row, random)).join(',\n')}]`,
  parquet: (rows) =>
    parquet(
      mapValues(rows[0], (_, name) => {
        const [type, store = (value) => value] = TYPES[name].stored;
        return [type, rows.map((row) => (row[name] === null ? null : store(row[name])))];
      }),
      { rowGroupSize: 100 },
    ),
  xlsx: (rows) =>
    workbook({
      Sheet1: rowsXml([
        Object.keys(rows[0]),
        ...objectsOf(rows).map((row) =>
          Object.values(row).map((value) => (Array.isArray(value) ? JSON.stringify(value) : value)),
        ),
      ]),
    }),
};

/** The plain rows of an output in CSV. A column that is not one of the table's is a count. */
export const plainRows = (csv) =>
  parse(csv, { columns: true, relax_quotes: true }).map((row) =>
    mapValues(row, (text, name) =>
      text === '' ? null : (TYPES[name.replace('_right', '')]?.plain ?? Number)(text),
    ),
  );
