// Divides inputs among map tasks. Where a file is cut depends on nothing but its bytes and the split
// size, so every thread count, and Spark, gives the same tasks.

import { Monitor } from '../base/monitor.js';
import type { FileRange, FileSource } from '../formats/format.js';
import { formatCalled, openFiles } from '../formats/registry.js';
import { compressionOf, isCompressed } from '../io/compression.js';
import { storedSource } from '../io/file-source.js';
import { stampShared } from '../io/file-stamp.js';
import { partitionOfPath } from '../io/partitions.js';
import type { ByteSource } from '../io/source.js';
import type { Program, ProgramInput } from '../program/program.js';
import { parserWorkspace } from '../streams/parse.js';
import type { Input } from './inputs.js';
import { readOptionsOf, type Settings } from './settings.js';

/** What one map task reads: a stream, a whole file, or a range of one. */
export type Split = Input & { range?: FileRange };

/** The size above which a file that is not compressed is cut. */
export function largestWholeFile(input: ProgramInput, settings: Settings): number {
  const { encoding, records } = readOptionsOf(input, settings);
  const splittable = formatCalled(input.format).splits && encoding === undefined && !records;
  return splittable ? settings.splitSize : Number.MAX_SAFE_INTEGER;
}

export async function* rangesOf(
  source: ByteSource,
  size: number,
  read: ProgramInput,
  settings: Settings,
  monitor: Monitor,
): AsyncGenerator<FileRange> {
  // Even ranges, so that no thread is left with one more than the others for the sake of a short last one.
  const splitSize = Math.ceil(size / Math.ceil(size / settings.splitSize));
  const options = readOptionsOf(read, settings);
  source.partition = partitionOfPath(source.name!);
  const own = new Monitor();
  own.warn = (code, text) => monitor.warn(code, text);
  const space = parserWorkspace({ monitor: own, tmpDir: settings.resources.tmpDir });
  try {
    const open = (): Promise<FileSource> => openFiles(space, [source], options);
    yield* formatCalled(read.format).splits!(space, { source, size, splitSize, options, monitor, open });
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
