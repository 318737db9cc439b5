// What to tell the user about a record that the kernel would not take.

import { LF } from '../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  limitError,
  message,
  type Message,
  option,
  show,
  type SpillwayError,
} from '../base/errors.js';
import { formatSize } from '../base/options.js';
import type { CellReader } from '../kernel/frames.js';
import { type Notation, statesMark } from '../kernel/notation.js';
import {
  KeyFlag,
  KeyType,
  MAX_BIN_DIGITS,
  MAX_JSON_DEPTH,
  MAX_NOTED_VALUE,
  MAX_SUMMED_DIGITS,
  Measure,
  Problem,
  Syntax,
} from '../kernel/protocol.js';
import { type Dialect, fieldAt, type FieldPlan, type ScanPlan } from '../kernel/tasks.js';
import { escapeName } from '../keys/key-spec.js';
import { WHOLE_ROW } from '../keys/paths.js';
import { notUtf8 } from '../types/names.js';
import { type Column, notationOfColumn } from '../types/schema.js';
import { isFatal } from './scanner.js';

const SHOWN_BYTES = 1 << 20;

export const DECIMAL_ADVICE = message`say which with ${option('decimal', 'point')} or ${option('decimal', 'comma')}`;

export const AS_NDJSON = message`for one record on each line, use ${option('format', 'ndjson')}`;

export function tooLong(
  { syntax, maxRecordSize }: Pick<ScanPlan, 'syntax' | 'maxRecordSize'>,
  place: ErrorDetails,
): SpillwayError {
  let suspect: Message = '';
  if (syntax === Syntax.Csv || syntax === Syntax.JsonArray) suspect = 'look for an unclosed quote here, or ';
  if (syntax === Syntax.Ndjson && place.line === 1)
    suspect = message`name an array within it with ${option('records')}, or `;
  const advice = message`${suspect}raise ${option('maxRecord')}`;
  return limitError(`the record is longer than ${formatSize(maxRecordSize)}`, { ...place, advice });
}

function badInput(problem: Message, place: ErrorDetails, advice?: Message): SpillwayError {
  return inputError(problem, { ...place, advice, rejectable: true });
}

/** For text that is no JSON, but a remark or a Markdown fence around it. */
export function commentAdvice(text: string): Message | undefined {
  const prefix = /^(?:#|\/\/|```)/.exec(text)?.[0];
  return prefix && message`to leave out such lines, give ${option('comment', prefix)}`;
}

function invalidJson(text: string, place: ErrorDetails): SpillwayError {
  if (text.trim() === '')
    return inputError('invalid JSON: a comma has no element after it', {
      ...place,
      advice: 'remove it, unless the file was cut short',
    });
  if (text.trim() === '[')
    return inputError('this line starts a JSON array', {
      ...place,
      advice: message`for one array of records, use ${option('format', 'json')}`,
    });
  let cause: Error | undefined;
  try {
    if (text.length < SHOWN_BYTES) JSON.parse(text);
  } catch (error) {
    cause = error as Error;
  }
  const position = /at position (\d+)/.exec(cause?.message ?? '')?.[1];
  const where = position === undefined ? 'in' : `at character ${Number(position) + 1} of`;
  return badInput(`invalid JSON ${where} ${show(text.trim())}`, { ...place, cause }, commentAdvice(text));
}

export function unclosedQuote(text: string, place: ErrorDetails): SpillwayError {
  return badInput(
    `a quote is not closed in ${show(text)}`,
    place,
    message`close it, or if quotes are plain text give ${option('quote', 'none')}`,
  );
}

/** A rejected record ends its line. An element of an array has no line ending of its own. */
export function asRejected({ syntax }: Dialect, record: Buffer): Buffer {
  return syntax === Syntax.JsonArray ? Buffer.concat([record, Buffer.of(LF)]) : record;
}

/** The likely reason why a row has more cells than the header. */
function extraCellsAdvice(row: string): string {
  return /\r[^\r\n]/.test(row)
    ? 'it holds a bare CR, so give all rows the same line ending'
    : 'quote cells that hold the delimiter';
}

type Complaint = [what: Message, advice?: Message];

/** For a value that `min` or `max` took for a number. */
function extremeComplaint(name: string, value: string, { flags }: FieldPlan): Complaint {
  const spec = `${flags & KeyFlag.Descending ? 'max' : 'min'}:${name}`;
  return [
    'is not a number',
    /\d[-/. :]\d.*\d|\d{4}/.test(value)
      ? `to compare dates, write ${spec}:date`
      : `to compare it as text or as a date, write ${spec}:text or ${spec}:date`,
  ];
}

function numberComplaint(name: string, value: string, plan: Notation, field?: FieldPlan): Complaint {
  if (statesMark(plan) && /^\D?\d[\d.,]*[.,]\d+\D?$/.test(value))
    return [
      message`is not a number with the decimal mark of its column`,
      message`correct it, or see ${option('decimal')}`,
    ];
  return field?.measure === Measure.LeastNumber
    ? extremeComplaint(name, value, field)
    : ['is not a number', message`if it stands for no value, give ${option('nulls', value)}`];
}

function dateComplaint(value: string, plan: Notation): Complaint {
  if (plan.datePatterns !== undefined)
    return [message`is not a date as ${option('dateFormat')} spells it`, 'correct the one or the other'];
  // Counts since 1970 have had these lengths since 1973.
  const unit = ['epoch', 'epoch-ms', 'epoch-us', 'epoch-ns'][
    Math.floor((/^\d+(?=$|\.)/.exec(value)?.[0].length ?? 0) / 3) - 3
  ];
  if (unit) return ['is not a date', message`if it counts from 1970, give ${option('dateFormat', unit)}`];
  return ['is not a date', message`give its spelling with ${option('dateFormat')}`];
}

export function asText(name: string): Message {
  return message`${option('types', `${escapeName(name)}:text`)}`;
}

function complaintOf(
  problem: Problem,
  name: string,
  value: string,
  notation: Notation,
  field?: FieldPlan,
): Complaint {
  switch (problem) {
    case Problem.NotAValue:
      return ['is an object or an array', 'name a member of it, as in user.id or tags.0'];
    case Problem.AmbiguousNumber:
      return ['could mean two numbers', message`${DECIMAL_ADVICE}, or take it as text with ${asText(name)}`];
    case Problem.AmbiguousDate:
      if (notation.datePatterns !== undefined) return dateComplaint(value, notation);
      return [
        "could mean more than one date, since the column's values do not settle their order or their century",
        message`give it with ${option('dateFormat', 'dmy')} or ${option('dateFormat', 'mdy')}, or take them as text with ${asText(name)}`,
      ];
    case Problem.OutOfRange:
      return [`is infinite or spans more than ${MAX_SUMMED_DIGITS} digits`];
    case Problem.NotOfItsType:
      return [
        'does not fit the type that was guessed from the rows before it',
        message`name the type, as in ${asText(name)}, or if the value stands for none give ${option('nulls', value)}`,
      ];
    case Problem.NotABoolean:
      return ['is not true, false, yes, no, t, f, 1 or 0'];
    case Problem.DoesNotFit:
      if (field?.type === KeyType.Bin)
        return [`would be in a bin whose start has more than ${MAX_BIN_DIGITS} digits`, 'divide it first'];
      return [
        message`does not fit the type that ${option('types')} gives it`,
        'name a wider type, such as num',
      ];
    case Problem.NotADate:
      return dateComplaint(value, notation);
    default:
      return numberComplaint(name, value, notation, field);
  }
}

/** For a problem with one of a plan's fields or columns. */
export function notationAt(plan: ScanPlan, field: number): Notation {
  return { ...fieldAt(plan, field)?.notation, datePatterns: plan.datePatterns };
}

/** `planned` is the field's own plan, if it has one. A value that an expression has made is of no field. */
export function badField(
  problem: Problem,
  field: string | undefined,
  value: string,
  plan: Notation,
  place: ErrorDetails,
  planned?: FieldPlan,
): SpillwayError {
  if (field === WHOLE_ROW)
    return inputError(`${show(value)} has no order of its own; give by or compare`, place);
  if (problem === Problem.NotUtf8) return notUtf8(place);
  const [what, advice] = complaintOf(problem, field ?? 'NAME', value, plan, planned);
  return inputError(
    message`${field === undefined ? 'an expression gives' : `the field ${show(field)} holds`} ${show(value)}, which ${what}`,
    {
      ...{ ...place, field, value, advice },
      rejectable: !isFatal(problem),
    },
  );
}

/** The error of a `CellKind.Original` that has a problem. */
export function invalidValue(cell: CellReader, column: Column, place: ErrorDetails): SpillwayError {
  const { bytes, cellStart, cellEnd } = cell;
  const value = bytes.toString('utf8', cellStart + 1, Math.min(cellEnd, cellStart + MAX_NOTED_VALUE));
  return badField(bytes[cellStart], column.name, value, notationOfColumn(column), place);
}

export function badRecord(
  problem: Problem,
  record: Buffer,
  plan: ScanPlan,
  place: ErrorDetails,
): SpillwayError {
  const text = record.toString('utf8', 0, SHOWN_BYTES).trimEnd();
  switch (problem) {
    case Problem.TooLong:
      return tooLong(plan, place);
    case Problem.TooDeep:
      return limitError(`the record is nested more than ${MAX_JSON_DEPTH} deep`, {
        ...place,
        advice: 'flatten it',
        rejectable: true,
      });
    case Problem.UnclosedQuote:
      return unclosedQuote(text, place);
    case Problem.TooManyCells:
      return badInput(
        `${show(text)} has more cells than the header's ${plan.width}`,
        place,
        extraCellsAdvice(text),
      );
    case Problem.NotUtf8:
      return notUtf8(place);
    case Problem.NotAnObject:
      return badInput(`${show(text)} is not a JSON object`, place);
    case Problem.BrokenArray:
      return inputError(`${show(text)} is not part of the JSON array`, { ...place, advice: AS_NDJSON });
    default:
      return invalidJson(text, place);
  }
}
