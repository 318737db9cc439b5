// The stages that sort, merge, group and join objects: each runs an operator between a source and a sink of them.

import type { Readable, Transform } from 'node:stream';
import { after, type Wait } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import { optionError } from '../base/errors.js';
import { checkFunction, checkOptions } from '../base/options.js';
import type { RowSink, RowSource } from '../engine/rows.js';
import {
  type Ordering,
  plannedWorkspace,
  RESOURCE_OPTIONS,
  type ResourceOptions,
  type Workspace,
} from '../engine/workspace.js';
import { encodeAll, type EncodedItems, type ItemEncoder } from '../formats/objects/encoder.js';
import { objectSink } from '../formats/objects/sink.js';
import { type ObjectInput, ObjectSource } from '../formats/objects/source.js';
import { KeyType } from '../kernel/protocol.js';
import { readValue } from '../keys/any.js';
import { collatedOrder, orderOfKeys, wholeKeyOrder } from '../keys/collation.js';
import { inTurn } from '../keys/composites.js';
import {
  KEY_OPTIONS,
  type KeyOptions,
  parseGroupKeys,
  parseKeySpecs,
  plainField,
  reversed,
  type Specs,
  WHOLE_ITEM,
} from '../keys/key-spec.js';
import { ShapeRegistry } from '../keys/shapes.js';
import { checkedOrder, type Order } from '../keys/type.js';
import { group } from '../operators/group/group.js';
import { Grouping, type GroupingOptions } from '../operators/group/grouping.js';
import { joinRows } from '../operators/join/join.js';
import { Joining, type JoiningOptions } from '../operators/join/joining.js';
import { mergeSortedRows } from '../operators/merge.js';
import { type Selection, SELECTION_OPTIONS, selector, sort, type SortPlan } from '../operators/sort.js';
import { BATCH_SIZE } from './batch.js';
import { adopt, fromSources, type Source, workspaceStep } from './pull.js';
import { Stage, STAGE_OPTIONS, type StageOptions } from './stage.js';

export interface ItemStageOptions extends StageOptions, ResourceOptions {}

export const ITEM_STAGE_OPTIONS = [...STAGE_OPTIONS, ...RESOURCE_OPTIONS, ...KEY_OPTIONS] as const;

const NO_ITEMS: EncodedItems = { frames: NO_BYTES, offset: 0, present: [], firstMembers: [] };

function inputOf(items: Source<unknown>, name: string): ObjectInput {
  return { name, encode: (encoder, size = BATCH_SIZE) => encodeAll(encoder, items, size) };
}

interface ItemStage {
  options: ItemStageOptions & KeyOptions;
  ordering: Ordering;
  shapes: ShapeRegistry;
  name?: string;
  operate(space: Workspace, source: RowSource, sink: RowSink): Promise<void>;
}

/** Serializes items as they come, so that only batches cost a promise. */
function itemStage({ options, ordering, shapes, name, operate }: ItemStage): Transform {
  const workspace = plannedWorkspace(options, ordering);
  return new Stage<unknown, unknown>('items', 'items', options, (next) => {
    let encoder: ItemEncoder | undefined;
    const operator = workspaceStep<EncodedItems>(workspace, next, (space, batches) => {
      const input = { name, encode: (given: ItemEncoder) => ((encoder = given), batches) };
      return operate(
        space,
        new ObjectSource(space, [input], shapes, options),
        objectSink(space, shapes, (item) => next.push(item)),
      );
    });
    function push(item: unknown): Wait {
      // An empty batch starts the operator, which then says what it needs of each item.
      if (!encoder) return after(operator.push(NO_ITEMS), () => push(item));
      encoder.add(item);
      return encoder.size >= BATCH_SIZE ? operator.push(encoder.take()) : undefined;
    }
    return {
      push,
      end: () => after(encoder && operator.push(encoder.take()), () => operator.end()),
      abort: (reason) => operator.abort(reason),
    };
  });
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- types do not flow through a pipeline
export interface SortOptions<Item = any> extends ItemStageOptions, KeyOptions, Selection {
  /** Named keys, such as `['user', 'ts:desc']`. Without it or `compare`, each item is its own key. */
  by?: Specs | undefined;
  /** As for `Array.prototype.sort`. It sees plain copies of the items, and is slower than `by`. */
  compare?: ((a: Item, b: Item) => number) | undefined;
  /** Turns the order around. Equal keys still keep their order of arrival. */
  reverse?: boolean | undefined;
}

const SORT_OPTIONS = [...ITEM_STAGE_OPTIONS, ...SELECTION_OPTIONS, 'by', 'compare', 'reverse'] as const;

/** Checks the options too. */
function itemOrder<Item>(
  options: SortOptions<Item>,
  shapes: ShapeRegistry,
): { plan: SortPlan; ordering: Ordering } {
  const { by, compare, reverse = false, unique, keep, limit, per } = options;
  selector(options);
  const groupKeys = parseGroupKeys(per);
  const groupOrder = orderOfKeys(groupKeys, options);
  const plan = { unique, keep, limit, per, groupOrder };
  if (compare === undefined) {
    const unnamed = per === undefined ? [plainField(WHOLE_ITEM, KeyType.Auto)] : [];
    const keys = [
      ...groupKeys,
      ...(by === undefined ? unnamed : parseKeySpecs('by', by)).map((key) => (reverse ? reversed(key) : key)),
    ];
    return { plan: { ...plan, keys }, ordering: { order: collatedOrder(keys, options) } };
  }
  if (by !== undefined) throw optionError('give by or compare, not both');
  checkFunction('compare', compare);
  // The value follows the key, which is empty but for a group's.
  const ofItems: Order = {
    load: (input) => readValue(input, shapes),
    compare: (a, b) => (reverse ? -1 : 1) * checkedOrder(compare(a as Item, b as Item)),
  };
  const order = per === undefined ? ofItems : inTurn([wholeKeyOrder(groupOrder, !groupOrder), ofItems]);
  return { plan: { ...plan, keys: groupKeys }, ordering: { order } };
}

/** Objects in, equal plain copies out, sorted. Equal keys keep their order. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as above
export function sortStream<Item = any>(options: SortOptions<Item> = {}): Transform {
  checkOptions('sortStream', options, SORT_OPTIONS);
  const shapes = new ShapeRegistry();
  const { plan, ordering } = itemOrder(options, shapes);
  return itemStage({ options, ordering, shapes, operate: (...ends) => sort(...ends, plan) });
}

/** Merges sorted streams of objects. Of equal keys, the earlier stream's come first. Disorder is an error. */
export function mergeSorted<Item>(
  inputs: readonly Source<Item>[],
  options: SortOptions<Item> = {},
): Readable {
  checkOptions('mergeSorted', options, SORT_OPTIONS);
  const shapes = new ShapeRegistry();
  const { plan, ordering } = itemOrder(options, shapes);
  return fromSources(inputs, 'items', options, plannedWorkspace(options, ordering), (space, next) => {
    const source = new ObjectSource(
      space,
      inputs.map((items, i) => inputOf(items, `input ${i + 1}`)),
      shapes,
      options,
    );
    return mergeSortedRows(
      space,
      source,
      objectSink(space, shapes, (item) => next.push(item)),
      plan,
      inputs.length,
    );
  });
}

export interface GroupOptions extends ItemStageOptions, GroupingOptions {}

/** Objects in, and one out for each key, in key order: its keys, then `count`, `sum_amount` and so on. */
export function groupStream(options: GroupOptions = {}): Transform {
  checkOptions('groupStream', options, [...ITEM_STAGE_OPTIONS, 'by', 'agg']);
  const grouping = new Grouping(options);
  const { ordering } = grouping;
  return itemStage({
    options,
    ordering,
    shapes: new ShapeRegistry(),
    operate: (...ends) => group(...ends, grouping),
  });
}

export interface JoinOptions extends ItemStageOptions, JoiningOptions {}

/**
 * The left side's objects in, joined objects out: in key order, then left arrival, then right arrival.
 * `right` is read once the left has ended.
 */
export function joinStream(right: Source<unknown>, options: JoinOptions): Transform {
  checkOptions('joinStream', options, [...ITEM_STAGE_OPTIONS, 'on', 'how']);
  const joining = new Joining(options);
  const shapes = new ShapeRegistry();
  const operate: ItemStage['operate'] = (space, left, sink) =>
    joinRows(space, left, new ObjectSource(space, [inputOf(right, 'right')], shapes, options), sink, joining);
  return adopt(itemStage({ options, ordering: joining.ordering, shapes, name: 'left', operate }), [right]);
}
