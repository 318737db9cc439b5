import type { Readable, Transform } from 'node:stream';
import { cloneBytes } from '../base/bytes.js';
import { warnOfUnknown } from '../base/options.js';
import { TEXT_OPTIONS } from '../formats/text/options.js';
import type { Write } from '../io/file-output.js';
import { type Chunks, chunkSource } from '../io/source.js';
import { SELECTION_OPTIONS } from '../operators/selection.js';
import { TextSort, type TextSortOptions, textSortWorkspace } from '../operators/sort-text.js';
import { ITEM_STAGE_OPTIONS } from './items.js';
import { workspaceStep } from './pull.js';
import { fromSources, nameOf } from './sources.js';
import { Stage, type StageOptions, type Step } from './stage.js';

export interface SortTextOptions extends StageOptions, TextSortOptions {
  /** What to call the input in messages. Its extension may give the format. */
  name?: string;
}

const MERGE_OPTIONS = [
  ...ITEM_STAGE_OPTIONS,
  ...TEXT_OPTIONS,
  ...SELECTION_OPTIONS,
  'format',
  'by',
  'keys',
  'reverse',
  'stable',
  'zeroTerminated',
  'letters',
  'fanIn',
] as const;

/** Larger buffers would outlive the garbage collector's cheap passes. */
const PIECE_SIZE = 1 << 18;

function writerTo(next: Step<Buffer>): Write {
  return async (bytes) => {
    for (let at = 0; at < bytes.length; at += PIECE_SIZE)
      await next.push(cloneBytes(bytes.subarray(at, at + PIECE_SIZE)));
  };
}

/** Bytes in, the same records' bytes out, sorted. It builds no objects, and is the fastest way to sort. */
export function sortTextStream(options: SortTextOptions = {}): Transform {
  warnOfUnknown('sortTextStream', options, [...MERGE_OPTIONS, 'name']);
  const workspace = textSortWorkspace(options);
  return new Stage<Buffer, Buffer>('bytes', 'bytes', options, (next) =>
    workspaceStep(workspace, next, (space, chunks) =>
      new TextSort(space, [chunkSource(options.name, chunks)], options).sort(writerTo(next)),
    ),
  );
}

/** Merges streams of sorted text, as `sort -m` does. An input that is out of order is an error. */
export function mergeSortedText(
  inputs: readonly Chunks[],
  options: Omit<SortTextOptions, 'name'> = {},
): Readable {
  warnOfUnknown('mergeSortedText', options, MERGE_OPTIONS);
  const workspace = textSortWorkspace(options);
  return fromSources<Buffer>(inputs, 'bytes', options, workspace, (space, next) => {
    const sources = inputs.map((input, i) => chunkSource(nameOf(input, `input ${i + 1}`), input));
    return new TextSort(space, sources, options).merge(writerTo(next));
  });
}
