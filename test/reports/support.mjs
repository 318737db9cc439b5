// Random sales in every format, and the aggregates of plain arrays.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { from, read } from 'spillway';
import { releasingAll, runCommand } from '../support/internals.mjs';
import { compareText, scaled, unscaled } from '../support/oracle.mjs';
import { csvRow } from '../support/tables.mjs';

const MARCH = Date.UTC(2026, 2, 1);

/** Every value is a string, and an empty one is none. The first row has them all, since objects show their types by it. */
export function salesOf({ list, below, pick }, count) {
  const groups = pick([1, 3, 200]);
  const minutes = pick([30, 20_000]);
  const isRising = below(3) === 0;
  const makers = {
    g: () => `g${below(groups)}`,
    k: () => `${below(12) - 3}`,
    at: (i) => new Date(MARCH + 6e4 * (isRising ? i : below(minutes))).toISOString().replace('.000', ''),
    n: (i) =>
      `${isRising ? i / 4 : below(30) ? (below(2e4) - 5e3) / 100 : pick([1e-6, 123456789012345, -0.123456789012])}`,
    t: () => pick(['a', 'B', 'é', 'x,"y"', 'a b', 'z'.repeat(300)]),
  };
  return list(count, (i) => ({
    id: `${i}`,
    ...Object.fromEntries(
      Object.entries(makers).map(([name, make]) => [name, i && !below(9) ? '' : make(i)]),
    ),
  }));
}

const NUMERIC = ['id', 'k', 'n'];
const objectOf = (row) =>
  Object.fromEntries(
    Object.entries(row).map(([name, value]) => [
      name,
      value === '' ? null : NUMERIC.includes(name) ? +value : value,
    ]),
  );

export const SETTINGS = {
  seed: fc.nat(),
  count: fc.constantFrom(1, 25, 1500),
  format: fc.constantFrom('csv', 'csv', 'ndjson', 'parquet', 'objects'),
  memory: fc.constantFrom('64K', '300K', '16M'),
};

let files = 0;

/** Checks the command, the chain, the chain's objects, and a step after it. Rows are objects of strings. */
export async function checkFrontEnds(
  folder,
  rows,
  { format, memory, parallel = 1 },
  { args, chain, expected },
) {
  const objects = rows.map(objectOf);
  const path = join(folder, `${++files}.${format}`);
  if (format === 'csv')
    writeFileSync(
      path,
      [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => `${csvRow(row)}\n`).join(''),
    );
  else if (format !== 'objects') await from(objects).write(path);
  const source = () =>
    format === 'objects' ? from(objects, { memory, parallel }) : read(path, { memory, parallel });
  const asCsv = (result) => text(result.stream({ format: 'csv' }));
  async function command(...more) {
    const output = join(folder, 'output');
    await runCommand([
      ...args,
      path,
      ...more,
      '--to',
      'csv',
      '-S',
      memory,
      '--parallel',
      `${parallel}`,
      '-o',
      output,
    ]);
    assert.equal(process.exitCode, 0);
    return readFileSync(output, 'utf8');
  }
  const ends = {
    chain: () => asCsv(chain(source())),
    objects: () => asCsv(chain(source()).map((row) => row)),
    ...(format !== 'objects' && { command, then: () => command('then', 'cat', '--where', 'true') }),
  };
  for (const [name, end] of Object.entries(ends)) {
    const actual = parse(await releasingAll(end), { columns: true });
    const wrong = expected.findIndex((row, i) => JSON.stringify(row) !== JSON.stringify(actual[i]));
    assert.deepEqual(actual[wrong], expected[wrong], `${name}: ${args.join(' ')}, row ${wrong}`);
    assert.deepEqual([wrong, actual.length], [-1, expected.length], `${name}: ${args.join(' ')}`);
  }
}

const units = new Map();
export const unitsOf = (value) => units.get(value) ?? units.set(value, scaled(value)).get(value);
export const sumOf = (values) => values.reduce((sum, value) => sum + unitsOf(value), 0n);

/** The nearest double. */
export const ratio = (dividend, divisor) => `${Number(`${(dividend * 10n ** 60n) / divisor}e-60`)}`;

export const orderOf = (name) => (NUMERIC.includes(name) ? (a, b) => a - b : compareText);
const extreme = (values, order, side) => values.reduce((a, b) => (side * order(b, a) > 0 ? b : a));

const OF_VALUES = {
  sum: (values) => unscaled(sumOf(values)),
  mean: (values) => ratio(sumOf(values), unitsOf(`${values.length}`)),
  median(values, order) {
    const sorted = values.toSorted(order);
    return unscaled(sumOf([sorted[(values.length - 1) >> 1], sorted[values.length >> 1]]) / 2n);
  },
  min: (values, order) => extreme(values, order, -1),
  max: (values, order) => extreme(values, order, 1),
  first: (values) => values[0],
  last: (values) => values.at(-1),
};

export const valuesIn = (rows, name) => rows.map((row) => row[name]).filter((value) => value !== '');

export function aggregate(rows, verb, name) {
  const values = name ? valuesIn(rows, name) : rows;
  if (verb === 'count' || verb === 'distinct')
    return `${verb === 'count' ? values.length : new Set(values).size}`;
  return values.length === 0 ? '' : OF_VALUES[verb](values, orderOf(name));
}

export const AGGREGATES =
  'count count:t sum:n mean:n median:n min:n max:n max:at distinct:t first:t last:n'.split(' ');
