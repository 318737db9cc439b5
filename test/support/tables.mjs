// Seeded tables, and the files that hold them.
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';

const WORDS = ['a', 'B', 'b', 'é', 'Å', 'z', '北', '😀', '￿', ' ', ',', ';', '"', '\n', '\\', '2', '10', '0'];
const NUMBERS = [
  '0',
  '-0.0',
  '010',
  '10',
  '1e1',
  '+3',
  '.5',
  '0.50',
  '-2.5E-3',
  '9007199254740993',
  '9007199254740992',
  '0.1000000000000000000001',
  '1e-30',
  '-123456789012345678901234567890.5',
];

/** A maker of cells for each column. The names say which key types apply. */
export const COLUMNS = {
  word: ({ text }) => text(3, WORDS),
  amount: ({ below, pick }) =>
    pick([pick(NUMBERS), '', `${below(2000) - 1000}`, `${below(100)}.${below(1000)}`]),
  mixed: (random) => random.pick([COLUMNS.word, COLUMNS.amount])(random),
  when: ({ below, pick }) =>
    pick([
      '',
      new Date(below(40) * 864e5 * 400 - 1e12).toISOString().slice(0, 19) +
        pick(['Z', '.5Z', '+02:00', '-0930']),
    ]),
};

const TYPED = [
  'word',
  'word:text',
  'word:nocase',
  'word:natural',
  'amount',
  'amount:num',
  'mixed',
  'when:date',
];

export const keySpecs = fc.uniqueArray(
  fc
    .tuple(
      fc.constantFrom(...TYPED),
      fc.constantFrom('', ':asc', ':desc'),
      fc.constantFrom('', ':nullsfirst'),
    )
    .map((parts) => parts.join('')),
  { minLength: 1, maxLength: 3, selector: (spec) => spec.split(':')[0] },
);

export const selections = fc.constantFrom(
  {},
  {},
  {},
  { unique: true },
  { unique: true, keep: 'last' },
  { limit: 7 },
  { unique: true, limit: 300 },
);

export const budgets = fc.constantFrom('64K', '64K', '300K', '16M');

export const rowCounts = fc.constantFrom(0, 1, 40, 2500, 2500);

export function tableOf(random, count) {
  const cells = () => Object.entries(COLUMNS).map(([name, make]) => [name, make(random)]);
  return random.list(count, (id) => ({ id: `${id}`, ...Object.fromEntries(cells()) }));
}

export function csvRow(cells, delimiter = ',', quoteAll = false) {
  const quoted = (cell) =>
    quoteAll || /^"|[\r\n]/.test(cell) || cell.includes(delimiter) ? `"${cell.replaceAll('"', '""')}"` : cell;
  return cells.map(quoted).join(delimiter);
}

export const WRITERS = {
  csv: (rows, columns) =>
    [columns, ...rows.map((row) => columns.map((name) => row[name]))]
      .map((cells) => `${csvRow(cells)}\n`)
      .join(''),
  ndjson: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
  json: (rows) => JSON.stringify(rows, null, 2),
};

export const READERS = {
  csv: (text) => parse(text, { columns: true, relax_quotes: true }),
  ndjson: (text) => text.split('\n').slice(0, -1).map(JSON.parse),
  json: JSON.parse,
};
