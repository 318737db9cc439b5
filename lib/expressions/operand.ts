// What the compiler knows of a part of an expression.

import { isNumeric, isTemporal } from '../types/data-type.js';
import { takesNullWords } from '../types/guess.js';
import type { Column } from '../types/schema.js';

export type Kind =
  | 'number'
  | 'boolean'
  /** A Date, or a string that is one. */
  | 'date'
  /** A string such as $10.50. */
  | 'amount'
  /** A string whose type is stored or named, or that the expression has put together. */
  | 'string'
  /** A string from a column that is text for want of a better guess. */
  | 'text'
  /** Each value has a type of its own. */
  | 'any';

export interface Operand {
  kind: Kind;
  /** Set if it is a column, or a path into one. */
  column?: Column;
  /** Set if it is a string literal. */
  literal?: string;
}

export const ANY_VALUE: Operand = { kind: 'any' };

function kindOf({ type, origin, guess }: Column): Kind {
  if (origin === 'inherited' || guess?.most === 'nothing') return 'any';
  if (isNumeric(type)) return 'number';
  if (isTemporal(type)) return 'date';
  if (type.kind === 'bool') return 'boolean';
  if (!['text', 'binary', 'time', 'interval'].includes(type.kind)) return 'any';
  if (origin !== 'guessed') return 'string';
  return guess && takesNullWords(guess) ? 'amount' : 'text';
}

export function operandOf(column: Column): Operand {
  return { kind: kindOf(column), column };
}

export function isNumberKind({ kind }: Operand): boolean {
  return kind === 'number' || kind === 'amount';
}

/** What most values of a column of text are. */
export function mostOf({ kind, column }: Operand): string | undefined {
  return kind === 'text' ? column?.guess?.most : undefined;
}

export function literalOf(value: unknown): Operand {
  if (typeof value === 'string') return { kind: 'string', literal: value };
  return {
    kind:
      typeof value === 'number' || typeof value === 'bigint'
        ? 'number'
        : typeof value === 'boolean'
          ? 'boolean'
          : 'any',
  };
}

/** For a value that is one of two. A number beside an amount or text is a default, which leaves the column as it is. */
export function either(a: Operand, b: Operand): Operand {
  const [main, other] = a.column || !b.column ? [a, b] : [b, a];
  const isDefault =
    other.kind === 'number'
      ? ['amount', 'text'].includes(main.kind)
      : other.kind === 'string' && main.kind === 'text';
  return { kind: main.kind === other.kind || isDefault ? main.kind : 'any', column: main.column };
}
