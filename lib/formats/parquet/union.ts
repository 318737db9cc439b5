// The type that a column is read with where two files disagree. A writer tries it first, so it must never take a value
// of the other file and change it.

import { isNumeric } from '../../types/data-type.js';
import { scalarOf } from './scalars.js';
import { type Field, type FieldType, isNullType, signatureOf } from './schema.js';

function unionOfTypes(known: Field, other: Field): FieldType {
  if (known.kind === 'list' && other.kind === 'list')
    return { ...known, item: unionOf(known.item, other.item) };
  if (known.kind === 'map' && other.kind === 'map')
    return { ...known, key: unionOf(known.key, other.key), value: unionOf(known.value, other.value) };
  if (known.kind === 'struct' && other.kind === 'struct') {
    const others = new Map(other.members.map((member) => [member.name, member]));
    return { ...known, members: known.members.map((each) => unionOf(each, others.get(each.name) ?? each)) };
  }
  if (known.kind !== 'scalar' || isNullType(other)) return known;
  if (isNullType(known)) return other;
  const { kind } = scalarOf(known.type).type;
  const otherType = other.kind === 'scalar' ? scalarOf(other.type).type : undefined;
  // A file that has no value in a column stores it as text. But binary would undo what looks like an escape in text.
  if (kind === 'text') return otherType?.kind === 'binary' ? known : other;
  if (kind === 'binary') return otherType?.kind === 'text' ? other : known;
  // A FLOAT prints as 19.99 without being that number.
  return kind === 'float64' && otherType && isNumeric(otherType)
    ? { kind: 'scalar', type: { type: 'DOUBLE' } }
    : known;
}

export function unionOf(known: Field, other: Field): Field {
  const type = signatureOf(known) === signatureOf(other) ? known : unionOfTypes(known, other);
  return { ...type, name: known.name, id: known.id, isRequired: known.isRequired && other.isRequired };
}
