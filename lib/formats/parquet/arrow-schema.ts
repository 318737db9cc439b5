// The Arrow schema that pyarrow and Polars keep in a file's metadata, for the types that Parquet lacks.

import type { KeyValue } from 'hyparquet';

/** The numbers of members, from Arrow's Message.fbs and Schema.fbs. */
const MESSAGE_HEADER = 2;
const SCHEMA_FIELDS = 1;
const FIELD_DICTIONARY = 4;
const FIELD_CHILDREN = 5;

/** A message is a FlatBuffer after its length, which newer writers put after four bytes of ones. */
function hasDictionary(message: Buffer): boolean {
  const follow = (at: number): number => at + message.readUInt32LE(at);
  function memberOf(table: number, number: number): number | undefined {
    const vtable = table - message.readInt32LE(table);
    const offset =
      4 + 2 * number < message.readUInt16LE(vtable) && message.readUInt16LE(vtable + 4 + 2 * number);
    return offset ? follow(table + offset) : undefined;
  }
  // A damaged schema may name one list many times.
  const lists = new Set([
    memberOf(memberOf(follow(message.readInt32LE() === -1 ? 8 : 4), MESSAGE_HEADER)!, SCHEMA_FIELDS),
  ]);
  for (const list of lists) {
    for (let i = 1; list !== undefined && i <= message.readUInt32LE(list); i++) {
      const field = follow(list + 4 * i);
      if (memberOf(field, FIELD_DICTIONARY) !== undefined) return true;
      lists.add(memberOf(field, FIELD_CHILDREN));
    }
  }
  return false;
}

/** Polars cannot read the plain pages of a copy if the Arrow schema calls their column a dictionary. */
export function holdsForCopy({ key, value = '' }: KeyValue): boolean {
  try {
    return key !== 'ARROW:schema' || !hasDictionary(Buffer.from(value, 'base64'));
  } catch {
    return false;
  }
}
