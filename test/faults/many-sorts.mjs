// Prints how many sorts were wrong, and how much memory grew once the first thousands had warmed up.
import { sortStream } from 'spillway';
import { collect } from '../support/streams.mjs';

let wrong = 0;

async function sortOnce(id, length) {
  const items = Array.from({ length }, (_, i) => ({ k: length - 1 - i, id }));
  const sorted = await collect(items, sortStream({ by: 'k', memory: length > 10 ? '64K' : undefined }));
  if (sorted.length !== length || sorted.some((item, i) => item.k !== i || item.id !== id)) wrong++;
}

await Promise.all(Array.from({ length: 200 }, (_, id) => sortOnce(id, 1000)));
let warm;
for (let id = 0; id < 10_000; id++) {
  if (id === 3000) warm = process.memoryUsage.rss();
  await sortOnce(id, 10);
}
console.log(JSON.stringify({ wrong, growth: process.memoryUsage.rss() - warm }));
