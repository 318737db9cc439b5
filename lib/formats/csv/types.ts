// The types of CSV columns: those that the user names, and those that the first rows show.

import { NO_BYTES } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  message,
  option,
  optionError,
  placeOf,
  show,
} from '../../base/errors.js';
import { Monitor } from '../../base/monitor.js';
import { MiB } from '../../base/options.js';
import type { Kernel } from '../../kernel/kernel.js';
import { ColumnType } from '../../kernel/protocol.js';
import type { ScanPlan } from '../../kernel/tasks.js';
import { type KeyOptions, listSpecs, type Specs, splitAt, unescapeName } from '../../keys/key-spec.js';
import { DECIMAL_ADVICE, USUAL_NULL } from '../problems.js';
import { terminated, type TextInput } from '../text/input.js';
import { rowsOf } from './header.js';

/** How many rows decide. Fewer do if they are very long. */
export const TYPED_ROWS = 1000;
const MAX_SAMPLE_BYTES = 16 * MiB;

const NAMED_TYPES = new Map([
  ['text', ColumnType.Text],
  ['num', ColumnType.Number],
  ['date', ColumnType.Date],
]);

const POINT_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;
const COMMA_NUMBER = /^-?(?:0|[1-9]\d*)(?:,\d+)?(?:e[-+]?\d+)?$/i;
/** Its mark may as well divide thousands. */
const DOUBTFUL_NUMBER = /^-?[1-9]\d{0,2}[.,]\d{3}$/;

/** With groups of thousands, or a minus as accounts and typographers write it. */
const FORMATTED_NUMBER = /^[-−(]?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.,'’\s]\d{3})+)(?:[.,]\d+)?[-)]?$/;

/** A cell that is not empty. */
export interface SampledCell {
  text: string;
  place: ErrorDetails;
}

/** `zip:text,qty:num`. An empty list names none. */
export function parseTypes(specs: Specs = []): [name: string, type: ColumnType][] {
  if (Array.isArray(specs) && specs.length === 0) return [];
  return listSpecs('types', specs).map((spec) => {
    const parts = splitAt(':', spec);
    const type = NAMED_TYPES.get(parts.pop()!.trim().toLowerCase());
    if (type !== undefined && parts.length > 0) return [unescapeName(parts.join(':')), type];
    throw optionError(
      message`${option('types')} takes NAME:text, NAME:num or NAME:date, but has ${show(spec)}`,
    );
  });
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

/** The column's decimal mark if it is numbers, `'whole'` if they show none, and otherwise `'text'`. */
function judge(
  monitor: Monitor,
  name: string,
  cells: SampledCell[],
  { stated, likely }: Marks,
): Mark | 'whole' | 'text' {
  const words = cells.filter(({ text }) => USUAL_NULL.test(text));
  const values = cells.filter(({ text }) => !USUAL_NULL.test(text));
  const marked = values.filter(({ text }) => markOf(text));
  const witness = marked.find(({ text }) => !DOUBTFUL_NUMBER.test(text)) ?? marked.at(0);
  const mark = stated ?? (witness && markOf(witness.text));
  const pattern = mark === 'comma' ? COMMA_NUMBER : POINT_NUMBER;
  const misfit = values.find(({ text }) => !pattern.test(text));
  const staysText = (problem: string, { place }: SampledCell): 'text' => {
    const advice = message`to read it as numbers, give ${option('types', `${name}:num`)}`;
    monitor.warn(
      'FORMATTED_NUMBERS',
      message`${placeOf(place)}the column ${show(name)} stays text, since ${problem}; ${advice}`,
    );
    return 'text';
  };
  if (misfit && values.every(({ text }) => FORMATTED_NUMBER.test(text)))
    return staysText(`JSON cannot spell ${show(misfit.text)}`, misfit);
  if (misfit || values.length === 0) return 'text';

  if (!stated && witness && mark !== likely && DOUBTFUL_NUMBER.test(witness.text)) {
    const problem = `the column ${show(name)} holds ${show(witness.text)}, which could mean two numbers`;
    if (mark === 'point')
      throw inputError(problem, {
        ...witness.place,
        field: name,
        value: witness.text,
        advice: DECIMAL_ADVICE,
      });
    return staysText(`${show(witness.text)} could mean two numbers`, witness);
  }
  if (words.length === 0) return mark ?? 'whole';
  const [{ text, place }] = words;
  const nulls = [...new Set(words.map((word) => word.text))].join();
  throw inputError(`the column ${show(name)} is numbers but for ${show(text)}`, {
    ...place,
    field: name,
    value: text,
    advice: message`if that stands for no value, give ${option('nulls', nulls)}, or else ${option('types', `${name}:text`)}`,
  });
}

/** Gives the type of any of the columns, from its name and its sampled cells. Only those asked about are complained of. */
export function typeInference(
  monitor: Monitor,
  columns: [name: string, cells: SampledCell[]][],
  marks: Marks,
): (column: number) => ColumnType {
  let ofWhole: Mark | undefined;
  /** Whole numbers show no mark. Among semicolons, those further down most likely have the other columns'. */
  function markOfWhole(): Mark {
    if (marks.likely === 'point') return 'point';
    const kinds = columns.map((column) => {
      try {
        return judge(new Monitor(), ...column, marks);
      } catch {
        return 'text';
      }
    });
    return kinds.includes('point') && !kinds.includes('comma') ? 'point' : 'comma';
  }
  return (column) => {
    const kind = judge(monitor, ...columns[column], marks);
    if (kind === 'text') return ColumnType.Text;
    const mark = kind === 'whole' ? (ofWhole ??= marks.stated ?? markOfWhole()) : kind;
    return mark === 'comma' ? ColumnType.CommaNumber : ColumnType.PointNumber;
  };
}
