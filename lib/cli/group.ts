import { certainNames } from '../keys/key-spec.js';
import { Grouping } from '../operators/group/grouping.js';
import { groupTable } from '../rows/tables.js';
import {
  evaluatedRows,
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  inputPaths,
  KEY_FLAGS,
  OUTPUT_FLAGS,
  RESOURCE_FLAGS,
  tableOptions,
} from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { writing } from './reporting.js';
import { inputsAt } from './sources.js';

async function run(args: Arguments): Promise<void> {
  const options = tableOptions(args);
  const grouping = new Grouping({ ...options, by: args.list('by'), agg: args.list('agg') });
  const names = certainNames(grouping.measures.fields);
  const rows = await evaluatedRows(args, inputsAt(inputPaths(args)), { ...options, names });
  return writing(args, rows.pipe({ apply: (scope, input) => groupTable(scope, input, grouping) }));
}

export const command: Command = {
  usage: 'group --by KEY,... --agg AGGREGATE,... [OPTION]... [FILE]...',
  about: `Writes one record for each key of CSV, TSV, JSON or Parquet, in key order and, by
default, in the same format. Sums are exact. Empty values are left out of aggregates.
The functions are count, sum, mean, stddev, median, pNN, min, max, first, last, distinct and list;
min, max and distinct take a type, as in max:ts:date. A BUCKET is year, month, week, day, hour or minute.`,
  flags: {
    Groups: {
      by: { value: 'KEY,...', help: 'NAME[:num|date|text|nocase|natural|locale|BUCKET][:desc][:nullsfirst]' },
      agg: { value: 'AGGREGATE,...', help: '[NAME=]FUNCTION[:FIELD] (default count)' },
      ...KEY_FLAGS,
    },
    Expressions: EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway group --by city --agg count,sum:amount sales.csv',
    'spillway group --by user.id --agg visits=count,last:path events.ndjson.gz',
    'spillway group --by ts:day --tz Europe/Oslo --agg distinct:user,p95:ms requests.csv',
    'spillway group --agg mean:amount,median:amount,max:date:date sales.csv',
  ],
  run,
};
