import { optionError } from '../base/errors.js';
import { runToFolder, toFolder } from '../exec/split.js';
import { OUTPUT_FORMATS } from '../formats/registry.js';
import { parseFileFormat } from '../io/compression.js';
import { STDIN } from '../io/listing.js';
import { splitStep } from '../plan/steps.js';
import {
  changedColumns,
  compressionOption,
  csvOutputOptions,
  selectedColumns,
  CONVERSION_FLAGS,
  CSV_OUTPUT_FLAGS,
  EXPRESSION_FLAGS,
  formatOption,
  INPUT_FLAGS,
  KEY_FLAGS,
  PLAN_FLAGS,
  resourceOptions,
  tableOptions,
} from './common-flags.js';
import type { Arguments } from './flags.js';
import { monitored } from './reporting.js';
import { type Neighbours, type PlanStep, rowsFor, type StepCommand } from './steps.js';

async function step(args: Arguments, { input, all }: Neighbours): Promise<PlanStep> {
  const folder = args.only('output');
  if (!args.has('by'))
    throw optionError('split needs --by, to say which values name the files; see spillway split --help');
  if (!folder || folder === STDIN) throw optionError('split needs -o, to name the folder for its files');
  const options = tableOptions(args);
  const { format, compression: suffix } = parseFileFormat('to', formatOption(args, 'to'), OUTPUT_FORMATS);
  const layout = { hive: args.has('hive'), overwrite: args.has('overwrite') };
  const destination = {
    ...layout,
    to: format,
    suffix,
    compression: compressionOption(args),
    ...csvOutputOptions(args),
    selected: selectedColumns(args),
    changes: changedColumns(args),
  };
  const resources = resourceOptions(all);
  const plan = splitStep(await rowsFor(args, input, options), { ...options, by: args.all('by') });
  const write = (): Promise<void> =>
    monitored(all, (monitor, commitRejects) =>
      toFolder(folder, layout, all.all('rejects'), async (files) => {
        await runToFolder(plan, destination, files, { ...resources, monitor });
        await commitRejects();
      }),
    );
  return { plan, write };
}

export const command: StepCommand = {
  summary: 'write a file for each value',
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
      to: { ...CONVERSION_FLAGS.to, help: `${CONVERSION_FLAGS.to.help}; csv.gz, or gz alone, compresses` },
      ...CSV_OUTPUT_FLAGS,
      ...KEY_FLAGS,
    },
    Expressions: EXPRESSION_FLAGS,
    Input: INPUT_FLAGS,
    Resources: PLAN_FLAGS,
  },
  examples: [
    'spillway split --by city -o cities sales.csv',
    'spillway split --by ts:month,country --hive --to csv.gz -o lake events.ndjson',
  ],
  step,
};
