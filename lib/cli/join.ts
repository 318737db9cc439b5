import { optionError } from '../base/errors.js';
import { type How, Joining } from '../operators/join/joining.js';
import { evaluating } from '../rows/evaluation.js';
import { joinTables, reading } from '../rows/tables.js';
import {
  EXPRESSION_FLAGS,
  expressionsOf,
  INPUT_FLAGS,
  KEY_FLAGS,
  OUTPUT_FLAGS,
  RESOURCE_FLAGS,
} from './common-flags.js';
import { Arguments, type Command } from './flags.js';
import { writing } from './reporting.js';
import { sideOptions, withSides } from './sides.js';
import { inputsAt } from './sources.js';

async function run(args: Arguments): Promise<void> {
  const { operands } = args;
  if (!args.has('on') && !args.has('asof'))
    throw optionError('join needs --on, to say which fields must match; see spillway join --help');
  const options = sideOptions(args, 'join', 'LEFT and RIGHT');
  const joining = new Joining(
    { ...options[0], on: args.list('on'), how: args.get('how')?.toLowerCase() as How },
    { keepOrder: args.has('keep-order'), asof: args.list('asof') },
  );
  const expressions = await expressionsOf(args);
  const sides = [joining.left, joining.right].map(({ keys }, side) => {
    const sources = inputsAt([operands[side]]);
    const names = keys.map(({ name }) => name);
    return reading(() => sources, { ...options[side], names, samplesTypes: expressions.length > 0 });
  });
  return writing(
    args,
    withSides(sides, (scope, rows) => joinTables(scope, rows, joining)).pipe(evaluating(expressions)),
  );
}

export const command: Command = {
  usage: 'join --on KEY,... [OPTION]... LEFT RIGHT',
  about: `Joins two files of CSV, TSV, JSON or Parquet, which need not be sorted. By default the result is in
key order and in the left's format: the left's columns, then the right's other columns. Empty keys
match nothing. --format, --encoding, --records and --skip may have a value for each side, as in
--format ndjson,csv.`,
  flags: {
    Matching: {
      on: {
        value: 'KEY,...',
        help: 'NAME or LEFT_NAME=RIGHT_NAME, then a type as for sort, such as :nocase',
      },
      how: { value: 'KIND', help: 'inner (the default), left, right, full, semi or anti' },
      'keep-order': { help: "keep the left's order; it streams if the right fits in memory" },
      asof: { value: 'KEY', help: "match the right's latest row at or before the left's date or number" },
      ...KEY_FLAGS,
    },
    'Expressions, on each joined row': EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway join --on city sales.csv cities.csv',
    'spillway join --on sku --asof ts=valid_from orders.csv prices.csv',
    'spillway join --on user.id=id --how left --keep-order events.ndjson users.csv',
    'spillway join --on email:nocase --how anti signups.csv customers.csv',
  ],
  run,
};
