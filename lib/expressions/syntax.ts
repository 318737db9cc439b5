// Walks the syntax tree of an expression, and finds the variables that it uses.

import type { AnyNode, Identifier, MemberExpression } from 'acorn';
import type { Message } from '../base/errors.js';

/** The variable that reaches any column. */
export const ROW = 'row';

/** Refuses the expression, for a problem at that character. */
export type Fail = (at: number, problem: Message, advice?: Message) => never;

const CONSTANTS = ['undefined', 'NaN', 'Infinity'];

/** The places in the syntax tree, as `type.key`, where a name is no variable unless it is computed. */
const LABELS = /^(?:MemberExpression\.property|(?:Property|\w+Definition)\.key|\w+\.label|MetaProperty\..*)$/;
const DECLARATIONS = /\.(?:params?|id)$/;
const GLOBAL_USES = /\.(?:callee|object|tag|superClass)$/;
const TARGETS = /^(?:AssignmentExpression\.left|UpdateExpression\.argument)$/;

/** The node's own children, each with its key. */
export function childrenOf(node: AnyNode): [key: string, child: AnyNode][] {
  return Object.entries(node).flatMap(([key, children]) =>
    ([children].flat() as (AnyNode | null)[]).flatMap((child): [string, AnyNode][] =>
      typeof child?.type === 'string' ? [[key, child]] : [],
    ),
  );
}

/** Calls `visit` for each node, with its parent, its place there, and whether it is part of a declaration. */
function walk(
  node: AnyNode,
  visit: (node: AnyNode, parent: AnyNode, place: string, declares: boolean) => void,
  declares = false,
): void {
  for (const [key, child] of childrenOf(node)) {
    const place = `${node.type}.${key}`;
    const isValue = place === 'AssignmentPattern.right' || key === 'key';
    const childDeclares = DECLARATIONS.test(place) || (declares && !isValue);
    visit(child, node, place, childDeclares);
    walk(child, visit, childDeclares);
  }
}

export function withoutParentheses(node: AnyNode): AnyNode {
  return node.type === 'ParenthesizedExpression' ? withoutParentheses(node.expression) : node;
}

/** The name in `row.a` or `row['b c']`. */
export function rowMemberOf(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression' || (node.object as Identifier).name !== ROW) return undefined;
  if (!node.computed) return (node.property as Identifier).name;
  return node.property.type === 'Literal' ? String(node.property.value) : undefined;
}

/** One use of a variable. */
export interface Use {
  node: Identifier;
  parent: AnyNode;
  place: string;
}

export interface Variables {
  uses: Use[];
  /** The names that the expression declares itself, as parameters. */
  declared: Set<string>;
}

/** What JavaScript would take, but not for what its writer means. */
function checkNode(node: AnyNode, fail: Fail): void {
  if (node.type === 'Literal' && /^0\d/.test(node.raw!))
    fail(node.start, `${node.raw} starts with a zero`, 'put a code or a date in quotes, as in "2026-03-01"');
  if (node.type !== 'BinaryExpression' || node.operator !== 'in') return;
  if (['ArrayExpression', 'SequenceExpression', 'Literal'].includes(withoutParentheses(node.right).type))
    fail(
      node.left.end,
      "JavaScript's in looks for a member's name, and not for a value",
      'write ["a", "b"].includes(x)',
    );
}

function checkCallee({ node: { name, start }, place }: Use, declared: Set<string>, fail: Fail): void {
  if (place !== 'CallExpression.callee' || declared.has(name) || name in globalThis) return;
  const advice =
    name.toLowerCase() in Math
      ? `write Math.${name.toLowerCase()}`
      : 'JavaScript has Math.abs(x), x.length, x.toUpperCase() and their kin';
  fail(start, `there is no function ${name}`, advice);
}

export function variablesIn(tree: AnyNode, fail: Fail): Variables {
  const uses: Use[] = [];
  const declared = new Set<string>();
  const targets: Identifier[] = [];
  walk({ type: 'ExpressionStatement', expression: tree } as AnyNode, (node, parent, place, declares) => {
    checkNode(node, fail);
    let root = node;
    while (root.type === 'MemberExpression') root = root.object;
    if (TARGETS.test(place) && root.type === 'Identifier') targets.push(root);
    if (node.type !== 'Identifier' || (LABELS.test(place) && !(parent as MemberExpression).computed)) return;
    if (declares) declared.add(node.name);
    else uses.push({ node, parent, place });
  });
  const stray = targets.find(({ name }) => !declared.has(name) && name !== 'globalThis');
  if (stray)
    fail(
      stray.start,
      `${stray.name} is assigned to`,
      'compare with ==, and give each column a --set of its own',
    );
  for (const use of uses) checkCallee(use, declared, fail);
  return { uses: uses.sort((a, b) => a.node.start - b.node.start), declared };
}

/** Whether it is called, or used in another way that a global is, and not only as a value. */
export function mayBeGlobal({ node, parent, place }: Use): boolean {
  const isClass =
    parent.type === 'BinaryExpression' && parent.operator === 'instanceof' && node === parent.right;
  // As in `tags.map(Number)`.
  const isCallback =
    parent.type === 'CallExpression' &&
    parent.callee.type === 'MemberExpression' &&
    /^(?:parse|is)[A-Z]|^(?:Number|String|Boolean|BigInt)$|URI/.test(node.name);
  return GLOBAL_USES.test(place) || isClass || isCallback || CONSTANTS.includes(node.name);
}
