// The user's own folds, alone or beside the aggregates of `group`.

import { after, type Wait } from '../base/async.js';
import { Mismatch } from '../base/errors.js';
import { objectSink, type ObjectStream, type Put } from '../cells/object-sink.js';
import { objectSource } from '../cells/object-source.js';
import type { Place } from '../engine/places.js';
import type { RowContext } from '../engine/rows.js';
import { Spool } from '../engine/spool.js';
import type { Workspace } from '../engine/workspace.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import { KeyType } from '../kernel/protocol.js';
import { readValue, writeValue } from '../keys/any.js';
import type { AggregateSpec } from '../operators/group/aggregates.js';
import { group } from '../operators/group/group.js';
import { Grouping } from '../operators/group/grouping.js';
import { afterCallback, type BoundFold } from '../plan/bound.js';
import type { CheckedFold } from '../plan/user-code.js';
import { type Field, fieldOf, resolve } from '../types/field.js';
import { type GroupedRows, isSetAsideFirst } from './groups.js';

interface Folding {
  rows: GroupedRows;
  folds: CheckedFold[];
  /** Without keys there is one group, also if it has no rows. */
  hasKeys: boolean;
}

/** Gives a row for each group. */
type Results = (put: (row: object) => Wait) => Promise<void>;

/** Gives each row to `put` once the folds have taken it, and each group's key and results to `putResults`. */
async function fold(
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

  function add(item: unknown, place: RowContext): Wait {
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

function* valuesIn(spool: Spool): Generator<unknown> {
  for (const frames of spool.batches())
    for (const frame = new FrameReader(frames); frame.next();) yield readValue(frame.from(frame.valueStart));
}

/** No spec can have this name. */
const GROUP_NUMBER = '\0group';

/** Runs an aggregation over objects. */
type Aggregator = (rows: ObjectStream, keys: Field[]) => Results;

/**
 * The rows go on from the folds to the aggregates, keyed by their group's number, while the folds' results wait in a
 * spool. So both come in the same order. `names` are those of both, in the user's order.
 */
function foldedAndAggregated(
  space: Workspace,
  folding: Folding,
  aggregate: Aggregator,
  names: string[],
): Results {
  return async (put) => {
    const spool = new Spool(space.branch({}));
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
    const key = {
      ...fieldOf(GROUP_NUMBER, { kind: 'computed', compute: () => number }),
      type: KeyType.Value,
    };
    const folded = valuesIn(spool);
    try {
      await aggregate(
        (putRow) => fold(space, folding, putRow, keep),
        folding.hasKeys ? [key] : [],
      )((row) => {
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

/** `grouped` is not asked for without keys, since all `rows` are then one group. */
export function foldedRows(
  space: Workspace,
  step: BoundFold,
  grouped: GroupedRows,
  rows: ObjectStream,
): ObjectStream {
  const { folds, names, aggregates, options, reading, input } = step;
  const hasKeys = step.keys.length > 0;
  const oneGroup: GroupedRows = (put) =>
    rows((row, context) => (isSetAsideFirst(space, context) ? undefined : put(row, context)));
  const folding = { rows: hasKeys ? grouped : oneGroup, folds, hasKeys };

  const aggregate: Aggregator = (objects, keys) => (put) => {
    const schema = afterCallback(input.schema);
    const fields = aggregates.map((spec): [AggregateSpec, Field | undefined] => [
      spec,
      spec.field && { ...resolve(schema, spec.field.name), type: spec.field.type, bucket: spec.field.bucket },
    ]);
    const grouping = new Grouping(keys, fields, options);
    // The folds have counted each row, so none can be set aside any more.
    const source = objectSource(space, [objects], schema, { ...reading, rejects: false });
    return group(
      space.branch(grouping.ordering),
      source,
      objectSink(space, (row) => put(row as object), {}),
      grouping,
    );
  };
  const results: Results =
    aggregates.length > 0
      ? foldedAndAggregated(space, folding, aggregate, names)
      : (put) => fold(space, folding, () => {}, put);
  let item = 0;
  return (put) => results((row) => put(row, { item: ++item, once: 'grouped' }));
}
