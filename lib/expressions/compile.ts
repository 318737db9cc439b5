// Compiles an expression, knowing its columns. The code is the user's own text, in which each column has become a call,
// and so has each operator that JavaScript would answer by accident. No name or value from the data becomes code.

import type { AnyNode, BinaryExpression, CallExpression, MemberExpression, NewExpression } from 'acorn';
import { inputError, message, option, show } from '../base/errors.js';
import { asText } from '../cells/problems.js';
import type { Condition } from '../kernel/tasks.js';
import type { Field } from '../types/field.js';
import { leadingConditions } from './conditions.js';
import { type Converter, isEmpty } from './conversions.js';
import type { Expression } from './expression.js';
import { ANY_VALUE, isNumberKind, type Kind, mostOf, type Operand } from './operand.js';
import { addition, equality, order, orNothing, truthOf } from './operators.js';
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
    const make = new Function(...this.#callees.keys(), `return () => ${body};`) as (
      ...all: unknown[]
    ) => Getter;
    const columnOf = (node: AnyNode): Binding | undefined =>
      this.#bindingOf(node)?.field ? this.#bindingOf(node) : undefined;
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
    const { uses, declared } = this.#expression;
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
              mayBeGlobal: own.some(mayBeGlobal),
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
      case 'Literal': {
        const { value, raw } = node;
        if (typeof value === 'string') return { kind: 'string', literal: value, code: raw! };
        return {
          kind:
            typeof value === 'boolean'
              ? 'boolean'
              : /^(?:number|bigint)$/.test(typeof value)
                ? 'number'
                : 'any',
          code: raw!,
        };
      }
      case 'ParenthesizedExpression':
      case 'ChainExpression': {
        const inner = this.#emit(node.expression);
        return { ...inner, code: `(${inner.code})` };
      }
      case 'Property': {
        if (!node.shorthand) break;
        const { code } = this.#emit(node.value);
        return {
          kind: 'any',
          code: this.#bindingOf(node.value) ? `${this.#textOf(node.key)}: ${code}` : code,
        };
      }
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
        return this.#spliced(node, 'any', (child, key) =>
          key === 'test' ? this.#test(child) : this.#emit(child),
        );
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

  /** For a value whose truth is asked for. */
  #test(given: AnyNode): Code {
    const node = withoutParentheses(given);
    if (node.type === 'LogicalExpression' && node.operator !== '??')
      return { kind: 'any', code: `(${this.#spliced(node, 'any', (child) => this.#test(child)).code})` };
    const operand = this.#emit(given);
    const { kind, column, code } = operand;
    if (mostOf(operand) === 'yes or no')
      this.#expression.fail(
        node.start,
        `${show(column!.name)} is text, so its "no" would count as true`,
        message`give ${option('types', `${column!.name}:bool`)}`,
      );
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
    [left, right].forEach(({ literal }, i) => {
      const other = i ? left : right;
      if (literal === undefined || sides[i].isNullWord(literal)) return;
      const isUnread =
        other.kind === 'date'
          ? sides[i].spelledInstant(literal) === undefined
          : isNumberKind(other) && sides[i].spelledNumber(literal) === undefined;
      if (isUnread)
        this.#expression.fail(
          (i ? node.right : node.left).start,
          `${show(literal)} is compared with ${other.kind === 'date' ? 'a date' : 'a number'}, but is not one`,
          other.kind === 'date'
            ? 'write it as in "2026-03-01"'
            : message`to compare text, give ${asText(other.column?.name ?? 'NAME')}`,
        );
    });
    return {
      kind: 'boolean',
      code: `(${this.#call(order(sides[0], sides[1]), left.code, right.code)} ${operator} 0)`,
    };
  }

  #sum(node: BinaryExpression): Code {
    const sides = [this.#emit(node.left), this.#emit(node.right)];
    const looksNumeric = (side: Operand): boolean => /^(?:numbers|amounts)$/.test(mostOf(side) ?? '');
    const isText = (side: Operand): boolean => ['string', 'text'].includes(side.kind) && !looksNumeric(side);
    sides.forEach((side, i) => {
      const other = sides[1 - i];
      if (looksNumeric(side) ? isText(other) : mostOf(side) !== 'codes' || !isNumberKind(other)) return;
      const { name } = side.column!;
      this.#expression.fail(
        (i ? node.right : node.left).start,
        `${show(name)} is text, though most of it spells numbers, so + could add it or join it`,
        message`say which with ${option('types', `${name}:num`)} or ${asText(name)}`,
      );
    });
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

  /** It `isValue` unless it is a method that is called, or the object of another member. */
  #member(node: MemberExpression, isValue: boolean, isWithin = false): Code {
    const { fail } = this.#expression;
    const path = this.#pathOf(node);
    const dotted = path && this.#bindings.dottedColumn(path);
    if (dotted !== undefined)
      fail(
        node.start,
        `the column ${show(dotted)} has a dot in its name`,
        `write row[${JSON.stringify(dotted)}]`,
      );
    const name = node.computed ? undefined : this.#textOf(node.property);
    const isStep = name !== undefined && name !== 'length' && (isValue || isWithin);
    const isNested = node.object.type === 'MemberExpression' && !this.#bindingOf(node.object);
    let object = isNested
      ? this.#member(node.object as MemberExpression, !isStep, isStep)
      : this.#emit(node.object);
    const { kind, column } = object;
    if (
      column &&
      (kind === 'number' || kind === 'boolean') &&
      !(name !== undefined && name in Number.prototype)
    )
      fail(
        node.property.start,
        `${show(column.name)} is a ${kind}, and has no ${name ?? 'characters'}`,
        message`give ${asText(column.name)}`,
      );
    if (column && kind === 'any' && name === 'length' && !isNested)
      object = { kind, code: this.#call(withLength(column.name), object.code) };
    const { code } = this.#spliced(node, 'any', (child, key) =>
      key === 'object' ? object : this.#emit(child),
    );
    return { ...(path && isStep && isValue ? this.#bindings.at(path) : ANY_VALUE), code };
  }

  #invocation(node: CallExpression | NewExpression): Code {
    const { callee, arguments: args } = node;
    const method =
      callee.type === 'MemberExpression' && !callee.computed ? this.#textOf(callee.property) : undefined;
    const owner = callee.type === 'MemberExpression' ? withoutParentheses(callee.object) : callee;
    const isCall = node.type === 'CallExpression';
    if (this.#isGlobal(owner, 'Date') && (isCall ? method === 'parse' : method === undefined)) {
      const given = args.map((each) => this.#emit(each));
      const date = this.#call(
        this.#bindings.converter.dateMaker(given[0] ?? ANY_VALUE),
        ...given.map(({ code }) => code),
      );
      return isCall ? { kind: 'number', code: `${date}.getTime()` } : { kind: 'any', code: date };
    }
    const list =
      owner.type === 'ArrayExpression' && method === 'includes' && args.length === 1
        ? [...owner.elements, ...args]
        : [];
    if (list.length > 0 && list.every((each) => each && each.type !== 'SpreadElement')) {
      const items = list.map((each) => this.#compared(each!));
      const sought = items.pop()!;
      const tests = items.map((item) => this.#equality(item, sought, true));
      const includes = (values: unknown[], value: unknown): boolean =>
        tests.some((equals, i) => equals(values[i], value));
      return {
        kind: 'boolean',
        code: this.#call(includes, `[${items.map(({ code }) => code).join()}]`, sought.code),
      };
    }
    const isMath = this.#isGlobal(owner, 'Math');
    const isString = isCall && this.#isGlobal(callee, 'String');
    const isParser = isCall && ['Number', 'parseFloat'].some((name) => this.#isGlobal(callee, name));
    return this.#spliced(node, 'any', (child, key) => {
      if (key === 'callee')
        return child.type === 'MemberExpression' && !this.#bindingOf(child)
          ? this.#member(child, false)
          : this.#emit(child);
      if (isMath || (isParser && this.#bindingOf(child)?.kind === 'amount')) return this.#number(child);
      return isString && child.type !== 'SpreadElement' ? this.#wrapped(orNothing, child) : this.#emit(child);
    });
  }
}

/** For a member whose `length` is read. */
function withLength(name: string): (value: unknown) => unknown {
  return (value) => {
    if (isEmpty(value) || typeof value === 'string' || typeof value === 'object') return value;
    throw inputError(`the field ${show(name)} holds ${show(value)}, which has no length`, {
      advice: message`give ${asText(name)}`,
      rejectable: false,
    });
  };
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
