// Refuses an output whose name promises a format that it would not have.

import { type Message, message, option, SpillwayError } from '../base/errors.js';
import { formatExtension } from '../io/compression.js';

const WORKBOOKS = ['xlsx', 'xls', 'xlsm', 'xlsb', 'ods'];

/** Formats of tables that cannot be written. Lines may well be the text of some of them. */
const OTHERS = 'md markdown html htm xml pdf sqlite sqlite3 db duckdb arrow feather avro orc'.split(' ');

/** Whether no text at all can be right under the name. */
export function isBinaryName(name: string): boolean {
  return [...WORKBOOKS, 'parquet'].includes(formatExtension(name));
}

/** For an output whose format was not asked for. */
export function checkOutputName(name: string | undefined, isLines: boolean): void {
  const extension = formatExtension(name);
  const refuse = (problem: string, advice: Message): never => {
    throw new SpillwayError('ERR_SPILLWAY_OPTION', problem, { file: name, advice });
  };
  if (WORKBOOKS.includes(extension) || (!isLines && OTHERS.includes(extension)))
    refuse(`.${extension} cannot be written`, 'end the name in .csv, .tsv, .ndjson, .json or .parquet');
  if (isLines && extension === 'parquet')
    refuse('lines have no columns for Parquet', message`name their format, as in ${option('format', 'csv')}`);
}
