// Usage: node load.mjs spillway|csv-parse INPUT
import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { weightOf } from './items.mjs';

const BATCH = 5000;
const number = z.coerce.number();
const Event = z.object({
  id: number.int(),
  user: z.string().min(1),
  ts: number,
  city: z.string(),
  path: z.string().startsWith('/'),
  amount: number,
});

const LOADERS = {
  async spillway(file, insert) {
    const { read } = await import('../../dist/index.js');
    await read(file, { schema: Event, memory: '64M', parallel: 2 }).batch(BATCH).forEach(insert);
  },
  async 'csv-parse'(file, insert) {
    const { parse } = await import('csv-parse');
    let batch = [];
    for await (const row of createReadStream(file).pipe(parse({ columns: true }))) {
      if (batch.push(Event.parse(row)) < BATCH) continue;
      await insert(batch);
      batch = [];
    }
    await insert(batch);
  },
};

const [loader, input] = process.argv.slice(2);
let [rows, weight] = [0, 0];
await LOADERS[loader](input, async (batch) => {
  rows += batch.length;
  for (const event of batch) weight += weightOf(event);
});
console.log(`${rows} rows, weighing ${weight}`);
