// etl.mjs as a chain: revenue by country, from a gzipped log in which each order may have several versions.
// Usage: node examples/etl.mts [ORDERS.ndjson.gz CITIES.csv] > REVENUE.csv
// Before Node 22.18, compile it first, or run it with a loader such as tsx.
import { read } from 'spillway';

interface Order {
  id: number;
  updated?: string;
  city: string;
  amount: number;
}

interface City {
  city: string;
  country: string;
}

const [
  orders = new URL('data/orders.ndjson.gz', import.meta.url),
  cities = new URL('data/cities.csv', import.meta.url),
] = process.argv.slice(2);

// The whole chain shares one budget, and builds no object.
await read<Order>(orders, { memory: '64M' })
  .sort({ by: 'updated:date:nullsfirst' })
  .sort({ by: 'id', unique: true, keep: 'last' })
  .join(read<City>(cities), { on: 'city', how: 'left' })
  .group({ by: 'country', agg: { orders: 'count', revenue: 'sum:amount' } })
  .write(process.stdout, { format: 'csv' });
