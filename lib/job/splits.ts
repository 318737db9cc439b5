// Divides inputs among map tasks. Where a file is cut depends on nothing but its bytes and the split
// size, so every thread count, and Spark, gives the same tasks.

import { Monitor } from '../base/monitor.js';
import { KiB } from '../base/options.js';
import { type Format, itemFormat } from '../formats/items.js';
import { parquetRanges } from '../formats/parquet/items.js';
import type { ParquetBookmark } from '../formats/parquet/source.js';
import { SequenceInput } from '../formats/sequence/input.js';
import { type SequenceBookmark, sequenceRanges } from '../formats/sequence/splits.js';
import { readChunk } from '../formats/text/chunks.js';
import type { Bookmark } from '../formats/text/input.js';
import { compressionOf, isCompressed } from '../io/compression.js';
import { storedSource } from '../io/file-source.js';
import { stampShared } from '../io/file-stamp.js';
import { partitionOfPath } from '../io/partitions.js';
import type { ByteSource } from '../io/source.js';
import { parserWorkspace } from '../streams/parse.js';
import type { Input } from './inputs.js';
import type { Program, ProgramInput } from '../program/program.js';
import { readOptionsOf, type Settings } from './settings.js';

const CHUNK_SIZE = 256 * KiB;

/** Formats in which a record's end is quick to find. */
const SPLITTABLE: Format[] = ['lines', 'ndjson', 'csv', 'tsv', 'sequence', 'parquet'];

/** Whole records of a file. */
export interface FileRange {
  start: number;
  end: number;
  bookmark: Bookmark | SequenceBookmark | ParquetBookmark;
}

/** What one map task reads: a stream, a whole file, or a range of one. */
export type Split = Input & { range?: FileRange };

/** The size above which a file that is not compressed is cut. */
export function largestWholeFile(input: ProgramInput, settings: Settings): number {
  const { encoding, records } = readOptionsOf(input, settings);
  const splittable = SPLITTABLE.includes(input.format) && encoding === undefined && !records;
  return splittable ? settings.splitSize : Number.MAX_SAFE_INTEGER;
}

/**
 * Reads the source through, since only that tells a line break in quotes from one between records, and
 * gives each range its line number. It stays just ahead of the tasks, which then read from the cache.
 */
export async function* rangesOf(
  source: ByteSource,
  size: number,
  read: ProgramInput,
  settings: Settings,
  monitor: Monitor,
): AsyncGenerator<FileRange> {
  // Even ranges, so that no thread is left with one more than the others for the sake of a short last one.
  const splitSize = Math.ceil(size / Math.ceil(size / settings.splitSize));
  const inputOptions = readOptionsOf(read, settings);
  source.partition = partitionOfPath(source.name!);
  const own = new Monitor();
  own.warn = (code, text) => monitor.warn(code, text);
  const space = parserWorkspace({ monitor: own, tmpDir: settings.resources.tmpDir });
  const { heap, local } = space.kernel;
  try {
    if (read.format === 'parquet') return yield* parquetRanges(space, source, splitSize);
    if (read.format === 'sequence')
      return yield* sequenceRanges(new SequenceInput(space, source, inputOptions), size, splitSize, monitor);
    const input = await itemFormat(read.format).open!(space, source, inputOptions);
    monitor.counters.bytesRead += own.counters.bytesRead;
    monitor.counters.emptyRows += own.counters.emptyRows;
    if (!input) return;
    const { format, dialect, lineEnding, maxRecordSize, header, columns, columnTypes, partition } = input;
    const layout = { format, dialect, lineEnding, maxRecordSize, header, columns, columnTypes, partition };

    for (let start = own.counters.bytesRead, end = start, { line } = input; start < size; start = end) {
      const bookmark = { ...layout, line };
      while (end < size && end - start < splitSize) {
        const chunk = await readChunk(space.kernel, input, Math.min(CHUNK_SIZE, splitSize), 'full');
        // The task that meets a record that is too long will say so.
        end = typeof chunk === 'string' ? size : Math.min(size, end + chunk.end - chunk.start);
        if (typeof chunk === 'string') break;
        line += local.count(chunk.start, chunk.end, dialect.terminator);
        heap.free(chunk.region);
        await space.checkpoint();
      }
      yield { start, end, bookmark };
    }
  } finally {
    source.close();
    await space.close();
  }
}

export async function* splitsOf(
  inputs: Input[],
  program: Program,
  settings: Settings,
  monitor: Monitor,
): AsyncGenerator<Split> {
  for (const input of inputs) {
    const read = program.inputs[input.input];
    const isWhole =
      'stream' in input ||
      (read.format === 'sequence' ? isCompressed(input.path) : compressionOf(input.path, 'read')) ||
      input.size <= largestWholeFile(read, settings);
    if (isWhole) {
      yield input;
      continue;
    }
    // Each task opens the file anew, and must find the one that was cut here.
    const stamp = stampShared(input.path, input.stamp);
    const source = storedSource(input.path, { stamp, range: { start: 0, end: input.size } });
    for await (const range of rangesOf(source, input.size, read, settings, monitor))
      yield { ...input, stamp, range };
  }
}

export function sourceOf(split: Split): ByteSource {
  return 'stream' in split
    ? split.stream
    : storedSource(split.path, { stamp: split.stamp, range: split.range });
}
