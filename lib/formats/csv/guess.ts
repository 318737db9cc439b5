// Guesses the types of CSV columns from the first rows.

import { NO_BYTES } from '../../base/bytes.js';
import { type ErrorDetails, message, type Message, option, placeOf, show } from '../../base/errors.js';
import { MiB } from '../../base/options.js';
import { DECIMAL_ADVICE, USUAL_NULL } from '../../cells/problems.js';
import type { PartitionColumn } from '../../io/partitions.js';
import type { Kernel } from '../../kernel/kernel.js';
import { Cast } from '../../kernel/protocol.js';
import type { ScanPlan } from '../../kernel/tasks.js';
import type { KeyOptions } from '../../keys/notation.js';
import { NUM, TEXT } from '../../types/data-type.js';
import type { Parsing } from '../../types/schema.js';
import { type Guess, terminated, type TextInput } from '../text/input.js';
import { rowsOf } from './header.js';

/** How many rows decide. Fewer do if they are very long. */
export const TYPED_ROWS = 1000;
const MAX_SAMPLE_BYTES = 16 * MiB;

const POINT_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const COMMA_NUMBER = /^-?(?:0|[1-9]\d*)(?:,\d+)?(?:e[-+]?\d+)?$/i;
/** Its mark may as well divide thousands. */
const DOUBTFUL_NUMBER = /^-?[1-9]\d{0,2}[.,]\d{3}$/;

/** With groups of thousands, or a minus as accounts and typographers write it. */
const FORMATTED_NUMBER = /^[-\u2212(]?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.,'\u2019\s]\d{3})+)(?:[.,]\d+)?[-)]?$/;

/** A cell that is not empty. */
export interface SampledCell {
  text: string;
  place: ErrorDetails;
}

/** Each of up to `count` rows from the top, as its cells. They stay unread. */
export async function sampleCells(
  kernel: Kernel,
  input: TextInput,
  count: number,
  plan: Partial<ScanPlan>,
): Promise<(SampledCell | undefined)[][]> {
  const { source, dialect } = input;
  const endOfLines = (bytes: Buffer, lines: number): number => {
    let end = 0;
    while (lines-- > 0 && (end = bytes.indexOf(dialect.terminator, end) + 1) > 0);
    return end;
  };
  // Some lines are no rows. How many are read depends only on the text, and not on how it arrives.
  for (let lines = count; ; lines *= 2) {
    const ahead = await source.peek(
      (bytes) => bytes.length > MAX_SAMPLE_BYTES || endOfLines(bytes, lines) > 0,
    );
    const end = endOfLines(ahead.subarray(0, MAX_SAMPLE_BYTES), lines);
    const isAll = end === 0 && ahead.length <= MAX_SAMPLE_BYTES;
    const region = kernel.store(ahead.subarray(0, end || MAX_SAMPLE_BYTES));
    const wholeRows = isAll ? ahead.length : kernel.local.lastBoundary(dialect, region) - region.start;
    kernel.heap.free(region);
    const sample = wholeRows > 0 ? terminated(ahead.subarray(0, wholeRows), input) : NO_BYTES;
    const rows = await rowsOf(kernel, sample, dialect, { ...plan, maxRecords: count });
    if (rows.length < count && end > 0) continue;

    let { line } = input;
    let counted = 0;
    return rows.map(({ start, cells }) => {
      for (; counted < start; counted++) line += Number(sample[counted] === dialect.terminator);
      const place = { file: source.name, line };
      return cells
        .map((cell) => cell.replace(/^[ \t\n]+|[ \t\n]+$/g, ''))
        .map((text) => (text === '' ? undefined : { text, place }));
    });
  }
}

type Mark = NonNullable<KeyOptions['decimal']>;

/** What the options and the file's delimiter say of decimal marks. */
export interface Marks {
  stated: Mark | undefined;
  likely: Mark;
}

function markOf(text: string): Mark | undefined {
  return text.includes(',') ? 'comma' : text.includes('.') ? 'point' : undefined;
}

const TEXT_GUESS: Guess = { type: TEXT, parsing: { cast: Cast.Text } };

function inDoubt(doubt: Omit<Parsing, 'cast'>): Guess {
  return { type: TEXT, parsing: { cast: Cast.Text, ...doubt } };
}

/** The column's decimal mark if it is numbers, or `'whole'` if they show none. */
function judge(name: string, cells: SampledCell[], { stated, likely }: Marks): Mark | 'whole' | Guess {
  const words = cells.filter(({ text }) => USUAL_NULL.test(text));
  const values = cells.filter(({ text }) => !USUAL_NULL.test(text));
  const marked = values.filter(({ text }) => markOf(text));
  const witness = marked.find(({ text }) => !DOUBTFUL_NUMBER.test(text)) ?? marked.at(0);
  const mark = stated ?? (witness && markOf(witness.text));
  const pattern = mark === 'comma' ? COMMA_NUMBER : POINT_NUMBER;
  const invalid = values.find(({ text }) => !pattern.test(text));
  const staysText = (problem: string, { place }: SampledCell): Guess => {
    const advice = message`to read it as numbers, give ${option('types', `${name}:num`)}`;
    return inDoubt({
      warning: message`${placeOf(place)}the column ${show(name)} stays text, since ${problem}; ${advice}`,
    });
  };
  const fails = (problem: string, { text: value, place }: SampledCell, advice: Message): Guess =>
    inDoubt({
      error: {
        problem: `the column ${show(name)} ${problem}`,
        details: { ...place, field: name, value, advice },
      },
    });

  if (invalid && values.every(({ text }) => FORMATTED_NUMBER.test(text)))
    return staysText(`JSON cannot spell ${show(invalid.text)}`, invalid);
  if (invalid || values.length === 0) return TEXT_GUESS;
  if (!stated && witness && mark !== likely && DOUBTFUL_NUMBER.test(witness.text)) {
    if (mark === 'point')
      return fails(`holds ${show(witness.text)}, which could mean two numbers`, witness, DECIMAL_ADVICE);
    return staysText(`${show(witness.text)} could mean two numbers`, witness);
  }
  if (words.length === 0) return mark ?? 'whole';
  const nulls = [...new Set(words.map((word) => word.text))].join();
  const advice = message`if that stands for no value, give ${option('nulls', nulls)}, or else ${option('types', `${name}:text`)}`;
  return fails(`is numbers but for ${show(words[0].text)}`, words[0], advice);
}

export function guessTypes(columns: [name: string, cells: SampledCell[]][], marks: Marks): Guess[] {
  const kinds = columns.map((column) => judge(...column, marks));
  // Whole numbers show no mark. Among semicolons, those further down most likely have the other columns'.
  const hasPoints = marks.likely === 'point' || (kinds.includes('point') && !kinds.includes('comma'));
  const ofWhole = marks.stated ?? (hasPoints ? 'point' : 'comma');
  return kinds.map((kind) => {
    if (typeof kind === 'object') return kind;
    return {
      type: NUM,
      parsing: {
        cast: (kind === 'whole' ? ofWhole : kind) === 'comma' ? Cast.CommaNumber : Cast.PointNumber,
      },
    };
  });
}

/** For the column of a `K=VALUE` folder. */
export function guessOfFolder({ type }: PartitionColumn): Guess {
  return type === 'integer' ? { type: NUM, parsing: { cast: Cast.PointNumber } } : TEXT_GUESS;
}
