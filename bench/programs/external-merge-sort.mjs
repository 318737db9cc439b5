// Usage: node external-merge-sort.mjs events|pairs ITEMS_PER_RUN INPUT OUTPUT
import { createStore, sort } from 'external-merge-sort';
import { readBatches, writeLines } from '../lines.mjs';
import { compareEvents, Pair } from './items.mjs';

const KINDS = {
  events: { parse: JSON.parse, format: JSON.stringify, comparer: compareEvents },
  pairs: { parse: Pair.parse, format: (pair) => pair.toString(), comparer: (a, b) => a.compareTo(b) },
};

const [kind, maxSize, input, output] = process.argv.slice(2);
const { parse, format, comparer } = KINDS[kind];

async function* read(file) {
  for await (const lines of readBatches(file)) {
    for (const line of lines) yield parse(line);
  }
}

const store = createStore(async (items, file) => {
  await writeLines(file, items, format);
  return read(file);
});
await writeLines(output, sort(read(input), { maxSize: Number(maxSize), comparer, store }), format);
