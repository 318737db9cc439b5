// The steps of a script's chain that sort, on rows in the kernel or on items.

import { shareEventLoop, type Wait } from '../base/async.js';
import { optionError, show } from '../base/errors.js';
import { checkFunction } from '../base/options.js';
import type { Place } from '../engine/places.js';
import type { RowSource, Table } from '../engine/rows.js';
import { type ItemPlace, rowReader } from '../formats/cells/items.js';
import { misfitError, valueOfCell } from '../formats/cells/values.js';
import { columnsNamed } from '../formats/columns.js';
import { eachRow } from '../formats/objects/sink.js';
import { type ObjectOptions, ObjectSource } from '../formats/objects/source.js';
import { allColumns } from '../formats/text/order.js';
import type { CellReader } from '../kernel/frames.js';
import { CellKind, KeyType, Payload } from '../kernel/protocol.js';
import type { Span } from '../kernel/tasks.js';
import { checkKeyOptions, orderOfKeys } from '../keys/collation.js';
import {
  bucketOf,
  certainNames,
  type KeyOptions,
  type Keys,
  type KeySpec,
  needsCollator,
  parseGroupKeys,
  parseKeySpecs,
  plainField,
  reversed,
  settleNames,
  spellingOf,
} from '../keys/key-spec.js';
import { seedOf, type ShuffleOptions, withRanks } from '../keys/random.js';
import { ShapeRegistry } from '../keys/shapes.js';
import { nameOfKey } from '../operators/group/grouping.js';
import { type Selection, selector, sortIntoRuns, type SortPlan, writeMerged } from '../operators/sort.js';
import { groupsOf } from '../operators/top.js';
import { type Callback, guarded, isSetAsideFirst } from './callbacks.js';
import type { Link, Scope } from './chain.js';
import { isTabular, itemSourceOf, keyed, keyOptionsOf, objectSource, type Relation } from './relation.js';
import type { RowKeys } from './specs.js';
import { rowSourceOf, sortTable } from './tables.js';

/** Keys as a script gives them: specs and functions. */
export type GivenKeys = RowKeys<never>;

/** Functions are named `key`, `key2` and so on. */
export function keysOf(name: string, given: GivenKeys): Keys;
export function keysOf(name: string, given: GivenKeys | undefined): Keys | undefined;
export function keysOf(name: string, given: GivenKeys | undefined): Keys | undefined {
  if (given === undefined || typeof given === 'string') return given;
  let count = 0;
  return [given].flat().map((key) => {
    if (typeof key === 'string') return key;
    const descending = typeof key !== 'function';
    if (descending && key?.descending !== true)
      throw optionError(`${name} takes names, functions and desc(function), but has ${show(key)}`);
    if (!descending && key.length > 1)
      throw optionError(`${name} takes a function that gives a row's key, and not a comparator`);
    const call = guarded(`a function of ${name}`, (descending ? key.key : key) as Callback);
    const field = plainField(++count > 1 ? `key${count}` : 'key', KeyType.Value);
    return { ...field, descending, compute: (row, place) => call(place, row) };
  });
}

/** How items that are not plain data pass through a sort. */
export interface Hooks {
  encode?: Callback;
  decode?: Callback;
}

export function checkHooks({ encode, decode }: Hooks): void {
  if (encode && !decode) throw optionError('encode needs decode, to make each row again');
  if (encode !== undefined) checkFunction('encode', encode);
  if (decode !== undefined) checkFunction('decode', decode);
}

/** Gives each row as an item. `key` comes with the first of each group. */
export type SortedItems = (put: (item: unknown, place: ItemPlace, key?: object) => Wait) => Promise<void>;

export interface ItemSort {
  plan: SortPlan;
  options: KeyOptions & Hooks;
  /** The first of the keys, which are a group. */
  groupKeys?: KeySpec[];
}

/** Gives the fields that spell a group's key, and a reader of their cells. */
function keyReader(
  source: RowSource,
  keys: KeySpec[],
  options: KeyOptions,
): [KeySpec[], (frame: CellReader, place: Place) => object] {
  const { sparse } = source.table;
  if (!sparse)
    settleNames(
      keys,
      (name) =>
        columnsNamed(
          source.table.columns.map((each) => each.name),
          name,
        ).length > 0,
    );
  const columns = keys.map(({ name, type }) =>
    sparse || bucketOf(type) ? undefined : source.columnOf(name),
  );
  const fields = keys.map((key, i) => ({ ...spellingOf(key), readAs: columns[i]?.type?.() }));
  function memberOf(frame: CellReader, place: Place, i: number): [string, unknown] {
    const name = columns[i]?.name ?? nameOfKey(keys[i], keys);
    frame.nextCell();
    if (frame.cellKind === CellKind.Misfit) throw misfitError(frame, name, options, place);
    return [
      name,
      source instanceof ObjectSource ? source.itemOf(frame) : valueOfCell(frame, fields[i].readAs),
    ];
  }
  return [fields, (frame, place) => Object.fromEntries(keys.map((_, i) => memberOf(frame, place, i)))];
}

/** Rows of files go through the sort as cells, and become items only after it. */
export function sortedItems(
  scope: Scope,
  relation: Relation,
  { plan, options, groupKeys }: ItemSort,
): SortedItems {
  const keys = plan.keys ?? [];
  const { encode, decode } = options;
  const spelled = keyOptionsOf(relation, options);
  async function open(): Promise<RowSource> {
    if (isTabular(relation) && !decode && !groupKeys?.some(({ compute }) => compute))
      return rowSourceOf(scope, keyed(scope, relation, keys, options), options);
    const encoded = encode && guarded('encode', encode);
    const store: ObjectOptions['store'] = encoded && ((item, place) => encoded(place, item));
    return objectSource(scope, itemSourceOf(scope, relation), new ShapeRegistry(), { ...spelled, store });
  }
  return async (put) => {
    const source = await open();
    const space = scope.space.branch({ order: withRanks(orderOfKeys(keys, options), plan.shuffles) });
    const reader = rowReader(space, source, spelled);
    const decoded = decode && guarded('decode', decode);
    const [keyFields, keyOf] = keyReader(source, groupKeys ?? [], spelled);
    const request = { payload: Payload.None, fields: [...reader.fields, ...keyFields], needsUtf8: true };
    const runs = await sortIntoRuns(space, source, request, plan);
    const cursor = groupsOf(plan.groupOrder);
    /** Whether the next row that is given is its group's first. */
    let owesKey = false;
    function putRow(frame: CellReader): Wait {
      const item = reader.read(frame);
      const { place } = reader;
      if (groupKeys && isSetAsideFirst(space, place)) return undefined;
      const key = owesKey ? keyOf(frame, place) : undefined;
      owesKey = false;
      return put(decoded ? decoded(place, item) : item, place, key);
    }
    async function addGroups(rows: Span): Promise<void> {
      for (cursor.load(space.kernel.heap.slice(rows)); cursor.next();) {
        owesKey ||= cursor.beginsGroup;
        if (cursor.beginsGroup) cursor.enter();
        const wait = putRow(cursor.frame) ?? shareEventLoop();
        if (wait) await wait;
      }
    }
    const writer = eachRow(space, putRow);
    await writeMerged(space, runs, plan, groupKeys ? { ...writer, add: addGroups } : writer);
  };
}

export interface SortRequest extends KeyOptions, Hooks, ShuffleOptions, Omit<Selection, 'per'> {
  by?: GivenKeys;
  per?: GivenKeys;
  reverse?: boolean;
}

/** A locale that was given to `read` applies to the steps that have such keys. */
export function withLocale<Options extends KeyOptions>(
  options: Options,
  { input }: Relation,
  keys: KeySpec[],
): Options {
  return needsCollator(keys)
    ? { ...options, locale: options.locale ?? input?.source.files.options.locale }
    : options;
}

/** The keys of a sort without `by`. CSV is ordered by all its columns, and anything else by the item itself. */
function defaultKeys(relation: Relation, table: Table | undefined): KeySpec[] {
  if (table && !table.sparse) return allColumns(table);
  // Lines are in byte order, which puts an empty one first.
  const nullsFirst = relation.open !== undefined;
  return [
    { ...plainField('the row of a sort without by', KeyType.Value), nullsFirst, compute: (row) => row },
  ];
}

export function sorting(request: SortRequest): Link<Relation, Relation> {
  const { unique, keep, reverse = false, shuffle: shuffles } = request;
  const per = keysOf('per', request.per);
  const by = keysOf('by', request.by);
  /** Reading settles their names, so each run has its own. */
  const parse = (): KeySpec[][] => [parseGroupKeys(per), by === undefined ? [] : parseKeySpecs('by', by)];
  selector({ ...request, per });
  seedOf(request);
  checkHooks(request);
  checkKeyOptions(parse().flat(), request);

  async function apply(scope: Scope, given: Relation): Promise<Relation> {
    const [groupKeys, own] = parse();
    let relation = given;
    if ((by ?? per) === undefined && !shuffles) {
      const opened = isTabular(given) ? await given.open() : undefined;
      if (opened) relation = { input: given.input!, open: async () => opened };
      own.push(...defaultKeys(relation, opened?.table));
    }
    const keys = [...groupKeys, ...own.map((key) => (reverse ? reversed(key) : key))];
    const options = withLocale(request, relation, keys);
    const groupOrder = orderOfKeys(groupKeys, options);
    const seed = seedOf(request);

    function sorted(limit: number | undefined): Relation {
      const plan = { keys, groupOrder, unique, keep, limit, per, seed, shuffles };
      const items = sortedItems(scope, relation, { plan, options });
      const limited = per
        ? undefined
        : (count: number): Relation => sorted(Math.min(count, limit ?? Infinity));
      if (!relation.open || options.decode)
        return { ...(!relation.open && relation), open: undefined, input: relation.input, items, limited };
      const ordering = { order: withRanks(orderOfKeys(keys, options), shuffles) };
      return {
        ...sortTable(scope, keyed(scope, relation, keys, options), ordering, plan, options),
        items,
        limited,
      };
    }
    return sorted(request.limit);
  }
  return { sorts: 1, hints: { names: certainNames(parse().flat()), keepsTitles: true }, apply };
}
