// The columns of a join's output: the left's, then the right's that are not keys.

import { limitError } from '../../base/errors.js';

/** As many as a spreadsheet has. */
const MAX_MEMBERS = 16384;

/** The names of the members that the records of one side have, in the order they were first seen. */
export class MemberNames {
  readonly positions = new Map<string, number>();
  readonly #file: string | undefined;

  constructor(file: string | undefined) {
    this.#file = file;
  }

  get names(): string[] {
    return [...this.positions.keys()];
  }

  add(name: string): void {
    if (this.positions.has(name)) return;
    if (this.positions.size === MAX_MEMBERS) {
      const problem = `the records have more than ${MAX_MEMBERS} different members, and each would be a column`;
      throw limitError(`${problem}; nest those whose names are data`, { file: this.#file });
    }
    this.positions.set(name, this.positions.size);
  }
}

/** The output's name for each right column, or undefined for a key. */
export function rightNames(left: string[], right: string[], keyColumns: number[]): (string | undefined)[] {
  const used = new Set(left);
  const taken = new Set([...left, ...right]);
  return right.map((name, i) => {
    if (keyColumns.includes(i)) return undefined;
    if (used.has(name) && name !== '') while (taken.has(name)) name += '_right';
    taken.add(name);
    used.add(name);
    return name;
  });
}
