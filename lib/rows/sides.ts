// The steps of a script's chain that take a second one: join and diff.

import type { RowSink, RowSource } from '../engine/rows.js';
import type { Ordering, Workspace } from '../engine/workspace.js';
import { certainNames, type KeyOptions, type KeySpec } from '../keys/key-spec.js';
import type { Chain, Hints, Link, Scope } from './chain.js';
import { type GivenKeys, keysOf, withLocale } from './sorting.js';
import { Joining, type JoiningOptions, type JoinKind } from '../operators/join/joining.js';
import type { Place } from '../engine/places.js';
import { cellSource } from '../formats/cells/source.js';
import { openFiles } from '../formats/files.js';
import { objectSink } from '../formats/objects/sink.js';
import { ShapeRegistry } from '../keys/shapes.js';
import { diff } from '../operators/diff/diff.js';
import { Diffing } from '../operators/diff/diffing.js';
import { joinRows } from '../operators/join/join.js';
import type { ItemSource } from './callbacks.js';
import { isTabular, itemSourceOf, keyed, keyOptionsOf, objectSource, type Relation } from './relation.js';
import { diffTables, joinTables, type TableRows } from './tables.js';

interface Sided {
  /** Each side's keys. */
  keys: KeySpec[][];
  ordering: Ordering;
  /** Nothing if the rows must be objects, even where both sides are files. */
  onTables?(scope: Scope, sides: [TableRows, TableRows]): TableRows;
  onObjects(space: Workspace, sides: RowSource[], sink: RowSink): Promise<void>;
}

/** `plan` checks the options, and is called again for each run. Rows become objects unless both sides are files. */
function sided(
  right: Chain<Relation>,
  request: KeyOptions,
  once: Place['once'],
  plan: (options: KeyOptions) => Sided,
): Link<Relation, Relation> {
  const { keys } = plan(request);
  const hintsOf = (side: number): Hints => ({ names: certainNames(keys[side]) });

  async function apply(scope: Scope, left: Relation): Promise<Relation> {
    const other = await right.open(scope, hintsOf(1));
    const { ordering, onTables, onObjects } = plan(withLocale(request, left, keys[0]));
    if (onTables && isTabular(left) && isTabular(other))
      return onTables(scope, [keyed(scope, left, keys[0], request), keyed(scope, other, keys[1], request)]);
    const items: ItemSource = (put) => {
      const space = scope.space.branch(ordering);
      const shapes = new ShapeRegistry();
      const sides = [left, other].map((side) =>
        objectSource(scope, itemSourceOf(scope, side), shapes, keyOptionsOf(side, request)),
      );
      return onObjects(
        space,
        sides,
        objectSink(space, shapes, (item, place) => put(item, { ...place, once }), true),
      );
    };
    return { input: left.input, items, isPartial: true };
  }
  return { sorts: 1, hints: hintsOf(0), joined: right, apply };
}

export interface DiffRequest extends KeyOptions {
  on?: GivenKeys;
}

export interface JoinRequest extends KeyOptions, Pick<JoiningOptions, 'how'>, Pick<JoinKind, 'keepOrder'> {
  on?: GivenKeys;
  asof?: GivenKeys;
}

export function joiningWith(right: Chain<Relation>, request: JoinRequest): Link<Relation, Relation> {
  const { how, keepOrder } = request;
  const [on, asof] = [keysOf('on', request.on), keysOf('asof', request.asof)];
  return sided(right, request, 'joined', (options) => {
    const joining = new Joining({ ...options, on, how }, { keepOrder, asof });
    return {
      keys: [joining.left.keys, joining.right.keys],
      ordering: joining.ordering,
      onTables: joining.left.keys.some(({ compute }) => compute)
        ? undefined
        : (scope, sides) => joinTables(scope, sides, joining, request),
      onObjects: (space, [left, other], sink) => joinRows(space, left, other, sink, joining),
    };
  });
}

export function diffingWith(current: Chain<Relation>, request: DiffRequest): Link<Relation, Relation> {
  const on = keysOf('on', request.on);
  return sided(current, request, 'compared', (options) => {
    const diffing = new Diffing({ ...options, on });
    return {
      keys: [diffing.on.map(([old]) => old), diffing.on.map(([, key]) => key)],
      ordering: diffing.ordering,
      onTables: (scope, sides) => diffTables(scope, sides, diffing, request),
      async onObjects(space, sides, sink) {
        const noFiles = await openFiles(space, [], {});
        await diff(space, sides, sink, diffing, (feed) => cellSource(space, feed, noFiles));
      },
    };
  });
}
