// The comparisons that a `--where` starts with, in the form that a scan can try. operators.ts has what they must agree with.

import type { AnyNode } from 'acorn';
import { Comparison } from '../kernel/protocol.js';
import type { Condition } from '../kernel/tasks.js';
import { NANOS_PER_SECOND } from '../types/time.js';
import type { Converter } from './conversions.js';
import type { Operand } from './operand.js';
import { isDateLiteral } from './operators.js';
import { withoutParentheses } from './syntax.js';

const { Less, Equal, Greater, Empty, OfInstants } = Comparison;
const OUTCOMES: Record<string, number> = {
  '<': Less,
  '<=': Less | Equal,
  '>': Greater,
  '>=': Greater | Equal,
  '==': Equal,
  '===': Equal,
  '!=': Less | Greater | Empty,
  '!==': Less | Greater | Empty,
};

/** The operands of `&&`, in order. */
function conjunctsOf(given: AnyNode): AnyNode[] {
  const node = withoutParentheses(given);
  return node.type === 'LogicalExpression' && node.operator === '&&'
    ? [node.left, node.right].flatMap(conjunctsOf)
    : [node];
}

/** A bigint has no exact double. */
function ofNumber(outcomes: number, number: unknown): Condition | undefined {
  return typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER
    ? { outcomes, number }
    : undefined;
}

function ofString(
  converter: Converter,
  column: Operand,
  operator: string,
  literal: string,
): Condition | undefined {
  const outcomes = OUTCOMES[operator];
  const constant = converter.of({ kind: 'string', literal }, column);
  if (column.kind === 'number') return ofNumber(outcomes, constant.spelledNumber(literal));
  if (column.kind === 'date') {
    const instant = constant.spelledInstant(literal);
    const isWhole = instant !== undefined && instant % NANOS_PER_SECOND === 0n;
    return isWhole
      ? { outcomes: outcomes | OfInstants, number: Number(instant / NANOS_PER_SECOND) }
      : undefined;
  }
  // Other bytes than ASCII may differ only by their encoding.
  if (!/^[ -~]+$/.test(literal)) return undefined;
  const isOrder = !/^[=!]/.test(operator);
  // An empty string comes before any other.
  if (column.kind === 'string')
    return { outcomes: outcomes | (isOrder && outcomes & Less ? Empty : 0), text: literal };
  const isByText = ['text', 'any'].includes(column.kind) && !isDateLiteral(constant);
  return isByText && !isOrder ? { outcomes, text: literal } : undefined;
}

/** `columnOf` gives the operand of a node that is a column of the input. */
export function leadingConditions<Column extends Operand>(
  tree: AnyNode,
  converter: Converter,
  columnOf: (node: AnyNode) => Column | undefined,
): [Column, Condition][] {
  const found: [Column, Condition][] = [];
  for (const node of conjunctsOf(tree)) {
    if (node.type !== 'BinaryExpression' || !(node.operator in OUTCOMES)) break;
    const isMirrored = !columnOf(node.left);
    const [left, right] = isMirrored ? [node.right, node.left] : [node.left, node.right];
    const operator = isMirrored
      ? node.operator.replace(/[<>]/, (sign) => (sign === '<' ? '>' : '<'))
      : node.operator;
    const column = columnOf(left);
    const isNegated = right.type === 'UnaryExpression' && right.operator === '-';
    const constant = isNegated ? right.argument : right;
    if (!column || constant.type !== 'Literal') break;
    const { value } = constant;
    const condition =
      typeof value === 'string' && !isNegated
        ? ofString(converter, column, operator, value)
        : ofNumber(OUTCOMES[operator], typeof value === 'number' && isNegated ? -value : value);
    if (!condition || (isNegated && typeof value !== 'number')) break;
    found.push([column, condition]);
  }
  return found;
}
