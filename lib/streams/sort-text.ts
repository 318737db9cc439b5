import type { Readable, Transform } from 'node:stream';
import { checkInteger, checkOptions } from '../base/options.js';
import { plannedWorkspace, type ResourceOptions, type Workspace } from '../engine/workspace.js';
import { createSink, openFiles } from '../formats/files.js';
import { TEXT_OPTIONS } from '../formats/text/options.js';
import { textOrder, type TextOrderOptions } from '../formats/text/order.js';
import { type ByteSource, type Chunks, chunkSource, inPieces } from '../io/source.js';
import { mergeFiles } from '../operators/merge.js';
import { type Selection, SELECTION_OPTIONS, selector, sort } from '../operators/sort.js';
import { ITEM_STAGE_OPTIONS } from './objects.js';
import { fromSources, nameOf, workspaceStep } from './pull.js';
import { Stage, type StageOptions, type Step } from './stage.js';

export interface SortTextOptions extends StageOptions, ResourceOptions, TextOrderOptions, Selection {
  /** What to call the input in messages. Its extension may give the format. */
  name?: string | undefined;
  /** The most spills or inputs that one merge reads. */
  fanIn?: number | undefined;
}

const MERGE_OPTIONS = [
  ...ITEM_STAGE_OPTIONS,
  ...TEXT_OPTIONS,
  ...SELECTION_OPTIONS,
  'format',
  'union',
  'by',
  'keys',
  'reverse',
  'stable',
  'zeroTerminated',
  'letters',
  'fanIn',
] as const;

type Work = (space: Workspace, sources: ByteSource[], next: Step<Buffer>) => Promise<void>;

/** Checks the options, and gives the workspace that they need and the work itself. */
function textSort(options: SortTextOptions, merges: boolean): [() => Workspace, Work] {
  const { ordering, open, keysOf } = textOrder(options);
  const { unique, keep, limit, per, fanIn } = options;
  selector(options);
  if (fanIn !== undefined) checkInteger('fanIn', fanIn, 2);
  const run: Work = async (space, sources, next) => {
    try {
      const source = await openFiles(space, sources, open);
      const plan = { ...keysOf(source.table), unique, keep, limit, per, fanIn };
      await (merges ? mergeFiles : sort)(
        space,
        source,
        createSink(
          space,
          source,
          {},
          inPieces((piece) => next.push(piece)),
        ),
        plan,
        sources.length,
      );
    } finally {
      for (const source of sources) source.close();
    }
  };
  return [plannedWorkspace(options, ordering), run];
}

/** Bytes in, the same records' bytes out, sorted. It builds no objects, and is the fastest way to sort. */
export function sortTextStream(options: SortTextOptions = {}): Transform {
  checkOptions('sortTextStream', options, [...MERGE_OPTIONS, 'name']);
  const [workspace, run] = textSort(options, false);
  return new Stage<Buffer, Buffer>('bytes', 'bytes', options, (next) =>
    workspaceStep(workspace, next, (space, chunks) => run(space, [chunkSource(options.name, chunks)], next)),
  );
}

/** Merges streams of sorted text, as `sort -m` does. An input that is out of order is an error. */
export function mergeSortedText(
  inputs: readonly Chunks[],
  options: Omit<SortTextOptions, 'name'> = {},
): Readable {
  checkOptions('mergeSortedText', options, MERGE_OPTIONS);
  const [workspace, run] = textSort(options, true);
  return fromSources<Buffer>(inputs, 'bytes', options, workspace, (space, next) =>
    run(
      space,
      inputs.map((input, i) => chunkSource(nameOf(input, `input ${i + 1}`), input)),
      next,
    ),
  );
}
