// The columns of rows that name their own members, as those rows are read.

import { type ErrorDetails, inputError, limitError, show } from '../base/errors.js';
import { listColumns } from '../keys/key-spec.js';
import { type Column, columnNamed, type MemberTraits, type Schema } from './schema.js';

/** How many rows settle what the columns of a stream are called. */
export const EARLY_ROWS = 1000;

/** As many as a spreadsheet has. */
export const MAX_MEMBERS = 16384;

/** An open schema, whose columns are in the order in which they were first seen. */
export class Members implements Schema {
  readonly columns: Column[] = [];
  readonly open: MemberTraits;
  readonly place: ErrorDetails | undefined;
  /** What was known before any row was read. */
  readonly known: Schema;
  headerless = false;
  /** The reader counts each row before it adds that row's members. */
  rows = 0;
  /** The columns that were known before any row was read. They join `columns` once a row has them. */
  readonly #expected: Map<string, Column>;
  readonly #seen = new Map<string, Column>();

  constructor(known: Schema) {
    const { columns, open, place } = (this.known = known);
    this.#expected = new Map(columns.map((column) => [column.name, column]));
    this.open = open!;
    this.place = place;
  }

  isExpected(name: string): boolean {
    return this.#expected.has(name);
  }

  /** Adds the member if it is new. `key` tells it from the others, should its name have lost bytes in decoding. */
  columnFor(name: string, key = name): Column {
    return this.#seen.get(key) ?? this.#add(name, key);
  }

  #add(name: string, key: string): Column {
    const position = this.columns.length;
    if (position === MAX_MEMBERS) {
      const problem = `the records have more than ${MAX_MEMBERS} different members, and each would be a column`;
      throw limitError(problem, {
        ...this.place,
        advice: 'leave out those whose names are data, or keep them in one nested value',
      });
    }
    const column = {
      ...(this.#expected.get(name) ?? { ...columnNamed(name, 0), ...this.open }),
      position,
      isLate: this.rows > EARLY_ROWS,
    };
    if (key !== name) column.bytes = key;
    this.#seen.set(key, column);
    return (this.columns[position] = column);
  }
}

/** The schema to resolve names against. */
export function knownOf(schema: Schema): Schema {
  return schema instanceof Members ? schema.known : schema;
}

/** The members that some row must have, since only the rows of an open schema show a misspelt name. */
export class ExpectedMembers {
  readonly unseen: Set<string>;
  #first: string[] | undefined;

  constructor(names: string[]) {
    this.unseen = new Set(names);
  }

  /** Takes each row, of which the first is named in the message. */
  note(row: object): void {
    this.#first ??= Object.keys(row);
  }

  readonly finish = (): void => {
    const [field] = this.unseen;
    if (field === undefined || !this.#first) return;
    const isPath = this.#first.some((member) => field.startsWith(`${member}.`));
    throw inputError(`no item has the member ${show(field)}`, {
      field,
      advice: `the first has ${listColumns(this.#first)}${isPath ? '; flatten the rows to make members of their paths' : ''}`,
    });
  };
}
