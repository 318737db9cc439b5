import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  defineJob,
  formatStream,
  type Infer,
  mapStream,
  mergeStream,
  parseStream,
  partitionStream,
  reduceStream,
  schema,
  sortStream,
  spillSortStream,
  t,
} from 'spillway';
import { LongWritable, Text } from 'spillway/hadoop';

interface Click {
  user: string;
  ts: number;
  path: string;
}

const key = t.struct({ user: t.text, ts: t.desc(t.float64) });
const clicks = schema({ key, value: t.text, groupBy: ['user'] });

await pipeline(
  Readable.from(['{"user":"a","ts":1,"path":"/old"}\n{"user":"a","ts":2,"path":"/new"}\n']),
  parseStream<Click>('ndjson'),
  sortStream<Click>({ compare: (a, b) => a.ts - b.ts }),
  mapStream(clicks, (click: Click, emit) => emit({ user: click.user, ts: click.ts }, click.path)),
  partitionStream({ partitions: 4 }),
  spillSortStream({ memory: '64M' }),
  mergeStream({ fanIn: 64 }),
  reduceStream(clicks, async function* ({ user }, paths) {
    for await (const path of paths) return yield { user, latest: path.toLowerCase() };
  }),
  formatStream('ndjson'),
  process.stdout,
);

export default defineJob({
  schema: schema({ key: Text, value: LongWritable }),
  map: (line, emit) => emit(line, 1n),
  combine: (a, b) => a + b,
  reduce: { init: () => 0n, step: (sum, count) => sum + count, finish: (sum, word) => `${word}\t${sum}` },
});

export function mistakes(): Infer<typeof key> {
  // @ts-expect-error a value must have the schema's type
  mapStream(clicks, (click: Click, emit) => emit(click, click.ts));
  // @ts-expect-error groupBy names fields of the key
  schema({ key, groupBy: ['path'] });
  // @ts-expect-error there is no such format
  parseStream('xml');
  return { user: 'a', ts: 1 };
}
