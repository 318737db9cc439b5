// What the stages that take objects and give objects have in common.

import type { Transform } from 'node:stream';
import { after } from '../base/async.js';
import {
  type Ordering,
  plannedWorkspace,
  RESOURCE_OPTIONS,
  type ResourceOptions,
  type Workspace,
} from '../engine/workspace.js';
import { type EncodedItems, ItemEncoder, type ItemLayout } from '../formats/objects/encoder.js';
import { KEY_OPTIONS } from '../keys/key-spec.js';
import type { Put } from '../operators/each-frame.js';
import { BATCH_SIZE } from './batch.js';
import { workspaceStep } from './pull.js';
import { Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';

export interface ItemStageOptions extends StageOptions, ResourceOptions {}

export const ITEM_STAGE_OPTIONS = [...STAGE_OPTIONS, ...RESOURCE_OPTIONS, ...KEY_OPTIONS] as const;

/** Serializes items as they come, so that only batches cost a promise. */
function encodeStep(encoder: ItemEncoder, next: Step<EncodedItems>): Step<unknown> {
  return {
    push(item) {
      encoder.add(item);
      return encoder.size >= BATCH_SIZE ? next.push(encoder.take()) : undefined;
    },
    end: () => after(next.push(encoder.take()), () => next.end()),
    abort: (reason) => next.abort(reason),
  };
}

export function itemStage(
  options: ItemStageOptions,
  layout: ItemLayout,
  ordering: Ordering,
  body: (space: Workspace, batches: AsyncIterable<EncodedItems>, put: Put<unknown>) => Promise<void>,
): Transform {
  const workspace = plannedWorkspace(options, ordering);
  return new Stage<unknown, unknown>('items', 'items', options, (next) =>
    encodeStep(
      new ItemEncoder(layout, options.monitor?.takesRejects),
      workspaceStep(workspace, next, (space, batches) => body(space, batches, (item) => next.push(item))),
    ),
  );
}
