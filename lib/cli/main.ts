// Picks the command, and is the one place that turns errors into messages and exit codes.

import fs from 'node:fs';
import { inspect } from 'node:util';
import { ClosedOutputError, optionError, show, SpillwayError } from '../base/errors.js';
import { addressSpaceLimit, openFilesLimit } from '../base/system.js';
import { command as cat } from './cat.js';
import { completionFor } from './completion.js';
import { command as diff } from './diff.js';
import { type Arguments, helpOf, parseArguments, type Usage } from './flags.js';
import { command as group } from './group.js';
import { command as join } from './join.js';
import { pointerFor } from './pointers.js';
import * as reports from './reports.js';
import { command as sort } from './sort.js';
import { command as split } from './split.js';
import { type GivenStep, runSteps, type StepCommand } from './steps.js';
import { commandMessage, printOutput, say } from './terminal.js';

type Command = StepCommand | (Usage & { run(args: Arguments): Promise<number | void> });

const EXIT_FAILURE = 2;

/** Without it, each WebAssembly memory reserves 10 GB of addresses. */
const SMALL_MEMORY_FLAG = '--disable-wasm-trap-handler';

/** An import opens all the modules that it finds at once, and `run` is not bundled. */
const FILES_TO_IMPORT = 256;

/** `require` reads one file at a time. Node 22 cannot use it on modules before 22.12. */
async function loadOneByOne(path: string): Promise<{ command: Command }> {
  const { createRequire } = await import('node:module');
  const canRequire = (process.features as { require_module?: boolean }).require_module;
  return (canRequire ? createRequire(import.meta.url)(path) : await import(path)) as { command: Command };
}

const STEPS = new Map<string, StepCommand>(
  Object.entries({ cat, sort, group, join, diff, split, ...reports }),
);
const SUMMARIES = new Map([...STEPS].map(([name, { summary }]) => [name, summary])).set(
  'run',
  'run a MapReduce job, here or on Spark',
);
const NAMES = [...SUMMARIES.keys()];

/** Jobs need far more code than the other commands, which would start later for it. */
async function commandCalled(name: string): Promise<Command> {
  if (name !== 'run') return STEPS.get(name)!;
  return (await (openFilesLimit() < FILES_TO_IMPORT ? loadOneByOne('./run.js') : import('./run.js'))).command;
}

const HELP = `Usage: spillway COMMAND [OPTION]... [FILE]... [then COMMAND [OPTION]...]...

Examples:
  spillway describe sales.csv
  spillway cat --to ndjson sales.csv
  spillway sort --by city,amount:num:desc sales.csv
  spillway group --by city --agg count,sum:amount sales.csv
  spillway join --on city sales.csv cities.csv
  spillway diff --on id monday.csv tuesday.csv
  spillway split --by city -o cities sales.csv
  spillway group --by city --agg n=count sales.csv then sort --by n:desc --limit 3
  spillway run word-count.mjs book.txt

Commands, each for data larger than memory:
${Array.from(SUMMARIES, ([name, summary]) => `  ${name.padEnd(10)}${summary}`).join('\n')}

spillway COMMAND --help lists a command's options. --version prints the version.
spillway completion bash|zsh|fish prints a script that completes them.
`;

function version(): string {
  const manifest = fs.readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
  return `spillway ${(JSON.parse(manifest) as { version: string }).version}\n`;
}

/** A file may be called `then`, and one after it `stats`. */
function startsStep(word: string | undefined): boolean {
  return word !== undefined && (NAMES.includes(word) || (!!pointerFor(word) && !fs.existsSync('then')));
}

function unknownCommand(name: string | undefined): SpillwayError {
  const problem = name === undefined ? 'a command is needed' : `unknown command ${show(name)}`;
  const pointer = name && pointerFor(name);
  return optionError(
    pointer
      ? `${problem}; for that, use: spillway ${pointer}`
      : `${problem}; use one of ${NAMES.join(', ')}, or see spillway --help`,
  );
}

async function dispatch([name, ...argv]: string[]): Promise<number | void> {
  if (name === 'help' && argv.length > 0) return dispatch([argv[0], '--help']);
  if (['--help', '-h', 'help'].includes(name)) return printOutput(HELP);
  if (name === '--version' || (NAMES.includes(name) && argv[0] === '--version'))
    return printOutput(version());
  if (name === 'completion') {
    const commands = Array.from(SUMMARIES, async ([each, summary]) => ({
      ...(await commandCalled(each)),
      name: each,
      summary,
    }));
    return printOutput(completionFor(argv, await Promise.all(commands)));
  }
  if (!NAMES.includes(name)) throw unknownCommand(name);
  if (addressSpaceLimit() < Infinity && !process.execArgv.includes(SMALL_MEMORY_FLAG)) {
    return (await import('./relaunch.js')).relaunch(SMALL_MEMORY_FLAG);
  }
  const steps: GivenStep[] = [];
  for (let rest = [name, ...argv]; rest.length > 0;) {
    const [own] = rest;
    if (!NAMES.includes(own)) throw unknownCommand(own);
    const command = await commandCalled(own);
    const [args, later] = parseArguments(own, command, rest.slice(1), startsStep);
    rest = later;
    if (args.has('help')) return printOutput(helpOf(command));
    if ('step' in command) steps.push({ name: own, command, args });
    else if (steps.length === 0 && rest.length === 0) return command.run(args);
    else throw optionError(`${own} cannot be joined to other steps with then; use a pipe`);
  }
  return runSteps(steps);
}

/** Only a fault in code gets a stack: the user's own, or else ours. */
function describe(error: unknown): string {
  if (!(error instanceof SpillwayError)) return `unexpected error; please report it\n${inspect(error)}`;
  const stack =
    error.code === 'ERR_SPILLWAY_JOB' && error.cause instanceof Error ? `\n${error.cause.stack}` : '';
  return commandMessage(error) + stack;
}

export async function main(argv: string[]): Promise<void> {
  try {
    process.exitCode = (await dispatch(argv)) ?? 0;
  } catch (error) {
    // The reader has all that it wants, as after `| head`.
    if (error instanceof ClosedOutputError) return;
    say(`spillway: ${describe(error)}`);
    process.exitCode = EXIT_FAILURE;
  }
}
