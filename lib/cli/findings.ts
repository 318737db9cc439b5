// What `describe` says on a terminal about how its files were read.

import type { FileSource, Screen } from '../formats/format.js';
import { counted, cut, escaped } from '../formats/table/text.js';
import { Syntax } from '../kernel/protocol.js';
import { nullWordsOf } from '../keys/notation.js';
import { takesNullWords } from '../types/guess.js';
import { clearProgress, printOutput } from './terminal.js';

const DELIMITERS: Record<string, string> = { ',': 'commas', ';': 'semicolons', '\t': 'tabs', '|': 'bars' };

function linesAbout(
  { format = 'no data', text, schema, options, remarks = [] }: FileSource,
  rows: number,
): string[] {
  const isDelimited = text?.dialect.syntax === Syntax.Csv && !text.translation;
  const delimiter = isDelimited && schema.columns.length > 1 && String.fromCharCode(text.dialect.delimiter);
  const titles =
    text?.titles
      .toString()
      .split(/[\r\n]+/)
      .filter(Boolean) ?? [];
  const withNulls = schema.columns.filter(({ guess }) => guess?.hasNullWords && takesNullWords(guess));
  const given = nullWordsOf(options);
  return [
    [
      text?.translation ? 'parsed lines' : format,
      delimiter && `divided by ${DELIMITERS[delimiter] ?? `'${delimiter}'`}`,
      counted(rows, 'row'),
      !schema.open && counted(schema.columns.length, 'column'),
    ]
      .filter(Boolean)
      .join(', '),
    ...remarks,
    titles.length > 0 &&
      `${counted(titles.length, 'line')} skipped above the ${isDelimited ? 'header' : 'records'}: ${titles[0]}`,
    withNulls.length > 0 &&
      `null words such as NA are empty in ${withNulls.map(({ name }) => name).join(', ')}`,
    given.length > 0 && `also empty: ${given.join(', ')}`,
  ].filter((line) => line !== false);
}

export class Findings {
  readonly #screen: Screen;
  #source!: FileSource;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  readonly note = (source: FileSource): void => void (this.#source = source);

  readonly print = (rows: number): Promise<void> => {
    clearProgress();
    const lines = linesAbout(this.#source, rows).map((line) => cut(escaped(line), this.#screen.width));
    return printOutput(`${lines.join('\n')}\n\n`);
  };
}
