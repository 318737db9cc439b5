import { cat } from '../operators/cat.js';
import { filesAt } from '../rows/chain.js';
import {
  INPUT_FLAGS,
  inputPaths,
  OUTPUT_FLAGS,
  RESOURCE_FLAGS,
  SPELLING_FLAGS,
  tableOptions,
} from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { writing } from './reporting.js';

function run(args: Arguments): Promise<void> {
  const limit = args.integer('limit', 0);
  const options = tableOptions(args, true);
  return writing(args, {
    inputs: [filesAt(inputPaths(args), options)],
    operate: (space, [source], sink) => cat(space, source, sink, limit),
  });
}

export const command: Command = {
  usage: 'cat [OPTION]... [FILE]...',
  about: `Reads CSV, TSV, NDJSON or JSON, and writes the records in their order, in any of those formats
or as a table. Several files, or a folder of them, become one. Without --to, --select or an -o
whose name asks for another format, each record leaves as the bytes it came in.`,
  flags: {
    Output: { ...OUTPUT_FLAGS, limit: { value: 'N', help: 'stop after N records' } },
    Input: { ...INPUT_FLAGS, ...SPELLING_FLAGS },
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway cat --to ndjson --null NA flights.csv.gz',
    'spillway cat --to table --limit 20 --select city,total=amount sales.csv',
    'spillway cat --records data.items -o items.csv response.json',
    'spillway cat --union exports/ -o all.csv.zst',
  ],
  run,
};
