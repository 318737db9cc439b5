import { optionError } from '../base/errors.js';
import { OUTPUT_FORMATS } from '../formats/files.js';
import { parseFileFormat } from '../io/compression.js';
import { STDIN } from '../io/listing.js';
import { checkKeyOptions } from '../keys/collation.js';
import { certainNames } from '../keys/key-spec.js';
import { parseSplitKeys } from '../operators/split.js';
import { splitTable, toFolder } from '../rows/splitting.js';
import {
  columnOptions,
  CONVERSION_FLAGS,
  ESCAPE_FLAG,
  evaluatedRows,
  EXPRESSION_FLAGS,
  formatOption,
  INPUT_FLAGS,
  inputPaths,
  KEY_FLAGS,
  RESOURCE_FLAGS,
  resourceOptions,
  tableOptions,
} from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { monitored } from './reporting.js';
import { inputsAt } from './sources.js';

async function run(args: Arguments): Promise<void> {
  const folder = args.only('output');
  if (!args.has('by'))
    throw optionError('split needs --by, to say which values name the files; see spillway split --help');
  if (!folder || folder === STDIN) throw optionError('split needs -o, to name the folder for its files');
  const options = tableOptions(args);
  const keys = parseSplitKeys(args.all('by'));
  checkKeyOptions(keys, options);
  const { format, compression } = parseFileFormat('to', formatOption(args, 'to'), OUTPUT_FORMATS);
  const output = { ...columnOptions(args), to: format };
  const layout = { hive: args.has('hive'), overwrite: args.has('overwrite') };
  const resources = resourceOptions(args);
  const rows = await evaluatedRows(args, inputsAt(inputPaths(args)), {
    ...options,
    names: certainNames(keys),
  });
  return monitored(args, (monitor, commitRejects) =>
    toFolder(folder, layout, args.all('rejects'), async (files) => {
      const request = { ...layout, keys, options, compression, files };
      await rows.run((scope, input) => splitTable(scope, input, output, request), { ...resources, monitor });
      await commitRejects();
    }),
  );
}

export const command: Command = {
  usage: 'split --by KEY,... -o DIR [OPTION]... [FILE]...',
  about: `Writes the records of each key to a file of their own, DIR/VALUE.csv, in their order and, by
default, in the same format. Several keys nest folders. What is not safe in a name is
percent-encoded, and an empty value is __empty__, or Hive's name for null. The folder appears whole or not at all.`,
  flags: {
    Files: {
      by: { value: 'KEY,...', help: 'NAME, then a type as for sort, or a time bucket such as :day' },
      output: { short: 'o', value: 'DIR', help: 'the folder to make' },
      hive: { help: 'write DIR/KEY=VALUE/part-00000.csv, as Hive and Spark do' },
      overwrite: { help: 'replace DIR, with all that it holds' },
      ...CONVERSION_FLAGS,
      to: { value: 'FORMAT', help: `${CONVERSION_FLAGS.to.help}; csv.gz, or gz alone, compresses` },
      ...ESCAPE_FLAG,
      ...KEY_FLAGS,
    },
    Expressions: EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway split --by city -o cities sales.csv',
    'spillway split --by ts:month,country --hive --to csv.gz -o lake events.ndjson',
  ],
  run,
};
