// The commands that finish a report.

import { describeOperator } from '../operators/describe/describe.js';
import { flatten } from '../operators/flatten.js';
import type { Operator } from '../operators/operator.js';
import { pivotOperator } from '../operators/pivot.js';
import { unpivotOperator } from '../operators/unpivot.js';
import { windowOperator } from '../operators/window/operator.js';
import { applyStep } from '../plan/steps.js';
import {
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  inputPaths,
  KEY_FLAGS,
  NOTATION_FLAGS,
  OUTPUT_FLAGS,
  PLAN_FLAGS,
  tableOptions,
} from './common-flags.js';
import { Findings } from './findings.js';
import type { Arguments, FlagTable } from './flags.js';
import { screenFor } from './reporting.js';
import { inputsAt } from './sources.js';
import { evaluated, readOf, rowsFor, type StepCommand } from './steps.js';

const SHARED_FLAGS: FlagTable = {
  'Expressions, on the rows as they are read': EXPRESSION_FLAGS,
  Input: INPUT_FLAGS,
  Output: OUTPUT_FLAGS,
  Resources: PLAN_FLAGS,
};

function applying(operatorOf: (args: Arguments) => Operator): StepCommand['step'] {
  return async (args, { input }) => {
    const options = tableOptions(args);
    return { plan: applyStep(await rowsFor(args, input, options), operatorOf(args), options) };
  };
}

export const describe: StepCommand = {
  summary: 'show what each column holds',
  usage: 'describe [OPTION]... [FILE]...',
  about: `Writes a row for each column, or each path of JSON: its type, how many of its values are
filled, empty and distinct, and their min, max, mean, median and top, the most frequent. All are
exact. On a terminal, it first says how the file was read.`,
  flags: { ...SHARED_FLAGS, Input: { ...INPUT_FLAGS, ...NOTATION_FLAGS } },
  examples: [
    'spillway describe sales.csv',
    'spillway describe --round 2 --to markdown events.ndjson',
    `spillway describe sales.csv then cat --where 'empty > 0' --select column,empty`,
  ],
  async step(args, { input, all }) {
    const options = tableOptions(args);
    const screen = input || all.has('to') ? undefined : screenFor(all);
    const findings = screen && new Findings(screen);
    const rows = await evaluated(
      args,
      input ?? { ...readOf(inputsAt(inputPaths(args)), options), watch: findings?.note },
    );
    return { plan: applyStep(applyStep(rows, flatten), describeOperator(findings?.print), options) };
  },
};

export const window: StepCommand = {
  summary: 'add ranks, running sums, moving averages and sessions',
  usage: 'window [--per KEY,...] [--by KEY,...] --agg FUNCTION,... [OPTION]... [FILE]...',
  about: `Writes every record with a new column for each function, in the order of --per, --by and
arrival. The functions are row_number, rank, dense_rank, lag:FIELD[:N], lead:FIELD[:N], fill:FIELD,
share:FIELD, session:GAP, and the aggregates of group, over the whole group. count, sum, mean, min
and max also take a frame that ends at the row: sum:FIELD:running, mean:FIELD:20rows, count::7d.`,
  flags: {
    Windows: {
      per: { value: 'KEY,...', help: 'the groups; without it, all records are one' },
      by: { value: 'KEY,...', help: 'the order within each group; for a span, a date comes first' },
      agg: { value: 'FUNCTION,...', help: '[NAME=]FUNCTION[:FIELD][:FRAME]' },
      'keep-order': { help: "write the records in the input's order" },
      ...KEY_FLAGS,
    },
    ...SHARED_FLAGS,
  },
  examples: [
    'spillway window --per city --by date --agg total=sum:amount:running sales.csv',
    'spillway window --by date --agg week=mean:amount:7d --round 2 sales.csv',
    'spillway window --per user --by ts --agg session:30m,lag:path events.ndjson',
  ],
  step: applying((args) =>
    windowOperator({
      per: args.list('per'),
      by: args.list('by'),
      agg: args.list('agg'),
      keepOrder: args.has('keep-order'),
    }),
  ),
};

export const pivot: StepCommand = {
  summary: 'make a column for each value',
  usage: 'pivot [--by KEY,...] --on KEY [--agg AGGREGATE,...] [OPTION]... [FILE]...',
  about: `Writes a row for each key of --by, with a column for each value of --on, both in key order.
With several aggregates, the columns are named VALUE_NAME. There may be 16,384 of them.`,
  flags: {
    Groups: {
      by: { value: 'KEY,...', help: 'the rows, as for group' },
      on: { value: 'KEY', help: 'the columns, such as product or date:month' },
      agg: { value: 'AGGREGATE,...', help: 'the cells, as for group (default count)' },
      ...KEY_FLAGS,
    },
    ...SHARED_FLAGS,
  },
  examples: ['spillway pivot --by city --on date:month --agg sum:amount sales.csv'],
  step: applying((args) =>
    pivotOperator({ by: args.list('by'), on: args.list('on'), agg: args.list('agg') }),
  ),
};

export const unpivot: StepCommand = {
  summary: 'make a row for each cell',
  usage: 'unpivot [--keep NAME,... | --columns NAME,...] [--into NAME,VALUE] [OPTION]... [FILE]...',
  about: `Writes a row for each cell that is not empty, with the columns that are kept, the name of
the cell's column, and its value. In the names of columns, * matches any characters.`,
  flags: {
    Columns: {
      keep: { value: 'NAME,...', help: 'the columns that each row repeats' },
      columns: { value: 'NAME,...', help: 'the columns that give rows; the others are kept' },
      into: { value: 'NAME,VALUE', help: 'what to call the two new columns (default name,value)' },
    },
    ...SHARED_FLAGS,
    Input: { ...INPUT_FLAGS, ...NOTATION_FLAGS },
  },
  examples: [
    'spillway unpivot --keep city --into month,amount wide.csv',
    "spillway unpivot --columns '20*' wide.csv",
  ],
  step: applying((args) =>
    unpivotOperator({ keep: args.list('keep'), columns: args.list('columns'), into: args.list('into') }),
  ),
};
