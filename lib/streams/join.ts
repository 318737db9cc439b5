import type { Transform } from 'node:stream';
import { warnOfUnknown } from '../base/options.js';
import { encodeAll, ItemEncoder } from '../formats/objects/encoder.js';
import { ItemJoin } from '../operators/join/join-items.js';
import { Joining, type JoiningOptions } from '../operators/join/joining.js';
import { BATCH_SIZE } from './batch.js';
import { ITEM_STAGE_OPTIONS, itemStage, type ItemStageOptions } from './items.js';
import { adopt, type Source } from './sources.js';

export interface JoinOptions extends ItemStageOptions, JoiningOptions {}

/**
 * The left side's objects in, joined objects out: in key order, then left arrival, then right arrival.
 * `right` is read once the left has ended.
 */
export function joinStream(right: Source<unknown>, options: JoinOptions): Transform {
  warnOfUnknown('joinStream', options, [...ITEM_STAGE_OPTIONS, 'on', 'how']);
  const joining = new Joining(options);
  const join = new ItemJoin(joining);
  const stage = itemStage(options, join.left, joining.ordering, (space, left, put) => {
    const encoder = new ItemEncoder(join.right, space.monitor.takesRejects);
    return join.run(space, left, encodeAll(encoder, right, BATCH_SIZE), options, put);
  });
  return adopt(stage, [right]);
}
