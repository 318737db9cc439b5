// The types of Parquet columns, as plain JSON, from a footer's list of elements and back to one.

import type { LogicalType, SchemaElement, SchemaTree, TimeUnit } from 'hyparquet';
import { MAX_LEVEL } from '../../kernel/parquet-protocol.js';

export type ScalarType = Pick<
  SchemaElement,
  'type' | 'type_length' | 'converted_type' | 'logical_type' | 'scale' | 'precision'
>;

export type FieldType =
  /** With `takesAnyKind`, a value fits if its text does, as the number 5 then fits a string. */
  | { kind: 'scalar'; type: ScalarType; takesAnyKind?: boolean }
  | { kind: 'list'; item: Field }
  | { kind: 'map'; key: Field; value: Field }
  | { kind: 'struct'; members: Field[]; annotation?: LogicalType };

export type Field = FieldType & { name: string; isRequired?: boolean; id?: number };

export const STRING: ScalarType = {
  type: 'BYTE_ARRAY',
  converted_type: 'UTF8',
  logical_type: { type: 'STRING' },
};
export const JSON_TEXT: ScalarType = {
  type: 'BYTE_ARRAY',
  converted_type: 'JSON',
  logical_type: { type: 'JSON' },
};
export const DATE: ScalarType = { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };

export function timestampType(unit: TimeUnit, isAdjustedToUTC: boolean): ScalarType {
  const converted_type = isAdjustedToUTC && unit !== 'NANOS' ? (`TIMESTAMP_${unit}` as const) : undefined;
  return { type: 'INT64', converted_type, logical_type: { type: 'TIMESTAMP', unit, isAdjustedToUTC } };
}

export function decimalType(precision: number, scale: number): ScalarType {
  const storage: ScalarType =
    precision <= 18
      ? { type: 'INT64' }
      : { type: 'FIXED_LEN_BYTE_ARRAY', type_length: Math.ceil((precision * Math.log2(10) + 1) / 8) };
  const logical_type = { type: 'DECIMAL', precision, scale } as const;
  return { ...storage, converted_type: 'DECIMAL', logical_type, precision, scale };
}

/** What an annotation means, whether it is in the current form or only in the old. */
export function annotationOf(element: ScalarType): LogicalType | undefined {
  const { logical_type, converted_type = '', precision = 0, scale = 0 } = element;
  if (logical_type?.type) return logical_type;
  const [, type, unit] = /^(TIME|TIMESTAMP)_(\w+)/.exec(converted_type) ?? [];
  if (unit) return { type, unit, isAdjustedToUTC: true } as LogicalType;
  const [, sign, bits] = /^(U?)INT_(\d+)/.exec(converted_type) ?? [];
  if (bits) return { type: 'INTEGER', bitWidth: Number(bits), isSigned: !sign };
  if (converted_type === 'DECIMAL') return { type: 'DECIMAL', precision, scale };
  if (converted_type === '') return undefined;
  return {
    type: { UTF8: 'STRING', MAP_KEY_VALUE: 'MAP' }[converted_type as string] ?? converted_type,
  } as LogicalType;
}

function isRepeated({ element }: SchemaTree): boolean {
  return element.repetition_type === 'REPEATED';
}

/** By the rules for backward compatibility in Parquet's LogicalTypes.md. */
function typeOf({ element, children }: SchemaTree): FieldType {
  const { type, type_length, converted_type, logical_type, scale, precision } = element;
  if (children.length === 0) {
    if (!type) throw new Error(`${element.name} has no type`);
    return { kind: 'scalar', type: { type, type_length, converted_type, logical_type, scale, precision } };
  }
  const annotation = annotationOf(element)?.type;
  const [repeated] = children;
  if (children.length > 1 || !isRepeated(repeated) || (annotation !== 'LIST' && annotation !== 'MAP')) {
    const members = children.map(fieldOf);
    return { kind: 'struct', members, annotation: annotation === 'VARIANT' ? logical_type : undefined };
  }
  const [first, second] = repeated.children;
  if (annotation === 'MAP' && repeated.children.length === 2)
    return { kind: 'map', key: fieldOf(first), value: fieldOf(second) };
  const { name } = repeated.element;
  const isItem =
    !first || !!second || isRepeated(first) || name === 'array' || name === `${element.name}_tuple`;
  return { kind: 'list', item: isItem ? itemOf(repeated) : fieldOf(first) };
}

function itemOf(node: SchemaTree): Field {
  return { ...typeOf(node), name: node.element.name, isRequired: true };
}

export function fieldOf(node: SchemaTree): Field {
  const { name, repetition_type, field_id: id } = node.element;
  if (typeof name !== 'string' || !repetition_type) throw new Error('a column has no name or no repetition');
  const type: FieldType = isRepeated(node) ? { kind: 'list', item: itemOf(node) } : typeOf(node);
  return { ...type, name, id, isRequired: repetition_type !== 'OPTIONAL' };
}

/** In the standard layouts. */
export function elementsOf(field: Field): SchemaElement[] {
  const { name, isRequired, id: field_id } = field;
  const own: SchemaElement = { name, repetition_type: isRequired ? 'REQUIRED' : 'OPTIONAL', field_id };
  const within = (child: Field, name: string): SchemaElement[] => elementsOf({ ...child, name });
  switch (field.kind) {
    case 'scalar':
      return [{ ...own, ...field.type }];
    case 'list':
      return [
        { ...own, num_children: 1, converted_type: 'LIST', logical_type: { type: 'LIST' } },
        { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
        ...within(field.item, 'element'),
      ];
    case 'map':
      return [
        { ...own, num_children: 1, converted_type: 'MAP', logical_type: { type: 'MAP' } },
        { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
        ...within(field.key, 'key'),
        ...within(field.value, 'value'),
      ];
    case 'struct':
      return [
        { ...own, num_children: field.members.length, logical_type: field.annotation },
        ...field.members.flatMap(elementsOf),
      ];
  }
}

export function isJsonText(field: Field): boolean {
  return field.kind === 'scalar' && annotationOf(field.type)?.type === 'JSON';
}

/** Readers take all its values for null, whatever its pages hold. */
export function isNullType(field: FieldType): boolean {
  return field.kind === 'scalar' && annotationOf(field.type)?.type === 'NULL';
}

export function childrenOf(field: Field): Field[] {
  if (field.kind === 'scalar') return [];
  return field.kind === 'list'
    ? [field.item]
    : field.kind === 'map'
      ? [field.key, field.value]
      : field.members;
}

/** A scalar of a column, which has a chunk in each row group. */
export interface Leaf {
  type: ScalarType;
  maxDefinition: number;
  /** For each repetition level: the least definition level at which that list has an item. */
  leastDefinitions: number[];
}

export function leavesOf(field: Field, above = 0, leastDefinitions = [0]): Leaf[] {
  const level = above + Number(!field.isRequired);
  if (level > MAX_LEVEL) throw new Error(`${field.name} has more than ${MAX_LEVEL} levels`);
  if (field.kind === 'scalar') return [{ type: field.type, maxDefinition: level, leastDefinitions }];
  return childrenOf(field).flatMap((child) =>
    field.kind === 'struct'
      ? leavesOf(child, level, leastDefinitions)
      : leavesOf(child, level + 1, [...leastDefinitions, level + 1]),
  );
}

export function mapScalars(field: Field, change: (type: ScalarType) => ScalarType): Field {
  const within = (child: Field): Field => mapScalars(child, change);
  if (field.kind === 'scalar') return { ...field, type: change(field.type) };
  if (field.kind === 'list') return { ...field, item: within(field.item) };
  if (field.kind === 'map') return { ...field, key: within(field.key), value: within(field.value) };
  return { ...field, members: field.members.map(within) };
}

/** Is the same for fields that can hold the same values. */
export function signatureOf(field: Field): string {
  const within = (child: Field): string => signatureOf(child) + (child.isRequired ? '!' : '');
  if (field.kind === 'list') return `[${within(field.item)}]`;
  if (field.kind === 'map') return `<${within(field.key)},${within(field.value)}>`;
  if (field.kind === 'struct')
    return `{${field.members.map((each) => JSON.stringify(each.name) + within(each)).join()}}`;
  return JSON.stringify([field.type.type, field.type.type_length, annotationOf(field.type)]);
}
