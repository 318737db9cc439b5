// Wherever a load stops, going on after its last stored cursor gives each row once, and each reject once.
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import tap from 'tap';
import { from, Monitor, read } from 'spillway';
import { z } from 'zod';
import { folderWith } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';

const folder = folderWith(tap);
const at = (name) => join(folder, name);
const rejects = at('dead.ndjson');
const saved = (name, content) => (writeFileSync(at(name), content), at(name));
const deadLetters = () => readFileSync(rejects, 'utf8').split('\n').slice(0, -1);

/** A row is good, or cannot be read, or is for a callback to refuse. */
const csvLine = ({ id, kind }) =>
  kind === 'unreadable' ? `${id},x,y\n` : `${id},"${kind}${id % 5 ? '' : '\n'}"\n${id % 7 ? '' : '\n'}`;
const jsonLine = ({ id, kind }) =>
  kind === 'unreadable' ? `{"id":${id},}\n` : `${JSON.stringify({ id, kind })}\n`;
const csvOf = (rows) => `id,kind\n${rows.map(csvLine).join('')}`;

const INPUTS = {
  csv: (rows) => saved('a.csv', csvOf(rows)),
  'csv with a title, CRLF and no last line ending': (rows) =>
    saved('a.csv', `\ufeff# title\n${csvOf(rows)}`.trimEnd().replaceAll('\n', '\r\n')),
  ndjson: (rows) => saved('a.ndjson', rows.map(jsonLine).join('')),
  gzip: (rows) => saved('a.csv.gz', gzipSync(csvOf(rows))),
  'several files': (rows) => [
    saved('0.csv', ''),
    saved('1.csv', csvOf(rows.slice(0, 9))),
    saved('2.csv.gz', gzipSync(csvOf(rows.slice(9, 20)))),
    saved('3.csv', csvOf(rows.slice(20))),
  ],
  'an array on one line': (rows) =>
    saved('a.json', JSON.stringify(rows.filter(({ kind }) => kind !== 'unreadable'))),
  async parquet(rows) {
    await from(rows.filter(({ kind }) => kind !== 'unreadable')).write(at('a.parquet'));
    return at('a.parquet');
  },
};

const reject = { onError: 'reject' };
const refusing = (row) => (row.kind.startsWith('refused') ? assert.fail('refused') : row);
const slowly = async (row) => (row.id % 3 === 0 && (await setImmediate()), row);

/** Each has a step, and the same on an array. */
const STEPS = {
  filter: [(rows) => rows.filter(({ id }) => id % 4), (all) => all.filter(({ id }) => id % 4)],
  refuse: [(rows) => rows.map(refusing, reject), (all) => all.filter(({ kind }) => kind === 'good')],
  'refuse at once': [
    (rows) => rows.map((row) => slowly(row).then(refusing), { ...reject, concurrency: 5 }),
    (all) => all.filter(({ kind }) => kind === 'good'),
  ],
  flatMap: [
    (rows) => rows.flatMap((row) => Array(row.id % 4).fill(row)),
    (all) => all.flatMap((row) => Array(row.id % 4).fill(row)),
  ],
  'a generator that fails': [
    (rows) =>
      rows.flatMap(function* (row) {
        yield row;
        yield refusing(row);
      }, reject),
    (all) => all.flatMap((row) => (row.kind === 'good' ? [row, row] : [row])),
  ],
  select: [(rows) => rows.select('kind', 'id'), (all) => all],
  set: [(rows) => rows.set({ twice: ({ id }) => 2 * id }).drop('twice'), (all) => all],
  unbatch: [(rows) => rows.batch(4).flatMap((some) => some), (all) => all],
  take: [(rows) => rows.take(30), (all) => all.slice(0, 30)],
  sort: [(rows) => rows.sort({ by: 'id:desc' }), (all) => all.toSorted((a, b) => b.id - a.id)],
};

property(
  tap,
  'a load that fails again and again',
  {
    runs: 80,
    input: fc.constantFrom(...Object.keys(INPUTS)),
    steps: fc.array(fc.constantFrom(...Object.keys(STEPS)), { maxLength: 4 }),
    count: fc.constantFrom(1, 60, 60, 60, 1500),
    size: fc.constantFrom(0, 1, 7, 100),
    seed: fc.nat(),
  },
  async ({ input, steps, count, size, seed }) => {
    const random = randomSource(seed);
    const kinds = ['good', 'good', 'good', 'refused', 'unreadable'];
    const rows = Array.from({ length: count }, (_, i) => ({
      id: i + 1,
      kind: i < 3 ? 'good' : kinds[random.below(5)],
    }));
    const path = await INPUTS[input](rows);
    const expected = steps.reduce(
      (all, name) => STEPS[name][1](all),
      rows.filter(({ kind }) => kind !== 'unreadable'),
    );
    const stored = { ids: [], cursor: undefined };

    function load(calls) {
      const options = { rejects, after: stored.cursor, comment: input.includes('title') ? '#' : undefined };
      const source = read(path, { ...options, memory: ['64K', '16M'][random.below(2)] });
      const chain = steps.reduce((chain, name) => STEPS[name][0](chain), source);
      return (size ? chain.batch(size) : chain).forEach((given, { cursor }) => {
        if (calls-- === 0) throw new Error('down');
        stored.ids.push(...[given].flat().map(({ id }) => id));
        stored.cursor = cursor;
      });
    }

    assert.equal((await load(Infinity)).written, expected.length);
    const whole = deadLetters();
    Object.assign(stored, { ids: [], cursor: undefined });
    const stride = 2 + Math.ceil(expected.length / (size || 1) / 3);
    for (let isDone = false; !isDone;) {
      isDone = await load(random.below(stride)).catch((error) =>
        assert.equal(error.cause?.message, 'down', error),
      );
      // A process that is killed may leave half a line.
      if (!isDone) appendFileSync(rejects, '{"file":');
    }
    await load(Infinity);
    assert.deepEqual(
      stored.ids,
      expected.map(({ id }) => id),
    );
    // What lies beyond a `take` may have been looked at, or not.
    if (!steps.includes('take')) assert.deepEqual(deadLetters().toSorted(), whole.toSorted());
    if (steps.length === 0 && !/array|parquet/.test(input))
      assert.equal(whole.length, rows.length - expected.length);
  },
);

async function cursorsOf(rows) {
  const cursors = [];
  await rows.forEach((_, { cursor }) => cursors.push(cursor));
  return cursors;
}

tap.test('a plain file is not read from its start, and may have grown', async (t) => {
  const path = saved('big.csv', `n\n${Array.from({ length: 300_000 }, (_, n) => `${n}\n`).join('')}`);
  const after = (await cursorsOf(read(path).batch(10_000))).at(-2);
  appendFileSync(path, '300000\n');
  const lines = [];
  const { bytesRead, written } = await read(path, { after, memory: '1M' })
    .batch(5000)
    .forEach(([{ n }], { line }) => lines.push([n, line]));
  t.strictSame(lines, [
    [290_000, 290_002],
    [295_000, 295_002],
    [300_000, 300_002],
  ]);
  t.equal(written, 10_001);
  t.ok(bytesRead < 1e6, `${bytesRead} bytes`);
  t.ok(after.length < 160, after);
});

tap.test('a cursor is refused if new rows would give its file another header or delimiter', async (t) => {
  for (const before of [[], [saved('earlier.csv', 'email\nz@x.no\n')]]) {
    const path = saved('mails.csv', 'email\na@x.no\nb@x.no\n');
    const rows = (after) => read([...before, path], { after, union: true, monitor: new Monitor() });
    const after = (await cursorsOf(rows())).at(-1);
    appendFileSync(path, '"Smith, J"\n');
    t.strictSame(await rows(after).toArray(), [{ email: 'Smith, J' }]);
    appendFileSync(path, 'c@x.no;d@x.no\ne@x.no;f@x.no\ng@x.no;h@x.no\ni@x.no;j@x.no\n');
    await t.rejects(rows(after).toArray(), /mails.csv: the cursor .* another delimiter or header/);
  }
});

tap.test('a cursor keeps the types that were guessed, and works at every end', async (t) => {
  const path = saved('typed.csv', 'code;n;later\nA;1,5;\n2;2,5;\n');
  const [after] = await cursorsOf(read(path));
  appendFileSync(path, `${'3;1,250;7\n'.repeat(2)}`);
  const rest = read(path, { after });
  const last = { code: '3', n: 1.25, later: 7 };
  t.strictSame(await rest.toArray(), [{ code: '2', n: 2.5, later: null }, last, last]);
  t.equal((await rest.stream().toArray()).join(''), 'code;n;later\n2;2,5;\n3;1,250;7\n3;1,250;7\n');

  appendFileSync(path, '4;many;8\n');
  await t.rejects(rest.toArray(), { line: 6, field: 'n' }, 'the earlier rows had numbers');
  t.match((await read(path, { after, types: 'n:text' }).toArray()).at(-1), { n: 'many' });
});

tap.test('a callback may be mended', async (t) => {
  const path = saved('mend.csv', 'n\n3\n1\n4\n2\n');
  for (const [order, rest] of [
    [(rows) => rows, [4, 2]],
    [(rows) => rows.sort({ by: 'n' }), [2, 3, 4]],
  ]) {
    const [after] = await cursorsOf(
      order(read(path))
        .filter(({ n }) => n === 1)
        .map(String),
    );
    t.strictSame(
      await order(read(path, { after }))
        .filter(() => true)
        .map(({ n }) => n)
        .toArray(),
      rest,
    );
  }
  const [after] = await cursorsOf(
    read(path)
      .filter(() => true)
      .sort({ by: 'n' }),
  );
  await t.rejects(
    read(path, { after })
      .filter(({ n }) => n > 1)
      .sort({ by: 'n' })
      .toArray(),
    /other rows/,
  );
});

tap.test('a cursor that does not fit is refused, before the rejects are touched', async (t) => {
  const content = 'n,k\n1,a\nx,y,z\n2,b\n3,c';
  const path = saved('fit.csv', content);
  const [, after, atEnd] = await cursorsOf(read(path, { rejects }));
  const [sorted] = await cursorsOf(read(path, { onReject() {} }).sort({ by: 'n' }));
  const before = deadLetters();
  const refuses = (pattern, change = (rows) => rows, options = {}) =>
    t.rejects(async () => change(read(path, { after, rejects, ...options })).toArray(), {
      code: 'ERR_SPILLWAY_OPTION',
      message: pattern,
    });

  await refuses(/other steps/, (rows) => rows.filter(Boolean));
  await refuses(/other steps/, undefined, { skip: 1 });
  await refuses(/other steps/, (rows) => rows.sort({ by: 'n:desc' }), { after: sorted });
  await refuses(/other steps/, undefined, { schema: z.object({}) });
  await refuses(/whole cursor/, undefined, { after: after.slice(0, -3) });
  await refuses(/later release/, undefined, { after: `2${after.slice(1)}` });
  for (const changed of [content.replace('b', 'B'), content.slice(0, -1)]) {
    writeFileSync(path, changed);
    await refuses(/has changed/);
  }
  writeFileSync(path, `${content}d\n`);
  await refuses(/unfinished/, undefined, { after: atEnd });
  await refuses(/have changed/, (rows) => rows.sort({ by: 'n' }), { after: sorted });
  t.strictSame(deadLetters(), before);
  t.strictSame(await read(path, { after, rejects }).toArray(), [{ n: 3, k: 'cd' }]);
  rmSync(rejects);
  await refuses(/no longer has the rejects/);
});

tap.test('a chain that cannot go on exactly has no cursor', async (t) => {
  const path = saved('none.csv', 'n\n1\n2\n');
  const [after] = await cursorsOf(read(path));
  const CHAINS = [
    [/only files/, (options) => read(Readable.from(['n\n1\n']), { format: 'csv', ...options })],
    [/only files/, (options) => read(path, options).join([{ n: 1 }], { on: 'n' })],
    [/seed/, (options) => read(path, options).sort({ shuffle: true })],
    [/ordered/, (options) => read(path, options).map((row) => row, { concurrency: 2, ordered: false })],
  ];
  for (const [message, chainOf] of CHAINS) {
    await t.rejects(cursorsOf(chainOf({})), { code: 'ERR_SPILLWAY_USAGE', message });
    await t.rejects(chainOf({ after }).toArray(), { code: 'ERR_SPILLWAY_OPTION', message });
    t.ok((await chainOf({}).forEach(() => {})).written > 0);
  }
  await t.rejects(
    read(path).forEach((_, { cursor }) => cursor, { concurrency: 2 }),
    /any order/,
  );
  await t.rejects(read(path).tee(cursorsOf), /tee/);
  t.throws(() => from([], { after }), /only files/);
});
