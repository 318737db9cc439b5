// Usage: node array-sort.mjs AMOUNT_TO_EXCEED INPUT OUTPUT
import { readBatches, writeLines } from '../lines.mjs';
import { compareEvents } from './items.mjs';

const [amount, input, output] = process.argv.slice(2);
const threshold = Number(amount);

const events = [];
for await (const lines of readBatches(input)) {
  for (const line of lines) {
    const event = JSON.parse(line);
    if (event.amount > threshold) events.push(event);
  }
}
await writeLines(output, events.sort(compareEvents), JSON.stringify);
