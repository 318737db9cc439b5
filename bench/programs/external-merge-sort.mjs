// Usage: node external-merge-sort.mjs events|pairs ITEMS_PER_RUN INPUT OUTPUT
import { createStore, sort } from 'external-merge-sort';
import { readBatches, writeLines } from '../lines.mjs';
import { compareEvents, PAIR_KINDS } from './items.mjs';

const KINDS = {
  events: { parse: JSON.parse, format: JSON.stringify, compare: compareEvents },
  pairs: PAIR_KINDS.class,
};

const [kind, maxSize, input, output] = process.argv.slice(2);
const { parse, format, compare: comparer } = KINDS[kind];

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
