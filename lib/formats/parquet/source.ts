// One or more Parquet files as a source. It reads only the columns and the row groups that are needed.

import type { CellBatch } from '../../cells/batch.js';
import { cellSource, type ReadCells } from '../../cells/source.js';
import { DEFAULT_MAX_RECORD, mapInputs, totalSize } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import type { Field } from '../../types/field.js';
import { loadJsonParser } from '../../types/json.js';
import type { FileSource } from '../format.js';
import { rejectedAsJson } from '../json/sink.js';
import type { OpenOptions } from '../text/input.js';
import { type HeldFile, type Holder, holderIn } from '../held-file.js';
import { type Footer, readFooter } from './footer.js';
import { loadLibrary } from './library.js';
import { columnsOf, type Location } from './partitions.js';
import { TableReader } from './reader.js';
import { groupsToRead, type Skippable } from './skipping.js';
import { TableBuilder } from './table.js';

/** One file of a table. It is open only while it is read, unless it had to be copied. */
interface Part {
  name: string | undefined;
  size: number;
  rows: number;
  locations: (Location | undefined)[];
  source: ByteSource;
  kept: [HeldFile, Footer] | undefined;
}

/** What a job's task must know to read some row groups from their bytes alone. It is plain JSON. */
export interface ParquetBookmark {
  /** Where in the file those bytes start. */
  start: number;
  footer: Footer;
}

async function partOf(
  { kernel }: Workspace,
  hold: Holder,
  source: ByteSource,
  builder: TableBuilder,
  range: ParquetBookmark | undefined,
): Promise<Part> {
  const held = await hold(source, range?.start);
  const { name, size } = held;
  const footer = range?.footer ?? readFooter(held);
  const locations = builder.add(name, footer, columnsOf(kernel, source, footer));
  const isPlainFile = source.file && source.size !== undefined && !range;
  if (isPlainFile) held.close();
  const rows = footer.groups.reduce((sum, group) => sum + group.rows, 0);
  return { name, size, rows, locations, source, kept: isPlainFile ? undefined : [held, footer] };
}

/** Reads every footer, so that files which do not go together are refused before any row is read. */
export async function openParquet(
  space: Workspace,
  sources: ByteSource[],
  options: OpenOptions,
): Promise<FileSource> {
  const range = options.bookmark as ParquetBookmark | undefined;
  await Promise.all([loadLibrary(), loadJsonParser()]);
  const builder = new TableBuilder(options);
  const hold = holderIn(space);
  const parts: Part[] = [];
  for (const source of sources) {
    parts.push(await partOf(space, hold, source, builder, range));
    await space.checkpoint();
  }
  const schema = builder.build({ file: parts.length === 1 ? parts[0].name : undefined });
  const info = {
    schema,
    size: totalSize(parts),
    maxRecordSize: DEFAULT_MAX_RECORD,
    keepsRecords: false,
    asRejected: rejectedAsJson(space, schema),
  };

  async function opened({ kept, source, locations }: Part): Promise<Skippable> {
    const held = kept?.[0] ?? (await hold(source));
    return { held, footer: kept?.[1] ?? readFooter(held), locations };
  }

  const read: ReadCells = async (request) => {
    const reader = new TableReader(space, schema, request);
    async function* rowsOf(part: Part): AsyncGenerator<CellBatch> {
      const file = await opened(part);
      try {
        yield* reader.rowsOf(
          file,
          groupsToRead(space.kernel, file, request.conditions ?? [], options),
          part.size,
        );
        file.held.check();
      } finally {
        file.held.close();
      }
    }
    return { inputs: mapInputs(parts, rowsOf), async finish() {} };
  };

  async function skipped(conditions: Field[]): Promise<string | undefined> {
    let [groups, groupsRead, filesRead] = [0, 0, 0];
    for (const part of parts) {
      const file = await opened(part);
      const { length } = groupsToRead(space.kernel, file, conditions, options);
      groups += file.footer.groups.length;
      groupsRead += length;
      filesRead += Number(length > 0 || part.rows === 0);
      if (!part.kept) file.held.close();
    }
    const files =
      filesRead < parts.length && parts.length > 1
        ? `${parts.length - filesRead} of ${parts.length} files, `
        : '';
    return groupsRead < groups ? `${files}${groups - groupsRead} of ${groups} row groups` : undefined;
  }

  // Each column has its own notation, since a stored date is in none that the user names.
  const rows = cellSource(space, info, read, { nulls: options.nulls });
  const rowCount = parts.reduce((sum, part) => sum + part.rows, 0);
  return { ...rows, format: 'parquet', options, rowCount, skipped };
}
