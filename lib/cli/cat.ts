import { cat } from '../operators/cat.js';
import { operating } from '../rows/tables.js';
import {
  evaluatedRows,
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  inputPaths,
  OUTPUT_FLAGS,
  RESOURCE_FLAGS,
  SPELLING_FLAGS,
  tableOptions,
} from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { writing } from './reporting.js';
import { inputsAt } from './sources.js';

async function run(args: Arguments): Promise<void> {
  const limit = args.integer('limit', 0);
  const options = tableOptions(args, true);
  const rows = await evaluatedRows(args, inputsAt(inputPaths(args)), options);
  return writing(args, rows.pipe(operating({}, (...ends) => cat(...ends, limit))));
}

export const command: Command = {
  usage: 'cat [OPTION]... [FILE]...',
  about: `Reads CSV, TSV, JSON or Parquet, and writes the records in their order, in any of those formats
or as a table. Several files, or a folder of them, become one. Without --to, --select or an -o
whose name asks for another format, each record leaves as the bytes it came in.`,
  flags: {
    Expressions: EXPRESSION_FLAGS,
    Output: { ...OUTPUT_FLAGS, limit: { value: 'N', help: 'stop after N records' } },
    Input: { ...INPUT_FLAGS, ...SPELLING_FLAGS },
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway cat --to ndjson --null NA flights.csv.gz',
    'spillway cat --to table --limit 20 --select city,total=amount sales.csv',
    `spillway cat --where 'city == "Oslo"' --set 'gross=amount * 1.25' sales.csv`,
    'spillway cat --records data.items -o items.csv response.json',
    'spillway cat --union exports/ -o all.csv.zst',
  ],
  run,
};
