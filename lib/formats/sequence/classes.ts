// Which Writable class reads or writes a file's keys, and which its values.

import { types } from 'node:util';
import { type ErrorDetails, inputError, Mismatch, optionError } from '../../base/errors.js';
import { readTextBytes, writeTextBytes } from '../../keys/hadoop/serialization.js';
import * as writables from '../../keys/hadoop/writables.js';
import { codecOf, type JavaForm, type Type } from '../../keys/type.js';

export type Role = 'key' | 'value';
export type Form = JavaForm<unknown>;

const formOf = (type: Type<unknown>): Form => type.codec.java!;

const TEXT = formOf(writables.Text);

/** Java's Text holds any bytes, and a Buffer carries them through unchanged. */
export const TEXT_BYTES: Form = {
  className: TEXT.className,
  write: (out, value) => (types.isUint8Array(value) ? writeTextBytes(out, value) : TEXT.write(out, value)),
  read: (input) => Buffer.from(readTextBytes(input)),
};

export const isText = (form: Form): boolean => form === TEXT;

/** The form that an option asks for, if it is given. */
export function givenForm(role: Role, type: Type<unknown> | undefined): Form | undefined {
  if (type === undefined) return undefined;
  const { java } = codecOf(role, type);
  if (java) return java;
  throw optionError(
    `a SequenceFile's ${role} must be a type from spillway/hadoop or t.writable(Class), but is ${type.name}`,
  );
}

export function formToRead(
  role: Role,
  className: string,
  given: Form | undefined,
  place: ErrorDetails,
): Form {
  const form =
    given ??
    Object.values<Type<unknown>>(writables)
      .map(formOf)
      .find((known) => known.className === className);
  if (form && (form.className ?? className) === className) return form;
  const wayOut = form
    ? `but the ${role} option is for ${form.className}; correct it`
    : `which is not built in; port the class, and pass ${role}: t.writable(Class)`;
  throw inputError(`the SequenceFile's ${role}s are of the class ${className}, ${wayOut}`, place);
}

/** The class for a file whose first item has this key or value. */
export function formSuitedTo(role: Role, sample: unknown): Form {
  if (sample === null || sample === undefined) return formOf(writables.NullWritable);
  if (typeof sample === 'string') return TEXT;
  // Later numbers may have fractions, even if this one has none.
  if (typeof sample === 'number') return formOf(writables.DoubleWritable);
  if (typeof sample === 'bigint') return formOf(writables.LongWritable);
  if (typeof sample === 'boolean') return formOf(writables.BooleanWritable);
  if (types.isUint8Array(sample)) return formOf(writables.BytesWritable);
  const expected = `a string, number, bigint, boolean, Buffer or null, unless the ${role} option gives its class`;
  throw new Mismatch(expected, sample);
}
