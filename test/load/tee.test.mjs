import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setImmediate, setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import tap from 'tap';
import { from, read } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { property } from '../support/property.mjs';

const numbers = Array.from({ length: 3000 }, (_, n) => n);
const folder = folderWith(tap, {
  'a.csv': `n;k;p\n${numbers.map((n) => `${n};${n % 9 ? `k${n % 4}` : ''};${n % 7 ? `${n % 50},50` : 'NA'}\n`).join('')}`,
  'a.ndjson': numbers.map((n) => `{"n":${n},"k":"k${n % 4}","p":${n % 50}.50,"in":{"x":[1]}}\n`).join(''),
  'empty.csv': 'n,k,p\n',
});
const at = (name) => join(folder, name);
await read(at('a.csv'), { types: 'n:int32,p:decimal(6,2)' }).write(at('a.parquet'));

const TRUNKS = [
  (rows) => rows,
  (rows) => rows.filter(({ n }) => n % 3),
  (rows) => rows.map((row) => ({ ...row, m: row.n })),
  (rows) => rows.sort({ by: 'k' }),
  (rows) => rows.join(read(at('a.csv')).select('n', 'q=p'), { on: 'n:num' }),
];

let files = 0;
const BRANCHES = [
  (rows) => rows.toArray(),
  (rows) => text(rows.stream({ format: 'tsv' })),
  (rows) => text(rows.stream({ format: 'ndjson' })),
  (rows) => text(rows.sort({ by: 'p:desc' }).stream({ format: 'csv' })),
  (rows) => rows.take(2).toArray(),
  (rows) => rows.take(0).toArray(),
  (rows) => rows.group({ by: 'k', agg: 'sum:p' }).toArray(),
  (rows) => rows.map((row) => (row.in?.x.push(2), Object.assign(row, { n: -1 }))).toArray(),
  (rows) => read(at('a.csv')).select('n').join(rows.select('n', 'k'), { on: 'n:num' }).toArray(),
  (rows) =>
    rows.tee(
      (all) => all.take(1).toArray(),
      (all) =>
        all
          .batch(7)
          .forEach(setImmediate)
          .then(({ written }) => written),
    ),
  async (rows) => {
    const path = at(`${files++}.parquet`);
    await rows.write(path);
    return [await read(path).schema(), await read(path).toArray()];
  },
  async (rows) => {
    for await (const row of rows) return row;
  },
  () => 'unread',
];

property(
  tap,
  'each branch gives what it would alone',
  {
    runs: 60,
    input: fc.constantFrom('a.csv', 'a.ndjson', 'a.parquet', 'empty.csv'),
    trunk: fc.constantFrom(...TRUNKS),
    branches: fc.array(fc.constantFrom(...BRANCHES), { minLength: 1, maxLength: 4 }),
    memory: fc.constantFrom('64K', '16M'),
  },
  async ({ input, trunk, branches, memory }) => {
    const rows = trunk(read(at(input), { memory }));
    const alone = [];
    for (const branch of branches) alone.push(await branch(rows));
    assert.deepEqual(await rows.tee(...branches), alone);
  },
);

tap.test(
  'the source is read once, at the pace of the slowest, and only while a branch wants more',
  async (t) => {
    let [made, lead] = [0, 0];
    const endless = () =>
      from(
        (function* () {
          for (made = 0; ;) yield { n: made++ };
        })(),
      );
    await endless().tee(
      (rows) => rows.take(300).toArray(),
      (rows) =>
        rows.take(200).forEach(async ({ n }) => (await setImmediate(), (lead = Math.max(lead, made - n)))),
    );
    t.strictSame([made, lead], [300, 1]);
  },
);

tap.test('a bad record is rejected once, and the budget is shared', async (t) => {
  writeFileSync(at('bad.csv'), `n,text\n1,2,3\n${numbers.map((n) => `${n},${'x'.repeat(200)}\n`).join('')}`);
  const rows = read(at('bad.csv'), { memory: '4M', rejects: at('dead.ndjson') });
  const sorting = (all) => all.sort({ by: 'n:desc' }).forEach(() => {});
  t.equal((await sorting(rows)).spills, 0);
  const [{ spills, rejected, records }] = await rows.tee(...Array(6).fill(sorting));
  t.strictSame([spills > 0, rejected, records], [true, 1, 3000]);
  t.equal(readFileSync(at('dead.ndjson'), 'utf8').split('\n').length, 2);
});

tap.test('if one branch fails, all do, and no file appears', async (t) => {
  const out = folderWith(t);
  const failing = read(at('a.csv')).tee(
    (rows) => rows.write(join(out, 'all.csv')),
    (rows) => rows.forEach((_, { signal }) => setTimeout(1, 0, { signal })),
    (rows) => rows.forEach(({ n }) => assert.ok(n < 20, 'down')),
  );
  await t.rejects(failing, { code: 'ERR_SPILLWAY_CALLBACK', line: 22, message: /down/ });
  await t.rejects(
    read(at('missing.csv')).tee((rows) => rows.write(join(out, 'all.csv'))),
    /no such file/,
  );
  t.strictSame(readdirSync(out), []);
});

tap.test('a branch that has ended replaces nothing if a later one fails', async (t) => {
  const out = folderWith(t, { 'old.csv': 'old', 'inner.csv': 'old' });
  const failing = read(at('a.csv')).tee(
    (rows) => rows.take(1).write(join(out, 'old.csv')),
    (rows) => rows.take(9).split(join(out, 'by-k'), { by: 'k' }),
    (rows) => rows.take(1).tee((one) => one.write(join(out, 'inner.csv'))),
    (rows) =>
      rows
        .sort({ by: 'n' })
        .forEach(({ n }) => (n < 2999 ? undefined : setTimeout(100).then(() => assert.fail('late')))),
  );
  await t.rejects(failing, /late/);
  t.strictSame(
    readdirSync(out).map((name) => [name, readFileSync(join(out, name), 'utf8')]),
    [
      ['inner.csv', 'old'],
      ['old.csv', 'old'],
    ],
  );
});

tap.test('two outputs of one tee cannot have one path', async (t) => {
  const out = folderWith(t);
  const path = join(out, 'x.csv');
  const write = (rows) => rows.write(path);
  await t.rejects(read(at('a.csv')).tee(write, write), /two branches of tee would write to/);
  await t.rejects(
    read(at('a.csv')).tee(write, (rows) => rows.tee(write)),
    /two branches/,
  );
  const around = (rows) => rows.split(out, { by: 'k', overwrite: true });
  await t.rejects(read(at('a.csv')).tee(write, around), /two branches/);
  await t.rejects(read(at('a.csv')).write(join(at('a.csv'), 'x.csv')), { code: 'ERR_SPILLWAY_IO' });
  t.strictSame(readdirSync(out), []);
  symlinkSync(path, at('link.csv'));
  await t.rejects(
    read(at('a.csv')).tee(write, (rows) => rows.write(at('link.csv'))),
    /two branches/,
  );
  await t.rejects(read(at('a.csv'), { rejects: path }).tee(write), /the rows and the rejects/);
});

tap.test('a cell that does not fit its type is rejected once, for all branches', async (t) => {
  const files = {
    'a.csv': 'n,p\n1,1\n2,x\n3,3\n',
    'a.ndjson': '{"n":1,"p":1}\n{"n":2,"p":"x"}\n{"n":3,"p":3}\n',
  };
  const own = folderWith(t, files);
  for (const name of Object.keys(files))
    for (const trunk of [(rows) => rows, (rows) => rows.set({ m: () => 1 })]) {
      const lines = [];
      const rows = read(join(own, name), {
        types: 'p:num',
        onReject: ({ error }) => lines.push(error.message),
      });
      const results = await trunk(rows).tee(
        (all) => text(all.select('n', 'p').stream({ format: 'csv' })),
        (all) => text(all.select('n').stream({ format: 'csv' })),
        (all) => all.map(({ p }) => p).toArray(),
      );
      t.strictSame([lines.length, ...results], [1, 'n,p\n1,1\n3,3\n', 'n\n1\n3\n', [1, 3]]);
    }
});

tap.test("a branch's rows can be read once", async (t) => {
  await t.rejects(
    from([{ a: 1 }]).tee((rows) => rows.join(rows, { on: 'a' }).toArray()),
    /only once/,
  );
  const [late] = await from([1]).tee((rows) => rows.map(String));
  await t.rejects(late.toArray(), /only once/);
  await t.rejects(from([1]).tee(), /needs a branch/);
});
