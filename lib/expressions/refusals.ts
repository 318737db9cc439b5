// Uses of a column that can only be mistakes, given its type. Each function gives the problem and what to write, if there is one.

import { inputError, type Message, message, option, show } from '../base/errors.js';
import { asText } from '../cells/problems.js';
import { isNamed } from '../types/schema.js';
import { type Conversions, isEmpty } from './conversions.js';
import { isNumberKind, mostOf, type Operand } from './operand.js';

export type Refusal = [problem: string, advice: Message] | undefined;

export function ofTest(operand: Operand): Refusal {
  if (mostOf(operand) !== 'yes or no') return undefined;
  const { name } = operand.column!;
  return [
    `${show(name)} is text, so its "no" would count as true`,
    message`give ${option('types', `${name}:bool`)}`,
  ];
}

/** For one side of `<` and its kin. */
export function ofOrder(side: Conversions, other: Operand): Refusal {
  const { literal } = side.operand;
  if (literal === undefined || side.isNullWord(literal)) return undefined;
  if (other.kind === 'date' && side.spelledInstant(literal) === undefined)
    return [`${show(literal)} is compared with a date, but is not one`, 'write it as in "2026-03-01"'];
  if (!isNumberKind(other) || side.spelledNumber(literal) !== undefined) return undefined;
  return [
    `${show(literal)} is compared with a number, but is not one`,
    message`to compare text, give ${asText(other.column?.name ?? 'NAME')}`,
  ];
}

function looksNumeric(operand: Operand): boolean {
  return mostOf(operand) === 'numbers' || mostOf(operand) === 'amounts';
}

/** For one side of `+`. Beside text it can only be joined. */
export function ofSum(side: Operand, other: Operand): Refusal {
  const isText = ['string', 'text'].includes(other.kind) && !looksNumeric(other);
  if (looksNumeric(side) ? isText : mostOf(side) !== 'codes' || !isNumberKind(other)) return undefined;
  const { name } = side.column!;
  return [
    `${show(name)} is text, though most of it spells numbers, so + could add it or join it`,
    message`say which with ${option('types', `${name}:num`)} or ${asText(name)}`,
  ];
}

/** Without a name, the member is computed. */
export function ofMember({ kind, column }: Operand, member: string | undefined): Refusal {
  if (!column) return undefined;
  const { name } = column;
  const isOnly = (prototype: object): boolean =>
    member !== undefined && member in prototype && !(member in String.prototype);
  if ((kind === 'number' || kind === 'boolean') && !(member !== undefined && member in Number.prototype))
    return [
      `${show(name)} is a ${kind}, and has no ${member ?? 'characters'}`,
      message`give ${asText(name)}`,
    ];
  if (kind === 'date' && !isNamed(column) && isOnly(Date.prototype))
    return [
      `${show(name)} is a string here, and has no ${member}`,
      message`pass it to new Date(), or give ${option('types', `${name}:date`)}`,
    ];
  if ((kind === 'amount' || kind === 'text') && isOnly(Number.prototype))
    return [`${show(name)} is text, and has no ${member}`, message`give ${option('types', `${name}:num`)}`];
  return undefined;
}

/** For a member whose `length` is read, and whose type only its values show. */
export function withLength(name: string): (value: unknown) => unknown {
  return (value) => {
    if (isEmpty(value) || typeof value === 'string' || typeof value === 'object') return value;
    throw inputError(`the field ${show(name)} holds ${show(value)}, which has no length`, {
      advice: message`give ${asText(name)}`,
      rejectable: false,
    });
  };
}
