import { optionError } from '../base/errors.js';
import { Workspace } from '../engine/workspace.js';
import { namesFormat } from '../formats/text/sniff.js';
import { fileSource, STDIN } from '../io/file-source.js';
import { type JoinInput, joinText } from '../operators/join/join-text.js';
import { type How, Joining } from '../operators/join/joining.js';
import {
  ESCAPE_FLAG,
  INPUT_FLAGS,
  KEY_FLAGS,
  OUTPUT_FLAG,
  RESOURCE_FLAGS,
  resourceOptions,
  tableOptions,
} from './common-flags.js';
import { Arguments, type Command } from './flags.js';
import { writing } from './reporting.js';

/** The flags as one side sees them. `--format` and `--encoding` may have a value for each. */
function sideArguments(args: Arguments, side: number): Arguments {
  const { operands } = args;
  // With one name that gives a format and one that does not, a single --format is meant for the latter.
  const byName = namesFormat(operands[side]) && !namesFormat(operands[1 - side]);
  const own = new Arguments();
  for (const [name, value] of args.flags) {
    const values = name === 'format' || name === 'encoding' ? value.split(',') : [value];
    if (values.length > 1 || name !== 'format' || !byName) own.flags.push([name, values[side] ?? value]);
  }
  return own;
}

function run(args: Arguments): Promise<void> {
  const { operands } = args;
  if (!args.has('on'))
    throw optionError('join needs --on, to say which fields must match; see spillway join --help');
  if (operands.length !== 2 || operands.every((path) => path === STDIN)) {
    throw optionError('join takes two files, LEFT and RIGHT; one of them may be - for standard input');
  }
  const inputs = operands.map((path, side): JoinInput => ({
    options: tableOptions(sideArguments(args, side)),
    source: fileSource(path),
  }));
  const joining = new Joining({
    ...inputs[0].options,
    on: args.all('on'),
    how: args.get('how')?.toLowerCase() as How,
  });
  const resources = resourceOptions(args);
  return writing(args, async (monitor, write) => {
    const space = new Workspace({ ...resources, monitor }, joining.ordering);
    try {
      await space.useUp(() => joinText(space, inputs, joining, write));
    } finally {
      for (const { source } of inputs) source.close();
    }
  });
}

export const command: Command = {
  usage: 'join --on KEY,... [OPTION]... LEFT RIGHT',
  about: `Joins two files of CSV, TSV, NDJSON or JSON, which need not be sorted. The result is in key order
and in the left's format: the left's columns, then the right's other columns. Empty keys match
nothing. --format and --encoding may have a value for each side, as in --format ndjson,csv.`,
  flags: {
    Matching: {
      on: {
        value: 'KEY,...',
        help: 'NAME or LEFT_NAME=RIGHT_NAME, then a type as for sort, such as :nocase',
      },
      how: { value: 'KIND', help: 'inner (the default), left, right, full, semi or anti' },
      ...KEY_FLAGS,
    },
    Input: INPUT_FLAGS,
    Output: { ...OUTPUT_FLAG, ...ESCAPE_FLAG },
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway join --on city sales.csv cities.csv',
    'spillway join --on user.id=id --how left events.ndjson users.csv',
    'spillway join --on email:nocase --how anti signups.csv customers.csv',
  ],
  run,
};
