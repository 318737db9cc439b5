// Usage: node array-sort.mjs INPUT OUTPUT
import { readBatches, writeLines } from '../lines.mjs';
import { compareEvents } from './items.mjs';

const [input, output] = process.argv.slice(2);

const events = [];
for await (const lines of readBatches(input)) {
  for (const line of lines) events.push(JSON.parse(line));
}
await writeLines(output, events.sort(compareEvents), JSON.stringify);
