// Joins two streams of objects.

import { ByteReader, cloneBytes } from '../../base/bytes.js';
import { Intake } from '../../engine/intake.js';
import type { Workspace } from '../../engine/workspace.js';
import type { EncodedItems, ItemLayout } from '../../formats/objects/encoder.js';
import type { CellReader } from '../../kernel/frames.js';
import { readValue } from '../../keys/any.js';
import type { KeyOptions } from '../../keys/key-spec.js';
import { valueAt } from '../../keys/paths.js';
import { Mismatch } from '../../keys/type.js';
import type { Put } from '../each-frame.js';
import { feedItems } from '../feed.js';
import { MemberNames, rightNames } from './columns.js';
import type { Joining } from './joining.js';
import { match } from './match.js';

/** Makes new members each time, so that no two outputs share an object. */
type Half = () => [name: string, value: unknown][];

function copyOf({ bytes, valueStart, end }: CellReader): () => object {
  const encoded = cloneBytes(bytes.subarray(valueStart, end));
  return () => readValue(new ByteReader(encoded)) as object;
}

function noting(members: MemberNames): ItemLayout['inspect'] {
  return (item) => {
    if (typeof item !== 'object' || item === null || Symbol.iterator in item)
      throw new Mismatch('an object with named members', item);
    for (const name of Object.keys(item)) members.add(name);
  };
}

export class ItemJoin {
  /** How each side's items are to be encoded. */
  readonly left: ItemLayout;
  readonly right: ItemLayout;
  readonly #joining: Joining;
  readonly #leftMembers = new MemberNames('left');
  readonly #rightMembers = new MemberNames('right');

  constructor(joining: Joining) {
    const { left, right, filters } = joining;
    this.#joining = joining;
    this.left = filters ? left : { ...left, inspect: noting(this.#leftMembers) };
    this.right = filters ? { ...right, values: [] } : { ...right, inspect: noting(this.#rightMembers) };
  }

  async run(
    space: Workspace,
    left: AsyncIterable<EncodedItems>,
    right: AsyncIterable<EncodedItems>,
    options: KeyOptions,
    put: Put<unknown>,
  ): Promise<void> {
    const joining = this.#joining;
    const intake = new Intake(space);
    await feedItems(space, left, intake, { ...options, ...this.left, name: 'left' });
    await feedItems(space, right, intake, { ...options, ...this.right, name: 'right' });
    const runs = await intake.finish();

    const leftKeys = joining.left.keys.map(({ name }) => name);
    const rightKeys = joining.right.keys.map(({ name }) => name);
    const leftColumns = [...new Set([...this.#leftMembers.names, ...leftKeys])];
    const { names, positions } = this.#rightMembers;
    const others = rightNames(
      leftColumns,
      names,
      rightKeys.map((name) => positions.get(name) ?? -1),
    );
    const nulls = others.flatMap((name): ReturnType<Half> => (name === undefined ? [] : [[name, null]]));
    await match<() => object, Half>(space, runs, joining, {
      left: copyOf,
      right(frame) {
        const item = copyOf(frame);
        return () =>
          Object.entries(item()).flatMap(([member, value]): ReturnType<Half> => {
            const name = others[positions.get(member)!];
            return name === undefined ? [] : [[name, value]];
          });
      },
      leftFor(frame) {
        const item = copyOf(frame)();
        const valueOf = (name: string): unknown =>
          leftKeys.includes(name) ? (valueAt(item, rightKeys[leftKeys.indexOf(name)]) ?? null) : null;
        return () => Object.fromEntries(leftColumns.map((name) => [name, valueOf(name)]));
      },
      noRight: () => nulls,
      put: (first, second) =>
        put(joining.filters ? first() : Object.fromEntries([...Object.entries(first()), ...second()])),
    });
  }
}
