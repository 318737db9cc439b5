import { optionError } from '../base/errors.js';
import { columnsNamed, findColumn } from '../formats/columns.js';
import { parseTypes } from '../formats/csv/types.js';
import { formatNamedBy } from '../formats/text/sniff.js';
import { STDIN } from '../io/file-source.js';
import { type How, Joining } from '../operators/join/joining.js';
import type { Scope } from '../rows/chain.js';
import { evaluating } from '../rows/evaluation.js';
import { joinTables, reading, sourcesAt, type TableRows } from '../rows/tables.js';
import {
  EXPRESSION_FLAGS,
  expressionsOf,
  INPUT_FLAGS,
  KEY_FLAGS,
  OUTPUT_FLAGS,
  RESOURCE_FLAGS,
  tableOptions,
} from './common-flags.js';
import { Arguments, type Command } from './flags.js';
import { writing } from './reporting.js';

/** These may have a value for each side, divided by a comma. */
const PER_SIDE = ['format', 'encoding', 'records', 'skip'];

/** The flags as one side sees them. */
function sideArguments(args: Arguments, side: number): Arguments {
  const { operands } = args;
  // With one name that gives a format and one that does not, a single --format is meant for the latter.
  const byName = formatNamedBy(operands[side]) && !formatNamedBy(operands[1 - side]);
  const own = new Arguments();
  for (const [name, value] of args.flags) {
    const values = PER_SIDE.includes(name) ? value.split(',') : [value];
    if (values.length > 1 || name !== 'format' || !byName) own.flags.push([name, values[side] ?? value]);
  }
  return own;
}

async function run(args: Arguments): Promise<void> {
  const { operands } = args;
  if (!args.has('on'))
    throw optionError('join needs --on, to say which fields must match; see spillway join --help');
  if (operands.length !== 2 || operands.every((path) => path === STDIN)) {
    throw optionError('join takes two files, LEFT and RIGHT; one of them may be - for standard input');
  }
  const options = operands.map((_, side) => tableOptions(sideArguments(args, side)));
  const joining = new Joining({
    ...options[0],
    on: args.all('on'),
    how: args.get('how')?.toLowerCase() as How,
  });
  const expressions = await expressionsOf(args);
  const [left, right] = [joining.left, joining.right].map(({ keys }, side) => {
    const sources = sourcesAt([operands[side]]);
    const names = keys.map(({ name }) => name);
    return reading(() => sources, {
      ...options[side],
      names,
      partialTypes: true,
      samplesTypes: expressions.length > 0,
    });
  });
  async function apply(scope: Scope, leftRows: TableRows): Promise<TableRows> {
    const sides: [TableRows, TableRows] = [leftRows, await right.open(scope)];
    const columns = sides.flatMap(({ input }) => input.text.table.columns.map(({ name }) => name));
    for (const [name] of parseTypes(options[0].types))
      if (columnsNamed(columns, name).length === 0) findColumn(columns, name, {});
    return joinTables(scope, sides, joining);
  }
  return writing(args, left.pipe({ apply }).pipe(evaluating(expressions)));
}

export const command: Command = {
  usage: 'join --on KEY,... [OPTION]... LEFT RIGHT',
  about: `Joins two files of CSV, TSV, NDJSON or JSON, which need not be sorted. The result is in key order
and in the left's format: the left's columns, then the right's other columns. Empty keys match
nothing. --format, --encoding, --records and --skip may have a value for each side, as in
--format ndjson,csv.`,
  flags: {
    Matching: {
      on: {
        value: 'KEY,...',
        help: 'NAME or LEFT_NAME=RIGHT_NAME, then a type as for sort, such as :nocase',
      },
      how: { value: 'KIND', help: 'inner (the default), left, right, full, semi or anti' },
      ...KEY_FLAGS,
    },
    'Expressions, on each joined row': EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway join --on city sales.csv cities.csv',
    'spillway join --on user.id=id --how left events.ndjson users.csv',
    'spillway join --on email:nocase --how anti signups.csv customers.csv',
  ],
  run,
};
