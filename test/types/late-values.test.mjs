// Values that come after those that a guess was made from: a stream's first 1,000 rows, or a file's first 16 MB.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { Monitor, read } from 'spillway';
import { releasingAll } from '../support/internals.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, csvRow } from '../support/tables.mjs';

const VALUES = [
  '',
  '',
  'NA',
  '5',
  '2.5',
  '.5',
  '1,5',
  '1.234',
  '1,234',
  '1 234',
  '007',
  '+7',
  'true',
  'x',
  '$5',
  '2026-03-01',
  '01/02/2026',
  '13/02/2026',
];
const quiet = () => new Monitor();

property(
  tap,
  'a stream gives the rows that the same file gives, or an error that names the way out',
  { runs: 150, seed: fc.nat(), memory: budgets, format: fc.constantFrom('ndjson', 'objects', 'parquet') },
  async ({ seed, memory, format }) => {
    const { pick, list, below } = randomSource(seed);
    const [early, late] = [list(1 + below(2), () => pick(VALUES)), list(1 + below(2), () => pick(VALUES))];
    const delimiter = pick([',', ';']);
    const cells = [...list(1000 + below(3), () => pick(early)), ...list(4, () => pick(late))];
    const csv = `v${delimiter}w\n${cells.map((cell) => `${csvRow([cell, 'w'], delimiter)}\n`).join('')}`;
    async function rowsOf(input) {
      const rows = read(input, { memory, monitor: quiet() });
      if (format === 'objects') return rows.toArray();
      return format === 'ndjson'
        ? text(rows.stream({ format }))
        : read(await buffer(rows.stream({ format }))).toArray();
    }
    const pieces = csv.match(new RegExp(`[^]{1,${pick([50, 1e5])}}`, 'g'));
    await releasingAll(async () => {
      const expected = await rowsOf(Buffer.from(csv));
      const piped = await rowsOf(Readable.from(pieces)).catch((error) => error);
      // Parquet is of no use in part, so it waits for all that a file's guess sees.
      if (piped instanceof Error && format !== 'parquet')
        assert.match(piped.message, /^line 100\d: .*types: 'v:text'/);
      else assert.deepEqual(piped, expected, `${early} then ${late}`);
    });
  },
);

const piped = (...parts) => read(Readable.from(parts), { monitor: quiet() });
const ones = `v\n${'1\n'.repeat(1500)}`;

tap.test('a stream is an error only where rows have left with another type', async (t) => {
  t.strictSame((await piped(ones, '2.5\nNA\n').toArray()).slice(-2), [{ v: 2.5 }, { v: null }]);
  t.strictSame((await piped(`v\n${'2026-03-01\n'.repeat(1500)}`, 'soon\n').toArray()).at(-1), { v: 'soon' });
  t.strictSame(await piped(ones, 'x\n').sort({ by: 'v:desc' }).take(1).toArray(), [{ v: '1' }]);
  t.equal(
    (
      await piped(`${ones}x\n`)
        .filter(({ v }) => v)
        .take(1500)
        .toArray()
    ).length,
    1500,
  );
  const monitor = new Monitor({ onReject() {} });
  await t.rejects(read(Readable.from([ones, 'x\n']), { monitor }).toArray(), { line: 1502, value: 'x' });
});

tap.test('a stream is not waited for beyond a limit', async (t) => {
  const endless = new Readable({ read() {} });
  endless.push('v,w\n1,a\n2,b\n');
  t.strictSame(await read(endless).select('v').take(2).toArray(), [{ v: 1 }, { v: 2 }]);
});

const PADDING = 'p'.repeat(1 << 16);
/** The cells of `late` lie beyond the sample. */
const file = (early, ...late) => {
  const cells = [...Array.from({ length: 260 }, (_, i) => early[i % early.length]), ...late];
  return Buffer.from(`v,pad\n${cells.map((cell) => `${csvRow([cell])},${PADDING}\n`).join('')}`);
};
const valuesOf = async (rows) => (await rows.toArray()).map(({ v }) => v);
const cellsOf = async (rows) => (await text(rows.select('v').stream())).split('\n').slice(1, -1);

tap.test('beyond the sample of a file', async (t) => {
  const warnings = [];
  const monitor = new Monitor({ onWarning: ({ message }) => warnings.push(message), onReject() {} });
  const misfit = read(file(['.5', 'NA'], 'x', '7'), { monitor });
  const sorted = await cellsOf(misfit.sort({ by: 'v:desc' }));
  t.strictSame([sorted[0], ...sorted.slice(130, 133)], ['7', '.5', 'x', 'NA']);
  t.match(warnings, [/line 262: .*"x"/]);
  await t.rejects(valuesOf(misfit.select('v')), { line: 262, message: /types: 'v:text'/ });
  await t.rejects(text(misfit.select('v').stream({ format: 'ndjson' })), { line: 262 });
  const widened = await valuesOf(read(await buffer(misfit.select('v').stream({ format: 'parquet' }))));
  t.strictSame(
    widened.slice(-4),
    ['.5', 'NA', 'x', '7'],
    'a Parquet column is widened to the text that the file had',
  );
  t.equal(monitor.counters.rejected, 0);

  await t.rejects(valuesOf(read(file(['NA'], '10')).select('v')), { line: 262, message: /types: 'v:num'/ });
  await t.rejects(valuesOf(read(file(['90001'], '02134')).select('v')), { line: 262 });
  await t.rejects(cellsOf(read(file(['13/01/2026'], '01/13/2026')).sort({ by: 'v' })), {
    line: 262,
    message: /dateFormat/,
  });
  await t.rejects(cellsOf(read(file(['1.234'], '1,5')).sort({ by: 'v' })), {
    line: 262,
    message: /types: 'v:text'/,
  });
});

tap.test('a column without a value so far gets its type from the first', async (t) => {
  for (const step of [
    (rows) => rows,
    (rows) => rows.filter(() => true),
    (rows) => rows.sort({ by: 'pad' }),
  ]) {
    t.strictSame((await valuesOf(step(read(file([''], '5', 'NA'))).select('v'))).slice(-2), [5, null]);
    t.strictSame((await valuesOf(step(read(file([''], 'x', '5'))).select('v'))).slice(-2), ['x', '5']);
  }
  const sorted = await cellsOf(read(file([''], '13/01/2026', '31/12/2025')).sort({ by: 'v' }));
  t.strictSame(sorted.slice(0, 2), ['31/12/2025', '13/01/2026']);
});
