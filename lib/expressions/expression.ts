// The JavaScript of `--where` and `--set`: checks it, finds the names that it uses, and compiles it.

import type { AnyNode, Identifier, MemberExpression, Property } from 'acorn';
import { message, option, optionError, show, type SpillwayError } from '../base/errors.js';
import { Comparison } from '../kernel/protocol.js';
import type { Condition } from '../kernel/tasks.js';
import { splitAt, unescapeName } from '../keys/key-spec.js';

/** As the user typed it. It is plain JSON. */
export interface ExpressionFlag {
  flag: 'where' | 'set';
  text: string;
}

/** The variable that reaches any column. */
export const ROW = 'row';

export interface Variable {
  /** Whether the expression also declares one of that name, as a parameter. */
  isDeclared: boolean;
  /** Whether it is called, or used in another way that a global is, and not only as a value. */
  mayBeGlobal: boolean;
  /** Whether it is used in arithmetic, or compared with a number or a boolean. */
  isNumeric: boolean;
}

/** Gives a value for the current row. */
export type Getter = () => unknown;

/** What each name in an expression stands for. Without a getter, a variable is left to JavaScript. */
export interface Bindings {
  variable(name: string, use: Variable): Getter | undefined;
  /** For `row.a` and `row['b c']`. */
  member(name: string, isNumeric: boolean): Getter;
  /** For any other use of `row`. It is `isBare` if it is nowhere indexed. */
  row(isBare: boolean): Getter;
}

export interface Expression extends ExpressionFlag {
  /** For `--set`: the column's name. */
  target?: string;
  /** The variables, and the members of `row`. */
  names: string[];
  /** Whether it may read any column, through `row`. */
  readsRow: boolean;
  /** The comparisons of a column with a constant that must hold before anything else is looked at. */
  conditions: [name: string, Condition][];
  /** A column is read only if the expression gets as far as its name. Only the user's own text becomes code. */
  compile(bindings: Bindings): Getter;
}

const CONSTANTS = ['undefined', 'NaN', 'Infinity'];

/** The places in the syntax tree, as `type.key`, where a name is no variable unless it is computed. */
const LABELS = /^(?:MemberExpression\.property|(?:Property|\w+Definition)\.key|\w+\.label|MetaProperty\..*)$/;
const DECLARATIONS = /\.(?:params?|id)$/;
const GLOBAL_USES = /\.(?:callee|object|tag|superClass)$/;
const TARGETS = /^(?:AssignmentExpression\.left|UpdateExpression\.argument)$/;

const { Less, Equal, Greater, Empty } = Comparison;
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

type Fail = (at: number, problem: string, advice?: string) => never;

/** Shows the expression, with a mark under the place. */
function syntaxError(
  { flag, text }: ExpressionFlag,
  at: number,
  problem: string,
  advice?: string,
): SpillwayError {
  advice ??= /^(?:and|or|not)\b/i.test(text.slice(at))
    ? 'JavaScript has &&, || and !'
    : "it must be one JavaScript expression, with text in quotes and an odd name as row['unit price']";
  const lineStart = text.lastIndexOf('\n', at - 1) + 1;
  const [line] = text.slice(lineStart).split('\n');
  const mark = `${text.slice(lineStart, at).replace(/[^\t]/gu, ' ')}^`;
  return optionError(
    message`${option(flag)}: ${problem} at character ${at + 1}; ${advice}\n  ${line}\n  ${mark}`,
  );
}

/** Calls `visit` for each node, with its parent, its place there, and whether it is part of a declaration. */
function walk(
  node: AnyNode,
  visit: (node: AnyNode, parent: AnyNode, place: string, declares: boolean) => void,
  declares = false,
): void {
  for (const [key, children] of Object.entries(node)) {
    const place = `${node.type}.${key}`;
    const isValue = place === 'AssignmentPattern.right' || key === 'key';
    for (const child of [children].flat() as (AnyNode | null)[]) {
      if (typeof child?.type !== 'string') continue;
      const childDeclares = DECLARATIONS.test(place) || (declares && !isValue);
      visit(child, node, place, childDeclares);
      walk(child, visit, childDeclares);
    }
  }
}

/** The name in `row.a` or `row['b c']`. */
function rowMemberOf(node: AnyNode): string | undefined {
  if (node.type !== 'MemberExpression' || (node.object as Identifier).name !== ROW) return undefined;
  if (!node.computed) return (node.property as Identifier).name;
  return node.property.type === 'Literal' ? String(node.property.value) : undefined;
}

/** One use of a variable. */
interface Use {
  node: Identifier;
  parent: AnyNode;
  place: string;
}

function usesIn(tree: AnyNode, fail: Fail): [uses: Use[], declared: Set<string>] {
  const uses: Use[] = [];
  const declared = new Set<string>();
  const targets: Identifier[] = [];
  walk({ type: 'ExpressionStatement', expression: tree } as AnyNode, (node, parent, place, declares) => {
    if (node.type === 'Literal' && /^0\d/.test(node.raw!))
      fail(
        node.start,
        `${node.raw} starts with a zero`,
        'put a code or a date in quotes, as in "2026-03-01"',
      );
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
  return [uses.sort((a, b) => a.node.start - b.node.start), declared];
}

function mayBeGlobal({ node, parent, place }: Use): boolean {
  const isClass =
    parent.type === 'BinaryExpression' && parent.operator === 'instanceof' && node === parent.right;
  // As in `tags.map(Number)`.
  const isCallback =
    parent.type === 'CallExpression' &&
    parent.callee.type === 'MemberExpression' &&
    /^(?:parse|is)[A-Z]|^(?:Number|String|Boolean|BigInt)$|URI/.test(node.name);
  return GLOBAL_USES.test(place) || isClass || isCallback || CONSTANTS.includes(node.name);
}

const ARITHMETIC = /^(?:[-*/%]|\*\*)$/;

function isNumber(node: AnyNode): boolean {
  if (node.type === 'Literal') return typeof node.value === 'number' || typeof node.value === 'boolean';
  return (
    (node.type === 'BinaryExpression' || node.type === 'UnaryExpression') && ARITHMETIC.test(node.operator)
  );
}

/** The nodes that are used as numbers. */
function numericOperands(tree: AnyNode): Set<AnyNode> {
  const operands = new Set<AnyNode>();
  walk({ type: 'ExpressionStatement', expression: tree } as AnyNode, (node, parent) => {
    if (parent.type === 'BinaryExpression' && [parent, parent.left, parent.right].some(isNumber))
      operands.add(node);
  });
  return operands;
}

/** The operands of `&&`, in order. */
function conjunctsOf(node: AnyNode): AnyNode[] {
  if (node.type === 'ParenthesizedExpression') return conjunctsOf(node.expression);
  return node.type === 'LogicalExpression' && node.operator === '&&'
    ? [node.left, node.right].flatMap(conjunctsOf)
    : [node];
}

/** Text must be ASCII, since other bytes may differ only by their encoding. */
function conditionOf(node: AnyNode): Expression['conditions'][number] | undefined {
  if (node.type !== 'BinaryExpression' || !(node.operator in OUTCOMES)) return undefined;
  const { left, operator, right } = node;
  const name = left.type === 'Identifier' && left.name !== ROW ? left.name : rowMemberOf(left);
  const isNegated = right.type === 'UnaryExpression' && right.operator === '-';
  const constant = isNegated ? right.argument : right;
  if (name === undefined || constant.type !== 'Literal') return undefined;
  const { value } = constant;
  const outcomes = OUTCOMES[operator];
  if (typeof value === 'number') return [name, { outcomes, number: isNegated ? -value : value }];
  const isText = typeof value === 'string' && !isNegated && /^[ -~]+$/.test(value);
  return isText && /^[=!]/.test(operator) ? [name, { outcomes, text: value }] : undefined;
}

function leadingConditions(tree: AnyNode): Expression['conditions'] {
  const found = [...conjunctsOf(tree).map(conditionOf), undefined];
  return found.slice(0, found.indexOf(undefined)) as Expression['conditions'];
}

/** Makes a call of each name that is bound. One that is also declared cannot be told apart, and is read ahead. */
function compiled(
  text: string,
  tree: AnyNode,
  [uses, declared]: [Use[], Set<string>],
  bindings: Bindings,
): Getter {
  const getters = new Map<string, Getter | undefined>();
  const numeric = numericOperands(tree);
  let memberPrefix = `${ROW}$`;
  while (text.includes(memberPrefix)) memberPrefix += '$';

  function getterOf(name: string): Getter | undefined {
    const own = uses.filter(({ node }) => node.name === name);
    if (name === ROW) return bindings.row(own.every(({ place }) => place !== 'MemberExpression.object'));
    return bindings.variable(name, {
      isDeclared: declared.has(name),
      mayBeGlobal: own.some(mayBeGlobal),
      isNumeric: own.some(({ node }) => numeric.has(node)),
    });
  }

  let code = '';
  let copied = tree.start;
  for (const { node, parent } of uses) {
    const member =
      declared.has(ROW) || (parent as MemberExpression).object !== node ? undefined : rowMemberOf(parent);
    const name = member === undefined ? node.name : memberPrefix + getters.size;
    if (!getters.has(name))
      getters.set(name, member === undefined ? getterOf(name) : bindings.member(member, numeric.has(parent)));
    if (!getters.get(name) || declared.has(name)) continue;
    const { start, end } = member === undefined ? node : parent;
    code += `${text.slice(copied, start)}${(parent as Property).shorthand ? `${name}: ` : ''}(${name}())`;
    copied = end;
  }
  const names = [...getters.keys()].filter((name) => getters.get(name));
  const ahead = names.filter((name) => declared.has(name));
  code = `(${code}${text.slice(copied, tree.end)})`;
  if (ahead.length > 0) code = `((${ahead.join()}) => ${code})(${ahead.map((name) => `${name}()`).join()})`;
  return (new Function(...names, `return () => ${code};`) as (...all: unknown[]) => Getter)(
    ...names.map((name) => getters.get(name)),
  );
}

async function parse(text: string, start: number, fail: Fail): Promise<AnyNode> {
  // Not imported, since a command without expressions would wait for it to load.
  const { parseExpressionAt, tokenizer } = await import('acorn');
  const options = { ecmaVersion: 'latest', preserveParens: true } as const;
  let tree: AnyNode;
  let following: { start: number } | undefined;
  try {
    tree = parseExpressionAt(text, start, options);
    [following] = tokenizer(' '.repeat(tree.end) + text.slice(tree.end).replace(/^(\s*);/, '$1 '), options);
  } catch (error) {
    const { pos, message: why } = error as SyntaxError & { pos: number };
    const problem = why[0].toLowerCase() + why.slice(1).replace(/ \(\d+:\d+\)$/, '');
    return fail(pos, pos < text.length ? problem : 'unexpected end');
  }
  return following ? fail(following.start, 'unexpected token') : tree;
}

export async function parseExpression(given: ExpressionFlag): Promise<Expression> {
  const { flag, text } = given;
  const [target, ...rest] = flag === 'set' ? splitAt('=', text) : [];
  if (flag === 'set' && (rest.length === 0 || target.trim() === ''))
    throw optionError(message`${option('set')} takes NAME=EXPRESSION, but has ${show(text)}`);
  const start = flag === 'set' ? target.length + 1 : 0;
  const fail: Fail = (...fault) => {
    throw syntaxError(given, ...fault);
  };
  const tree = await parse(text, start, fail);
  const uses = usesIn(tree, fail);

  function compile(bindings: Bindings): Getter {
    try {
      return compiled(text, tree, uses, bindings);
    } catch (error) {
      // The parser knows newer JavaScript than this Node may.
      if (error instanceof SyntaxError) fail(start, error.message);
      throw error;
    }
  }
  return {
    ...given,
    target: target && (/^row\[(['"])(.*)\1\]$/.exec(target.trim())?.[2] ?? unescapeName(target.trim())),
    readsRow: uses[0].some(({ node, parent }) => node.name === ROW && rowMemberOf(parent) === undefined),
    names: uses[0].map(({ node, parent }) => rowMemberOf(parent) ?? node.name),
    conditions: flag === 'where' && uses[1].size === 0 ? leadingConditions(tree) : [],
    compile,
  };
}
