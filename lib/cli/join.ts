import { optionError } from '../base/errors.js';
import { type How, HOWS } from '../operators/join/joining.js';
import { joinStep } from '../plan/steps.js';
import { EXPRESSION_FLAGS, INPUT_FLAGS, KEY_FLAGS, OUTPUT_FLAGS, PLAN_FLAGS } from './common-flags.js';
import type { Arguments } from './flags.js';
import { sidesOf } from './sides.js';
import { evaluated, type Neighbours, type PlanStep, type StepCommand } from './steps.js';

async function step(args: Arguments, { input }: Neighbours): Promise<PlanStep> {
  if (!args.has('on') && !args.has('asof'))
    throw optionError('join needs --on, to say which fields must match; see spillway join --help');
  const { left, right, options } = sidesOf(args, input, 'join', 'LEFT and RIGHT');
  const request = {
    on: args.list('on'),
    how: args.get('how')?.toLowerCase() as How,
    keepOrder: args.has('keep-order'),
    asof: args.list('asof'),
    within: args.only('within'),
  };
  return { plan: await evaluated(args, joinStep(left, right, { ...options, ...request })) };
}

export const command: StepCommand = {
  summary: 'join two files by key, or as of a time',
  usage: 'join --on KEY,... [OPTION]... LEFT RIGHT',
  about: `Joins two tables in any formats, which need not be sorted. By default the result is in
key order and in the left's format: the left's columns, then the right's other columns. Empty keys
match nothing. --format, --encoding, --records and --skip may have a value for each side, as in
--format ndjson,csv.`,
  flags: {
    Matching: {
      on: {
        value: 'KEY,...',
        help: 'NAME or LEFT_NAME=RIGHT_NAME, then a type as for sort, such as :nocase',
      },
      how: { value: 'KIND', choices: HOWS, help: 'inner (the default), left, right, full, semi or anti' },
      'keep-order': { help: "keep the left's order; it streams if the right fits in memory" },
      asof: { value: 'KEY', help: "match the right's latest row at or before the left's date or number" },
      within: { value: 'SPAN', help: 'with --asof, match no further back than 2h, 7d or a number' },
      ...KEY_FLAGS,
    },
    'Expressions, on each joined row': EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: PLAN_FLAGS,
  },
  examples: [
    'spillway join --on city sales.csv cities.csv',
    'spillway join --on sku --asof ts=valid_from orders.csv prices.csv',
    'spillway join --on user.id=id --how left --keep-order events.ndjson users.csv',
    'spillway join --on email:nocase --how anti signups.csv customers.csv',
  ],
  hasRightFile: true,
  step,
};
