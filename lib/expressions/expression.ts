// The JavaScript of `--where` and `--set`, as far as it can be checked before the columns are known.

import type { AnyNode } from 'acorn';
import { type Message, message, option, optionError, show, type SpillwayError } from '../base/errors.js';
import { splitAt, unescapeName } from '../keys/key-spec.js';
import { type Fail, mayBeGlobal, ROW, rowMemberOf, type Variables, variablesIn } from './syntax.js';

/** As the user typed it. It is plain JSON. */
export interface ExpressionFlag {
  flag: 'where' | 'set';
  text: string;
}

export interface Expression extends ExpressionFlag, Variables {
  tree: AnyNode;
  /** For `--set`: the column's name. */
  target?: string;
  /** The variables, and the members of `row`. */
  names: string[];
  /** Those of them that can be nothing but columns. */
  columnNames: string[];
  /** Whether it may read any column, through `row`. */
  readsRow: boolean;
  /** The variables that the calling thread has as globals. Other threads have a few more, and a few less. */
  globals: Set<string>;
  fail: Fail;
}

/** Shows the expression, with a mark under the place. */
function syntaxError(
  { flag, text }: ExpressionFlag,
  at: number,
  problem: Message,
  advice?: Message,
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
  const { uses, declared } = variablesIn(tree, fail);
  const globals = new Set(uses.map(({ node }) => node.name).filter((name) => name in globalThis));
  const isColumn = (name: string): boolean =>
    name !== ROW &&
    !declared.has(name) &&
    !(globals.has(name) && uses.some((use) => use.node.name === name && mayBeGlobal(use)));
  return {
    ...{ ...given, tree, uses, declared, globals, fail },
    target: target && (/^row\[(['"])(.*)\1\]$/.exec(target.trim())?.[2] ?? unescapeName(target.trim())),
    readsRow: uses.some(({ node, parent }) => node.name === ROW && rowMemberOf(parent) === undefined),
    names: uses.map(({ node, parent }) => rowMemberOf(parent) ?? node.name),
    columnNames: uses.flatMap(
      ({ node: { name }, parent }) => rowMemberOf(parent) ?? (isColumn(name) ? name : []),
    ),
  };
}
