// Whatever fails, and wherever: the pipeline rejects with that error, and holds nothing afterwards.
import assert from 'node:assert/strict';
import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import tap from 'tap';
import {
  formatStream,
  groupStream,
  joinStream,
  mapStream,
  mergeStream,
  Monitor,
  parseStream,
  partitionStream,
  quickSort,
  reduceStream,
  schema,
  sortStream,
  sortTextStream,
  spillSortStream,
  t,
} from 'spillway';
import { folderWith } from '../support/command.mjs';
import { descriptorsIn, notLinux } from '../support/leaks.mjs';

if (notLinux) tap.plan(0, notLinux);

const tmpDir = folderWith(tap);
const ROWS = 2500;
const rows = Array.from({ length: ROWS }, (_, n) => ({ k: (n * 7919) % 2000, n, pad: '-'.repeat(50) }));
const watched = ({ monitor, signal }) => ({ monitor, signal });
const parsed = (options, ...stages) => [
  parseStream('ndjson', watched(options)),
  ...stages,
  formatStream('ndjson', watched(options)),
];

/** `at(name)` is called wherever the user's code runs. */
const PIPELINES = {
  fold(at, options) {
    const pairs = schema({ key: t.int32, value: t.any });
    return parsed(
      options,
      mapStream(pairs, (row, emit) => (at('map'), emit(row.k, row)), watched(options)),
      partitionStream({ partitions: 3, partitioner: (key) => (at('partition'), key % 3) }),
      spillSortStream({ ...options, combine: (a) => (at('combine'), a) }),
      mergeStream({ ...watched(options), fanIn: 2 }),
      reduceStream(
        pairs,
        { init: () => at('init'), step: (_, row) => (at('step'), row), finish: (row) => (at('finish'), row) },
        watched(options),
      ),
    );
  },
  generator(at, options) {
    const pairs = schema({
      key: t.orderedBy(t.int32, (a, b) => (at('compare'), Buffer.compare(a, b))),
      value: t.any,
    });
    return parsed(
      options,
      mapStream(pairs, async (row, emit) => (await null, at('map'), emit(row.k, row)), {
        ...watched(options),
        concurrency: 3,
      }),
      spillSortStream({ ...options, sorter: (items) => (at('sorter'), quickSort(items)) }),
      mergeStream(watched(options)),
      reduceStream(pairs, async function* (_, values) {
        for await (const row of values) yield (at('reduce'), row);
      }),
    );
  },
  sortStream: (at, options) =>
    parsed(options, sortStream({ ...options, compare: (a, b) => (at('compare'), a.k - b.k) })),
  groupStream: (_, options) => parsed(options, groupStream({ ...options, by: 'k', agg: 'first:pad' })),
  joinStream: (at, options) =>
    parsed(
      options,
      joinStream(
        Readable.from(rows).map((row) => (at('right'), row)),
        { ...options, on: 'n' },
      ),
    ),
  sortTextStream: (_, options) => [sortTextStream({ ...options, by: 'k' })],
};

const lines = rows.map((row) => `${JSON.stringify(row)}\n`);

function attempt(stagesOf, at, signal) {
  function* source() {
    for (let i = 0; i < ROWS; i += 100) yield (at('source'), lines.slice(i, i + 100).join(''));
  }
  const sink = new Writable({
    write: (_chunk, _encoding, done) =>
      void Promise.resolve('sink')
        .then(at)
        .then(() => done(), done),
  });
  // Within a phase, how often progress is reported depends on timing.
  let last;
  const monitor = new Monitor({ onProgress: ({ phase }) => last !== (last = phase) && at('progress') });
  return pipeline(Readable.from(source()), ...stagesOf(at, { memory: '64K', tmpDir, monitor, signal }), sink);
}

for (const [name, stagesOf] of Object.entries(PIPELINES)) {
  tap.test(name, async (test) => {
    const calls = {};
    await attempt(stagesOf, (place) => void (calls[place] = (calls[place] ?? 0) + 1));
    for (const [place, count] of Object.entries(calls)) {
      // How often the sink is called depends on timing.
      for (const [nth, aborts] of place === 'sink'
        ? [[1, false]]
        : [
            [1, false],
            [Math.ceil(count / 2), true],
            [count, false],
          ]) {
        const [controller, failure] = [new AbortController(), new Error('planned')];
        let seen = 0;
        const at = (each) => {
          if (each !== place || ++seen !== nth) return;
          if (!aborts) throw failure;
          controller.abort(failure);
        };
        await assert.rejects(
          attempt(stagesOf, at, controller.signal),
          (error) => (aborts ? error.cause : error) === failure,
          `${place} ${nth}`,
        );
        // A file that a merge had finished with may still be closing, off the event loop.
        if (descriptorsIn(tmpDir).length > 0) await setTimeout(200);
        assert.deepEqual(descriptorsIn(tmpDir), [], `${place} ${nth}`);
      }
      test.pass(place);
    }
  });
}

tap.test('a worker that dies is one error', async (test) => {
  const workers = [];
  process.on('worker', (worker) => workers.push(new Promise((resolve) => worker.once('exit', resolve))));
  process.once('worker', (worker) => worker.once('message', () => worker.terminate()));
  function* endless() {
    for (const chunk = lines.join(''); ;) yield chunk;
  }
  const sort = sortTextStream({ memory: '16M', parallel: 2, tmpDir });
  await test.rejects(pipeline(endless(), sort, new Writable()), { code: 'ERR_SPILLWAY_WORKER' });
  test.equal((await Promise.all(workers)).length, 2, 'the other ends too');
  test.strictSame(descriptorsIn(tmpDir), []);
});

tap.test('no worker starts after an abort', async (test) => {
  let started = 0;
  process.on('worker', () => started++);
  // Threads start at 6 MiB, within the scan that has this bad line.
  const good = '{"k":1}\n';
  for (const share of [0.9, 0.99, 1]) {
    const controller = new AbortController();
    const monitor = new Monitor({ onReject: () => controller.abort() });
    const sort = sortTextStream({ by: 'k', parallel: 2, monitor, signal: controller.signal });
    const text = `${good.repeat((share * 6 * 2 ** 20) / good.length - 2)}bad\n${good.repeat(99_999)}`;
    await test.rejects(pipeline([text], sort, new Writable()), { name: 'AbortError' });
  }
  await setTimeout(50);
  test.equal(started, 0);
});
