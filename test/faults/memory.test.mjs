// The kernel's memory and threads, at their edges.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import tap from 'tap';
import {
  groupStream,
  joinStream,
  mergeSorted,
  mergeSortedText,
  Monitor,
  parseStream,
  sortStream,
  sortTextStream,
} from 'spillway';
import { ROOT, run } from '../support/command.mjs';
import { onThreads, releasingAll, withAddressesAbove } from '../support/internals.mjs';
import { randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';
import { COLUMNS, tableOf, WRITERS } from '../support/tables.mjs';

const rows = tableOf(randomSource(1), 1500);
const textOf = (format) => [WRITERS[format](rows, ['id', ...Object.keys(COLUMNS)])];
const by = 'word:nocase,when:date,amount:num:desc';

const PIPELINES = {
  lines: (options) => [
    textOf('csv'),
    sortTextStream({ keys: ['3,3g', '2Vr', '1n'], delimiter: ',', ...options }),
  ],
  csv: (options) => [textOf('csv'), sortTextStream({ by, unique: true, ...options })],
  json: (options) => [
    textOf('json'),
    sortTextStream({ by: 'mixed:num', decimal: 'point', compress: true, ...options }),
  ],
  collated: (options) => [textOf('ndjson'), sortTextStream({ by: 'word:locale', ...options })],
  parse: ({ monitor }) => [textOf('csv'), parseStream('csv', { monitor })],
  objects: (options) => [rows, sortStream({ by: 'mixed:num', decimal: 'point', ...options })],
  group: (options) => [rows, groupStream({ by: 'word', agg: 'sum:amount,max:amount,last:when', ...options })],
  join: (options) => [rows, joinStream(rows, { on: 'id', ...options })],
};

async function outcomeOf(pipelineOf, options) {
  const rejected = [];
  const monitor = new Monitor({
    onReject: ({ record, error }) => rejected.push(`${record}${error.message}`),
  });
  const output = await collect(...pipelineOf({ monitor, ...options }));
  return { output: Buffer.isBuffer(output[0]) ? Buffer.concat(output) : output, rejected };
}

// A signed 32-bit integer is negative from 2^31 on. The first floor puts that address amid the regions.
for (const floor of [2 ** 31 - 40_000, 3 * 2 ** 30]) {
  tap.test(`addresses above ${floor} give the same results`, async (t) => {
    for (const [name, pipelineOf] of Object.entries(PIPELINES)) {
      const expected = await outcomeOf(pipelineOf);
      const check = async (options) => assert.deepEqual(await outcomeOf(pipelineOf, options), expected, name);
      const lowest = await withAddressesAbove(floor, async () => {
        await check({ memory: '64K' });
        await onThreads(() => check({ memory: '300K', parallel: 2 }));
      });
      t.ok(lowest >= floor && lowest < floor + 2 ** 20, name);
    }
  });
}

tap.test('a stream that fails gives back its memory', async (t) => {
  const failure = new Error('failed');
  for (const [name, pipelineOf] of Object.entries(PIPELINES)) {
    for (const parallel of [1, 2]) {
      const monitor = new Monitor({ onReject() {} });
      const [input, stage] = pipelineOf({ memory: '64K', parallel, monitor });
      const failing = () =>
        releasingAll(() =>
          pipeline(input, stage, async (output) => {
            for await (const chunk of output) if (chunk) throw failure;
          }),
        );
      await t.rejects(onThreads(failing), { message: /^(failed|The operation was aborted)$/ }, name);
    }
  }
});

tap.test('thousands of streams with threads leave nothing behind', async (t) => {
  const script = `import { sortTextStream } from 'spillway';
    async function heapAfter(count) {
      while (count--) await sortTextStream({ parallel: 2 }).end('b\\na\\n').toArray();
      await new Promise((resolve) => setTimeout(resolve, 100));
      gc();
      return process.memoryUsage().heapUsed;
    }
    const before = await heapAfter(200);
    console.log((await heapAfter(2000)) - before);`;
  const { stdout, stderr } = await run(
    [process.execPath, '--expose-gc', '--input-type=module', '-e', script],
    { cwd: ROOT },
  );
  t.ok(parseInt(stdout) < 3e6, stdout + stderr);
});

tap.test('sums that outgrow their input', async (t) => {
  for (let count = 60; count < 200; count += 20) {
    const items = ['1e900', '1'].flatMap((v) => Array.from({ length: count }, (_, i) => ({ k: `k${i}`, v })));
    const groups = await collect(items, groupStream({ by: 'k:locale', agg: 'sum:v', memory: '64K' }));
    t.strictSame(
      groups.map((group) => group.sum_v),
      Array(count).fill(10n ** 900n + 1n),
    );
  }
});

tap.test('a merge with a limit stops reading, and closes its inputs', async (t) => {
  let open = 0;
  function* endless(from, spell) {
    try {
      for (open++; ; from += 2) yield spell(from);
    } finally {
      open--;
    }
  }
  for (const options of [{ limit: 3 }, { limit: 3, unique: true }, { limit: 0 }]) {
    const expected = [0, 1, 2].slice(0, options.limit);
    const merged = () =>
      mergeSorted([endless(0, Number), Readable.from(endless(1, Number))], options).toArray();
    t.strictSame(await releasingAll(merged), expected);
    const line = (n) => `${n}\n`;
    const text = () =>
      mergeSortedText([endless(0, line), endless(1, line)], { keys: ['1n'], ...options }).toArray();
    t.equal((await releasingAll(text)).join(''), expected.map(line).join(''));
    await new Promise(setImmediate);
    t.equal(open, 0);
  }
});
