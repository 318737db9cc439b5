import { groupStep } from '../plan/steps.js';
import {
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  KEY_FLAGS,
  OUTPUT_FLAGS,
  PLAN_FLAGS,
  tableOptions,
} from './common-flags.js';
import type { Arguments } from './flags.js';
import { type Neighbours, type PlanStep, rowsFor, type StepCommand } from './steps.js';

async function step(args: Arguments, { input }: Neighbours): Promise<PlanStep> {
  const options = tableOptions(args);
  return {
    plan: groupStep(await rowsFor(args, input, options), {
      ...options,
      by: args.list('by'),
      agg: args.list('agg'),
    }),
  };
}

export const command: StepCommand = {
  summary: 'count, sum and average by key',
  usage: 'group --by KEY,... --agg AGGREGATE,... [OPTION]... [FILE]...',
  about: `Writes one record for each key of a table in any format, in key order and, by
default, in the same format. Sums are exact. Empty values are left out of aggregates.
The functions are count, sum, mean, stddev, median, pNN, min, max, first, last, distinct and list;
min, max and distinct take a type, as in max:ts:date. A BUCKET is year, quarter, month, week, day,
hour, minute, a span such as 15m, or bin=WIDTH.`,
  flags: {
    Groups: {
      by: { value: 'KEY,...', help: 'NAME[:num|date|text|nocase|natural|locale|BUCKET][:desc][:nullsfirst]' },
      agg: { value: 'AGGREGATE,...', help: '[NAME=]FUNCTION[:FIELD] (default count)' },
      ...KEY_FLAGS,
    },
    Expressions: EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: PLAN_FLAGS,
  },
  examples: [
    'spillway group --by city --agg count,sum:amount sales.csv',
    'spillway group --by user.id --agg visits=count,last:path events.ndjson.gz',
    'spillway group --by ts:day --tz Europe/Oslo --agg distinct:user,p95:ms requests.csv',
    'spillway group --agg mean:amount,median:amount,max:date:date sales.csv',
  ],
  step,
};
