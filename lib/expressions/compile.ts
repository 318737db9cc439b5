// Compiles an expression, knowing its columns. The code is the user's own text, in which each column has become a call,
// and so has each operator that JavaScript would answer by accident. No name or value from the data becomes code.

import { compileFunction } from 'node:vm';
import type { AnyNode, BinaryExpression, CallExpression, MemberExpression, NewExpression } from 'acorn';
import { show } from '../base/errors.js';
import type { Condition } from '../kernel/tasks.js';
import type { Field } from '../types/field.js';
import { leadingConditions } from './conditions.js';
import type { Converter } from './conversions.js';
import type { Expression } from './expression.js';
import { ANY_VALUE, either, isNumberKind, type Kind, literalOf, type Operand } from './operand.js';
import { addition, equality, order, orNothing, orNull, orUndefined, truthOf } from './operators.js';
import { ofMember, ofOrder, ofSum, ofTest, type Refusal, withLength } from './refusals.js';
import { childrenOf, mayBeGlobal, ROW, rowMemberOf, withoutParentheses } from './syntax.js';

/** Gives a value for the current row. */
export type Getter = () => unknown;

export interface Binding extends Operand {
  get: Getter;
  /** Set if it is a column of the input that can be nothing else. */
  field?: Field;
}

/** What each name in an expression stands for. */
export interface Bindings {
  readonly converter: Converter;
  /** Gives nothing for a name that is left to JavaScript. */
  variable(name: string, use: { isDeclared: boolean; mayBeGlobal: boolean }): Binding | undefined;
  /** For `row.a` and `row['b c']`. */
  member(name: string): Binding;
  /** For any other use of `row`. It is `isBare` if it is nowhere indexed. */
  row(isBare: boolean): Binding;
  /** For `a.b.c`: the column whose own name is the start of that, if that is what is meant. */
  dottedColumn(path: string[]): string | undefined;
  /** For the same: what is known of the value there. */
  at(path: string[]): Operand;
}

export interface Compiled extends Operand {
  evaluate: Getter;
  /** The comparisons of a column with a constant that must hold before anything else is looked at. */
  conditions: [Binding, Condition][];
}

interface Code extends Operand {
  code: string;
}

const ARITHMETIC = /^(?:[-*/%]|\*\*)$/;
/** What these give of a string is still written in its column's notation. */
const TRIMMERS = /^(?:trim\w*|slice|substr(?:ing)?)$/;
/** They would take an empty value for the word "undefined". */
const TEXT_TAKERS = /^(?:String|(?:en|de)codeURI\w*|test|exec|concat|replace(?:All)?)$/;
/** They would make words of NaN, or of the Date of an empty value. */
const FORMATTERS = /^to(?:Fixed|Precision|Exponential|\w*String)$/;
const LONG_INTEGER = /^\d{16,}$/;

class Compiler {
  readonly #expression: Expression;
  readonly #bindings: Bindings;
  /** What the code calls, by the names that it has there. */
  readonly #callees = new Map<string, unknown>();
  readonly #variables = new Map<string, Binding | undefined>();
  readonly #uses: Set<AnyNode>;
  /** No name in the expression starts with it. */
  #prefix = '$';

  constructor(expression: Expression, bindings: Bindings) {
    this.#expression = expression;
    this.#bindings = bindings;
    this.#uses = new Set(expression.uses.map(({ node }) => node));
    while (expression.text.includes(this.#prefix)) this.#prefix += '$';
  }

  compile(): Compiled {
    const { tree, flag, declared } = this.#expression;
    const { code, kind, column } = flag === 'where' ? this.#test(tree) : this.#emit(tree);
    // A name that is also declared cannot be told from the column, which is therefore read ahead.
    const ahead = [...declared].filter((name) => this.#variables.get(name));
    const values = ahead.map((name) => this.#call(this.#variables.get(name)!.get));
    const body = ahead.length > 0 ? `((${ahead.join()}) => (${code}))(${values.join()})` : `(${code})`;
    // Unlike `new Function`, this works where Node forbids code generation, which is meant for code that no user wrote.
    const make = compileFunction(`return () => ${body};`, [...this.#callees.keys()]) as (
      ...all: unknown[]
    ) => Getter;
    const columnOf = (node: AnyNode): Binding | undefined => {
      const binding = this.#bindingOf(node);
      return binding?.field && binding;
    };
    const conditions =
      flag === 'where' && declared.size === 0
        ? leadingConditions(tree, this.#bindings.converter, columnOf)
        : [];
    return { evaluate: make(...this.#callees.values()), conditions, kind, column };
  }

  #call(callee: unknown, ...args: string[]): string {
    const name = this.#prefix + this.#callees.size;
    this.#callees.set(name, callee);
    return `(${name}(${args.join()}))`;
  }

  #bindingOf(node: AnyNode): Binding | undefined {
    const { uses, declared, globals } = this.#expression;
    const member = declared.has(ROW) ? undefined : rowMemberOf(node);
    if (member !== undefined) return this.#bindings.member(member);
    if (node.type !== 'Identifier' || !this.#uses.has(node)) return undefined;
    const { name } = node;
    const own = uses.filter((use) => use.node.name === name);
    if (!this.#variables.has(name))
      this.#variables.set(
        name,
        name === ROW
          ? this.#bindings.row(own.every(({ place }) => place !== 'MemberExpression.object'))
          : this.#bindings.variable(name, {
              isDeclared: declared.has(name),
              mayBeGlobal: globals.has(name) && own.some(mayBeGlobal),
            }),
      );
    return declared.has(name) ? undefined : this.#variables.get(name);
  }

  #isGlobal(node: AnyNode, name: string): boolean {
    return (
      node.type === 'Identifier' &&
      node.name === name &&
      !this.#expression.declared.has(name) &&
      !this.#bindingOf(node)?.field
    );
  }

  /** The node's own text, around the code that `emit` gives for each child. */
  #spliced(
    node: AnyNode,
    kind: Kind = 'any',
    emit: (child: AnyNode, key: string) => Code = (child) => this.#emit(child),
  ): Code {
    const { text } = this.#expression;
    let code = '';
    let copied = node.start;
    for (const [key, child] of childrenOf(node).sort(([, a], [, b]) => a.start - b.start)) {
      code += text.slice(copied, child.start) + emit(child, key).code;
      copied = child.end;
    }
    return { kind, code: code + text.slice(copied, node.end) };
  }

  #emit(node: AnyNode): Code {
    const binding = this.#bindingOf(node);
    if (binding) return { kind: binding.kind, column: binding.column, code: this.#call(binding.get) };
    switch (node.type) {
      case 'Literal':
        return { ...literalOf(node.value), code: node.raw! };
      case 'ParenthesizedExpression':
      case 'ChainExpression': {
        const inner = this.#emit(node.expression);
        return { ...inner, code: `(${inner.code})` };
      }
      case 'Property':
        if (!node.shorthand)
          return this.#spliced(node, 'any', (child, key) =>
            key === 'value' ? this.#item(child) : this.#emit(child),
          );
        return {
          kind: 'any',
          code: `${this.#bindingOf(node.value) ? `${this.#textOf(node.key)}: ` : ''}${this.#emit(node.value).code}`,
        };
      case 'ArrayExpression':
        return this.#spliced(node, 'any', (child) => this.#item(child));
      case 'TaggedTemplateExpression':
        return this.#spliced(node, 'any', (child, key) =>
          key === 'quasi' ? this.#spliced(child) : this.#emit(child),
        );
      case 'TemplateLiteral':
        return this.#spliced(node, 'string', (child, key) =>
          key === 'quasis' ? this.#spliced(child) : this.#wrapped(orNothing, child),
        );
      case 'UnaryExpression':
        if (node.operator === '!') return this.#spliced(node, 'boolean', (child) => this.#test(child));
        return /^[-+]$/.test(node.operator)
          ? this.#spliced(node, 'number', (child) => this.#number(child))
          : this.#spliced(node);
      case 'ConditionalExpression':
      case 'LogicalExpression':
        return this.#choice(node);
      case 'BinaryExpression':
        return this.#binary(node);
      case 'MemberExpression':
        return this.#member(node, true);
      case 'CallExpression':
      case 'NewExpression':
        return this.#invocation(node);
    }
    return this.#spliced(node);
  }

  #textOf({ start, end }: AnyNode): string {
    return this.#expression.text.slice(start, end);
  }

  #wrapped(change: (value: unknown) => unknown, node: AnyNode): Code {
    return { kind: 'any', code: this.#call(change, `(${this.#emit(node).code})`) };
  }

  #check(node: AnyNode, refusal: Refusal): void {
    if (refusal) this.#expression.fail(node.start, ...refusal);
  }

  /** For `a ?? b`, `a || b` and `c ? a : b`, which keep what is known of their columns. */
  #choice(node: AnyNode): Code {
    const branches: Code[] = [];
    const { code } = this.#spliced(node, 'any', (child, key) =>
      key === 'test' ? this.#test(child) : branches[branches.push(this.#emit(child)) - 1],
    );
    return { ...either(branches[0], branches[1]), code };
  }

  /** For a value in an object or an array, where an empty result of arithmetic is null. */
  #item(node: AnyNode): Code {
    const item = this.#emit(node);
    return item.kind === 'number' && !item.column ? { ...item, code: this.#call(orNull, item.code) } : item;
  }

  /** For a value whose truth is asked for. */
  #test(given: AnyNode): Code {
    const node = withoutParentheses(given);
    if (node.type === 'LogicalExpression' && node.operator !== '??')
      return { kind: 'any', code: `(${this.#spliced(node, 'any', (child) => this.#test(child)).code})` };
    const operand = this.#emit(given);
    const { kind, column, code } = operand;
    this.#check(node, ofTest(operand));
    return column && (kind === 'any' || kind === 'text')
      ? { kind: 'any', code: this.#call(truthOf, code) }
      : operand;
  }

  /** For a value in arithmetic. */
  #number(node: AnyNode): Code {
    const operand = this.#emit(node);
    if (node.type === 'SpreadElement' || operand.kind === 'number' || operand.kind === 'boolean')
      return operand;
    const conversions = this.#bindings.converter.of(operand);
    return {
      kind: 'number',
      code: this.#call((value: unknown) => conversions.toNumber(value), operand.code),
    };
  }

  /** For a value that is compared. An integer that a double would round is then exact. */
  #compared(given: AnyNode): Code {
    const node = withoutParentheses(given);
    const literal = node.type === 'UnaryExpression' && node.operator === '-' ? node.argument : node;
    const isLong =
      literal.type === 'Literal' && LONG_INTEGER.test(literal.raw!) && !Number.isSafeInteger(literal.value);
    return isLong ? { kind: 'number', code: `${this.#textOf(node)}n` } : this.#emit(given);
  }

  #equality(left: Code, right: Code, isStrict: boolean): (a: unknown, b: unknown) => boolean {
    const { converter } = this.#bindings;
    return equality(converter.of(left, right), converter.of(right, left), isStrict);
  }

  #binary(node: BinaryExpression): Code {
    const { operator } = node;
    if (ARITHMETIC.test(operator)) return this.#spliced(node, 'number', (child) => this.#number(child));
    if (operator === '+') return this.#sum(node);
    if (!/^(?:[<>]=?|[=!]==?)$/.test(operator)) return this.#spliced(node);
    const [left, right] = [this.#compared(node.left), this.#compared(node.right)];
    if (/^[=!]/.test(operator)) {
      const equals = this.#call(this.#equality(left, right, operator.length === 3), left.code, right.code);
      return { kind: 'boolean', code: operator[0] === '!' ? `(!${equals})` : equals };
    }
    const { converter } = this.#bindings;
    const sides = [converter.of(left, right), converter.of(right, left)];
    this.#check(node.left, ofOrder(sides[0], right));
    this.#check(node.right, ofOrder(sides[1], left));
    return {
      kind: 'boolean',
      code: `(${this.#call(order(sides[0], sides[1]), left.code, right.code)} ${operator} 0)`,
    };
  }

  #sum(node: BinaryExpression): Code {
    const sides = [this.#emit(node.left), this.#emit(node.right)];
    this.#check(node.left, ofSum(sides[0], sides[1]));
    this.#check(node.right, ofSum(sides[1], sides[0]));
    const [left, right] = sides.map((side) => this.#bindings.converter.of(side));
    const kind = sides.every(isNumberKind)
      ? 'number'
      : sides.some((side) => side.kind === 'string')
        ? 'string'
        : 'any';
    return { kind, code: this.#call(addition(left, right), sides[0].code, sides[1].code) };
  }

  /** The names in `a.b.c`, if that starts with a variable. */
  #pathOf(node: AnyNode): string[] | undefined {
    if (node.type === 'Identifier')
      return this.#expression.declared.has(node.name) || node.name === ROW ? undefined : [node.name];
    const within = node.type === 'MemberExpression' && !node.computed ? this.#pathOf(node.object) : undefined;
    return within && [...within, this.#textOf((node as MemberExpression).property)];
  }

  /** It `isValue` unless it is a method that is called, or `isWithin` a longer path. Gives its object too. */
  #member(node: MemberExpression, isValue: boolean, isWithin = false): Code & { object: Operand } {
    const path = this.#pathOf(node);
    const dotted = path && this.#bindings.dottedColumn(path);
    if (dotted !== undefined)
      this.#check(node, [
        `the column ${show(dotted)} has a dot in its name`,
        `write row[${JSON.stringify(dotted)}]`,
      ]);
    const name = node.computed ? undefined : this.#textOf(node.property);
    const isStep = name !== undefined && name !== 'length' && (isValue || isWithin);
    const isNested = node.object.type === 'MemberExpression' && !this.#bindingOf(node.object);
    const object = isNested
      ? this.#member(node.object as MemberExpression, !isStep, isStep)
      : this.#emit(node.object);
    const { kind, column } = object;
    this.#check(node.property, ofMember(object, name));
    const isMade = !column && (kind === 'number' || node.object.type === 'NewExpression');
    if (isMade && FORMATTERS.test(name ?? ''))
      return { kind: 'any', object, code: `${this.#call(orUndefined, object.code)}?.${name}` };
    const checked =
      column && kind === 'any' && name === 'length'
        ? { kind, code: this.#call(withLength(column.name), object.code) }
        : object;
    const { code } = this.#spliced(node, 'any', (child, key) =>
      key === 'object' ? checked : this.#emit(child),
    );
    return { ...(path && isStep && isValue ? this.#bindings.at(path) : ANY_VALUE), object, code };
  }

  /** For `new Date(…)` and `Date.parse(…)`, also beside a column of that name. */
  #date(node: CallExpression | NewExpression): Code | undefined {
    const isNew = node.type === 'NewExpression';
    const callee = this.#textOf(node.callee).replace(/^globalThis\./, '');
    if (callee !== (isNew ? 'Date' : 'Date.parse') || this.#expression.declared.has('Date')) return undefined;
    const given = node.arguments.map((each) => this.#emit(each));
    const date = this.#call(
      this.#bindings.converter.dateMaker(given[0] ?? ANY_VALUE),
      ...given.map(({ code }) => code),
    );
    return isNew ? { kind: 'any', code: date } : { kind: 'number', code: `${date}.getTime()` };
  }

  /** For a value that is looked for in a list: `[…].includes(x)`, `[…].indexOf(x)` and `new Set([…]).has(x)`. */
  #search({ callee, arguments: args }: CallExpression | NewExpression, name: string): Code | undefined {
    const owner = callee.type === 'MemberExpression' ? withoutParentheses(callee.object) : undefined;
    const isSet = owner?.type === 'NewExpression' && this.#isGlobal(owner.callee, 'Set');
    const list = isSet ? owner.arguments[0] : owner;
    if (
      list?.type !== 'ArrayExpression' ||
      args.length !== 1 ||
      !(isSet ? /^has$/ : /^(?:includes|indexOf)$/).test(name)
    )
      return undefined;
    const all = [...list.elements, ...args];
    if (all.some((each) => !each || each.type === 'SpreadElement')) return undefined;
    const items = all.map((each) => this.#compared(each!));
    const sought = items.pop()!;
    const tests = items.map((item) => this.#equality(item, sought, true));
    const indexOf = (values: unknown[], value: unknown): number =>
      tests.findIndex((equals, i) => equals(values[i], value));
    const index = this.#call(indexOf, `[${items.map(({ code }) => code).join()}]`, sought.code);
    return name === 'indexOf'
      ? { kind: 'number', code: index }
      : { kind: 'boolean', code: `(${index} >= 0)` };
  }

  #invocation(node: CallExpression | NewExpression): Code {
    const { callee } = node;
    const isMethod = callee.type === 'MemberExpression' && !this.#bindingOf(callee);
    const name = this.#textOf(isMethod ? callee.property : callee);
    const special = this.#date(node) ?? this.#search(node, name);
    if (special) return special;
    const method = isMethod ? this.#member(callee, false) : undefined;
    const isMath = isMethod && this.#isGlobal(callee.object, 'Math');
    const isParser = ['Number', 'parseFloat'].some((each) => this.#isGlobal(callee, each));
    const { code } = this.#spliced(node, 'any', (child, key) => {
      if (key === 'callee') return method ?? this.#emit(child);
      if (isMath || (isParser && this.#bindingOf(child)?.kind === 'amount')) return this.#number(child);
      const isText =
        TEXT_TAKERS.test(name) &&
        child.type !== 'SpreadElement' &&
        (name !== 'concat' || (method?.object.kind ?? 'any') !== 'any');
      return isText ? this.#wrapped(orNothing, child) : this.#emit(child);
    });
    if (isMath) return { kind: 'number', code };
    const { kind, column } = method?.object ?? {};
    return {
      kind: 'any',
      column: TRIMMERS.test(name) && (kind === 'date' || kind === 'amount') ? column : undefined,
      code,
    };
  }
}

/** A column is read only if the expression gets as far as its name. */
export function compile(expression: Expression, bindings: Bindings): Compiled {
  try {
    return new Compiler(expression, bindings).compile();
  } catch (error) {
    // The parser knows newer JavaScript than this Node may.
    if (error instanceof SyntaxError) expression.fail(expression.tree.start, error.message);
    throw error;
  }
}
