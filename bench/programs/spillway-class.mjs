// Usage: node spillway-class.mjs INPUT OUTPUT
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import {
  formatStream,
  mapStream,
  mergeStream,
  parseStream,
  reduceStream,
  schema,
  spillSortStream,
  t,
} from '../../dist/index.js';
import { WRITE_BUFFER } from '../lines.mjs';
import { Pair } from './items.mjs';

const [input, output] = process.argv.slice(2);
const pairs = schema({ key: t.writable(Pair), value: t.none });

await pipeline(
  createReadStream(input),
  parseStream('lines'),
  mapStream(pairs, (line, emit) => emit(Pair.parse(line))),
  spillSortStream({ memory: '64M' }),
  mergeStream(),
  reduceStream(pairs, {
    init: () => 0,
    step: (count) => count + 1,
    finish: (count, pair) => {
      const line = pair.toString();
      return line + `\n${line}`.repeat(count - 1);
    },
  }),
  formatStream('lines'),
  createWriteStream(output, { highWaterMark: WRITE_BUFFER }),
);
