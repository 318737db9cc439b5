// A group whose keys and aggregates are bound: what its scan measures, and which columns it gives.

import type { Ordering } from '../../engine/workspace.js';
import { KeyType } from '../../kernel/protocol.js';
import type { Reduction } from '../../kernel/tasks.js';
import { type Bucket, SECONDS_PER_DAY, suffixOf } from '../../keys/buckets.js';
import { orderOfKeys, wholeKeyOrder } from '../../keys/collation.js';
import type { KeySpec } from '../../keys/key-spec.js';
import type { KeyOptions } from '../../keys/notation.js';
import type { Order } from '../../keys/type.js';
import { type DataType, NUM, TEXT } from '../../types/data-type.js';
import { type Field, labelOf } from '../../types/field.js';
import { type Column, inOrder, renamed } from '../../types/schema.js';
import { type Aggregate, aggregateOf, type AggregateSpec } from './aggregates.js';
import { Measures } from './totals.js';

/** A bucket has its field's name, unless another key has that field too. */
export function nameOfKey({ name, bucket }: KeySpec, keys: { name: string }[]): string {
  const isShared = keys.filter((key) => key.name === name).length > 1;
  return isShared && bucket ? `${name}_${suffixOf(bucket)}` : name;
}

function typeOfBucket({ type, width }: Bucket): DataType {
  if (type === KeyType.Bin) return NUM;
  return width && width.units % SECONDS_PER_DAY === 0 ? { kind: 'date' } : TEXT;
}

/** The column that shows a key. A whole column keeps its name as the input has it. */
export function columnOfKey(key: Field, keys: Field[]): Column {
  const name = nameOfKey(key, keys);
  const { column } = key;
  if (!key.bucket) return column;
  const own = name === key.name ? column : renamed(column, name);
  return {
    ...own,
    type: typeOfBucket(key.bucket),
    origin: 'guessed',
    parsing: undefined,
    guess: undefined,
    notation: { timeZone: column.notation?.timeZone },
  };
}

export class Grouping {
  readonly keys: Field[];
  readonly aggregates: Aggregate[];
  readonly measures: Measures;
  readonly reduction: Reduction;
  /** Of the groups, unless the bytes of their keys give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;

  /** `names` are for an operator that reads the rows itself. They must start with one for each key. */
  constructor(
    keys: Field[],
    aggregates: [AggregateSpec, Field | undefined][],
    options: KeyOptions,
    names = keys.map(labelOf),
  ) {
    this.keys = keys;
    this.measures = new Measures(names);
    this.aggregates = aggregates.map(([spec, field]) => aggregateOf(spec, field, this.measures, options));
    this.reduction = { summary: this.measures.layout };
    this.keyOrder = orderOfKeys(keys, options);
    // The bytes after a group's key order its summaries and tallies.
    this.ordering = { order: this.keyOrder && wholeKeyOrder(this.keyOrder, true) };
  }

  /** For each column, the field whose values it picks from, if any. */
  get fields(): (Field | undefined)[] {
    return [...this.keys, ...this.aggregates.map(({ picksFrom }) => picksFrom)];
  }

  /** The keys, and then the aggregates. */
  get columns(): Column[] {
    const { keys, aggregates } = this;
    return inOrder([
      ...keys.map((key) => columnOfKey(key, keys)),
      ...aggregates.map(({ column }) => column()),
    ]);
  }
}
