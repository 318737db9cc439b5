import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import tap from 'tap';
import { from, Monitor, parseStream, read } from 'spillway';
import * as v from 'valibot';
import { z } from 'zod';
import { folderWith } from '../support/command.mjs';
import { collect } from '../support/streams.mjs';

const folder = folderWith(tap, {
  'a.csv': 'zip,n,note\r\n01234,2,NA\r\n99999,two,x\r\n1,2,3,4\r\n,5,""\r\n10001,7,\r\n',
  'a.ndjson': '{"zip":"01234","n":"2"}\n{"zip": null, "n":"1"}\n{"zip":\n',
  'latin.csv': Buffer.from('a,b\ncaf\xe9,1\n', 'latin1'),
});
const [csv, ndjson, latin, rejects] = ['a.csv', 'a.ndjson', 'latin.csv', 'dead.ndjson'].map((name) =>
  join(folder, name),
);
const deadLetters = () => readFileSync(rejects, 'utf8').split('\n').slice(0, -1).map(JSON.parse);

const digits = /^\d+$/;
const SCHEMAS = {
  zod: z.object({
    zip: z.string(),
    n: z.string().regex(digits).transform(Number),
    note: z.string().optional(),
  }),
  'async zod': z.object({
    zip: z.string(),
    n: z
      .string()
      .refine(async (n) => digits.test(n))
      .transform(Number),
    note: z.string().optional(),
  }),
  valibot: v.object({
    zip: v.string(),
    n: v.pipe(v.string(), v.regex(digits), v.transform(Number)),
    note: v.optional(v.string()),
  }),
  'async valibot': v.objectAsync({
    zip: v.string(),
    n: v.pipeAsync(
      v.string(),
      v.checkAsync(async (n) => digits.test(n)),
      v.transform(Number),
    ),
    note: v.optional(v.string()),
  }),
};

for (const [name, schema] of Object.entries(SCHEMAS)) {
  tap.test(name, async (t) => {
    const rows = [];
    const { written, rejected } = await read(csv, { schema, rejects }).forEach((row) => rows.push(row));
    t.strictSame(rows, [
      { zip: '01234', n: 2, note: 'NA' },
      { zip: '10001', n: 7 },
    ]);
    t.strictSame([written, rejected], [2, 3]);
    t.strictSame(
      deadLetters().map(({ error, ...others }) => [
        others,
        error.split(': ')[0].replace(/.*cells.*/, 'cells'),
      ]),
      [
        [{ file: csv, line: 3, record: '99999,two,x' }, '"n" is "two"'],
        [{ file: csv, line: 4, record: '1,2,3,4' }, 'cells'],
        [{ file: csv, line: 5, record: ',5,""' }, '"zip" is empty'],
      ],
    );
    await t.rejects(read(csv, { schema }).toArray(), {
      code: 'ERR_SPILLWAY_INPUT',
      file: csv,
      line: 3,
      field: 'n',
      value: 'two',
    });

    t.strictSame(await read(ndjson, { schema, rejects }).sort({ by: 'n' }).toArray(), [
      { zip: '01234', n: 2 },
    ]);
    t.strictSame(
      deadLetters()
        .map(({ record }) => record)
        .sort(),
      ['{"zip":', '{"zip": null, "n":"1"}'],
    );
    t.strictSame(await from([{ zip: '', n: '1' }, { n: 1n }], { schema, rejects }).toArray(), [
      { zip: '', n: 1 },
    ]);
    t.match(deadLetters(), [{ file: null, line: 2, record: { n: 1 } }]);
  });
}

tap.test('named types are applied before the schema', async (t) => {
  const schema = z.object({ n: z.number(), zip: z.string().default('none') });
  const rows = await read(csv, { schema, types: 'n:num', rejects }).toArray();
  t.strictSame(
    rows.map(({ n, zip }) => `${n} ${zip}`),
    ['2 01234', '5 none', '7 10001'],
  );
  t.strictSame(
    deadLetters()
      .map(({ line }) => line)
      .sort(),
    [3, 4],
  );
  t.throws(() => read(csv, { schema: { parse() {} } }), /Standard Schema/);
});

tap.test('the file of rejects', async (t) => {
  await read(latin, { rejects }).toArray();
  t.equal(
    Buffer.from(deadLetters()[0].base64, 'base64').toString('latin1'),
    'caf\xe9,1\n',
    'keeps bytes that are not UTF-8',
  );

  const before = readFileSync(rejects, 'utf8');
  await read(csv, { rejects }).explain();
  await read(ndjson, { rejects }).schema();
  await t.rejects(read(join(folder, 'missing.csv'), { rejects }).toArray(), /no such file/);
  await t.rejects(read(rejects, { rejects }).toArray(), /would replace the input/);
  await t.rejects(
    read(join(folder, '*.ndjson'), { rejects }).forEach(() => {}),
    /would replace the input/,
  );
  await t.rejects(read(csv, { rejects }).write(rejects), /both be written/);
  t.equal(readFileSync(rejects, 'utf8'), before, 'is kept by a run that gives no rows');

  await t.rejects(
    read(csv, { rejects }).forEach(({ n }) => n === '7' && t.nonsense()),
    /nonsense/,
  );
  t.match(deadLetters(), [{ line: 4 }], 'has those before a failure');
  await from([1], { rejects }).toArray();
  t.strictSame(deadLetters(), [], 'is emptied by a run without any');
  t.throws(() => read(csv, { rejects: 'dead.ndjson.gz' }), /plain NDJSON/);
});

tap.test('an async onReject is awaited, one call at a time', async (t) => {
  const path = join(folder, 'many.csv');
  writeFileSync(path, `a,b\n1,2\n${'1,2,3\n'.repeat(3000)}`);
  const RUNS = {
    'a chain': (onReject) => read(path, { onReject }).toArray(),
    'a monitor': (onReject) =>
      read(path, { monitor: new Monitor({ onReject }) }).write(join(folder, 'out.csv')),
    'a stage': (onReject) =>
      collect([readFileSync(path)], parseStream('csv', { monitor: new Monitor({ onReject }) })),
  };
  for (const [name, runWith] of Object.entries(RUNS)) {
    await t.rejects(
      runWith(() => setTimeout(20).then(() => Promise.reject(new Error('queue is down')))),
      /queue is down/,
      name,
    );
    t.notOk(name === 'a monitor' && existsSync(join(folder, 'out.csv')));
    let [begun, ended, overlaps] = [0, 0, 0];
    await runWith(async () => {
      if (begun++ > ended) overlaps++;
      await setImmediate();
      ended++;
    });
    t.strictSame([ended, overlaps], [3000, 0], name);
  }
});
