// Pure expressions run on every thread. Rows, errors and rejects must be those of one thread.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import tap from 'tap';
import { folderWith, spillway } from '../support/command.mjs';
import { inProcess, onThreads, threading } from '../support/internals.mjs';
import { property, randomSource } from '../support/property.mjs';

const folder = folderWith(tap);

/** Each row has its number as `id`. A `bad` one is malformed, fails an expression, or fails its named type. */
function table(seed, count, format, badShare) {
  const { below, pick, list } = randomSource(seed);
  const rows = list(count, (id) => {
    const bad = below(1000) < badShare && id > 100 ? pick(['malformed', 'throws', 'mistyped']) : undefined;
    const row = {
      id,
      n: below(2000) / 100,
      path: bad === 'throws' ? null : `/${pick(['a', 'é', '北京', 'x, y'])}/${below(9)}`,
      day: `2026-0${1 + below(9)}-1${below(9)}`,
      size: bad === 'mistyped' ? 'large' : below(9),
    };
    const cell = (value) => (String(value).includes(',') ? `"${value}"` : (value ?? ''));
    const line = format === 'csv' ? Object.values(row).map(cell).join() : JSON.stringify(row);
    return { bad, line: bad === 'malformed' ? `${line},more` : line };
  });
  const textOf = (some) => some.map(({ line }) => `${line}\n`).join('');
  return {
    text: (format === 'csv' ? 'id,n,path,day,size\n' : '') + textOf(rows),
    rejects: textOf(rows.filter(({ bad }) => bad)),
  };
}

const STEPS = [
  ['--set', 'net=n * 0.8'],
  ['--set', 'n=Math.round(n)'],
  ['--where', 'id % 3 > 0 && day >= "2026-03"'],
  ['--set', 'when=new Date(day)'],
  ['--set', 'parts={ all: [id, n], text: `${day} ${n}` }'],
  ['--set', 'wide=day.repeat(40)'],
];
const TOP = ['--set', 'top=path.split("/")[1]'];
const ENDS = [[], ['--to', 'ndjson'], ['--to', 'csv']];

const common = {
  seed: fc.integer(),
  format: fc.constantFrom('csv', 'ndjson'),
  memory: fc.constantFrom('256K', '2M'),
};

async function onBoth(args, format, text, after = (output) => output) {
  const withThreads = async (count) =>
    after(await inProcess(folder, ['cat', '--parallel', count, ...args], format, text));
  const expected = await withThreads('1');
  await onThreads(async () => assert.deepEqual(await withThreads('3'), expected));
  return expected;
}

await property(
  tap,
  'threads give the rows of one thread',
  { runs: 8, ...common, steps: fc.shuffledSubarray(STEPS), end: fc.constantFrom(...ENDS) },
  async ({ seed, format, memory, steps, end }) => {
    await onBoth(['-S', memory, ...TOP, ...steps.flat(), ...end], format, table(seed, 5000, format, 0).text);
    assert.ok(threading.calls > 0);
  },
);

await property(
  tap,
  'rejects of the scan, of an expression and of a type are in the order of the input',
  { runs: 6, ...common, badShare: fc.constantFrom(1, 100) },
  async ({ seed, format, memory, badShare }) => {
    const { text, rejects } = table(seed, 5000, format, badShare);
    const file = join(folder, 'rejects');
    rmSync(file, { force: true });
    const args = ['-S', memory, ...TOP, '--types', 'size:num', '--rejects', file];
    const [, found] = await onBoth(args, format, text, (output) => [output, readFileSync(file, 'utf8')]);
    assert.equal(found, rejects);
  },
);

tap.test('the first bad row is the error, after the same rows', async (t) => {
  for (const seed of [1, 2, 3]) {
    const file = join(folder, 'bad.csv');
    writeFileSync(file, table(seed, 20_000, 'csv', 1).text);
    const args = ['cat', file, ...TOP, '-S', '256K'];
    const alone = await spillway([...args, '--parallel', '1']);
    t.match(alone.stderr, /bad.csv:\d+/);
    t.ok((await onThreads(async () => t.strictSame(await spillway(args), alone))) > 0);
  }
});

tap.test('an expression that could keep state stays on the calling thread', async (t) => {
  const { text } = table(1, 3000, 'csv', 0);
  async function ranOnThreads(expression) {
    const args = ['cat', '-S', '256K', '--parallel', '2', '--set', `x=${expression}`];
    await onThreads(() => inProcess(folder, args, 'csv', text));
    return threading.calls > 0;
  }
  for (const pure of [
    '[n].map(String).join()',
    'row["n"] + Math.PI',
    'new Date(day).getDay()',
    '((x) => x++)(n)',
  ])
    t.ok(await ranOnThreads(pure), pure);
  for (const impure of [
    'globalThis.seen = id',
    'Math.random()',
    'Math["random"]()',
    'Date.now()',
    'new Date()',
    'new globalThis.Date()',
    'process.pid',
    '[1].map((process) => 1).concat(process.pid)',
    '((f) => (f.count = id))(Math.abs)',
    'path.constructor.name',
    'typeof this',
    'RegExp.$1',
  ])
    t.notOk(await ranOnThreads(impure), impure);
});
