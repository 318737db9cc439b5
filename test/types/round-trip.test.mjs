// Random tables of typed values are written in each notation, with null words, and must be read as the same values.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { read } from 'spillway';
import { releasingAll } from '../support/internals.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, csvRow } from '../support/tables.mjs';

const NULL_WORDS = [
  '',
  'NA',
  'N/A',
  'n/a',
  'NULL',
  'null',
  'NaN',
  'None',
  '-',
  '--',
  '?',
  '.',
  '#N/A',
  '\\N',
  ' NA ',
];

/** Values are in hundredths, so that sums are exact. */
function figures(cents, group, mark) {
  const whole = `${Math.floor(Math.abs(cents) / 100)}`.replace(/\B(?=(\d{3})+$)/g, group);
  return `${whole}${mark}${`${Math.abs(cents) % 100}`.padStart(2, '0')}`;
}
const minus = (cents, sign = '-') => (cents < 0 ? sign : '');
const NUMBERS = [
  (cents) => `${cents / 100}`,
  (cents) => `${cents / 100}`.replace(/^(-?)0\./, '$1.'),
  (cents) => `${cents < 0 ? '-' : '+'}${figures(cents, '', '.')}`,
  (cents) => `${cents}e-2`,
  (cents) => minus(cents) + figures(cents, ',', '.'),
  (cents) => minus(cents) + figures(cents, '.', ','),
  (cents) => minus(cents, '\u2212') + figures(cents, '\u00a0', ','),
  (cents) => figures(cents, "'", '.') + minus(cents),
  (cents) => (cents < 0 ? `(${figures(cents, ',', '.')})` : ` ${figures(cents, ',', '.')} `),
];
const AMOUNTS = [
  (cents) => `${minus(cents)}$${figures(cents, ',', '.')}`,
  (cents) => `${minus(cents)}${figures(cents, '.', ',')}\u00a0€`,
  (cents) => `R$ ${minus(cents)}${figures(cents, '', ',')}`,
  (cents) => `${cents / 100}%`,
];

const iso = (time) => new Date(time).toISOString();
const partsOf = (time) => iso(time).split(/\D/);
const DAYS = [
  (time) => iso(time).slice(0, 10),
  (time) => partsOf(time).slice(0, 3).join('/'),
  (time) => partsOf(time).slice(0, 3).reverse().join('.'),
  (time) => [1, 2, 0].map((part) => Number(partsOf(time)[part])).join('/'),
  (time) => new Date(time).toUTCString().slice(5, 16),
];
const INSTANTS = [
  (time) => iso(time),
  (time) => `${iso(time + 2 * 3600e3).slice(0, 19)}+02:00`,
  (time) => new Date(time).toUTCString(),
];

const cents = ({ below, pick }) => pick([below(200), below(2e4), below(2e9)]) * pick([1, -1]);
/** `first` settles the notation. `given` is a value in JavaScript, and `stored` the same after Parquet. */
const KINDS = {
  number: {
    type: 'num',
    notations: NUMBERS,
    first: 123456,
    make: cents,
    given: (value) => value / 100 + 0,
    isSummed: true,
  },
  amount: {
    type: 'text',
    notations: AMOUNTS,
    first: 123456,
    make: cents,
    given: (_, text) => text,
    isSummed: true,
  },
  bool: {
    type: 'bool',
    notations: [
      (value) => `${!!value}`,
      (value) => (value ? 'TRUE' : 'FALSE'),
      (value) => (value ? 'True' : 'False'),
    ],
    first: 100,
    make: ({ pick }) => pick([0, 100]),
    given: (value) => !!value,
    isSummed: true,
  },
  day: {
    type: 'date',
    notations: DAYS,
    first: Date.UTC(2025, 11, 31),
    make: ({ below }) => (below(30000) - 5000) * 864e5,
    given: (_, text) => text,
    stored: (value) => iso(value).slice(0, 10),
  },
  instant: {
    type: 'timestamp',
    notations: INSTANTS,
    first: 0,
    make: ({ below }) => below(2e9) * 1000,
    given: (_, text) => text,
    stored: (value) => iso(value).replace('.000', ''),
  },
};
const NAMES = Object.keys(KINDS);

function tableOf(random) {
  const { pick, list, below } = random;
  const columns = NAMES.map((name) => ({ name, ...KINDS[name], write: pick(KINDS[name].notations) }));
  const cellOf = ({ first, make, write }, id) => {
    if (id > 0 && below(5) === 0) return { value: null, text: pick(NULL_WORDS) };
    const value = id === 0 ? first : make(random) + 0;
    return { value, text: write(value) };
  };
  const rows = list(pick([1, 40, 1500]), (id) => ({
    id,
    cells: columns.map((column) => cellOf(column, id)),
  }));
  const delimiter = pick([',', ';', '\t']);
  const lines = [
    ['id', ...NAMES],
    ...rows.map(({ id, cells }) => [`${id}`, ...cells.map(({ text }) => text)]),
  ];
  return { columns, rows, text: lines.map((cells) => `${csvRow(cells, delimiter)}\n`).join('') };
}

property(
  tap,
  'typed values come back from every notation',
  { runs: 25, threaded: 2, seed: fc.nat(), memory: budgets, isPiped: fc.boolean() },
  async ({ seed, memory, isPiped, parallel = 1 }) => {
    const random = randomSource(seed);
    const { columns, rows, text } = tableOf(random);
    const input = () =>
      read(isPiped ? Readable.from(text.match(/[^]{1,700}/gu)) : Buffer.from(text), { memory, parallel });
    const objectsBy = (convert) =>
      rows.map(({ id, cells }) => ({
        id,
        ...Object.fromEntries(
          cells.map(({ value, text: own }, i) => [
            NAMES[i],
            value === null ? null : convert(columns[i])(value, own),
          ]),
        ),
      }));
    const same = random.pick([
      (all) => all,
      (all) => all.map((row) => ({ ...row })),
      (all) => all.filter(() => true),
    ]);

    await releasingAll(async () => {
      assert.deepEqual(
        (await input().schema()).slice(1),
        columns.map(({ name, type }) => ({ name, type })),
      );
      const objects = objectsBy(({ given }) => given);
      assert.deepEqual(await same(input()).toArray(), objects);
      const json = `${await buffer(same(input()).stream({ format: 'json' }))}`;
      assert.deepEqual(JSON.parse(json), objects);
      const parquet = await buffer(same(input()).stream({ format: 'parquet' }));
      assert.deepEqual(
        await read(parquet).toArray(),
        objectsBy(({ given, stored = given }) => stored),
      );
      assert.deepEqual(
        await input()
          .diff(read(parquet), random.pick([{}, { on: 'id' }]))
          .toArray(),
        [],
      );
      assert.equal(`${await buffer(same(input()).stream())}`, text, 'CSV keeps every cell');

      for (const [i, { name, isSummed }] of columns.entries()) {
        const sign = random.pick([1, -1]);
        const valueOf = ({ cells }) => (cells[i].value === null ? Infinity : sign * cells[i].value);
        const sorted = await same(input())
          .sort({ by: `${name}:${sign > 0 ? 'asc' : 'desc'}` })
          .toArray();
        assert.deepEqual(
          sorted.map(({ id }) => id),
          rows.toSorted((a, b) => valueOf(a) - valueOf(b) || 0).map(({ id }) => id),
          `${name}: ${sorted.map((row) => row[name])}`,
        );

        const values = rows.flatMap(({ cells }) => cells[i].value ?? []);
        const agg = { count: `count:${name}`, most: `max:${name}`, ...(isSummed && { sum: `sum:${name}` }) };
        assert.deepEqual(await same(input()).group({ agg }).toArray(), [
          {
            count: values.length,
            most: objects[rows.findIndex(({ cells }) => cells[i].value === Math.max(...values))][name],
            ...(isSummed && { sum: values.reduce((a, b) => a + b) / 100 }),
          },
        ]);
      }
    });
  },
);
