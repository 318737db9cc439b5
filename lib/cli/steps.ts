// Makes one plan of the commands that `then` divides, and runs it.

import { optionError } from '../base/errors.js';
import { Monitor } from '../base/monitor.js';
import { explainPlan } from '../exec/run.js';
import type { OpenOptions } from '../formats/text/input.js';
import { STDIN } from '../io/listing.js';
import type { ByteSource } from '../io/source.js';
import { type Plan, type Read, stepsOf } from '../plan/nodes.js';
import { parseSelect } from '../types/names.js';
import { expressionsOf, INPUT_FLAGS, inputPaths, resourceOptions } from './common-flags.js';
import { Arguments, type Usage } from './flags.js';
import { writing } from './reporting.js';
import { inputsAt } from './sources.js';
import { printOutput } from './terminal.js';

/** What a command knows of the others. */
export interface Neighbours {
  /** The rows of the step before. The first step has none, and names its files. */
  input: Plan | undefined;
  /** The names of the commands after it. */
  later: string[];
  /** The flags and operands of all steps. */
  all: Arguments;
}

export interface PlanStep {
  plan: Plan;
  /** For a last step that has its own way to write. */
  write?(): Promise<void>;
  /** Surrounds the run, and gives an exit code if that is not 0. */
  around?(run: () => Promise<void>): Promise<number | void>;
}

export interface StepCommand extends Usage {
  /** Whether it names a file also after `then`. */
  hasRightFile?: boolean;
  step(args: Arguments, neighbours: Neighbours): Promise<PlanStep>;
}

export interface GivenStep {
  name: string;
  command: StepCommand;
  args: Arguments;
}

export function readOf(sources: ByteSource[], options: OpenOptions): Read {
  return { op: 'read', sources: () => sources, options };
}

/** After `--where` and `--set`. */
export async function evaluated(args: Arguments, input: Plan): Promise<Plan> {
  const expressions = await expressionsOf(args);
  return expressions.length > 0 ? { op: 'evaluate', input, expressions } : input;
}

/** The rows of the step before, or else of the command's files, after `--where` and `--set`. */
export function rowsFor(args: Arguments, input: Plan | undefined, options: OpenOptions): Promise<Plan> {
  return evaluated(args, input ?? readOf(inputsAt(inputPaths(args)), options));
}

function checkPlace({ name, command, args }: GivenStep, isFirst: boolean, isLast: boolean): void {
  const given = (flags: string[]): string | undefined => flags.find((flag) => args.has(flag));
  const forOutput = isLast ? undefined : given(['output', 'to', 'escape-formulas', 'check', 'check-quietly']);
  if (name === 'split' && !isLast) throw optionError('split writes its files, so it must be the last step');
  if (forOutput)
    throw optionError(`--${forOutput} belongs to the last step, but ${name} is followed by another`);
  if (isFirst || command.hasRightFile) return;
  if (args.operands.length > 0)
    throw optionError(`${name} after then takes the rows of the step before, and not ${args.operands[0]}`);
  const forInput = given([
    ...Object.keys(INPUT_FLAGS).filter((flag) => flag !== 'rejects'),
    'files0-from',
    'merge',
  ]);
  if (forInput)
    throw optionError(`--${forInput} belongs to the step that names the file, and not to ${name} after then`);
}

function selected(args: Arguments, input: Plan): Plan {
  const select = args.list('select');
  if (!select) return input;
  const [first] = stepsOf(input);
  if (first.op === 'read' && first.options.format === 'lines')
    throw optionError('lines have no columns to convert or select; name their format, as in --format csv');
  return { op: 'project', input, selected: parseSelect(select) };
}

export async function runSteps(given: GivenStep[]): Promise<number> {
  const all = new Arguments();
  given.forEach((step, i) => checkPlace(step, i === 0, i === given.length - 1));
  for (const { args } of given) {
    for (const operand of args.operands) all.operands.push(operand);
    all.flags.push(...args.flags);
  }
  const readers = given.filter(
    ({ args }, i) => args.operands.includes(STDIN) || (i === 0 && args.operands.length === 0),
  );
  if (readers.length > 1) throw optionError('only one step can read standard input');
  const steps: PlanStep[] = [];
  for (const [i, { command, args }] of given.entries()) {
    const step = await command.step(args, {
      input: steps.at(-1)?.plan,
      later: given.slice(i + 1).map(({ name }) => name),
      all,
    });
    steps.push(step.write ? step : { ...step, plan: selected(args, step.plan) });
  }
  const { plan, write = (): Promise<void> => writing(all, plan) } = steps.at(-1)!;
  if (all.has('explain'))
    return printOutput(await explainPlan(plan, { ...resourceOptions(all), monitor: new Monitor() })).then(
      () => 0,
    );

  let code = 0;
  const surround = (run: () => Promise<void>, { around }: PlanStep): (() => Promise<void>) =>
    around ? async () => void (code = Math.max(await around(run).then((own) => own ?? 0), code)) : run;
  await steps.reduce(surround, write)();
  return code;
}
