// Loads the latest version of each user with COPY, from NDJSON of any size. It loads all or nothing.
// Usage: copy-postgres.mts FILE
import pg from 'pg';
import { from as copyFrom } from 'pg-copy-streams';
import { read } from 'spillway';

interface Change {
  id: number;
  version: number;
  name: string | null;
}

const [file = 'changes.ndjson'] = process.argv.slice(2);
const db = new pg.Client();
await db.connect();
try {
  await db.query('CREATE TABLE IF NOT EXISTS users (id bigint PRIMARY KEY, name text)');
  const copy = db.query(copyFrom('COPY users (id, name) FROM STDIN (FORMAT csv)'));
  await read<Change>(file, { memory: '64M' })
    .sort({ per: 'id', by: 'version:desc', limit: 1 })
    .select('id', 'name')
    .write(copy, { format: 'csv', header: false });
  console.log(`${copy.rowCount} copied`);
} finally {
  await db.end();
}
