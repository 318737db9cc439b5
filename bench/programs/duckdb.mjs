// Usage: node duckdb.mjs MEMORY SQL
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

const [memory, sql] = process.argv.slice(2);
const database = await DuckDBInstance.create(':memory:', {
  threads: '2',
  memory_limit: memory,
  temp_directory: join(tmpdir(), 'duckdb'),
});
const connection = await database.connect();
await connection.run(sql);
