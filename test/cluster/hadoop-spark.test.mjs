// A job with Writables and SequenceFiles gives the same bytes on Spark as here.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { Text, VIntWritable } from 'spillway/hadoop';
import { oracle } from '../hadoop/sequence-oracle.mjs';
import { writeSequence } from '../hadoop/support.mjs';
import { folderWith, spillway } from '../support/command.mjs';

const JOB = `
import { defineJob, schema } from 'spillway';
import { Text, VIntWritable } from 'spillway/hadoop';
export default defineJob({
  input: 'sequence',
  schema: schema({ key: Text, value: VIntWritable }),
  map: ({ key, value }, emit, { line }) => emit(key, value + line),
  reduce: { init: () => 0, step: (sum, n) => sum + n, finish: (value, key) => ({ key, value }) },
  output: 'sequence',
  outputOptions: { key: Text, value: VIntWritable, compression: 'block' },
});`;

tap.test('SequenceFiles in and out', { timeout: 180_000 }, async (test) => {
  const items = Array.from({ length: 5000 }, (_, value) => ({ key: `é\t${value % 97}\n`, value }));
  const input = await writeSequence(items, { key: Text, value: VIntWritable });
  const cwd = folderWith(test, { 'job.mjs': JOB, input });

  async function partsOf(output, flags = '') {
    const args = `run job.mjs input --partitions 3 --split-size 32K -o ${output} ${flags}`.trim();
    const { code, stderr } = await spillway(args, { cwd, env: { SPARK_LOCAL_IP: '127.0.0.1' } });
    assert.equal(code, 0, stderr);
    const names = readdirSync(join(cwd, output)).filter((name) => name.startsWith('part-'));
    return names.sort().map((name) => readFileSync(join(cwd, output, name)));
  }

  const here = await partsOf('here');
  test.equal(here.flatMap((part) => oracle(part).items).length, 97);
  assert.deepEqual(
    await partsOf('there', '--engine spark --master local[1] --conf spark.ui.enabled=false'),
    here,
  );
});
