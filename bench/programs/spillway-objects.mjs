// Usage: node spillway-objects.mjs KEY,KEY... INPUT OUTPUT
import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { formatStream, parseStream, sortStream } from '../../dist/index.js';
import { WRITE_BUFFER } from '../lines.mjs';

const [keys, input, output] = process.argv.slice(2);

await pipeline(
  createReadStream(input),
  parseStream('ndjson'),
  sortStream({ by: keys.split(','), memory: '64M', parallel: 2 }),
  formatStream('ndjson'),
  createWriteStream(output, { highWaterMark: WRITE_BUFFER }),
);
