import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { writeLines } from '../lines.mjs';
import { Random } from './random.mjs';
import { workloads } from './workloads.mjs';

// Part of each file's name, so that an edit to the generators never meets stale data.
const VERSION = createHash('sha1')
  .update(readFileSync(new URL('random.mjs', import.meta.url)))
  .update(readFileSync(new URL('workloads.mjs', import.meta.url)))
  .digest('hex')
  .slice(0, 6);

/** Returns the path of a workload's file in `folder`, writing it first unless it is there. */
export async function generate(name, rows, folder, scratch) {
  const file = join(folder, `${name}-${rows}-${VERSION}.${workloads[name].extension}`);
  if (existsSync(file)) return file;

  console.error(`generating ${name}, ${rows} rows`);
  const partial = join(scratch, 'partial');
  await writeLines(partial, linesOf(workloads[name], rows));
  await flush(partial);
  await rename(partial, file);
  return file;
}

function* linesOf({ header, line }, rows) {
  const random = new Random();
  if (header) yield header;
  for (let row = 0; row < rows; row++) yield line(random, row, rows);
}

/** Otherwise the kernel would write the file back during somebody's timed run. */
async function flush(file) {
  const handle = await open(file, 'r+');
  await handle.sync();
  await handle.close();
}
