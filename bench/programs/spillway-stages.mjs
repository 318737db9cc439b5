// Usage: node spillway-stages.mjs struct|class INPUT OUTPUT
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import {
  formatStream,
  mapStream,
  mergeStream,
  parseStream,
  partitionStream,
  reduceStream,
  schema,
  spillSortStream,
  t,
} from '../../dist/index.js';
import { WRITE_BUFFER } from '../lines.mjs';
import { PAIR_KINDS, Pair } from './items.mjs';

const [kind, input, output] = process.argv.slice(2);
const { parse, format } = PAIR_KINDS[kind];
const key = kind === 'class' ? t.writable(Pair) : t.struct({ a: t.int32, b: t.desc(t.int32) });
const pairs = schema({ key });

await pipeline(
  createReadStream(input),
  parseStream('lines'),
  mapStream(pairs, (line, emit) => emit(parse(line))),
  partitionStream(),
  spillSortStream({ memory: '64M', parallel: 2 }),
  mergeStream(),
  // The pairs all differ.
  reduceStream(pairs, { init() {}, step() {}, finish: (_, pair) => format(pair) }),
  formatStream('lines'),
  createWriteStream(output, { highWaterMark: WRITE_BUFFER }),
);
