import { inputError, Mismatch, show } from '../base/errors.js';
import { listColumns } from '../keys/key-spec.js';
import { valueAt } from '../keys/paths.js';
import { parseSelect, type Selected } from '../types/names.js';
import type { FileFormat, Formatter } from './format.js';
import type { WriteOptions } from './options.js';

/** Picks and renames the members of items. */
export class MemberSelection {
  readonly names: string[];
  readonly #selected: Selected[];
  readonly #unseen: Set<string>;
  #firstMembers: string[] | undefined;

  constructor(selected: Selected[]) {
    this.names = selected.map(({ field, alias = field }) => alias);
    this.#selected = selected;
    this.#unseen = new Set(selected.map(({ field }) => field));
  }

  pick(item: unknown): object {
    if (typeof item !== 'object' || item === null) throw new Mismatch('an object to select from', item);
    this.#firstMembers ??= Object.keys(item);
    return Object.fromEntries(
      this.#selected.map(({ field, alias = field }) => {
        const value = valueAt(item, field);
        if (value !== undefined) this.#unseen.delete(field);
        return [alias, value ?? null];
      }),
    );
  }

  /** Throws if a member was in none of the items. */
  finish(): void {
    const [field] = this.#unseen;
    if (field === undefined || !this.#firstMembers) return;
    const advice = `the first has ${listColumns(this.#firstMembers)}`;
    throw inputError(`no item has the member ${show(field)}`, { field, advice });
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
