// Revenue by country, from a gzipped log in which each order may have several versions.
// Usage: node examples/etl.mjs [ORDERS.ndjson.gz CITIES.csv] > REVENUE.csv
import { createReadStream } from 'node:fs';
import { compose } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { formatStream, groupStream, joinStream, parseStream, sortStream } from 'spillway';

const [
  orders = new URL('data/orders.ndjson.gz', import.meta.url),
  cities = new URL('data/cities.csv', import.meta.url),
] = process.argv.slice(2);

// Each stage has its own budget.
const memory = '64M';

await pipeline(
  createReadStream(orders),
  createGunzip(),
  parseStream('ndjson'),
  // Sorts are stable, so the second keeps the latest version of each order.
  sortStream({ by: 'updated:date:nullsfirst', memory }),
  sortStream({ by: 'id', unique: true, keep: 'last', memory }),
  joinStream(compose(createReadStream(cities), parseStream('csv')), { on: 'city', how: 'left', memory }),
  groupStream({ by: 'country', agg: ['orders=count', 'revenue=sum:amount'], memory }),
  formatStream('csv'),
  process.stdout,
);
