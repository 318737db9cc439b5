// Usage: node spillway-objects.mjs KEY,KEY... INPUT OUTPUT
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { formatStream, parseStream, sortStream } from '../../dist/index.js';

const [keys, input, output] = process.argv.slice(2);

await pipeline(
  createReadStream(input),
  parseStream('ndjson'),
  sortStream({ by: keys.split(','), memory: '64M' }),
  formatStream('ndjson'),
  createWriteStream(output),
);
