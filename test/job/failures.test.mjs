import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import tap from 'tap';
import { Monitor, runJob, schema, SpillwayError, t as types } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { descriptorsIn, notLinux } from '../support/leaks.mjs';
import { example, jobFile, outputOf, streamOf } from './support.mjs';

if (notLinux) tap.plan(0, notLinux);

const good = Array.from({ length: 5000 }, (_, i) => `line ${i}\n`).join('');
const folder = folderWith(tap, { 'in.txt': `${good}bad\nbad\n${good}` });
const input = join(folder, 'in.txt');
const options = {
  input,
  output: join(folder, 'out'),
  tmpDir: folder,
  memory: '64K',
  splitSize: '30K',
  partitions: 2,
};

const running = new Set();
process.on('worker', (worker) => running.add(worker.once('exit', () => running.delete(worker))));

/** The error of a run, which must leave nothing behind. */
async function failureOf(job, more) {
  const error = await runJob(job, { ...options, ...more }).then(
    () => assert.fail('it succeeded'),
    (thrown) => thrown,
  );
  assert.deepEqual([fs.readdirSync(folder), descriptorsIn(folder)], [['in.txt'], []]);
  assert.equal(running.size, 0);
  return error;
}

const MESSAGES = {
  map: /in\.txt:5001: map failed: boom$/,
  partitioner: /^the job failed: boom$/,
  combine: /^combine failed for the key "(bad|line \d+)": boom$/,
  reduce: /^reduce failed for the key "bad": boom$/,
  'setup map': /in\.txt: setup failed: boom$/,
  'cleanup reduce': /^cleanup of partition \d failed: boom$/,
};

for (const [where, message] of Object.entries(MESSAGES)) {
  tap.test(`an error in ${where} says where, and keeps the user's own`, async (t) => {
    const ways = [['throw', 1]];
    if (!/partitioner|combine/.test(where)) ways.push(['reject', where.includes(' ') ? 1 : 2]);
    for (const [how, parallel] of ways) {
      const error = await failureOf(jobFile('faulty'), { parallel, params: { where, how } });
      t.ok(error instanceof SpillwayError);
      t.match(error, { code: 'ERR_SPILLWAY_JOB', message, line: where === 'map' ? 5001 : undefined });
      t.match(error.cause, { name: 'RangeError', code: 'MINE', stack: /faulty\.mjs:\d+/ });
    }
  });
}

tap.test('a value that does not fit names its line or its key', async (t) => {
  const job = { schema: schema({ key: types.int32 }), map: (line, emit) => emit(line), *reduce() {} };
  t.match(await failureOf(job), {
    message: /in\.txt:1: map failed: key must be a 32-bit integer/,
    cause: { code: 'ERR_SPILLWAY_TYPE' },
  });
  t.match(await failureOf(jobFile('faulty'), { params: { where: 'output' } }), {
    message: /^reduce failed for the key "line \d+": .*one line/,
  });
});

tap.test('bad input in a later split names its line', async (t) => {
  const file = join(
    folderWith(t, {
      'in.csv': `name,rank,note\n${'61,1,"a\nb"\n'.repeat(9000)}61,1,"open\n${'x'.repeat(9000)}`,
    }),
    'in.csv',
  );
  const more = { input: file, splitSize: '10K' };
  t.match(await failureOf(jobFile('trace'), { ...more, parallel: 2 }), {
    code: 'ERR_SPILLWAY_INPUT',
    file,
    line: 18002,
  });
});

tap.test('a record over the limit is refused with its line', async (t) => {
  const file = join(folderWith(t, { in: `${good}${'x'.repeat(2e6)}\n${good}` }), 'in');
  t.match(await failureOf(example('word-count'), { input: file, inputOptions: { maxRecord: '1K' } }), {
    code: 'ERR_SPILLWAY_LIMIT',
    file,
    line: 5001,
  });
});

tap.test('a worker that dies is one error', async (t) => {
  for (const how of ['exit', 'hang'])
    t.match(await failureOf(jobFile('faulty'), { parallel: 2, params: { where: 'map', how } }), {
      code: 'ERR_SPILLWAY_WORKER',
      message: /process\.exit.*never settles/,
    });
  t.match(await failureOf(jobFile('faulty'), { parallel: 2, params: { where: 'reduce', how: 'later' } }), {
    code: 'ERR_SPILLWAY_JOB',
    message: /boom/,
  });
});

tap.test('an abort ends a job in any phase, even one that hangs, and cleanup still runs', async (t) => {
  for (const [when, parallel] of [
    ['sort', 1],
    ['output', 1],
    ['sort', 2],
    ['output', 2],
  ]) {
    const stop = new AbortController();
    const monitor = new Monitor({
      onProgress: ({ phase }) => phase === when && setImmediate(() => stop.abort('stop')),
    });
    t.equal(
      await failureOf(jobFile('faulty'), {
        parallel,
        monitor,
        signal: stop.signal,
        params: { where: 'reduce', how: 'hang' },
      }),
      'stop',
    );
  }
  const stop = new AbortController();
  let cleanups = 0;
  const job = { map: () => new Promise(() => stop.abort()), cleanup: () => void cleanups++ };
  t.match(await failureOf(job, { partitions: 1, signal: stop.signal }), { name: 'AbortError' });
  t.equal(cleanups, 1);
});

tap.test('a source or a sink that fails ends the job, and the other with it', async (t) => {
  for (const parallel of [1, 2]) {
    const source = Readable.from(
      (async function* () {
        yield good;
        throw new Error('gone');
      })(),
    );
    t.match(await failureOf(example('word-count'), { input: source, parallel }), {
      code: 'ERR_SPILLWAY_IO',
      cause: { message: 'gone' },
    });

    const endless = new PassThrough();
    endless.write(good);
    const output = new Writable({ write: (_bytes, _encoding, done) => done(new Error('full')) });
    const more = { input: endless, output, parallel, partitions: 1, params: { pattern: '' } };
    t.match(await failureOf(example('grep'), more), { code: 'ERR_SPILLWAY_IO', cause: { message: 'full' } });
    t.ok(endless.destroyed);
  }
});

tap.test('damage to what workers pass each other is never wrong output', async (t) => {
  for (const damage of [(fd) => fs.ftruncateSync(fd, 100), (fd) => fs.writeSync(fd, '\xff', 100, 'latin1')]) {
    const onProgress = ({ phase, done }) =>
      phase === 'output' && done === 0 && descriptorsIn(folder).forEach(damage);
    t.match(
      await failureOf(example('word-count'), {
        parallel: 2,
        memory: '8M',
        monitor: new Monitor({ onProgress }),
      }),
      { code: 'ERR_SPILLWAY_CORRUPT' },
    );
  }
});

tap.test('many jobs run at once in one process', async (t) => {
  const outputs = await Promise.all(
    Array.from({ length: 100 }, (_, i) =>
      outputOf(example('word-count'), { input: streamOf(`${i} x ${i}\n`) }),
    ),
  );
  t.strictSame(
    outputs,
    outputs.map((_, i) => `${i}\t2\nx\t1\n`),
  );
});
