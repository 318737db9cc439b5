// Compiled and never run. Each expected error also says, after a colon, what the compiler must tell the user.
import { type Description, read, type Rows } from 'spillway';
import { same } from './same.mjs';

interface Sale {
  city: string;
  at: string;
  n: number;
}
interface Basket {
  id: number;
  to: { city: string; zip?: string };
  items: { sku: string }[];
}
declare function rowOf<T>(rows: Rows<T>): T;
const sales = read<Sale>('a.csv');
const baskets = read<Basket>('a.ndjson');

same<Description>()(rowOf(sales.describe()));

same<{
  city: string;
  at: string;
  n: number;
  rank: number;
  lag_city_2: string | null;
  sum_n_running: number;
  count_7d: number | null;
  session: number | null;
  top: number;
}>()(
  rowOf(
    sales.window({
      per: 'city',
      by: 'at',
      agg: ['rank,lag:city:2,sum:n:running', 'count::7d', 'session:30m', 'top=max:n'],
    }),
  ),
);
same<{ city: string; at: string; n: number | null }>()(rowOf(sales.window({ agg: { n: 'fill:n' } })));
// @ts-expect-error: there is no field amount
sales.window({ agg: 'sum:amount:running' });
// @ts-expect-error: there is no field town
sales.window({ agg: 'lag:town' });
// @ts-expect-error: cumsum is not an aggregate
sales.window({ agg: 'cumsum:n' });
// @ts-expect-error: there is no field day
sales.window({ by: 'day', agg: 'rank' });

const pivoted = rowOf(sales.pivot({ by: 'city', on: 'at:quarter', agg: 'sum:n' }));
same<string>()(pivoted.city);
same<string | number | null>()(pivoted['2026-Q1']);
// @ts-expect-error: there is no field day
sales.pivot({ on: 'day:month' });

same<{ city: string; name: 'at' | 'n'; value: string | number }>()(rowOf(sales.unpivot({ keep: 'city' })));
same<{ city: string; at: string; what: 'n'; size: number }>()(
  rowOf(sales.unpivot({ columns: ['n'], into: 'what,size' })),
);
// @ts-expect-error: there is no field town
sales.unpivot({ keep: 'town' });

same<{ sku: string } | null>()(rowOf(baskets.explode('items')).items);
same<{ id: number; 'to.city': string; items: { sku: string }[]; 'to.zip'?: string }>()(
  rowOf(baskets.flatten()),
);
same<string | undefined>()(rowOf(baskets.explode('items').flatten())['items.sku']);
baskets.flatten().group({ by: 'to.city' });
// @ts-expect-error: there is no field things
baskets.explode('things');

same<{ n: number; at_15m: string; at_year: string; count: number }>()(
  rowOf(sales.group({ by: ['n:bin=2.5', 'at:15m', 'at:year'] })),
);
same<{ n: number }>()(rowOf(sales.drop('*t*')));
same<{ n: number; city: string }>()(rowOf(sales.select('n', 'c*').round(2)));
same<{
  _diff: 'added' | 'removed' | 'changed';
  city: string;
  column: string | null;
  old: unknown;
  new: unknown;
}>()(rowOf(sales.diff(sales, { on: 'city', cells: true })));
sales.join(sales, { asof: 'at', within: '2h' });
read('a.log', { parse: /(?<ip>\S+)/, withFile: 'file' });
