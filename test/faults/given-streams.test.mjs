// However early a run fails, the streams that it was given are released: one may hold a database's connection.
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import tap from 'tap';
import { from, read, runJob } from 'spillway';
import { folderWith } from '../support/command.mjs';

const folder = folderWith(tap, { 'a.csv': 'k\n1\n' });
const [good, missing] = ['a.csv', 'no/such.csv'].map((name) => join(folder, name));

/** Each gives a source that never ends, and a way to ask whether it was released. */
const SOURCES = {
  stream(item) {
    const source = new Readable({
      objectMode: true,
      read() {
        void setImmediate().then(() => this.push(item));
      },
    });
    return [source, () => source.destroyed];
  },
  'web stream'(item) {
    let isCancelled = false;
    return [
      new ReadableStream({ pull: (queue) => queue.enqueue(item), cancel: () => void (isCancelled = true) }),
      () => isCancelled,
    ];
  },
  iterator(item) {
    let isClosed = false;
    const source = {
      [Symbol.asyncIterator]: () => source,
      next: async () => ({ value: item }),
      return: async () => ((isClosed = true), { done: true }),
    };
    return [source, () => isClosed];
  },
};

const ON_ROWS = {
  'the output cannot be made': (rows) => from(rows).write(missing),
  'the output has a wrong option': (rows) => from(rows).write(good, { formt: 'csv' }),
  'the other side is missing': (rows) => from(rows).join(read(missing), { on: 'k' }).toArray(),
  'the left side is missing': (rows) => read(missing).join(rows, { on: 'k' }).toArray(),
  'the left side of a diff is missing': (rows) => read(missing).diff(from(rows).filter(Boolean)).toArray(),
  'the signal has aborted': (rows) => from(rows, { signal: AbortSignal.abort() }).toArray(),
  'a step has a wrong option': async (rows) => from(rows).sort({ bi: 'k' }),
  'a join has a wrong option': async (rows) => read(good).join(rows, { on: 'k', how: 'lft' }),
  'the source has a wrong option': async (rows) => from(rows, { memory: 'much' }),
  'the rejects cannot be made': (rows) => from(rows, { rejects: missing }).forEach(() => {}),
  'a branch throws': (rows) =>
    from(rows).tee(
      (all) => all.toArray(),
      (all) => all.take(-1),
    ),
  'the folder exists': (rows) => from(rows).split(folder, { by: 'k' }),
};

const ON_BYTES = {
  'the output of bytes cannot be made': (bytes) => read(bytes, { format: 'lines' }).write(missing),
  'an earlier input is missing': (bytes) => read([missing, bytes], { format: 'csv' }).toArray(),
  "the job's module is missing": (bytes) => runJob(missing, { input: bytes, output: new PassThrough() }),
  "the job's folder exists": (bytes) => runJob({ map() {} }, { input: bytes, output: folder }),
};

for (const [kind, sourceOf] of Object.entries(SOURCES)) {
  tap.test(kind, async (t) => {
    for (const [runs, item] of [
      [ON_ROWS, { k: 1 }],
      [ON_BYTES, 'k\n'],
    ]) {
      for (const [name, run] of Object.entries(runs)) {
        const [source, isReleased] = sourceOf(item);
        await t.rejects(run(source), name);
        await setImmediate();
        t.ok(isReleased(), name);
      }
    }
  });
}

tap.test('so are the stages and the output', async (t) => {
  const [stage, output] = [new PassThrough({ objectMode: true }), new PassThrough()];
  await t.rejects(read(missing).through(stage).write(output));
  t.strictSame([stage.destroyed, output.destroyed], [true, true]);
});
