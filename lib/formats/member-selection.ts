import { Mismatch } from '../base/errors.js';
import { ObjectBuilder } from '../keys/layouts.js';
import { valueAt } from '../keys/paths.js';
import { ExpectedMembers } from '../types/members.js';
import { parseSelect, type Selected } from '../types/names.js';
import type { FileFormat, Formatter } from './format.js';
import type { WriteOptions } from './options.js';

/** Picks and renames the members of items. */
export class MemberSelection {
  readonly names: string[];
  readonly #expected: ExpectedMembers;
  readonly #builder: ObjectBuilder<object>;

  constructor(selected: Selected[]) {
    this.names = selected.map(({ field, alias = field }) => alias);
    const { unseen } = (this.#expected = new ExpectedMembers(selected.map(({ field }) => field)));
    this.#builder = new ObjectBuilder(
      this.names,
      selected.map(({ field }) => (item) => {
        const value = valueAt(item, field);
        if (value !== undefined && unseen.size > 0) unseen.delete(field);
        return value ?? null;
      }),
    );
  }

  pick(item: unknown): object {
    if (typeof item !== 'object' || item === null) throw new Mismatch('an object to select from', item);
    this.#expected.note(item);
    return this.#builder.build(item);
  }

  /** Throws if a member was in none of the items. */
  finish(): void {
    this.#expected.finish();
  }
}

/** The format must have a formatter. */
export function createFormatter({ formatter: create }: FileFormat, options: WriteOptions): Formatter {
  if (options.select === undefined) return create!(options);
  const selection = new MemberSelection(parseSelect(options.select));
  const formatter = create!({ ...options, columns: selection.names });
  return {
    format: (item) => formatter.format(selection.pick(item)),
    flush: formatter.flush,
    end: () => (selection.finish(), formatter.end()),
  };
}
