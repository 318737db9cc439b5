import type { Transform } from 'node:stream';
import { warnOfUnknown } from '../base/options.js';
import { groupItems } from '../operators/group/group-items.js';
import { Grouping, type GroupingOptions } from '../operators/group/grouping.js';
import { ITEM_STAGE_OPTIONS, itemStage, type ItemStageOptions } from './items.js';

export interface GroupOptions extends ItemStageOptions, GroupingOptions {}

/** Objects in, and one out for each key, in key order: its keys, then `count`, `sum_amount` and so on. */
export function groupStream(options: GroupOptions = {}): Transform {
  warnOfUnknown('groupStream', options, [...ITEM_STAGE_OPTIONS, 'by', 'agg']);
  const grouping = new Grouping(options);
  return itemStage(options, grouping, grouping.ordering, (space, batches, put) =>
    groupItems(space, batches, grouping, options, put),
  );
}
