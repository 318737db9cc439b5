// Counts words. The combiner adds up each word's counts before they are sorted or spilled.
// Usage: node examples/word-count.mjs < TEXT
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
} from 'spillway';

const counts = schema({ key: t.text, value: t.float64 });
const add = (a, b) => a + b;

await pipeline(
  process.stdin,
  parseStream('lines'),
  mapStream(counts, (line, emit) => {
    for (const word of line.split(/\s+/)) if (word) emit(word, 1);
  }),
  spillSortStream({ memory: '64M', combine: add }),
  mergeStream(),
  reduceStream(counts, { init: () => 0, step: add, finish: (count, word) => `${word}\t${count}` }),
  formatStream('lines'),
  process.stdout,
);
