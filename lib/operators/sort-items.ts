// Sorts or merges objects.

import { optionError, SpillwayError } from '../base/errors.js';
import { checkFunction } from '../base/options.js';
import { Intake } from '../engine/intake.js';
import { mergeRuns } from '../engine/merge-passes.js';
import type { Run } from '../engine/run.js';
import type { Ordering, Workspace } from '../engine/workspace.js';
import type { EncodedItems } from '../formats/objects/encoder.js';
import { itemOf, type ItemScan, scanItems } from '../formats/objects/scan-items.js';
import { KeyType } from '../kernel/protocol.js';
import type { Segment } from '../kernel/tasks.js';
import { readValue } from '../keys/any.js';
import { collatedOrder } from '../keys/collation.js';
import {
  type KeyOptions,
  type KeySpec,
  parseKeySpecs,
  plainField,
  type Specs,
  WHOLE_ITEM,
} from '../keys/key-spec.js';
import { Sightings } from '../keys/sightings.js';
import { checkedOrder } from '../keys/type.js';
import { eachFrame, type Put } from './each-frame.js';
import { feedItems } from './feed.js';
import { GivenRun, SORT_FIRST } from './given-run.js';
import { OrderCheck } from './order-check.js';
import { type Selection, selector } from './selection.js';

export interface ItemOrderOptions<Item> extends KeyOptions, Selection {
  /** Named keys, such as `['user', 'ts:desc']`. Without it or `compare`, each item is its own key. */
  by?: Specs;
  /** As for `Array.prototype.sort`. It sees plain copies of the items, and is slower than `by`. */
  compare?: (a: Item, b: Item) => number;
  /** Turns the order around. Equal keys still keep their order of arrival. */
  reverse?: boolean;
}

/** Checks the options too. */
export function itemOrder<Item>(options: ItemOrderOptions<Item>): { keys: KeySpec[]; ordering: Ordering } {
  const { by, compare, reverse = false } = options;
  selector(options);
  if (compare === undefined) {
    const named = by === undefined ? [plainField(WHOLE_ITEM, KeyType.Auto)] : parseKeySpecs('by', by);
    const keys = named.map((key) => ({ ...key, descending: key.descending !== reverse }));
    return { keys, ordering: { order: collatedOrder(keys, options) } };
  }
  if (by !== undefined) throw optionError('give by or compare, not both');
  checkFunction('compare', compare);
  // The key is empty, so what the order loads is the value.
  const order = {
    load: readValue,
    compare: (a: unknown, b: unknown) => (reverse ? -1 : 1) * checkedOrder(compare(a as Item, b as Item)),
  };
  return { keys: [], ordering: { order } };
}

function putItems(space: Workspace, runs: Run[], selection: Selection, put: Put<unknown>): Promise<void> {
  return eachFrame(space, mergeRuns(space, runs, { combiner: selector(selection) }), (frame) =>
    put(itemOf(frame)),
  );
}

export async function sortItems(
  space: Workspace,
  batches: AsyncIterable<EncodedItems>,
  options: ItemScan & Selection,
  put: Put<unknown>,
): Promise<void> {
  const intake = new Intake(space, selector(options));
  await feedItems(space, batches, intake, options);
  await putItems(space, await intake.finish(), options, put);
}

async function* inOrder(
  space: Workspace,
  batches: AsyncIterable<EncodedItems>,
  scan: ItemScan,
  sightings: Sightings,
): AsyncGenerator<Segment> {
  const check = new OrderCheck(space);
  try {
    for await (const scanned of scanItems(space, batches, scan, sightings)) {
      const index = check.firstDisorder(scanned.frames);
      if (index >= 0)
        throw new SpillwayError(
          'ERR_SPILLWAY_UNSORTED',
          `it is out of order; ${SORT_FIRST}`,
          scanned.placeOf(index),
        );
      yield scanned.frames;
    }
  } finally {
    check.release();
  }
}

/** Each input must be sorted already. */
export async function mergeItems(
  space: Workspace,
  inputs: AsyncGenerator<EncodedItems>[],
  options: ItemScan & Selection,
  put: Put<unknown>,
): Promise<void> {
  const sightings = new Sightings(options.keys, space.monitor);
  const runs = inputs.map(
    (batches, i) =>
      new GivenRun(space, inOrder(space, batches, { ...options, name: `input ${i + 1}` }, sightings)),
  );
  try {
    await putItems(space, runs, options, put);
  } finally {
    for (const batches of inputs) batches.return(undefined).catch(() => {});
  }
  sightings.conclude(undefined, !runs.every(({ ended }) => ended));
}
