import {
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  OUTPUT_FLAGS,
  PLAN_FLAGS,
  NOTATION_FLAGS,
  tableOptions,
} from './common-flags.js';
import type { Arguments } from './flags.js';
import { type Neighbours, type PlanStep, rowsFor, type StepCommand } from './steps.js';

async function step(args: Arguments, { input }: Neighbours): Promise<PlanStep> {
  const count = args.integer('limit', 0);
  const rows = await rowsFor(args, input, tableOptions(args, true));
  return { plan: count === undefined ? rows : { op: 'limit', input: rows, count } };
}

export const command: StepCommand = {
  summary: 'filter and convert CSV, TSV, JSON and Parquet',
  usage: 'cat [OPTION]... [FILE]...',
  about: `Reads CSV, TSV, JSON or Parquet, and writes the records in their order, in any of those formats
or as a table. Several files, or a folder of them, become one. Without --to, --select or an -o
whose name asks for another format, each record leaves as the bytes it came in.`,
  flags: {
    Expressions: EXPRESSION_FLAGS,
    Output: { ...OUTPUT_FLAGS, limit: { value: 'N', help: 'stop after N records' } },
    Input: { ...INPUT_FLAGS, ...NOTATION_FLAGS },
    Resources: PLAN_FLAGS,
  },
  examples: [
    'spillway cat --to ndjson flights.csv.gz',
    'spillway cat --to table --limit 20 --select city,total=amount sales.csv',
    `spillway cat --where 'city == "Oslo"' --set 'gross=amount * 1.25' sales.csv`,
    'spillway cat --records data.items -o items.csv response.json',
    'spillway cat --union exports/ -o all.csv.zst',
  ],
  step,
};
