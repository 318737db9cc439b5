import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { runJob } from 'spillway';
import { IntWritable, Text } from 'spillway/hadoop';
import { folderWith } from '../support/command.mjs';
import { oracle } from './sequence-oracle.mjs';
import { LAYOUTS, writeSequence } from './support.mjs';

const ITEMS = Array.from({ length: 600 }, (_, i) => ({ key: `${i % 7}`.repeat(4000), value: i + 1 }));
const CLASSES = { key: Text, value: IntWritable };

const numbering = {
  input: 'sequence',
  map: ({ value }, emit, { line }) => emit(value, line),
  output: 'sequence',
};

const partsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.startsWith('part-'))
    .sort()
    .map((name) => readFileSync(join(folder, name)));

for (const layout of LAYOUTS) {
  tap.test(`a large file is split among tasks: ${Object.values(layout)}`, async (test) => {
    const file = await writeSequence(ITEMS, { ...CLASSES, ...layout });
    const folder = folderWith(test, { whole: file, cut: file.subarray(0, -1) });
    const output = join(folder, 'out');
    const splitSize = file.length >> 2;
    const { bytesRead } = await runJob(numbering, { input: join(folder, 'whole'), output, splitSize });
    test.equal(bytesRead, file.length);
    test.ok(partsIn(output).length >= 3);
    assert.deepEqual(
      partsIn(output).flatMap((part) => oracle(part).items),
      ITEMS.map(({ value }) => ({ key: value, value })),
    );

    await test.rejects(
      runJob(numbering, { input: join(folder, 'cut'), output, overwrite: true, splitSize }),
      {
        code: 'ERR_SPILLWAY_INPUT',
        offset: oracle(file).boundaries.at(-2),
        message: `ends at byte ${file.length - 1},`,
      },
    );
  });
}

const SUMS = `
import { defineJob, schema } from 'spillway';
import { IntWritable, Text } from 'spillway/hadoop';
export default defineJob({
  input: 'sequence',
  schema: schema({ key: Text, value: IntWritable }),
  map: ({ key, value }, emit) => emit(key[0], value),
  reduce: { init: () => 0, step: (sum, n) => sum + n, finish: (value, key) => ({ key, value }) },
  output: 'sequence',
  outputOptions: { key: Text, value: IntWritable, codec: 'gzip' },
});`;

tap.test(
  "a job's SequenceFiles are the same on any number of threads, and are input for the next",
  async (test) => {
    const folder = folderWith(test, { 'sums.mjs': SUMS, in: await writeSequence(ITEMS, CLASSES) });
    async function sums(input, output, parallel) {
      const paths = { input: join(folder, input), output: join(folder, output) };
      await runJob(join(folder, 'sums.mjs'), { ...paths, parallel, partitions: 8, splitSize: '1M' });
      return partsIn(paths.output);
    }
    const parts = await sums('in', 'serial', 1);
    assert.deepEqual(await sums('in', 'threads', 2), parts);
    assert.deepEqual(await sums('serial', 'again', 1), parts);

    const expected = Array.from({ length: 8 }, () => []);
    for (const key of '0123456') {
      const value = ITEMS.filter((item) => item.key[0] === key).reduce((sum, item) => sum + item.value, 0);
      expected[Text.hashCode(key) % 8].push({ key, value });
    }
    test.strictSame(
      parts.map((part) => oracle(part).items),
      expected,
    );
  },
);
