import fs from 'node:fs';
import { batchesOf } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { storedSource } from '../../io/file-source.js';
import type { ByteSource, Write } from '../../io/source.js';
import type { Cutting, FileFormat, FileRange } from '../format.js';
import { holdFile } from '../held-file.js';
import { PARQUET_COMPRESSIONS, WRITTEN_CODECS } from './codecs.js';
import { type Footer, type Group, readFooter } from './footer.js';
import { loadLibrary } from './library.js';
import { parquetSink } from './sink.js';
import { openParquet, type ParquetBookmark } from './source.js';

function endOf({ chunks }: Group): number {
  return chunks.reduce((end, { start, size }) => Math.max(end, start + size), 0);
}

async function footerOf(space: Workspace, source: ByteSource): Promise<Footer> {
  await loadLibrary();
  const file = await holdFile(space, source);
  try {
    return readFooter(file);
  } finally {
    file.close();
  }
}

/** Cuts a file between its row groups, into ranges of at least `splitSize`. */
async function* splits(space: Workspace, { source, splitSize }: Cutting): AsyncGenerator<FileRange> {
  const all = await footerOf(space, source);
  let [groups, start, end] = [[] as Group[], Infinity, 0];
  for (const group of all.groups) {
    groups.push(group);
    start = group.chunks.reduce((least, chunk) => Math.min(least, chunk.start), start);
    end = Math.max(end, endOf(group));
    if (end - start < splitSize && group !== all.groups.at(-1)) continue;
    yield {
      start,
      end,
      bookmark: { start, footer: { ...all, metadata: undefined, groups } } satisfies ParquetBookmark,
    };
    [groups, start, end] = [[], Infinity, 0];
  }
}

/** The parts are read as one table, whose values settle the types, and each is then written again with its codec. */
async function alignParts(space: Workspace, paths: string[]): Promise<void> {
  const rows = await openParquet(
    space,
    paths.map((path) => storedSource(path)),
    { union: true },
  );
  const schema = { columns: rows.schema.columns };
  let append: Write;
  const codec = (await footerOf(space, storedSource(paths[0]))).groups[0]?.chunks[0].codec;
  const compression = PARQUET_COMPRESSIONS.find((name) => WRITTEN_CODECS[name].name === codec);
  const sink = parquetSink({ space, write: (bytes) => append(bytes), hasInput: true, compression });
  const see = sink.preview!(schema, 0);
  if (see)
    for await (const { frames } of batchesOf(await rows.scan(sink.form)))
      see(space.kernel.heap.slice(frames));

  const left = [...paths];
  for (const batches of (await rows.scan(sink.form)).inputs) {
    const path = left.shift()!;
    const file = await fs.promises.open(`${path}.aligned`, 'wx');
    try {
      append = (bytes) => file.appendFile(bytes);
      const writer = sink.open(schema);
      for await (const { frames } of batches) await writer.add(frames);
      await writer.end();
      await file.sync();
    } finally {
      await file.close();
    }
    await fs.promises.rename(`${path}.aligned`, path);
  }
}

export const parquet: FileFormat = {
  extensions: ['parquet'],
  // eslint-disable-next-line no-control-regex -- the magic, and how both a page and a footer begin
  binary: { title: 'Parquet', signature: /^PAR1\x15/, open: openParquet },
  splits,
  sink: parquetSink,
  alignParts,
};
