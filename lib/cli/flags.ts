// A command's flags are a table, which gives both its parser and its help.

import { parseArgs } from 'node:util';
import { optionError, show } from '../base/errors.js';

export interface Flag {
  short?: string;
  /** What its value is called in the help. Without it, the flag takes none. */
  value?: string;
  /** The values that a shell offers. */
  choices?: readonly string[];
  /** The value may be left out, and so must follow an equals sign. */
  optional?: boolean;
  /** Left out for a flag that the help does not list. */
  help?: string;
  /** Why it is refused, and what to do instead. */
  refusal?: string;
}

/** Flags by long name, under the headings of the help. */
export type FlagTable = Record<string, Record<string, Flag>>;

export interface Usage {
  usage: string;
  about: string;
  flags: FlagTable;
  /** Flags that come first when a prefix is looked up, so that another program's abbreviations work here too. */
  preferredFlags?: string[];
  examples: string[];
}

export class Arguments {
  readonly operands: string[] = [];
  /** In the order they were given. A flag without a value has an empty one. */
  readonly flags: [name: string, value: string][] = [];
  /** As they were typed, after the command's name. */
  readonly argv: string[];

  constructor(argv: string[] = []) {
    this.argv = argv;
  }

  has(name: string): boolean {
    return this.all(name).length > 0;
  }

  all(name: string): string[] {
    return this.flags.filter(([each]) => each === name).map(([, value]) => value);
  }

  /** As `all`, but undefined if there are none. */
  list(name: string): string[] | undefined {
    return this.has(name) ? this.all(name) : undefined;
  }

  /** The last that was given. */
  get(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  /** For a flag that may be repeated only with the same value. */
  only(name: string): string | undefined {
    const [value, other] = new Set(this.all(name));
    if (other !== undefined) throw optionError(`--${name} was given both ${show(value)} and ${show(other)}`);
    return value;
  }

  integer(name: string, least: number): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw optionError(`--${name} must be a whole number of at least ${least}, but is ${show(text)}`);
  }
}

/** The choice that starts with the text, as GNU programs allow. */
export function expand(text: string, choices: string[]): string | undefined {
  const starting = choices.filter((choice) => choice.startsWith(text));
  return choices.includes(text) ? text : starting.length === 1 ? starting[0] : undefined;
}

/** The arguments end at a `then` that is followed by a word which `startsStep`. The rest begins with that word. */
export function parseArguments(
  name: string,
  { flags: table, preferredFlags = [] }: Usage,
  argv: string[],
  startsStep: (word: string) => boolean,
): [args: Arguments, rest: string[]] {
  const flags = new Map(Object.values(table).flatMap((section) => Object.entries(section)));
  const options = Object.fromEntries(
    [...flags].map(([long, { short, value, optional }]) => [
      long,
      { type: value && !optional ? ('string' as const) : ('boolean' as const), ...(short && { short }) },
    ]),
  );
  const wrong = (problem: string): Error => optionError(`${problem}; see spillway ${name} --help`);

  function longName(typed: string): string {
    const starting = [...flags.keys()].filter((long) => long.startsWith(typed));
    const found = expand(typed, preferredFlags) ?? expand(typed, starting);
    if (found || starting.length === 0) return found ?? typed;
    throw wrong(`--${typed} could be ${starting.map((long) => `--${long}`).join(' or ')}`);
  }

  // Only the parser can tell a flag from a value that looks like one, and each flag may change what follows it.
  const args = [...argv];
  const tokensOf = (): NonNullable<ReturnType<typeof parseArgs>['tokens']> =>
    parseArgs({ args, options, strict: false, tokens: true }).tokens;
  let tokens = tokensOf();
  let rest: string[] = [];
  for (let i = 0; i < tokens.length; i++) {
    const token = tokens[i];
    if (token.kind === 'option-terminator') break;
    if (token.kind === 'positional' && token.value === 'then' && startsStep(args[token.index + 1])) {
      rest = args.splice(token.index).slice(1);
      tokens = tokensOf();
    }
    if (token.kind !== 'option' || !token.rawName.startsWith('--') || flags.has(token.name)) continue;
    args[token.index] = args[token.index].replace(token.rawName, () => `--${longName(token.name)}`);
    tokens = tokensOf();
  }

  const parsed = new Arguments(argv);
  for (const token of tokens) {
    if (token.kind === 'positional') parsed.operands.push(token.value);
    if (token.kind !== 'option') continue;
    const flag = flags.get(token.name);
    if (!flag) throw wrong(`unknown option ${token.rawName}`);
    if (flag.refusal) throw optionError(`${token.rawName} is not supported; ${flag.refusal}`);
    if (token.value === undefined && flag.value && !flag.optional)
      throw wrong(`${token.rawName} needs a value`);
    if (token.value !== undefined && !flag.value) throw wrong(`${token.rawName} takes no value`);
    parsed.flags.push([token.name, token.value ?? '']);
  }
  return [parsed, rest];
}

const HELP_COLUMN = 30;

export function helpOf({ usage, about, flags, examples }: Usage): string {
  const line = ([long, { short, value, optional, help }]: [string, Flag]): string => {
    const argument = value === undefined ? '' : optional ? `[=${value}]` : ` ${value}`;
    return `  ${short ? `-${short},` : '   '} --${long}${argument}`.padEnd(HELP_COLUMN) + `  ${help}`;
  };
  const sections = Object.entries(flags).map(([heading, section]) =>
    [
      `${heading}:`,
      ...Object.entries(section)
        .filter(([, { help }]) => help)
        .map(line),
    ].join('\n'),
  );
  return `${[`Usage: spillway ${usage}`, ['Examples:', ...examples].join('\n  '), about, ...sections].join('\n\n')}\n`;
}
