// Types that a late value widens, in a file that is read again and in a stream that cannot be.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import tap from 'tap';
import { Monitor, read } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { property } from '../support/property.mjs';
import { rowsOf, typesOf, written } from './support.mjs';

const folder = folderWith(tap);

/** As JSON. A column has one in most rows, one in a row after the first page, and one in a still later row. */
const VALUES = [
  'null',
  '1',
  '-123456789012345678',
  '1.5',
  '0.30000000000000004',
  '1e3',
  '123456789012345678901',
  'true',
  '"x\\ty"',
  '"2026-03-01"',
  '"2026-03-01T10:00:00"',
  '"2026-03-01T10:00:00.123456789Z"',
  '"2026-03-01T10:00:00Z"',
  '[1]',
  '{"a":1}',
];
const [COUNT, LATE, LATER] = [17_000, 8500, 16_900];

function textOf(columns, order, isCsv) {
  const valueAt = ([usual, late, later], i) => (i === LATE ? late : i === LATER ? later : usual);
  const cellOf = (json) =>
    json === 'null' ? '' : json[0] === '"' ? JSON.parse(json) : json.replaceAll('"', "'");
  const lineOf = (i) =>
    isCsv
      ? [i, ...columns.map((column) => cellOf(valueAt(column, i)))].join()
      : `{"i":${i}${columns.map((column, c) => (valueAt(column, i) === 'null' ? '' : `,"c${c}":${valueAt(column, i)}`)).join('')}}`;
  return `${isCsv ? `i,${columns.map((_, c) => `c${c}`)}\n` : ''}${order.map(lineOf).join('\n')}\n`;
}

const value = fc.constantFrom(...VALUES);

property(
  tap,
  'late values give the types and the rows that early ones do, whatever the output',
  {
    runs: 12,
    threaded: 2,
    columns: fc.array(fc.tuple(value, value, value), { minLength: 2, maxLength: 4 }),
    isCsv: fc.boolean(),
  },
  async ({ columns, isCsv, parallel }) => {
    const all = Array.from({ length: COUNT }, (_, i) => i);
    const format = isCsv ? 'csv' : 'ndjson';
    const [input, output] = [join(folder, `in.${format}`), join(folder, 'out.parquet')];
    writeFileSync(input, textOf(columns, all, isCsv));
    const warnings = [];
    const options = () => ({
      format,
      parallel,
      memory: '4M',
      monitor: new Monitor({ onWarning: ({ code }) => warnings.push(code) }),
    });

    // Without a temp folder, the rows can only be read again.
    const { records } = await read(input, { ...options(), tmpDir: join(folder, 'none') }).write(output);
    const ofFile = warnings.splice(0);
    const file = readFileSync(output);
    assert.equal(records, COUNT);
    assert.ok(file.equals(await written(read(input, { ...options(), tmpDir: join(folder, 'none') }))));
    warnings.length = 0;
    assert.ok(file.equals(await written(read(readFileSync(input), options()))));
    assert.deepEqual(warnings, ofFile);

    const few = [0, LATE, LATER];
    const early = await written(read(Buffer.from(textOf(columns, few, isCsv)), options()));
    const rows = await rowsOf(file);
    assert.equal(rows.length, COUNT);
    assert.deepEqual(typesOf(file), typesOf(early));
    assert.deepEqual(
      few.map((i) => rows[i]),
      await rowsOf(early),
    );
  },
);

tap.test('a second pass rejects no row again, and a callback is never run twice', async (t) => {
  const [input, output] = [join(folder, 'late.csv'), join(folder, 'late.parquet')];
  writeFileSync(input, `k,n\na,1\na,1,2\n${'a,1\n'.repeat(8999)}a,1.5\n`);
  let [rejects, calls] = [0, 0];
  const rows = () => read(input, { onReject: () => rejects++ });
  t.has(await rows().sort({ by: 'n' }).write(output), { rejected: 1 });
  t.strictSame([rejects, typesOf(output)], [1, { k: 'UTF8', n: 'DOUBLE' }]);
  await rows()
    .filter(() => ++calls)
    .write(output);
  t.strictSame([calls, typesOf(output)], [9001, { k: 'UTF8', n: 'DOUBLE' }]);
});
