// The steps of a script's chain that group: by aggregates, by the user's folds, or into lazy groups.

import { optionError, usageError } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import type { Workspace } from '../engine/workspace.js';
import type { ItemPlace } from '../formats/cells/items.js';
import { checkKeyOptions, orderOfKeys } from '../keys/collation.js';
import {
  certainNames,
  escapeName,
  type KeyOptions,
  type Keys,
  needsCollator,
  parseGroupKeys,
  parseKeySpecs,
  type Specs,
} from '../keys/key-spec.js';
import { Grouping } from '../operators/group/grouping.js';
import { isSetAsideFirst, type ItemSource } from './callbacks.js';
import type { Link, Scope } from './chain.js';
import { aggregated, type AnyFold, checkedFold, fold, foldedAndAggregated, type Results } from './folds.js';
import { isTabular, itemSourceOf, keyed, keyOptionsOf, type Relation } from './relation.js';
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

interface SortedRow {
  item: unknown;
  place: ItemPlace;
  key?: object;
}

/** A class without members, so that writing or sorting it is an error, and does not give `{}`. */
class GroupRows implements AsyncIterable<unknown> {
  #open: (() => AsyncIterator<unknown>) | undefined;

  constructor(open: () => AsyncIterator<unknown>) {
    this.#open = open;
  }

  [Symbol.asyncIterator](): AsyncIterator<unknown> {
    const open = this.#open;
    if (!open) throw usageError("a group's rows can be read only once");
    this.#open = undefined;
    return open();
  }
}

/** Gives `[key, rows]` for each group. Its rows can be read until the pair has been dealt with. */
function lazyGroups(space: Workspace, items: SortedItems): ItemSource {
  return async (put) => {
    const rows = new Handoff<SortedRow>((putRow) =>
      space.use(() => items((item, place, key) => putRow({ item, place, key }))),
    );
    /** The latest row. A failure stays in it, so that a loop which swallows the error cannot hide it. */
    let latest = rows.next();
    /** The first row of the group that may be read. */
    let current: SortedRow | undefined;
    const isOf = (first: SortedRow, row?: SortedRow): row is SortedRow =>
      row === first || (!!row && !row.key);

    async function* rowsOf(first: SortedRow): AsyncGenerator<unknown> {
      for (
        let row: SortedRow | undefined = first;
        isOf(first, row);
        row = (await (latest = rows.next())).value
      ) {
        if (current === first) yield row.item;
        if (current !== first)
          throw usageError("a group's rows can be read only until the next group is asked for");
      }
    }

    try {
      for (let first; (first = (await latest).value);) {
        current = first;
        await put([first.key, new GroupRows(rowsOf.bind(undefined, first))], first.place);
        current = undefined;
        while (isOf(first, (await latest).value)) latest = rows.next();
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

/** Without keys, all rows are one group, and need no sort. */
function oneGroup(space: Workspace, items: ItemSource): SortedItems {
  return (put) => items((item, place) => (isSetAsideFirst(space, place) ? undefined : put(item, place)));
}

function numbered(results: Results): ItemSource {
  let item = 0;
  return (put) => results((row) => put(row, { item: ++item, once: 'grouped' }));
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
  const { specs, folds: given, names } = specsOf(request.agg);
  const folds = given.map(([name, fold]) => checkedFold(name, fold));
  // Folds count as columns, which must not share a name with another.
  const counted = folds.map(({ name }) => `${escapeName(name)}=count`);
  const checked = new Grouping({
    ...request,
    by,
    agg: folds.length > 0 ? [...(specs ?? []), ...counted] : specs,
  });
  const measured = checked.aggregates.flatMap(({ field }) => field ?? []);
  const fields = [...checked.keys, ...measured];
  checkHooks(request);

  function bySpecs(scope: Scope, relation: Relation): Relation {
    const grouping = new Grouping({ ...withLocale(request, relation, fields), by, agg: specs });
    if (isTabular(relation) && !grouping.keys.some(({ compute }) => compute))
      return groupTable(scope, keyed(scope, relation, [], request), grouping, request);
    const results = aggregated(
      scope,
      itemSourceOf(scope, relation),
      grouping,
      keyOptionsOf(relation, request),
    );
    return { input: relation.input, items: numbered(results) };
  }

  function byFolds(scope: Scope, relation: Relation): Relation {
    const rows =
      by === undefined
        ? oneGroup(scope.space, itemSourceOf(scope, relation))
        : groupedItems(scope, relation, request, by);
    const folding = { rows, folds, hasKeys: by !== undefined };
    const options = keyOptionsOf(relation, withLocale(request, relation, measured));
    const results: Results = specs
      ? foldedAndAggregated(
          scope,
          folding,
          { ...options, locale: needsCollator(measured) ? options.locale : undefined, agg: specs },
          names,
        )
      : (put) => fold(scope.space, folding, () => {}, put);
    return { input: relation.input, items: numbered(results) };
  }

  return {
    sorts: Number(folds.length > 0 && by !== undefined) + Number(folds.length === 0 || specs !== undefined),
    hints: { names: certainNames(fields) },
    apply: folds.length === 0 ? bySpecs : byFolds,
  };
}
