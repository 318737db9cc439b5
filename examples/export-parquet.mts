// Exports the orders from a database cursor to a folder of Parquet, partitioned by month.
// Usage: export-parquet.mts FOLDER
import pg from 'pg';
import Cursor from 'pg-cursor';
import { from } from 'spillway';

interface Order {
  id: string;
  zip: string;
  amount: string;
  day: string;
  note: string | null;
}

const [folder = 'orders'] = process.argv.slice(2);
const db = new pg.Client();
await db.connect();

async function* orders(): AsyncGenerator<Order> {
  // As text, since pg would make a date midnight in the local zone. It gives bigint and numeric as text too.
  const cursor = db.query(
    new Cursor<Order>('SELECT id, zip, amount, day::text, note FROM orders ORDER BY id'),
  );
  try {
    for (let rows; (rows = await cursor.read(5000)).length > 0;) yield* rows;
  } finally {
    await cursor.close();
  }
}

try {
  const { records } = await from(orders(), { memory: '64M' }).split(folder, {
    by: 'day:month',
    hive: true,
    format: 'parquet',
    types: 'id:int64,zip:text,amount:decimal(12,2),day:date,note:text',
  });
  console.log(`${records} exported`);
} finally {
  await db.end();
}
