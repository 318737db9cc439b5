// Whatever fails in a chain, and wherever: it rejects with that error, and already holds nothing.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Transform, Writable } from 'node:stream';
import tap from 'tap';
import { from, Monitor, read } from 'spillway';
import { onThreads, releasingAll } from '../support/internals.mjs';
import { descriptorsIn, notLinux } from '../support/leaks.mjs';
import { folderFor, leftIn, table, targetOf } from './fixture.mjs';
import { failingCalls } from './interpose.mjs';

if (notLinux) tap.plan(0, notLinux);

const input = table(500);
const folder = folderFor(tap, input);
const path = join(folder, 'in.csv');
const tmpDir = join(folder, 'tmp');

/** `at(name)` is called wherever the user's code runs. */
const CHAINS = {
  records: (at, options) =>
    read(path, options)
      .filter(() => (at('filter'), true))
      .sort({ by: ({ k }) => (at('key'), k) })
      .join(
        read(path).filter(async () => (at('right'), true), { concurrency: 2 }),
        { on: 'n' },
      )
      .group({ by: 'k', agg: 'n=sum:n' })
      .filter(() => (at('grouped'), true)),
  items: (at, options) =>
    read(path, options)
      .map(async (row) => (at('map'), row), { concurrency: 3 })
      .through(
        new Transform({
          objectMode: true,
          transform: (row, _, done) =>
            void Promise.resolve('through')
              .then(at)
              .then(() => done(null, row), done),
        }),
      )
      .sort({ by: 'n:desc', encode: (row) => (at('encode'), row), decode: (row) => (at('decode'), row) })
      .groups({ by: 'k' })
      .flatMap(async function* ([, rows]) {
        for await (const row of rows) yield (at('group'), row);
      })
      .group({
        by: 'k',
        agg: {
          rows: 'count',
          n: {
            init: () => (at('init'), 0),
            step: (_, { n }) => (at('step'), n),
            finish: (n) => (at('finish'), n),
          },
        },
      }),
};

function attempt(chainOf, at, options) {
  const sink = new Writable({
    write: (_bytes, _encoding, done) =>
      void Promise.resolve('sink')
        .then(at)
        .then(() => done(), done),
  });
  // How often a phase is reported depends on timing.
  let latest;
  const monitor = new Monitor({ onProgress: ({ phase }) => latest !== (latest = phase) && at('progress') });
  return releasingAll(() =>
    chainOf(at, { memory: '64K', tmpDir, monitor, ...options })
      .write(sink)
      .finally(() => assert.deepEqual(descriptorsIn(folder), [])),
  );
}

const failingCall = failingCalls();

for (const [name, chainOf] of Object.entries(CHAINS)) {
  tap.test(`a throw and an abort at each step: ${name}`, async (t) => {
    const calls = {};
    t.ok((await attempt(chainOf, (place) => void (calls[place] = (calls[place] ?? 0) + 1))).spills > 0);
    for (const [place, count] of Object.entries(calls)) {
      // How often the sink is called depends on timing.
      for (const [nth, aborts] of place === 'sink'
        ? [
            [1, false],
            [1, true],
          ]
        : [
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
          attempt(chainOf, at, { signal: controller.signal }),
          (error) => (error.cause ?? error) === failure,
          `${place} ${nth}`,
        );
      }
      t.pass(place);
    }
  });

  tap.test(`each I/O call fails in turn: ${name}`, async (t) => {
    const results = [];
    for (let nth = 0, failed = true; failed; nth++) {
      writeFileSync(path, table(250));
      let error;
      failed = await failingCall(nth, () =>
        chainOf(() => {}, { memory: '64K', tmpDir })
          .write(path)
          .catch((thrown) => (error = thrown)),
      );
      assert.deepEqual([...leftIn(folder), ...descriptorsIn(folder)], [], `call ${nth}`);
      if (error)
        assert.deepEqual([error.code, targetOf(folder)], ['ERR_SPILLWAY_IO', table(250)], error.stack);
      else results.push(targetOf(folder));
      if (!failed) t.ok(nth > 20, `${nth} calls`);
    }
    // Some calls, such as closing an input, can fail without harm.
    t.strictSame(new Set(results.map((result) => result.split('\n').length)), new Set([252]));
    t.equal(new Set(results).size, 1);
    writeFileSync(path, input);
  });

  tap.test(`leaving a loop ends the threads and closes the files: ${name}`, async (t) => {
    const running = new Set();
    const watch = (worker) => running.add(worker.once('exit', () => running.delete(worker)));
    process.on('worker', watch);
    const tasks = await onThreads(() =>
      releasingAll(async () => {
        for await (const row of chainOf(() => {}, { memory: '64K', tmpDir, parallel: 2 })) {
          t.ok(row && running.size === 2);
          break;
        }
        t.strictSame([running.size, descriptorsIn(folder)], [0, []]);
      }),
    );
    process.off('worker', watch);
    t.ok(tasks > 0);
  });
}

/** Ends other than a write. Each spills, and has a file of rejects. */
const ENDS = {
  forEach: (at, options) =>
    read(path, options)
      .sort({ by: 'k' })
      .set({ m: async ({ n }) => (at('set'), n) }, { concurrency: 3 })
      .map(({ n }) => (n % 50 === 0 ? assert.fail('refused') : n), { onError: 'reject' })
      .batch(40)
      .forEach(async (_, { cursor }) => (await cursor, at('call'))),
  tee: (at, options) =>
    read(path, options)
      .map((row) => (at('trunk'), row))
      .tee(
        (rows) => rows.take(3).forEach(() => at('early')),
        (rows) => rows.sort({ by: ({ k }) => (at('key'), k) }).write(join(folder, 'sorted.csv')),
        async (rows) => {
          for await (const { n } of rows.filter(({ n }) => n % 50 || assert.fail('refused'), {
            onError: 'reject',
          }))
            at('loop', n);
        },
      ),
};

for (const [name, endOf] of Object.entries(ENDS)) {
  const rejects = join(folder, 'dead.ndjson');
  /** `around` runs the chain. */
  async function attemptEnd(at, options, around = (run) => run()) {
    const onReject = async () => at('reject');
    try {
      return await around(() =>
        releasingAll(() => endOf(at, { memory: '64K', tmpDir, rejects, onReject, ...options })),
      );
    } finally {
      for (const output of [rejects, join(folder, 'sorted.csv')]) rmSync(output, { force: true });
      assert.deepEqual([...leftIn(folder), ...descriptorsIn(folder)], []);
    }
  }

  tap.test(`a throw and an abort at each step: ${name}`, async (t) => {
    const calls = {};
    await attemptEnd((place) => void (calls[place] = (calls[place] ?? 0) + 1));
    t.ok(calls.reject > 0);
    for (const [place, count] of Object.entries(calls)) {
      for (const [nth, aborts] of [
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
          attemptEnd(at, { signal: controller.signal }),
          (error) => (error.cause ?? error) === failure,
          `${place} ${nth}`,
        );
      }
      t.pass(place);
    }
  });

  tap.test(`each I/O call fails in turn: ${name}`, async (t) => {
    let failures = 0;
    const note = (error) => (failures++, assert.equal(error.code, 'ERR_SPILLWAY_IO', error.stack));
    for (let nth = 0, failed = true; failed; nth++)
      failed = await attemptEnd(
        () => {},
        {},
        (run) => failingCall(nth, () => run().catch(note)),
      );
    t.ok(failures > 10, `${failures} failures`);
  });
}

tap.test('an abort does not wait for a source or a callback that never answers', async (t) => {
  const never = () => new Promise(() => {});
  const silent = new PassThrough();
  for (const chainOf of [
    (options) => read(silent, options),
    (options) => from([1], options).map(never),
    (options) => read(path, options).filter(never),
  ]) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 20);
    await t.rejects(chainOf({ signal: controller.signal }).toArray(), { name: 'AbortError' });
  }
  t.strictSame([silent.destroyed, descriptorsIn(folder)], [true, []]);
  await t.rejects(from([1], { signal: AbortSignal.abort() }).toArray(), { name: 'AbortError' });
});
