// Aggregates of items: the user's own folds, the specs of `group`, and both at once.

import { after, type Wait } from '../base/async.js';
import { Mismatch, optionError, show } from '../base/errors.js';
import type { Place } from '../engine/places.js';
import type { Workspace } from '../engine/workspace.js';
import type { ItemPlace } from '../formats/cells/items.js';
import { objectSink } from '../formats/objects/sink.js';
import type { ObjectOptions } from '../formats/objects/source.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import { KeyType } from '../kernel/protocol.js';
import { readValue, writeValue } from '../keys/any.js';
import { plainField } from '../keys/key-spec.js';
import { ShapeRegistry } from '../keys/shapes.js';
import { group } from '../operators/group/group.js';
import { Grouping, type GroupingOptions } from '../operators/group/grouping.js';
import { Spool } from '../engine/spool.js';
import { guarded, type ItemSource, type Put } from './callbacks.js';
import type { Scope } from './chain.js';
import { objectSource } from './relation.js';
import type { SortedItems } from './sorting.js';

export interface AnyFold {
  init(key: object): unknown;
  step(accumulator: unknown, row: unknown): unknown;
  finish?(accumulator: unknown, key: object): unknown;
}

/** Its functions name the row that they failed on. */
export interface CheckedFold extends Record<keyof AnyFold, (place: Place, ...values: unknown[]) => unknown> {
  name: string;
}

export function checkedFold(name: string, fold: AnyFold): CheckedFold {
  const { init, step, finish = (accumulator: unknown): unknown => accumulator } = fold ?? {};
  if (typeof init !== 'function' || typeof step !== 'function' || typeof finish !== 'function')
    throw optionError(
      `the aggregate ${show(name)} must be a spec such as 'sum:amount', or { init, step, finish }`,
    );
  const own = (part: string, method: (...values: never[]) => unknown): CheckedFold['init'] =>
    guarded(`${part} of ${show(name)}`, method.bind(fold) as (...values: unknown[]) => unknown);
  return { name, init: own('init', init), step: own('step', step), finish: own('finish', finish) };
}

export interface Folding {
  rows: SortedItems;
  folds: CheckedFold[];
  /** Without keys there is one group, also if it has no rows. */
  hasKeys: boolean;
}

/** Gives a row for each group. */
export type Results = (put: (row: object) => Wait) => Promise<void>;

/** Gives each row to `put` once the folds have taken it, and each group's key and results to `putResults`. */
export async function fold(
  space: Workspace,
  { rows, folds, hasKeys }: Folding,
  put: Put,
  putResults: (row: object) => Wait,
): Promise<void> {
  let current: { key: object; accumulators: unknown[] } | undefined;
  let latest: Place = {};

  function begin(key: object, place: Place): void {
    current = { key, accumulators: folds.map(({ init }) => init(place, key)) };
  }

  function add(item: unknown, place: ItemPlace): Wait {
    const { accumulators } = current!;
    space.checkOpen();
    latest = place;
    for (let i = 0; i < folds.length; i++) accumulators[i] = folds[i].step(place, accumulators[i], item);
    return put(item, place);
  }

  function end(): Wait {
    if (!current) return undefined;
    const { key, accumulators } = current;
    const results = folds.map(({ name, finish }, i) => [name, finish(latest, accumulators[i], key)]);
    return putResults({ ...key, ...Object.fromEntries(results) });
  }

  if (!hasKeys) begin({}, {});
  await rows((item, place, key) =>
    key ? after(end(), () => (begin(key, place), add(item, place))) : add(item, place),
  );
  await end();
}

export function aggregated(
  scope: Scope,
  items: ItemSource,
  grouping: Grouping,
  options: Omit<ObjectOptions, 'isDerived'>,
): Results {
  return (put) => {
    const space = scope.space.branch(grouping.ordering);
    const shapes = new ShapeRegistry();
    const sink = objectSink(space, shapes, (row) => put(row as object));
    return group(space, objectSource(scope, items, shapes, options), sink, grouping);
  };
}

function* valuesIn(spool: Spool): Generator<unknown> {
  for (const frames of spool.batches())
    for (const frame = new FrameReader(frames); frame.next();) yield readValue(frame.from(frame.valueStart));
}

/** No spec can have this name. */
const GROUP_NUMBER = '\0group';

/**
 * The rows go on from the folds to the specs, keyed by their group's number, while the folds' results wait in a
 * spool. So both come in the same order. `names` are those of all the aggregates, in the user's order.
 */
export function foldedAndAggregated(
  scope: Scope,
  folding: Folding,
  options: GroupingOptions,
  names: string[],
): Results {
  return async (put) => {
    const spool = new Spool(scope.space.branch({}));
    const out = new FrameWriter();
    let number = 0;
    function keep(results: object): Wait {
      number++;
      out.beginKey();
      out.beginValue();
      try {
        writeValue(results, out);
      } catch (error) {
        throw Mismatch.reported("a fold's result", error);
      }
      out.endFrame();
      return spool.add(new FrameReader(out.take()).seek(0));
    }
    const by = folding.hasKeys
      ? [{ ...plainField(GROUP_NUMBER, KeyType.Value), compute: () => number }]
      : undefined;
    const grouping = new Grouping({ by, agg: options.agg, locale: options.locale });
    const items: ItemSource = (putRow) => fold(scope.space, folding, putRow, keep);
    const folded = valuesIn(spool);
    try {
      // The folds have counted each row, so none can be set aside any more.
      await aggregated(scope, items, grouping, { ...options, rejects: false })((row) => {
        const own = folded.next().value as object;
        const all: Record<string, unknown> = { ...row, ...own };
        const keys = Object.keys(own).filter((name) => !names.includes(name));
        return put(Object.fromEntries([...keys, ...names].map((name) => [name, all[name]])));
      });
    } finally {
      folded.return(undefined);
      spool.clear();
    }
  };
}
