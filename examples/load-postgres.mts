// Loads a vendor's CSV into PostgreSQL. Run it again after any failure, or once the file has grown, and it goes on.
// Usage: load-postgres.mts FILE [BATCH_SIZE], with the database in PGHOST, PGUSER and so on.
import pg from 'pg';
import { read } from 'spillway';
import { z } from 'zod';

const Order = z.object({
  id: z.coerce.number().int(),
  zip: z.string().regex(/^\d{5}$/),
  amount: z.string().regex(/^\d{1,10}(\.\d\d?)?$/),
  day: z.iso.date(),
  note: z.string().optional(),
});

const [file = 'examples/data/vendor.csv', size = '5000'] = process.argv.slice(2);
const db = new pg.Client();
await db.connect();
try {
  // The lock keeps out a second load, and waits for the last transaction of one that was killed.
  await db.query(`
    SELECT pg_advisory_lock(hashtext('orders'));
    CREATE TABLE IF NOT EXISTS orders (id bigint, zip text, amount numeric(12, 2), day date, note text);
    CREATE TABLE IF NOT EXISTS loads (file text PRIMARY KEY, cursor text NOT NULL)`);
  const saved = await db.query<{ cursor: string }>('SELECT cursor FROM loads WHERE file = $1', [file]);

  const { written, rejected } = await read(file, {
    schema: Order,
    rejects: `${file}.dead.ndjson`,
    after: saved.rows[0]?.cursor,
  })
    .batch(Number(size))
    .forEach((orders, { cursor }) =>
      // One statement is one transaction, so the rows and their cursor are stored together or not at all.
      db.query(
        `WITH added AS (INSERT INTO orders SELECT * FROM json_populate_recordset(NULL::orders, $1))
         INSERT INTO loads VALUES ($2, $3) ON CONFLICT (file) DO UPDATE SET cursor = $3`,
        [JSON.stringify(orders), file, cursor],
      ),
    );
  console.log(`${written} loaded, ${rejected} rejected`);
} finally {
  await db.end();
}
