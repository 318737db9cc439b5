// Values of any depth and spelling as the levels and PLAIN values of their leaves. The kernel does so for plain scalars.

import { ByteWriter, type Latin1, toLatin1 } from '../../base/bytes.js';
import { CellKind } from '../../kernel/protocol.js';
import { type Value, valueOfJson } from '../../types/tree.js';
import { scalarOf, type Stored, writePlain } from './scalars.js';
import { type Field, isJsonText, isNullType } from './schema.js';

/** A value that a type cannot hold. */
export class InvalidValue extends Error {}

function invalid(): never {
  throw new InvalidValue();
}

/** What one leaf has gathered. Each level is a byte. */
export class LeafValues {
  readonly repetitions = new ByteWriter(0);
  readonly definitions = new ByteWriter(0);
  readonly values = new ByteWriter(0);
  present = 0;

  addLevels(repetition: number, definition: number): void {
    this.repetitions.byte(repetition);
    this.definitions.byte(definition);
  }

  clear(): void {
    this.repetitions.length = this.definitions.length = this.values.length = this.present = 0;
  }
}

/** `repetition` is the level of the first entry that the value gives each of its leaves. */
type Shred<Given = Value> = (value: Given, repetition: number) => void;

function scalarParser(field: Field & { kind: 'scalar' }): (value: Value) => Stored | undefined {
  const { kind, parse, alsoTakes } = scalarOf(field.type);
  if (isNullType(field)) return () => undefined;
  if (isJsonText(field))
    return ({ kind, bytes }) => parse(kind === CellKind.Text ? JSON.stringify(bytes) : bytes);
  // The user has asked for doubles, so more digits are rounded.
  if (field.takesAnyKind && field.type.type === 'DOUBLE') return ({ bytes }) => Number(bytes);
  return (value) =>
    value.kind === kind || field.takesAnyKind || alsoTakes?.(value) ? parse(value.bytes) : undefined;
}

/** Takes the values of one column, and throws an `InvalidValue` for any that its field cannot hold whole. */
export class Shredder {
  readonly leaves: LeafValues[] = [];
  readonly #shred: Shred<Value | undefined>;

  constructor(field: Field) {
    this.#shred = this.#optional(field, 0, 0);
  }

  add(value: Value | undefined): void {
    this.#shred(value, 0);
  }

  clear(): void {
    for (const leaf of this.leaves) leaf.clear();
  }

  /** `above` is the definition level of what holds the field, and `depth` how many lists do. */
  #optional(field: Field, above: number, depth: number): Shred<Value | undefined> {
    const first = this.leaves.length;
    const shred = this.#present(field, above + Number(!field.isRequired), depth);
    const lack = this.#lacking(first, above);
    const takesJsonNull = isJsonText(field);
    return (value, repetition) => {
      if (value && (value.kind !== CellKind.Missing || (value.isJsonNull && takesJsonNull)))
        shred(value, repetition);
      else if (field.isRequired) invalid();
      else lack(repetition);
    };
  }

  /** For a value that is null or empty, whose leaves are those from `first` on. */
  #lacking(first: number, definition: number): (repetition: number) => void {
    const leaves = this.leaves.slice(first);
    return (repetition) => leaves.forEach((leaf) => leaf.addLevels(repetition, definition));
  }

  #present(field: Field, level: number, depth: number): Shred {
    if (field.kind === 'scalar') return this.#scalar(field, level);
    if (field.kind === 'struct') return this.#struct(field.members, level, depth);
    const first = this.leaves.length;
    const key = field.kind === 'map' ? this.#key(field.key, level + 1, depth + 1) : undefined;
    const item = this.#optional(field.kind === 'map' ? field.value : field.item, level + 1, depth + 1);
    const lack = this.#lacking(first, level);
    return ({ items = invalid(), names }, repetition) => {
      if (!names !== !key) invalid();
      if (items.length === 0) lack(repetition);
      for (let i = 0; i < items.length; i++, repetition = depth + 1) {
        key?.(names![i], repetition);
        item(items[i], repetition);
      }
    };
  }

  #scalar(field: Field & { kind: 'scalar' }, level: number): Shred {
    const [leaf, parse, { stored }] = [new LeafValues(), scalarParser(field), scalarOf(field.type)];
    this.leaves.push(leaf);
    return (value, repetition) => {
      writePlain(stored, parse(value) ?? invalid(), leaf.values);
      leaf.addLevels(repetition, level);
      leaf.present++;
    };
  }

  /** The name of a member holds the JSON of a key that is no text. */
  #key(field: Field, above: number, depth: number): Shred<Latin1> {
    const shred = this.#optional(field, above, depth);
    const isText = field.kind === 'scalar' && scalarOf(field.type).kind === CellKind.Text;
    return (bytes, repetition) =>
      shred(isText ? { kind: CellKind.Text, bytes } : (valueOfJson(bytes) ?? invalid()), repetition);
  }

  #struct(fields: Field[], level: number, depth: number): Shred {
    const shreds = fields.map((field) => this.#optional(field, level, depth));
    const numbers = new Map(fields.map(({ name }, i) => [toLatin1(name), i]));
    return ({ items, names = invalid() }, repetition) => {
      const members: (Value | undefined)[] = [];
      names.forEach((name, i) => (members[numbers.get(name) ?? invalid()] = items![i]));
      shreds.forEach((shred, i) => shred(members[i], repetition));
    };
  }
}
