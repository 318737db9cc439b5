import { Mismatch, optionError, show } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import type { FrameWriter } from '../kernel/frames.js';
import { struct } from './composites.js';
import { none } from './scalars.js';
import { type Codec, codecOf, type Type } from './type.js';

export interface SchemaOptions<K, V> {
  key: Type<K>;
  /** `t.none` by default. */
  value?: Type<V> | undefined;
  /**
   * Which keys reach the reducer together: those that share these leading fields, which then also
   * choose the partition; or neighbours for which this comparator gives zero. The whole key by default.
   */
  groupBy?: readonly NoInfer<keyof K & string>[] | ((a: NoInfer<K>, b: NoInfer<K>) => number) | undefined;
}

/** What records are made of, and how they are grouped. */
export interface Schema<K = unknown, V = unknown> {
  readonly key: Type<K>;
  readonly value: Type<V>;
  /** @internal Reads the start of the key that the records of a group share. */
  readonly group: Codec<unknown>;
  /** @internal */
  compareGroups?(a: K, b: K): number;
}

function leadingFields(key: Type<unknown>, names: readonly string[]): Codec<unknown> {
  const fields = Object.entries(key.codec.fields ?? {});
  if (!Array.isArray(names) || names.length === 0 || names.some((name, i) => name !== fields[i]?.[0])) {
    throw optionError(
      `groupBy must be a comparator, or name the first fields of ${key.name} in order, but is ${show(names)}`,
    );
  }
  return struct(Object.fromEntries(fields.slice(0, names.length))).codec;
}

export function schema<K, V = void>(options: SchemaOptions<K, V>): Schema<K, V> {
  checkOptions('schema', options, ['key', 'value', 'groupBy']);
  const { key, value = none as Type<V>, groupBy } = options;
  const { keyProblem } = codecOf('key', key);
  if (keyProblem) throw optionError(`${key.name} cannot be a key: ${keyProblem}`);
  codecOf('value', value);
  if (typeof groupBy === 'function')
    return Object.freeze({ key, value, group: key.codec as Codec<unknown>, compareGroups: groupBy });
  return Object.freeze({
    key,
    value,
    group: groupBy ? leadingFields(key as Type<unknown>, groupBy) : (key.codec as Codec<unknown>),
  });
}

export function checkSchema(stage: string, candidate: unknown): void {
  if (!(candidate as Partial<Schema> | undefined)?.group) {
    throw optionError(`${stage} needs a schema({ key, value }), but got ${show(candidate)}`);
  }
}

/** Writes a whole frame or, if the record does not fit the schema, nothing. */
export function writeRecord<K, V>(of: Schema<K, V>, key: K, value: V, out: FrameWriter): void {
  let part = 'key';
  out.beginKey();
  try {
    of.key.codec.write(key, out);
    part = 'value';
    out.beginValue();
    of.value.codec.write(value, out);
  } catch (error) {
    out.cancelFrame();
    throw Mismatch.reported(part, error);
  }
  out.endFrame();
}
