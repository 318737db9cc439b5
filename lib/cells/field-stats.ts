import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  placeName,
  placeOf,
  show,
} from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import type { KeyRequest } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { Notation } from '../kernel/notation.js';
import { DecimalMark, KeyFlag, KeyType, Measure, Observation, Problem } from '../kernel/protocol.js';
import { modifierHint } from '../keys/key-spec.js';
import type { Field } from '../types/field.js';
import { isNamed, notationOfColumn } from '../types/schema.js';
import { isAggregated, keyTypeAfterGuess } from './field-plans.js';
import { badField, DECIMAL_ADVICE } from './problems.js';

const ANY_COMMA = Observation.DecimalComma | Observation.GuessedComma;
const ANY_POINT = Observation.DecimalPoint | Observation.GuessedPoint;

const CONTRADICTIONS = [
  [Observation.GuessedPoint, Observation.DecimalComma],
  [Observation.GuessedComma, Observation.DecimalPoint],
];

const MIXED = Observation.Number | Observation.Text;
const UNIT = /[A-Z]{0,3}\$|[\p{Sc}%]/u;

/** Whether it matters which number or date the text is, and not only that equal text comes together. */
function needsValue({ type, isOrdered, measure }: Field): boolean {
  return type !== KeyType.Guessed || !!isOrdered || isAggregated(measure);
}

/** The runs that have had the warning. */
const sawSheetError = new WeakSet<object>();

export function warnOfSheetError({ kernel, monitor }: Workspace, value: string, place: ErrorDetails): void {
  if (!sawSheetError.has(kernel))
    monitor.warn(
      'SHEET_ERROR',
      `${placeOf(place)}${value} and other errors of a spreadsheet are taken as empty`,
    );
  sawSheetError.add(kernel);
}

/** What each field has been seen to hold, over all inputs, and what to tell the user about that. */
export class FieldStats {
  readonly fields: Field[];
  readonly #monitor: Monitor;
  readonly #seen: number[];
  readonly #places: Map<Observation, ErrorDetails>[];
  /** The sign of each field's first amount. */
  readonly #units: (string | undefined)[] = [];
  readonly #ordersKeys: boolean;
  #describe: (() => Promise<Message>) | undefined;

  constructor(fields: Field[], monitor: Monitor, { keySuffixes, isUnordered }: KeyRequest = {}) {
    this.fields = fields;
    this.#monitor = monitor;
    this.#ordersKeys = !keySuffixes && !isUnordered;
    this.#seen = fields.map(() => 0);
    this.#places = fields.map(() => new Map());
  }

  /** Observations must come in the order of the input. */
  note(index: number, observation: Observation, place: () => ErrorDetails, value = ''): void {
    const field = this.fields[index];
    if (observation >= Observation.Amount) return this.#checkUnit(index, value, place);
    const before = this.#seen[index];
    if (before & observation) return;
    const seen = (this.#seen[index] |= observation);
    if (observation !== Observation.Present) this.#places[index].set(observation, place());
    if (observation === Observation.Present || !field.raw) field.observe?.(observation, place);
    if (needsValue(field)) this.#checkMarks(index);
    const type = keyTypeAfterGuess(field);
    if (observation === Observation.Ambiguous && field.isOrdered) {
      const problem = type === KeyType.DateFirst ? Problem.AmbiguousDate : Problem.AmbiguousNumber;
      throw badField(problem, field.name, value, notationOfColumn(field.column), place()).with({
        rejectable: false,
      });
    }
    const isOnlyCounted = field.measure === Measure.Census || ((field.flags ?? 0) & KeyFlag.AsKey) !== 0;
    if (!this.#ordersKeys || isOnlyCounted || (observation & MIXED) === 0) return;
    const { name, column } = field;
    if (type === KeyType.Auto && (seen & MIXED) === MIXED)
      this.#warn(
        place,
        message`the key ${show(name)} mixes numbers and text, which sort apart; ${name}:text or ${name}:natural orders all as text`,
      );
    else if (type !== KeyType.Auto && field.type === KeyType.Guessed && observation === Observation.Text)
      this.#warn(
        place,
        message`the key ${show(name)} holds ${show(value)}, which sorts after its ${column.guess!.most}; if it stands for no value, give ${option('nulls', value)}`,
      );
  }

  /** A field of whole numbers shows no mark. It follows the others only among semicolons, as a spreadsheet saves them. */
  hasDecimalComma(field: number, { decimalMark }: Notation): boolean {
    if (decimalMark === DecimalMark.Comma || decimalMark === DecimalMark.Point)
      return decimalMark === DecimalMark.Comma;
    if (this.#seen[field] & (ANY_COMMA | ANY_POINT)) return (this.#seen[field] & ANY_COMMA) !== 0;
    return decimalMark === DecimalMark.LikelyComma && this.#seen.some((seen) => seen & ANY_COMMA);
  }

  has(field: number): boolean {
    return (this.#seen[field] & Observation.Present) !== 0;
  }

  noteAllPresent(): void {
    this.#seen.forEach((_, field) => (this.#seen[field] |= Observation.Present));
  }

  get hasRecords(): boolean {
    return this.#describe !== undefined;
  }

  /** `describe` tells what the records do have, should a field be in none of them. */
  noteRecords(describe: () => Promise<Message>): void {
    this.#describe = describe;
  }

  /** Call it after the last record that is read. A merge that was cut short may have read only the empty keys that come first. */
  async conclude(file?: string, leftUnread = false): Promise<void> {
    if (!this.#describe) return;
    for (const [field, { name, ref, measure, nullsFirst }] of this.fields.entries()) {
      const isOptional = ref.kind === 'member' ? ref.isOptional : ref.kind !== 'column';
      if (this.has(field) || isOptional || measure === Measure.Shown || (leftUnread && nullsFirst)) continue;
      const advice = (ref.kind === 'member' && ref.advice) || (await this.#describe());
      throw inputError(`no record has the field ${show(name)}${modifierHint(name)}`, {
        file,
        field: name,
        advice,
      });
    }
  }

  #warn(place: () => ErrorDetails, text: Message): void {
    this.#monitor.warn('MIXED_KEY', message`${placeOf(place())}${text}`);
  }

  /** A type that the user has named says that the signs are of no account. */
  #checkUnit(index: number, value: string, place: () => ErrorDetails): void {
    const field = this.fields[index];
    const [unit] = UNIT.exec(value) ?? [];
    const first = (this.#units[index] ??= unit);
    if (first === unit || !needsValue(field) || isNamed(field.column)) return;
    throw inputError(
      `the field ${show(field.name)} holds ${show(value)}, but an earlier value has the sign ${first}`,
      {
        ...place(),
        advice: message`convert them to one, or to pass over the signs give ${option('types', `${field.name}:num`)}`,
      },
    );
  }

  #checkMarks(field: number): void {
    for (const [guess, contrary] of CONTRADICTIONS) {
      const [place, other] = [guess, contrary].map((observation) => this.#places[field].get(observation));
      if (!place || !other) continue;
      const problem = `the field ${show(this.fields[field].name)} could mean two numbers here, since it has the other decimal mark at ${placeName(other)}`;
      throw inputError(problem, { ...place, advice: DECIMAL_ADVICE });
    }
  }
}
