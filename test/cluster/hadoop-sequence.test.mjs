// Real Hadoop classes, from Spark's jars, read our SequenceFiles and write them again for us to read.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import fc from 'fast-check';
import tap from 'tap';
import { t } from 'spillway';
import * as hadoop from 'spillway/hadoop';
import { LAYOUTS, readSequence, valueOf, VALUES, Visit, writeSequence } from '../hadoop/support.mjs';
import { folderWith, run } from '../support/command.mjs';
import { SEED } from '../support/property.mjs';

const TYPES = { ...hadoop, Visit: t.writable(Visit) };
const ARBITRARIES = {
  ...VALUES,
  Visit: fc.tuple(fc.constantFrom('', 'ann', 'zoë'), fc.integer()).map((fields) => new Visit(...fields)),
};

/** A value from the way that Sequences.java prints it. */
function parsed(type, text) {
  if (type === 'Text') return Buffer.from(text, 'hex').toString();
  if (type === 'Visit') return new Visit(text.split('@')[0], Number(text.split('@')[1]));
  if (type === 'NullWritable') return null;
  if (type === 'FloatWritable') return Math.fround(text);
  return /Int|Boolean/.test(type) ? JSON.parse(text) : valueOf(type, text);
}

function caseOf(name, key, value, layout, count) {
  const pairs = fc.sample(fc.tuple(ARBITRARIES[key], ARBITRARIES[value]), { seed: SEED, numRuns: count });
  return { name, key, value, layout, items: pairs.map(([key, value]) => ({ key, value })) };
}

const names = Object.keys(TYPES);
const cases = LAYOUTS.flatMap((layout) => {
  const suffix = Object.values(layout).join('-');
  return [
    ...names.map((key, i) => caseOf(`${key}-${suffix}`, key, names.at(i - 1), layout, 200)),
    caseOf(`empty-${suffix}`, 'Text', 'Text', layout, 0),
    caseOf(`large-${suffix}`, 'BytesWritable', 'Text', layout, 25_000),
  ];
});

const files = { 'bzip2.seq': await writeSequence([{ key: 'a', value: 'b' }], { compression: 'block' }) };
for (const { name, key, value, layout, items } of cases)
  files[`${name}.seq`] = await writeSequence(items, { key: TYPES[key], value: TYPES[value], ...layout });
const folder = folderWith(tap, files);

const classPath = [folder, join(process.env.SPARK_HOME, 'jars/*')].join(delimiter);
const sources = ['Sequences', 'Visit'].map((name) => join(import.meta.dirname, `hadoop-java/${name}.java`));
for (const command of [
  ['javac', '-proc:none', '-cp', classPath, '-d', folder, ...sources],
  ['java', '-cp', classPath, 'Sequences', folder],
]) {
  const { code, stderr } = await run(command);
  assert.equal(code, 0, stderr);
}

for (const { name, key, value, items } of cases) {
  tap.test(name, async (test) => {
    const lines = readFileSync(join(folder, `${name}.txt`), 'utf8').split('\n');
    const rows = lines.slice(0, -1).map((line) => line.split('\t'));
    test.equal(rows.length, items.length);
    assert.deepEqual(
      rows.map((row) => ({ hash: Number(row[1]), key: parsed(key, row[2]), value: parsed(value, row[3]) })),
      items.map((item) => ({ ...item, hash: (key === 'Visit' ? item.key : hadoop[key]).hashCode(item.key) })),
    );
    if (name.startsWith('large')) test.ok(new Set(rows.map(([split]) => split)).size > 2, 'Hadoop splits it');

    const copy = readFileSync(join(folder, `${name}.copy`));
    assert.deepEqual(await readSequence(copy, { key: TYPES[key], value: TYPES[value] }), items);
  });
}

tap.test('another codec is refused by name', (test) =>
  test.rejects(readSequence(readFileSync(join(folder, 'bzip2.copy'))), { message: /BZip2Codec/ }),
);
