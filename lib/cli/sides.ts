// What the commands that read two files share.

import { optionError } from '../base/errors.js';
import { columnsNamed, findColumn } from '../formats/columns.js';
import { parseTypes } from '../formats/csv/types.js';
import type { OpenOptions } from '../formats/text/input.js';
import { formatNamedBy } from '../formats/text/sniff.js';
import { STDIN } from '../io/listing.js';
import type { Chain, Scope } from '../rows/chain.js';
import type { TableRows } from '../rows/tables.js';
import { tableOptions } from './common-flags.js';
import { Arguments } from './flags.js';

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

/** How to read each of the command's two files. `names` are what its help calls them. */
export function sideOptions(args: Arguments, command: string, names: string): OpenOptions[] {
  const { operands } = args;
  if (operands.length !== 2 || operands.every((path) => path === STDIN))
    throw optionError(`${command} takes two files, ${names}; one of them may be - for standard input`);
  return operands.map((_, side) => ({ ...tableOptions(sideArguments(args, side)), partialTypes: true }));
}

/** The chain of an operator on two sides. Each column that `--types` names must be on one of them. */
export function withSides(
  [first, second]: Chain<TableRows>[],
  operator: (scope: Scope, sides: [TableRows, TableRows]) => TableRows,
): Chain<TableRows> {
  async function apply(scope: Scope, rows: TableRows): Promise<TableRows> {
    const sides: [TableRows, TableRows] = [rows, await second.open(scope)];
    const columns = sides.flatMap(({ input }) => input.source.table.columns.map(({ name }) => name));
    for (const [name] of parseTypes(rows.input.source.files.options.types))
      if (columnsNamed(columns, name).length === 0) findColumn(columns, name, {});
    return operator(scope, sides);
  }
  return first.pipe({ apply });
}
