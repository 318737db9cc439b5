// Makes and reads Parquet files with the libraries alone, so that neither side of a test is the code under test.
import { readFileSync } from 'node:fs';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';

export const STRING = { type: 'BYTE_ARRAY', converted_type: 'UTF8' };
export const INT32 = { type: 'INT32' };
export const INT64 = { type: 'INT64' };

export const timestamp = (unit, isAdjustedToUTC = true) => ({
  type: 'INT64',
  logical_type: { type: 'TIMESTAMP', unit, isAdjustedToUTC },
});

export const decimal = (precision, scale, storage = INT64) => ({
  ...storage,
  converted_type: 'DECIMAL',
  precision,
  scale,
});

// A type is an element without a name, or a list of elements whose first has none.
const named = (name, type, repetition_type = 'OPTIONAL') =>
  [type].flat().map((element, i) => (i === 0 ? { repetition_type, ...element, name } : element));

export const list = (item) => [
  { converted_type: 'LIST', num_children: 1 },
  { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
  ...named('element', item),
];

export const map = (key, value) => [
  { converted_type: 'MAP', num_children: 1 },
  { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
  ...named('key', key, 'REQUIRED'),
  ...named('value', value),
];

export const struct = (members) => [
  { num_children: Object.keys(members).length },
  ...Object.entries(members).flatMap(([name, type]) => named(name, type)),
];

/** `columns` has a type, the values and perhaps an encoding for each name. */
export function parquet(columns, options) {
  const entries = Object.entries(columns);
  const schema = [
    { name: 'root', num_children: entries.length },
    ...entries.flatMap(([name, [type]]) => named(name, type)),
  ];
  const columnData = entries.map(([name, [, data, encoding]]) => ({ name, data, encoding }));
  return Buffer.from(parquetWriteBuffer({ schema, columnData, ...options }));
}

/** What the code under test writes of a chain. */
export async function written(rows, options) {
  return Buffer.concat(await rows.stream({ format: 'parquet', ...options }).toArray());
}

export const footerOf = (bytes) => parquetMetadata(new Uint8Array(bytes));

/** The same pages under a footer that `change` has altered. */
export function withFooter(bytes, change) {
  const footer = footerOf(bytes);
  for (const { columns } of footer.row_groups)
    for (const { meta_data } of columns) meta_data.statistics = undefined;
  change(footer);
  const out = new ByteWriter();
  writeMetadata(out, footer, 64);
  return Buffer.concat([bytes.subarray(0, -8 - footer.metadata_length), out.getBytes(), Buffer.from('PAR1')]);
}

const asStored = (count) => count;
const parsers = {
  timestampFromMilliseconds: asStored,
  timestampFromMicroseconds: asStored,
  timestampFromNanoseconds: asStored,
  dateFromDays: asStored,
};

/** Times are the counts that are stored, and binary is bytes. */
export function rowsOf(file) {
  const { buffer } = new Uint8Array(typeof file === 'string' ? readFileSync(file) : file);
  return parquetReadObjects({ file: buffer, parsers, utf8: false });
}

/** Each leaf's path, and its type in a word. */
export function typesOf(file) {
  const { schema, row_groups } = footerOf(typeof file === 'string' ? readFileSync(file) : file);
  const leaves = schema.filter(({ type }) => type);
  const pathOf = (i) => row_groups[0]?.columns[i].meta_data.path_in_schema.join('.') ?? leaves[i].name;
  const wordOf = ({ type, converted_type, logical_type, scale }) =>
    logical_type?.unit ?? `${converted_type ?? type}${scale ?? ''}`;
  return Object.fromEntries(leaves.map((leaf, i) => [pathOf(i), wordOf(leaf)]));
}
