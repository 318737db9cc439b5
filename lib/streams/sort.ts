import type { Readable, Transform } from 'node:stream';
import { warnOfUnknown } from '../base/options.js';
import { plannedWorkspace } from '../engine/workspace.js';
import { encodeAll, ItemEncoder } from '../formats/objects/encoder.js';
import { inputCapacity } from '../operators/given-run.js';
import { SELECTION_OPTIONS } from '../operators/selection.js';
import { itemOrder, type ItemOrderOptions, mergeItems, sortItems } from '../operators/sort-items.js';
import { ITEM_STAGE_OPTIONS, itemStage, type ItemStageOptions } from './items.js';
import { fromSources, type Source } from './sources.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- types do not flow through a pipeline
export interface SortOptions<Item = any> extends ItemStageOptions, ItemOrderOptions<Item> {}

const SORT_OPTIONS = [...ITEM_STAGE_OPTIONS, ...SELECTION_OPTIONS, 'by', 'compare', 'reverse'] as const;

/** Objects in, equal plain copies out, sorted. Equal keys keep their order. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as above
export function sortStream<Item = any>(options: SortOptions<Item> = {}): Transform {
  warnOfUnknown('sortStream', options, SORT_OPTIONS);
  const { keys, ordering } = itemOrder(options);
  return itemStage(options, { keys }, ordering, (space, batches, put) =>
    sortItems(space, batches, { ...options, keys }, put),
  );
}

/** Merges sorted streams of objects. Of equal keys, the earlier stream's come first. Disorder is an error. */
export function mergeSorted<Item>(
  inputs: readonly Source<Item>[],
  options: SortOptions<Item> = {},
): Readable {
  warnOfUnknown('mergeSorted', options, SORT_OPTIONS);
  const { keys, ordering } = itemOrder(options);
  return fromSources(inputs, 'items', options, plannedWorkspace(options, ordering), (space, next) => {
    const size = inputCapacity(space, inputs.length) / 2;
    const encoded = inputs.map((input) => encodeAll(new ItemEncoder({ keys }), input, size));
    return mergeItems(space, encoded, { ...options, keys }, (item) => next.push(item));
  });
}
