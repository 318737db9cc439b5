// Usage: node duckdb.mjs SQL
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';

// It runs out of memory at the 64 MB that the others get.
const database = await DuckDBInstance.create(':memory:', {
  threads: '2',
  memory_limit: '256MB',
  temp_directory: join(tmpdir(), 'duckdb'),
});
const connection = await database.connect();
await connection.run(process.argv[2]);
