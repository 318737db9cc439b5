// Tells the expressions that give the same result on any thread and in any order. It errs towards saying no.

import type { AnyNode } from 'acorn';
import type { Expression } from './expression.js';
import { childrenOf, type Use } from './syntax.js';

const CONSTANT = /^(?:undefined|NaN|Infinity)$/;
const FUNCTION =
  /^(?:Array|BigInt|Boolean|Date|Error|Map|Number|RegExp|Set|String|URL\w*|is(?:NaN|Finite)|parse(?:Int|Float)|(?:en|de)codeURI\w*|atob|btoa)$/;
const MEMBER =
  /^(?:Math\.(?!random)\w+|(?:Array|BigInt|Intl|JSON|Number|String|URL)\.\w+|Date\.(?:parse|UTC)|Object\.(?:keys|values|entries|fromEntries|hasOwn|is))$/;

/** By these, a value of the row leads to what all rows share. */
const SHARED = /^(?:constructor|prototype|__proto__)$/;

function isPureUse({ node: { name }, parent, place }: Use): boolean {
  if (CONSTANT.test(name)) return true;
  if (place === 'MemberExpression.object')
    return (
      parent.type === 'MemberExpression' &&
      !parent.computed &&
      parent.property.type === 'Identifier' &&
      MEMBER.test(`${name}.${parent.property.name}`)
    );
  return FUNCTION.test(name);
}

/** As `Date()` and `new Date()` do, also beside a column of that name. */
function readsClock(node: AnyNode): boolean {
  if (node.type !== 'CallExpression' && node.type !== 'NewExpression') return false;
  const hasValue =
    node.type === 'NewExpression' && node.arguments.some(({ type }) => type !== 'SpreadElement');
  return node.callee.type === 'Identifier' && node.callee.name === 'Date' && !hasValue;
}

function mayKeepState(node: AnyNode): boolean {
  const target =
    node.type === 'AssignmentExpression'
      ? node.left
      : node.type === 'UpdateExpression'
        ? node.argument
        : undefined;
  const name = node.type === 'Identifier' ? node.name : node.type === 'Literal' ? String(node.value) : '';
  return (
    (!!target && target.type !== 'Identifier') ||
    SHARED.test(name) ||
    readsClock(node) ||
    node.type === 'ThisExpression' ||
    node.type === 'ImportExpression' ||
    childrenOf(node).some(([, child]) => mayKeepState(child))
  );
}

export function isPure({ tree, uses, globals }: Expression, columns: Set<string>): boolean {
  const isGlobal = ({ node: { name } }: Use): boolean => globals.has(name) && !columns.has(name);
  return uses.filter(isGlobal).every(isPureUse) && !mayKeepState(tree);
}
