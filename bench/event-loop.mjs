// Prints the longest time for which a sort on typed keys holds the event loop.
// Usage: node bench/event-loop.mjs
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { mapStream, mergeStream, reduceStream, schema, spillSortStream, t } from '../dist/index.js';
import { table } from './report/markdown.mjs';

const RECORDS = 4e6;
const events = schema({ key: t.struct({ user: t.text, ts: t.desc(t.float64) }), value: t.int32 });
const count = { init: () => 0, step: (sum) => sum + 1, finish: (sum) => sum };

async function sort(records, options) {
  let total = 0;
  function* source() {
    for (let i = 0; i < records; i++) yield i;
  }
  await pipeline(
    source,
    mapStream(events, (i, emit) => emit({ user: `user ${(i * 7919) % 500_009}`, ts: i }, i)),
    spillSortStream(options),
    mergeStream(),
    reduceStream(events, count),
    new Writable({ objectMode: true, write: (sum, _encoding, done) => ((total += sum), done()) }),
  );
  if (total !== records) throw new Error(`${total} of ${records} records came out`);
}

const rows = [];
for (const [sorts, memory, parallel] of [
  [1, '64M', 1],
  [1, '64M', 2],
  [1, '1G', 1],
  [20, '16M', 1],
]) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await Promise.all(Array.from({ length: sorts }, () => sort(RECORDS / sorts, { memory, parallel })));
  delay.disable();
  rows.push([
    `${sorts}`,
    memory,
    `${parallel}`,
    (delay.percentile(99) / 1e6).toFixed(0),
    (delay.max / 1e6).toFixed(0),
  ]);
}
console.log(table(['Sorts at once', 'Budget', 'Threads', '99th percentile, ms', 'Longest, ms'], rows));
