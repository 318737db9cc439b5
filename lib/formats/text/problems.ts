// What to tell the user about a record that the kernel would not take.

import { type ErrorDetails, inputError, limitError, show, type SpillwayError } from '../../base/errors.js';
import { formatSize } from '../../base/options.js';
import { DecimalMark, MAX_JSON_DEPTH, MAX_SUMMED_DIGITS, Problem, Syntax } from '../../kernel/protocol.js';
import type { ScanPlan } from '../../kernel/tasks.js';
import { datePatterns } from '../../keys/date-patterns.js';
import { WHOLE_ITEM } from '../../keys/key-spec.js';

const OR_REJECT = 'or set such records aside with --rejects';
const EXPLAINED_JSON_BYTES = 1 << 20;

export function tooLong(
  { syntax, maxRecordSize }: Pick<ScanPlan, 'syntax' | 'maxRecordSize'>,
  place: ErrorDetails,
): SpillwayError {
  const suspect =
    syntax === Syntax.Csv || syntax === Syntax.JsonArray ? 'look for an unclosed quote here, or ' : '';
  return limitError(
    `the record is longer than ${formatSize(maxRecordSize)}; ${suspect}raise --max-record`,
    place,
  );
}

export function tooDeep(place: ErrorDetails): SpillwayError {
  return limitError(`the record is nested more than ${MAX_JSON_DEPTH} deep; flatten it, ${OR_REJECT}`, place);
}

export function invalidJson(text: string, place: ErrorDetails): SpillwayError {
  if (text.trim() === '')
    return inputError(
      'invalid JSON: a comma has no element after it; remove it, unless the file was cut short',
      place,
    );
  let why = '';
  try {
    if (text.length < EXPLAINED_JSON_BYTES) JSON.parse(text);
  } catch (error) {
    why = ` (${(error as Error).message.replace(/, (?:\.\.\.)?"[^]*| in JSON(?= at)| \(line .*/g, '')})`;
  }
  let wayOut = `correct it, ${OR_REJECT}`;
  if (text.trim() === '{')
    wayOut = "put each record on one line, as jq -c '.data[]' does, or all of them in one array";
  if (text.trim() === '[') wayOut = 'for one array of records, use --format json';
  return inputError(`invalid JSON${why} in ${show(text.trim())}; ${wayOut}`, place);
}

export function unclosedQuote(text: string, place: ErrorDetails): SpillwayError {
  return inputError(`a quote is not closed in ${show(text)}; close it, ${OR_REJECT}`, place);
}

/** A rejected record ends its line. An element of an array has no line ending of its own. */
export function asRejected({ syntax }: ScanPlan, record: Buffer): Buffer {
  return syntax === Syntax.JsonArray ? Buffer.concat([record, Buffer.from('\n')]) : record;
}

export function notUtf8(place: ErrorDetails): SpillwayError {
  return inputError('the text is not valid UTF-8; name its encoding, as in --encoding windows-1252', place);
}

function numberProblem(value: string, { decimalMark }: ScanPlan): string {
  if (/^[-\s(]*\p{Sc}|[\p{Sc}%]$/u.test(value))
    return 'is not a plain number; save the column without its currency or percent sign';
  if (/^(?:n\/?a|null|none|nan|\\n|-)$/i.test(value))
    return `is not a number; leave the cell empty if it has no value, ${OR_REJECT}`;
  const isStated = decimalMark === DecimalMark.Point || decimalMark === DecimalMark.Comma;
  const stated = isStated && /\d[.,]\d/.test(value) ? ' with the decimal mark that --decimal gives' : '';
  return `is not a number${stated}; correct it, ${OR_REJECT}`;
}

function dateProblem(value: string, plan: ScanPlan): string {
  if (plan.datePatterns !== datePatterns(undefined))
    return `is not a date as --date-format spells it; correct the one or the other, ${OR_REJECT}`;
  return /^\d\d?[-/. ]\d\d?[-/. ]\d\d/.test(value)
    ? 'is not a date in a known order; give the order with --date-format dmy or --date-format mdy'
    : `is not a date; give its spelling with --date-format, ${OR_REJECT}`;
}

function fieldProblem(problem: Problem, value: string, plan: ScanPlan): string {
  switch (problem) {
    case Problem.NotAValue:
      return 'is an object or an array; name a member of it, as in user.id or tags.0';
    case Problem.AmbiguousNumber:
      return 'could mean two numbers; say which with --decimal point or --decimal comma';
    case Problem.OutOfRange:
      return `is infinite or spans more than ${MAX_SUMMED_DIGITS} digits; correct it, ${OR_REJECT}`;
    case Problem.NotADate:
      return dateProblem(value, plan);
    default:
      return numberProblem(value, plan);
  }
}

export function badField(
  problem: Problem,
  name: string,
  value: string,
  plan: ScanPlan,
  place: ErrorDetails,
): SpillwayError {
  if (name === WHOLE_ITEM)
    return inputError(`${show(value)} has no order of its own; give by or compare`, place);
  return inputError(
    `the field ${show(name)} holds ${show(value)}, which ${fieldProblem(problem, value, plan)}`,
    place,
  );
}

export function badRecord(
  problem: Problem,
  record: Buffer,
  plan: ScanPlan,
  place: ErrorDetails,
): SpillwayError {
  const text = record.toString('utf8', 0, EXPLAINED_JSON_BYTES).trimEnd();
  switch (problem) {
    case Problem.TooLong:
      return tooLong(plan, place);
    case Problem.TooDeep:
      return tooDeep(place);
    case Problem.UnclosedQuote:
      return unclosedQuote(text, place);
    case Problem.TooManyCells:
      return inputError(
        `${show(text)} has more cells than the header's ${plan.width}; quote cells that hold the delimiter, ${OR_REJECT}`,
        place,
      );
    case Problem.NotAnObject:
      return inputError(`${show(text)} is not a JSON object; correct it, ${OR_REJECT}`, place);
    case Problem.BrokenArray:
      return inputError(
        `${show(text)} is not part of the JSON array; for one record on each line, use --format ndjson`,
        place,
      );
    default:
      return invalidJson(text, place);
  }
}
