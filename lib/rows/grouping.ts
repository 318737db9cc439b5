// The steps of a script's chain that group: by aggregates, by the user's folds, or into lazy groups.

import { after, type Wait } from '../base/async.js';
import { optionError, show, usageError } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import type { Place } from '../engine/places.js';
import type { Workspace } from '../engine/workspace.js';
import type { ItemPlace } from '../formats/cells/items.js';
import { objectSink } from '../formats/objects/sink.js';
import { KeyType } from '../kernel/protocol.js';
import { checkKeyOptions, orderOfKeys } from '../keys/collation.js';
import {
  certainNames,
  escapeName,
  type KeyOptions,
  type Keys,
  needsCollator,
  parseGroupKeys,
  parseKeySpecs,
  plainField,
  type Specs,
} from '../keys/key-spec.js';
import { ShapeRegistry } from '../keys/shapes.js';
import { type Aggregate, lastComputed } from '../operators/group/aggregates.js';
import { group } from '../operators/group/group.js';
import { Grouping } from '../operators/group/grouping.js';
import type { Measures } from '../operators/group/totals.js';
import { guarded, type ItemSource, type Put, setAside } from './callbacks.js';
import type { Link, Scope } from './chain.js';
import { isTabular, itemSourceOf, keyed, keyOptionsOf, objectSource, type Relation } from './relation.js';
import {
  checkHooks,
  type GivenKeys,
  type Hooks,
  keysOf,
  type SortedItems,
  sortedItems,
  withLocale,
} from './sorting.js';
import { groupTable } from './tables.js';

export interface AnyFold {
  init(key: object): unknown;
  step(accumulator: unknown, row: unknown): unknown;
  finish?(accumulator: unknown, key: object): unknown;
}

export interface GroupRequest extends KeyOptions, Hooks {
  by?: GivenKeys;
  agg?: Specs | Readonly<Record<string, string | AnyFold>>;
}

export interface GroupsRequest extends KeyOptions, Hooks {
  by: GivenKeys;
  orderBy?: GivenKeys;
}

/** Rows in the order of their groups, and within each by `orderBy` and arrival. */
function groupedItems(
  scope: Scope,
  relation: Relation,
  request: KeyOptions & Hooks,
  by: Keys,
  orderBy?: Keys,
): SortedItems {
  const groupKeys = parseGroupKeys(by, 'by');
  const keys = [...groupKeys, ...(orderBy === undefined ? [] : parseKeySpecs('orderBy', orderBy))];
  const options = withLocale(request, relation, keys);
  return sortedItems(scope, relation, {
    plan: { keys, groupOrder: orderOfKeys(groupKeys, options) },
    options,
    groupKeys,
  });
}

interface Row {
  item: unknown;
  place: ItemPlace;
  key?: object;
}

/** Gives `[key, rows]` for each group. Its rows can be read until the pair has been dealt with. */
function lazyGroups(space: Workspace, items: SortedItems): ItemSource {
  return async (put) => {
    const rows = new Handoff<Row>((putRow) =>
      space.use(() => items((item, place, key) => putRow({ item, place, key }))),
    );
    /** The latest row. A failure stays in it, so that a loop which swallows the error cannot hide it. */
    let latest = rows.next();
    let current: Row | undefined;

    async function* rowsOf(first: Row): AsyncGenerator<unknown> {
      for (
        let row: Row | undefined = first;
        row && (row === first || !row.key);
        row = (await (latest = rows.next())).value
      ) {
        if (current === first) yield row.item;
        if (current !== first)
          throw usageError("a group's rows can be read only until the next group is asked for");
      }
    }

    function once(first: Row): AsyncIterable<unknown> {
      let isRead = false;
      return {
        [Symbol.asyncIterator]() {
          if (isRead) throw usageError("a group's rows can be read only once");
          isRead = true;
          return rowsOf(first);
        },
      };
    }

    try {
      for (let first = (await latest).value; first;) {
        await put([first.key, once((current = first))], first.place);
        current = undefined;
        let row = (await latest).value;
        while (row && (row === first || !row.key)) row = (await (latest = rows.next())).value;
        first = row;
      }
    } finally {
      current = undefined;
      await rows.return();
    }
  };
}

export function groupsBy(request: GroupsRequest): Link<Relation, Relation> {
  const by = keysOf('by', request.by);
  const orderBy = keysOf('orderBy', request.orderBy);
  const keys = [
    ...parseKeySpecs('by', by),
    ...(orderBy === undefined ? [] : parseKeySpecs('orderBy', orderBy)),
  ];
  checkHooks(request);
  checkKeyOptions(keys, request);
  return {
    sorts: 1,
    hints: { names: certainNames(keys) },
    apply: (scope, relation) => ({
      input: relation.input,
      items: lazyGroups(scope.space, groupedItems(scope, relation, request, by, orderBy)),
    }),
  };
}

/** The user's folds, over one group after another. */
class Folding {
  readonly #folds: Record<'init' | 'step' | 'finish', (place: Place, ...values: never[]) => unknown>[];
  readonly #names: string[];
  #accumulators: unknown[] = [];
  #key: object | undefined;
  #place: Place = {};

  constructor(folds: [name: string, AnyFold][]) {
    this.#names = folds.map(([name]) => name);
    this.#folds = folds.map(([name, fold]) => {
      const { init, step, finish = (accumulator: unknown): unknown => accumulator } = fold ?? {};
      if (typeof init !== 'function' || typeof step !== 'function' || typeof finish !== 'function')
        throw optionError(
          `the aggregate ${show(name)} must be a spec such as 'sum:amount', or { init, step, finish }`,
        );
      const own = (
        part: string,
        method: (...values: never[]) => unknown,
      ): ReturnType<typeof guarded<never[]>> => guarded(`${part} of ${show(name)}`, method.bind(fold));
      return { init: own('init', init), step: own('step', step), finish: own('finish', finish) };
    });
  }

  begin(key: object, place: Place): void {
    this.#key = key;
    this.#accumulators = this.#folds.map(({ init }) => init(place, key as never));
  }

  add(item: unknown, place: Place): void {
    this.#place = place;
    // A row that is set aside must count in none of them.
    this.#accumulators = this.#folds.map(({ step }, i) =>
      step(place, this.#accumulators[i] as never, item as never),
    );
  }

  /** The key and the results of the group that was begun, if one was. */
  finish(): object | undefined {
    const key = this.#key;
    this.#key = undefined;
    const resultOf = (i: number): unknown =>
      this.#folds[i].finish(this.#place, this.#accumulators[i] as never, key as never);
    return key && { ...key, ...Object.fromEntries(this.#names.map((name, i) => [name, resultOf(i)])) };
  }
}

/** Gives each row to `put` after the folds have taken it, and each group's results to `putResults`. */
async function fold(
  space: Workspace,
  items: SortedItems,
  folding: Folding,
  put: Put,
  putResults: (results: object) => Wait,
): Promise<void> {
  function add(item: unknown, place: ItemPlace): Wait {
    try {
      folding.add(item, place);
    } catch (error) {
      return setAside(space, error);
    }
    return put(item, place);
  }
  function finish(): Wait {
    const results = folding.finish();
    return results && putResults(results);
  }
  await items((item, place, key) =>
    key ? after(finish(), () => (folding.begin(key, place), add(item, place))) : add(item, place),
  );
  await finish();
}

/** Names that no spec can have. */
const GROUP_NUMBER = '\0group';
const FOLD_RESULTS = '\0folds';

function aggregated(scope: Scope, items: ItemSource, grouping: Grouping, options: KeyOptions): ItemSource {
  return (put) => {
    const space = scope.space.branch(grouping.ordering);
    const shapes = new ShapeRegistry();
    let item = 0;
    const sink = objectSink(space, shapes, (row) => put(row, { item: ++item, once: 'grouped' }));
    return group(space, objectSource(scope, items, shapes, options), sink, grouping, true);
  };
}

/** Specs beside folds: the rows go on to a group of their own, and the last of each brings the folds' results. */
function foldedAndAggregated(
  scope: Scope,
  rows: SortedItems,
  folding: Folding,
  agg: string[],
  options: KeyOptions,
  hasKeys: boolean,
): ItemSource {
  let number = 0;
  let results: object | undefined;
  let latest: object | undefined;
  const items: ItemSource = async (put) => {
    let held: Parameters<Put> | undefined;
    function release(next?: Parameters<Put>): Wait {
      const previous = held;
      held = next;
      return previous && put(...previous);
    }
    await fold(
      scope.space,
      rows,
      folding,
      (...row) => release(row),
      (own) => {
        results = latest = own;
        const wait = release();
        results = undefined;
        number++;
        return wait;
      },
    );
  };
  const by = hasKeys ? [{ ...plainField(GROUP_NUMBER, KeyType.Value), compute: () => number }] : undefined;
  const more = (measures: Measures): Aggregate[] =>
    hasKeys ? [lastComputed(FOLD_RESULTS, () => results, measures)] : [];
  const grouping = new Grouping({ by, agg, locale: options.locale }, more);
  // Without keys there is one group, also if it has no row to bring its results.
  return (put) =>
    aggregated(
      scope,
      items,
      grouping,
      options,
    )((row, place) => put({ [FOLD_RESULTS]: latest, ...(row as object) }, place));
}

function specsOf(agg: GroupRequest['agg']): { specs?: Specs; folds: [string, AnyFold][]; names: string[] } {
  if (typeof agg !== 'object' || agg === null || Array.isArray(agg))
    return { specs: agg as Specs, folds: [], names: [] };
  const entries = Object.entries(agg as Record<string, string | AnyFold>);
  if (entries.length === 0) throw optionError("agg is empty; name an aggregate, as in { rows: 'count' }");
  const specs = entries.flatMap(([name, spec]) =>
    typeof spec === 'string' ? [`${escapeName(name)}=${spec}`] : [],
  );
  return {
    specs: specs.length > 0 ? specs : undefined,
    folds: entries.filter((entry): entry is [string, AnyFold] => typeof entry[1] !== 'string'),
    names: entries.map(([name]) => name),
  };
}

export function groupingBy(request: GroupRequest): Link<Relation, Relation> {
  const by = keysOf('by', request.by);
  const { specs, folds, names } = specsOf(request.agg);
  // Folds count as columns, which must not share a name with another.
  const counted = folds.map(([name]) => `${escapeName(name)}=count`);
  const checked = new Grouping({
    ...request,
    by,
    agg: folds.length > 0 ? [...(specs ?? []), ...counted] : specs,
  });
  const measured = checked.aggregates.flatMap(({ field }) => field ?? []);
  const fields = [...checked.keys, ...measured];
  new Folding(folds);
  checkHooks(request);

  function bySpecs(scope: Scope, relation: Relation): Relation {
    const grouping = new Grouping({ ...withLocale(request, relation, fields), by, agg: specs });
    if (isTabular(relation) && !grouping.keys.some(({ compute }) => compute))
      return groupTable(scope, keyed(scope, relation, [], request), grouping, request);
    return {
      input: relation.input,
      items: aggregated(scope, itemSourceOf(scope, relation), grouping, keyOptionsOf(relation, request)),
    };
  }

  function byFolds(scope: Scope, relation: Relation): ItemSource {
    const folding = new Folding(folds);
    const rows: SortedItems =
      by === undefined ? itemSourceOf(scope, relation) : groupedItems(scope, relation, request, by);
    return async (put) => {
      let item = 0;
      const putGroup = (results: object): Wait => put(results, { item: ++item, once: 'grouped' });
      if (by === undefined) folding.begin({}, {});
      if (!specs) return fold(scope.space, rows, folding, () => {}, putGroup);
      const options = keyOptionsOf(relation, withLocale(request, relation, fields));
      if (!needsCollator(measured)) options.locale = undefined;
      await foldedAndAggregated(
        scope,
        rows,
        folding,
        specs as string[],
        options,
        by !== undefined,
      )((row) => {
        const { [FOLD_RESULTS]: folded, ...others } = row as Record<string, object>;
        const all: Record<string, unknown> = { ...others, ...folded };
        const keys = Object.keys(folded).filter((name) => !names.includes(name));
        return putGroup(Object.fromEntries([...keys, ...names].map((name) => [name, all[name]])));
      });
    };
  }

  return {
    sorts: Number(folds.length > 0 && by !== undefined) + Number(folds.length === 0 || specs !== undefined),
    hints: { names: certainNames(fields) },
    apply: (scope, relation) =>
      folds.length === 0
        ? bySpecs(scope, relation)
        : { input: relation.input, items: byFolds(scope, relation) },
  };
}
