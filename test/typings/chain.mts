// Compiled and never run. Each expected error also says, after a colon, what the compiler must tell the user.
import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { desc, formatStream, from, read, type Rows, sortStream } from 'spillway';
import { same } from './same.mjs';

interface Sale {
  id: number;
  city: string;
  at: Date;
  amount: number | null;
  user: { name: string; tags: string[] };
  'dc:year': number;
}
interface City {
  id: string;
  city: string;
  country: string;
}
type Row = Record<string, unknown>;
declare function rowOf<T>(rows: Rows<T>): T;
declare const anyName: string;

const sales = read<Sale>('sales.csv', { nulls: ['NA'], memory: '64M' });
const cities = read<City>([createReadStream('a.csv'), new URL('file:///b.csv'), new Blob([]).stream()]);
const untyped = read('sales.csv');

same<Row>()(rowOf(untyped));
same<number>()(rowOf(from([1, 2])));
same<Sale>()(rowOf(sales.filter(async (sale) => sale.id > 1, { concurrency: 2 }).take(3)));
same<string>()(rowOf(from(['a', null]).filter((word) => word !== null)));
same<{ half: number }>()(rowOf(sales.map(async ({ id }) => ({ half: id / 2 }))));
same<string>()(rowOf(sales.flatMap((sale) => sale.user.tags)));
same<number>()(
  rowOf(
    sales.flatMap(async function* ({ id }) {
      yield id;
    }),
  ),
);
same<{ city: string; total: number | null; 'user.name': string }>()(
  rowOf(sales.select('city,total=amount', ['user.name'])),
);
same<Row>()(rowOf(sales.select(anyName)));
same<{ id: number; at: Date; since: Date; id_right: string }>()(
  rowOf(
    sales.select('id,at').join(from([{ id: '', since: new Date() }]), { asof: 'at=since', keepOrder: true }),
  ),
);
same<{
  _diff: 'added' | 'removed' | 'changed';
  _changed: string | null;
  id: number | string;
  at?: Date | null;
  country?: string | null;
}>()(rowOf(sales.select('id,at').diff(cities.select('id,country'), { on: 'id' })));
await sales
  .sort({ shuffle: true, seed: 1, limit: 9 })
  .split('out', { by: ['at:month', (sale) => sale.id % 2], format: 'csv.gz' });
same<City>()(rowOf(sales.through<City>(sortStream())));
same<Sale[]>()(await sales.toArray());
same<number>()((await sales.write(createWriteStream('out.csv'), { format: 'csv' })).records);

same<Sale>()(rowOf(sales.sort({ by: ['city:nocase', desc((sale) => sale.at), (sale) => sale.id] })));
sales.sort({ by: desc((sale) => sale.id), per: 'at:day, user.tags.0', limit: 3 });
sales.sort({ by: (sale) => sale.user.name, unique: true, keep: 'last' });
sales
  .sort({ by: 'dc:year:num:DESC' })
  .sort({ by: anyName })
  .sort({ by: [anyName, `${anyName}:desc`] })
  .sort();
untyped.sort({ by: ['anything:desc', desc((row) => row.ts), (row) => row.id] });
from([new URL('a:b')]).sort({
  by: 'host',
  encode: (url) => url.href,
  decode: (href) => new URL(href.trim()),
});

same<{ city: string; count: number }>()(rowOf(sales.group({ by: 'city' })));
same<{ at: string; sum_id: number; top: number | null; max_at: Date; list_city: string[] }>()(
  rowOf(sales.group({ by: 'at:month', agg: ['sum:id,top=p99.9:amount', 'max:at:date', 'list:city'] })),
);
same<{ at_year: string; at_week: string; 'dc:year': number; count: number }>()(
  rowOf(sales.group({ by: ['at:year', 'at:week', 'dc:year'] })),
);
same<{ key: boolean; city: string; key2: Date; rows: number; ids: number; names: string }>()(
  rowOf(
    sales.group({
      by: [(sale) => sale.id > 5, 'city', desc((sale) => sale.at)],
      agg: {
        rows: 'count',
        ids: { init: () => 0, step: (sum, sale) => sum + sale.id },
        names: {
          init: () => new Set<string>(),
          step: (names, sale) => names.add(sale.user.name),
          finish: (names) => [...names].join(),
        },
      },
    }),
  ),
);
same<{ count: number; sum_id: number | null }>()(rowOf(sales.group({ agg: 'count,sum:id' })));
same<{ key: number; count: number }>()(rowOf(sales.group({ by: (sale) => sale.id % 2 })));
same<{ k: unknown; total: number | null }>()(rowOf(untyped.group({ by: 'k', agg: { total: 'sum:n' } })));
for await (const [key, rows] of sales.groups({ by: 'city', orderBy: desc((sale) => sale.at) })) {
  same<{ city: string }>()(key);
  for await (const sale of rows) same<Sale>()(sale);
}

const few = sales.select('id', 'city');
same<{ id: number; city: string; id_right: string; country: string }>()(
  rowOf(few.join(cities, { on: 'city' })),
);
same<{ id: number; city: string; city_right?: string | null; country?: string | null }>()(
  rowOf(few.join(cities, { on: 'city=id:nocase', how: 'left' })),
);
same<{ id?: number | null; city: string; rank: number }>()(
  rowOf(few.join([{ city: 'Oslo', rank: 1 }], { on: 'city', how: 'right' })),
);
same<Sale>()(rowOf(sales.join(cities, { on: (row) => row.city.trim(), how: 'anti' })));

await pipeline(sales, formatStream('ndjson'), process.stdout);
await pipeline(Readable.from(['a\n1\n']), (bytes) => read(bytes).write(process.stdout));

// @ts-expect-error: there is no field cty
sales.sort({ by: 'cty' });
// @ts-expect-error: there is no field amout
sales.sort({ by: ['city', desc((sale) => sale.id), 'id,amout:desc'] });
// @ts-expect-error: dsc is not a modifier
sales.sort({ by: 'amount:num:dsc' });
// @ts-expect-error: there is no field user.nme
sales.sort({ by: 'id', per: 'user.nme', limit: 1 });
// @ts-expect-error: 'uniq' does not exist
sales.sort({ by: 'id', uniq: true });
// @ts-expect-error: Property 'nope' does not exist
sales.sort({ by: desc((sale) => sale.nope) });
// @ts-expect-error: not assignable
sales.sort({ by: (sale) => sale.user });
// @ts-expect-error: not assignable
sales.sort({ by: 7 });
// @ts-expect-error: there is no field amont
sales.select('city', 'total=amont');
// @ts-expect-error: there is no field amount
sales.select('city', 'total=amount').sort({ by: 'amount' });
// @ts-expect-error: there is no field amont
sales.group({ by: 'city', agg: { total: 'sum:amont' } });
// @ts-expect-error: avg is not an aggregate
sales.group({ agg: ['count', 'avg:amount'] });
// @ts-expect-error: date is not a modifier
sales.group({ agg: 'sum:at:date' });
// @ts-expect-error: there is no field id
sales.group({ by: 'city' }).sort({ by: 'id' });
// @ts-expect-error: not assignable
sales.group({ agg: { ids: { init: () => 0, step: (_sum, sale) => sale.city } } });
// @ts-expect-error: there is no field ts
sales.groups({ by: 'city', orderBy: 'ts' });
// @ts-expect-error: on the right, there is no field amount
sales.join(cities, { on: 'amount' });
// @ts-expect-error: day is not a modifier
sales.join(cities, { on: 'city:day' });
// @ts-expect-error: on the right, there is no field at
sales.join(cities, { asof: 'at:date' });
// @ts-expect-error: not assignable
sales.join(cities, { how: 'left' });
// @ts-expect-error: on the right, there is no field amount
sales.diff(cities, { on: 'amount' });
// @ts-expect-error: there is no field citty
await sales.split('out', { by: 'citty' });
// @ts-expect-error: "csv.zip"
await sales.split('out', { by: 'city', format: 'csv.zip' });
// @ts-expect-error: "outer"
sales.join(cities, { on: 'city', how: 'outer' });
// @ts-expect-error: possibly 'null'
few.join(cities, { on: 'city', how: 'left' }).map((row) => row.country.length);
// @ts-expect-error: is of type 'unknown'
untyped.filter((row) => row.amount > 1);
