import type { Differences } from '../operators/diff/diffing.js';
import { diffStep } from '../plan/steps.js';
import { EXPRESSION_FLAGS, INPUT_FLAGS, KEY_FLAGS, OUTPUT_FLAGS, PLAN_FLAGS } from './common-flags.js';
import type { Arguments } from './flags.js';
import { sidesOf } from './sides.js';
import { evaluated, type Neighbours, type PlanStep, type StepCommand } from './steps.js';
import { isTerminal, say } from './terminal.js';

const EXIT_DIFFERENT = 1;

async function step(args: Arguments, { input }: Neighbours): Promise<PlanStep> {
  const { left, right, options } = sidesOf(args, input, 'diff', 'OLD and NEW');
  const plan = diffStep(await evaluated(args, left), await evaluated(args, right), {
    ...options,
    on: args.list('on'),
    cells: args.has('cells'),
  });
  let found: Differences | undefined;

  async function around(run: () => Promise<void>): Promise<number | void> {
    await run();
    if (!found) return;
    const { added, removed, changed, unsharedColumns, isComplete } = found;
    if (isComplete && isTerminal()) say(`${added} added, ${removed} removed, ${changed} changed`);
    if (added + removed + changed + unsharedColumns > 0) return EXIT_DIFFERENT;
  }
  return { plan: { ...plan, watch: (own: Differences) => (found = own) }, around };
}

export const command: StepCommand = {
  summary: 'list the rows or cells that differ between two files',
  usage: 'diff [--on KEY,...] [OPTION]... OLD NEW',
  about: `Writes the rows that differ between two files, in any two formats and any order of rows and
columns. _diff says added, removed or changed, and _changed names the columns. Values are
compared as text, or by value where a file stores their type or --types names it.
It exits with 0 if nothing differs, 1 if rows or columns do, and 2 for an error.
--format, --encoding, --records and --skip may have a value for each side, as in --format json,csv.`,
  flags: {
    Matching: {
      on: { value: 'KEY,...', help: 'the fields that identify a row; without them, whole rows are compared' },
      cells: { help: 'write a row for each cell that differs: _diff, the keys, column, old and new' },
      ...KEY_FLAGS,
    },
    'Expressions, on the rows of both sides': EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: PLAN_FLAGS,
  },
  examples: [
    'spillway diff --on id monday.csv tuesday.csv',
    'spillway diff --on id --set updated_at=null --to table export.csv api.ndjson',
    `spillway diff before.csv after.csv | spillway cat --where '_diff == "added"'`,
  ],
  hasRightFile: true,
  step,
};
