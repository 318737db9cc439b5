// The Parquet libraries by themselves, on one thread. Prints the seconds that were spent in them.
// Usage: node hyparquet.mjs read FILE COLUMN... | write CSV OUTPUT
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { asyncBufferFromFile, parquetMetadataAsync, parquetRead } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { fileWriter, ParquetWriter } from 'hyparquet-writer';

const GROUP_ROWS = 100_000;
const TEXT = [{ type: 'BYTE_ARRAY', converted_type: 'UTF8' }, String];
const INTEGER = [{ type: 'INT64' }, BigInt];
const COLUMNS = Object.entries({
  id: INTEGER,
  user: TEXT,
  ts: INTEGER,
  city: TEXT,
  path: TEXT,
  amount: [{ type: 'DOUBLE' }, Number],
});

let spent = 0;
async function timed(work) {
  const start = performance.now();
  await work();
  spent += performance.now() - start;
}

async function read(path, ...columns) {
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file);
  let rowEnd = 0;
  for (const { num_rows } of metadata.row_groups) {
    const rows = { rowStart: rowEnd, rowEnd: (rowEnd += Number(num_rows)) };
    await timed(() => parquetRead({ file, metadata, compressors, columns, ...rows, onComplete() {} }));
  }
}

async function write(path, output) {
  const elements = COLUMNS.map(([name, [type]]) => ({ name, repetition_type: 'OPTIONAL', ...type }));
  const schema = [{ name: 'root', num_children: elements.length }, ...elements];
  const writer = new ParquetWriter({ writer: fileWriter(output), schema });
  const rows = [];
  function writeGroup() {
    const columnData = COLUMNS.map(([name, [, valueOf]], i) => ({
      name,
      data: rows.map((row) => valueOf(row[i])),
    }));
    rows.length = 0;
    return timed(() => writer.write({ columnData, rowGroupSize: GROUP_ROWS }));
  }
  for await (const line of createInterface({ input: createReadStream(path) })) {
    if (line.startsWith('id,')) continue;
    if (rows.push(line.match(/"[^"]*"|[^,]+/g).map((cell) => cell.replaceAll('"', ''))) === GROUP_ROWS)
      await writeGroup();
  }
  await writeGroup();
  await timed(() => writer.finish());
}

const [verb, ...args] = process.argv.slice(2);
await { read, write }[verb](...args);
console.log(spent / 1000);
