// What the commands that read two files share.

import { optionError } from '../base/errors.js';
import { formatNamedBy } from '../formats/registry.js';
import type { OpenOptions } from '../formats/text/input.js';
import { STDIN } from '../io/listing.js';
import type { Plan } from '../plan/nodes.js';
import { tableOptions } from './common-flags.js';
import { Arguments } from './flags.js';
import { inputsAt } from './sources.js';
import { readOf } from './steps.js';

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

/** After `then`, the left side is `input`. `names` are what the command's help calls its files. */
export function sidesOf(
  args: Arguments,
  input: Plan | undefined,
  command: string,
  names: string,
): { left: Plan; right: Plan; options: OpenOptions } {
  const { operands } = args;
  if (input && operands.length !== 1)
    throw optionError(`${command} after then takes one file, its right side; the step before gives the left`);
  if (!input && (operands.length !== 2 || operands.every((path) => path === STDIN)))
    throw optionError(`${command} takes two files, ${names}; one of them may be - for standard input`);
  const reads = operands.map((path, side) =>
    readOf(inputsAt([path]), tableOptions(input ? args : sideArguments(args, side))),
  );
  return { left: input ?? reads[0], right: reads.at(-1)!, options: reads[0].options };
}
