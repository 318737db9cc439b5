// The options of a group, checked and turned into what its scan measures.

import { optionError, show } from '../../base/errors.js';
import type { RowShape } from '../../engine/rows.js';
import type { Ordering } from '../../engine/workspace.js';
import type { Reduction } from '../../kernel/tasks.js';
import { checkKeyOptions, orderOfKeys, wholeKeyOrder } from '../../keys/collation.js';
import {
  bucketOf,
  type KeyOptions,
  type Keys,
  type KeySpec,
  listSpecs,
  parseKeySpecs,
  type Specs,
} from '../../keys/key-spec.js';
import type { Order } from '../../keys/type.js';
import { type Aggregate, parseAggregate } from './aggregates.js';
import { Measures } from './totals.js';

/** A tally's tag must be able to number their fields. */
const MAX_AGGREGATES = 20_000;

export interface GroupingOptions extends KeyOptions {
  /** Named keys, such as `['city', 'ts:day']`. Without it, all records are one group. */
  by?: Specs | undefined;
  /** Such as `['count', 'sum:amount', 'p95:delay', 'latest=max:ts:date']`. `count` by default. */
  agg?: Specs | undefined;
}

type KeyedOptions = Omit<GroupingOptions, 'by'> & { by?: Keys };

/** A time bucket has its field's name, unless another key has that field too. */
export function nameOfKey({ name, type }: KeySpec, keys: KeySpec[]): string {
  const isShared = keys.filter((key) => key.name === name).length > 1;
  return isShared && bucketOf(type) ? `${name}_${bucketOf(type)}` : name;
}

/** What the options of a group ask for, whatever the records come as. */
export class Grouping {
  readonly keys: KeySpec[];
  readonly aggregates: Aggregate[];
  readonly measures: Measures;
  readonly reduction: Reduction;
  /** Of the groups, unless the bytes of their keys give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  readonly #options: KeyedOptions;

  constructor(options: KeyedOptions, source?: RowShape) {
    this.#options = options;
    const { by, agg = 'count' } = options;
    const keys = (this.keys = by === undefined ? [] : parseKeySpecs('by', by));
    const specs = listSpecs('agg', agg);
    if (keys.length + specs.length > MAX_AGGREGATES)
      throw optionError(
        `a group may have ${MAX_AGGREGATES} keys and aggregates, but has ${keys.length + specs.length}`,
      );
    this.measures = new Measures(keys);
    this.aggregates = specs.map((spec) => parseAggregate(spec, this.measures, options, source));
    this.reduction = { summary: this.measures.layout };
    checkKeyOptions([...keys, ...this.aggregates.flatMap(({ field }) => field ?? [])], options);
    this.keyOrder = orderOfKeys(keys, options);
    // The bytes after a group's key order its summaries and tallies.
    this.ordering = { order: this.keyOrder && wholeKeyOrder(this.keyOrder, true) };
    const names = [...keys.map((key) => nameOfKey(key, keys)), ...this.aggregates.map(({ name }) => name)];
    const seen = new Set<string>();
    const repeated = names.find((name) => seen.has(name) || !seen.add(name));
    if (repeated !== undefined) {
      throw optionError(`two columns would be named ${show(repeated)}; name an aggregate, as in rows=count`);
    }
  }

  /** The same, but `min` and `max` without a type have that of the source's schema. */
  typedBy(source: RowShape): Grouping {
    return source.table.columns.some(({ declared }) => declared) ? new Grouping(this.#options, source) : this;
  }
}
