// Makes one plan of the commands that `then` divides, and runs it.

import { optionError } from '../base/errors.js';
import { Monitor } from '../base/monitor.js';
import { explainPlan } from '../exec/run.js';
import { parseExpression } from '../expressions/expression.js';
import type { OpenOptions } from '../formats/text/input.js';
import { STDIN } from '../io/listing.js';
import type { ByteSource } from '../io/source.js';
import { explode } from '../operators/explode.js';
import { flatten } from '../operators/flatten.js';
import { round } from '../operators/round.js';
import { type Evaluate, type Plan, type Read, stepsOf } from '../plan/nodes.js';
import { applyStep } from '../plan/steps.js';
import { changedColumns, INPUT_FLAGS, inputPaths, resourceOptions, selectedColumns } from './common-flags.js';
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
  /** Its line in the list of commands. */
  summary: string;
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

/** After `--where`, `--set`, `--explode` and `--flatten`, in their order. Neighbouring expressions are one step. */
export async function evaluated({ flags }: Arguments, input: Plan): Promise<Plan> {
  let plan = input;
  for (const [flag, text] of flags) {
    if (flag === 'explode' || flag === 'flatten')
      plan = applyStep(plan, flag === 'explode' ? explode(text) : flatten);
    if (flag !== 'where' && flag !== 'set') continue;
    const step: Evaluate =
      plan !== input && plan.op === 'evaluate' ? plan : { op: 'evaluate', input: plan, expressions: [] };
    plan = { ...step, expressions: [...step.expressions, await parseExpression({ flag, text })] };
  }
  return plan;
}

/** The rows of the step before, or else of the command's files, once they are `evaluated`. */
export function rowsFor(args: Arguments, input: Plan | undefined, options: OpenOptions): Promise<Plan> {
  return evaluated(args, input ?? readOf(inputsAt(inputPaths(args)), options));
}

function checkPlace({ name, command, args }: GivenStep, isFirst: boolean, isLast: boolean): void {
  const given = (flags: string[]): string | undefined => flags.find((flag) => args.has(flag));
  const forOutput = isLast
    ? undefined
    : given(['output', 'to', 'output-delimiter', 'bom', 'escape-formulas', 'check', 'check-quietly']);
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

/** After the flags that shape a step's output. */
function shaped(args: Arguments, input: Plan): Plan {
  const [selected, names, places] = [selectedColumns(args), changedColumns(args), args.integer('round', 0)];
  const [first] = stepsOf(input);
  if ((selected || names.size > 0) && first.op === 'read' && first.options.format === 'lines')
    throw optionError('lines have no columns to convert or select; name their format, as in --format csv');
  let plan: Plan = selected ? { op: 'project', input, selected } : input;
  if (names.size > 0) plan = { op: 'rename', input: plan, names };
  return places === undefined ? plan : applyStep(plan, round(places));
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
    steps.push(step.write ? step : { ...step, plan: shaped(args, step.plan) });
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
