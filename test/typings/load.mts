// Compiled and never run. Each expected error also says, after a colon, what the compiler must tell the user.
import { from, type LoadCounters, read, type Rows } from 'spillway';
import * as v from 'valibot';
import { z } from 'zod';
import { same } from './same.mjs';

interface Sale {
  id: number;
  city: string;
  note?: string;
}
declare function rowOf<T>(rows: Rows<T>): T;
declare const saved: string | null | undefined;
declare const anyTypes: string;

const Order = z.object({ zip: z.string(), n: z.string().transform(Number) });
const orders = read('a.csv', {
  schema: Order,
  rejects: 'dead.ndjson',
  after: saved,
  types: 'zip:text,n:text',
});
const sales = read<Sale>('a.csv', { types: 'id:decimal(12,2),city:text', after: saved });

same<{ zip: string; n: number }>()(rowOf(orders));
same<{ at: Date }>()(rowOf(from([1], { schema: v.object({ at: v.date() }) })));
same<Record<string, unknown>>()(rowOf(read('a.csv', { types: anyTypes })));
read<Sale>('a.csv', { types: ['id:num', '*:text'] });
// @ts-expect-error: does not exist in type 'StandardSchema
read('a.csv', { schema: { parse: () => 1 } });
// @ts-expect-error: there is no field zpi
read('a.csv', { schema: Order, types: 'n:text,zpi:text' });
// @ts-expect-error: "idd:num"
read<Sale>('a.csv', { types: 'idd:num' });
// @ts-expect-error: "id:num,cty:text"
read<Sale>('a.csv', { types: 'id:num,cty:text' });
// @ts-expect-error: "cty:text"
read<Sale>('a.csv', { types: ['id:num', 'cty:text', 'note:text'] });

await sales.write('a.parquet', { types: 'id:decimal(12,2), city:text,*:text', bom: false });
sales.stream({ types: anyTypes, delimiter: ';', header: false });
// @ts-expect-error: there is no field cty
await sales.write('a.parquet', { types: 'id:num,cty:text,note:text' });
// @ts-expect-error: int is not a type
await sales.split('out', { by: 'city', types: 'id:int' });

same<{ city: string; note?: string; id: string; at: number }>()(
  rowOf(sales.set({ id: (sale) => `${sale.id}`, at: async (_, { line }) => line })),
);
same<{ note?: string }>()(rowOf(sales.drop('id', 'city')));
same<{ id: number; town: string; remark?: string }>()(rowOf(sales.rename({ town: 'city', remark: 'note' })));
same<number>()(
  rowOf(
    read('a.csv')
      .set({ n: () => 1 })
      .drop('x'),
  ).n,
);
// @ts-expect-error: "cty"
sales.drop('cty');
// @ts-expect-error: "cty"
sales.rename({ town: 'cty' });
// @ts-expect-error: there is no field city
sales.rename({ town: 'city' }).sort({ by: 'city' });
// @ts-expect-error: "skip"
sales.map((sale) => sale, { onError: 'skip' });
// @ts-expect-error: 'cursor' does not exist
sales.map((_, { cursor }) => cursor);

same<LoadCounters>()(
  await sales.batch(10).forEach((some, { cursor, signal }) => {
    same<Sale[]>()(some);
    same<[string, AbortSignal]>()([cursor, signal] as [typeof cursor, typeof signal]);
  }),
);
// @ts-expect-error: 'ordered' does not exist
await sales.forEach(() => {}, { ordered: false });

const [{ records }, cities] = await sales.tee(
  (all) => all.write('a.csv'),
  (all) => all.group({ by: 'city' }).toArray(),
);
same<number>()(records);
same<{ city: string; count: number }[]>()(cities);
// @ts-expect-error: there is no field cty
await sales.tee((all) => all.sort({ by: 'cty' }).toArray());

const [joined] = await sales.join([] as { id: number; tax: number }[], { on: 'id', how: 'left' }).toArray();
// @ts-expect-error: 'undefined' is not assignable
export const tax: number | null = joined.tax;
