import { Diffing } from '../operators/diff/diffing.js';
import { diffTables } from '../rows/tables.js';
import {
  evaluatedRows,
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  KEY_FLAGS,
  OUTPUT_FLAGS,
  RESOURCE_FLAGS,
} from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { writing } from './reporting.js';
import { sideOptions, withSides } from './sides.js';
import { inputsAt } from './sources.js';
import { isTerminal, say } from './terminal.js';

const EXIT_DIFFERENT = 1;

async function run(args: Arguments): Promise<number> {
  const options = sideOptions(args, 'diff', 'OLD and NEW');
  const diffing = new Diffing({ ...options[0], on: args.list('on') });
  const sides = await Promise.all(
    args.operands.map((path, side) =>
      evaluatedRows(args, inputsAt([path]), {
        ...options[side],
        names: diffing.on.map((pair) => pair[side].name),
      }),
    ),
  );
  await writing(
    args,
    withSides(sides, (scope, rows) => diffTables(scope, rows, diffing)),
  );
  const { added, removed, changed } = diffing.counts;
  if (diffing.isComplete && isTerminal()) say(`${added} added, ${removed} removed, ${changed} changed`);
  return added + removed + changed + diffing.unsharedColumns > 0 ? EXIT_DIFFERENT : 0;
}

export const command: Command = {
  usage: 'diff [--on KEY,...] [OPTION]... OLD NEW',
  about: `Writes the rows that differ between two files, in any two formats and any order of rows and
columns. _diff says added, removed or changed, and _changed names the columns. Values are
compared as text. It exits with 0 if nothing differs, 1 if rows or columns do, and 2 for an error.
--format, --encoding, --records and --skip may have a value for each side, as in --format json,csv.`,
  flags: {
    Matching: {
      on: { value: 'KEY,...', help: 'the fields that identify a row; without them, whole rows are compared' },
      ...KEY_FLAGS,
    },
    'Expressions, on the rows of both sides': EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Output: OUTPUT_FLAGS,
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway diff --on id monday.csv tuesday.csv',
    'spillway diff --on id --set updated_at=null --to table export.csv api.ndjson',
    `spillway diff before.csv after.csv | spillway cat --where '_diff == "added"'`,
  ],
  run,
};
