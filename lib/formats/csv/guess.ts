// Guesses the types of CSV columns from the top of their files, and goes on looking where that top was not enough.

import { type ErrorDetails, message, option, type SpillwayError } from '../../base/errors.js';
import { Guesser, SAMPLE_BYTES } from '../../cells/guesser.js';
import { asText, badField } from '../../cells/problems.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ObservationNote } from '../../kernel/host.js';
import { statesMark } from '../../kernel/notation.js';
import { Cast, DecimalMark, Problem, Trait } from '../../kernel/protocol.js';
import { type BasePlan, type FieldPlan, sizeOf, type Span } from '../../kernel/tasks.js';
import { escapeName } from '../../keys/key-spec.js';
import { isNumeric, isTemporal } from '../../types/data-type.js';
import { type Guess, guessOf, readsAlike } from '../../types/guess.js';
import { type Column, isNamed } from '../../types/schema.js';
import type { TextFiles } from '../text/files.js';
import type { TextInput } from '../text/input.js';
import { sampleText } from '../text/sample.js';
import type { Finding } from '../text/scan.js';

const SEMICOLON = 0x3b;

/** How to scan one input for some columns. */
export type Locate = (input: TextInput, columns: Column[]) => [plan: BasePlan, keys: Partial<FieldPlan>[]];

/** Whether a column has a named type, but no option says how it writes its numbers or its dates. */
export function lacksNotation(column: Column): boolean {
  const { type, notation } = column;
  return (
    isNamed(column) && (isNumeric(type) ? !statesMark(notation) : isTemporal(type) && !notation?.datePatterns)
  );
}

/** The column takes its type from the guess, and keeps that object, so that it sees any revision. */
export function adopt(column: Column, guess: Guess): void {
  if (isNamed(column)) column.parsing = { ...guess, cast: column.parsing!.cast };
  else Object.assign(column, { guess, parsing: guess, type: guess.type });
}

export class ColumnGuesses {
  readonly #space: Workspace;
  readonly #locate: Locate;
  readonly #guesser: Guesser;
  /** By position: all that has been noted so far, in the order of the input. */
  readonly #traits: number[] = [];
  /** The columns whose guess may still change. */
  #watched: Column[] = [];
  /** How many more bytes would have been part of a file's sample, where a stream gave less. */
  #unsampled = 0;

  constructor(space: Workspace, width: number, locate: Locate) {
    this.#space = space;
    this.#locate = locate;
    this.#guesser = new Guesser(space.kernel, width);
    space.own(() => this.#guesser.close());
  }

  /** `others` are only looked at for their decimal marks. It waits for no more than `rows` of a stream. */
  async sample(files: TextFiles, columns: Column[], others: Column[], rows: number): Promise<void> {
    const guesser = this.#guesser;
    const all = [...columns, ...others];
    const open = (): Column[] => all.filter(({ position }) => guesser.isOpen(position));
    const amongSemicolons = new Set<boolean>();
    const isWhole = await sampleText(this.#space, files, rows, {
      see: (input, text, maxRecords) => {
        amongSemicolons.add(input.dialect.delimiter === SEMICOLON);
        return this.#see(input, open(), text, maxRecords).records;
      },
      wantsMore: () => open().length > 0,
    });
    const guesses = all.map(({ position, notation }) => {
      const evidence = guesser.evidenceOf(position);
      // Files with different delimiters may well have different marks, so one cannot settle a doubt in another.
      if (amongSemicolons.size > 1 && evidence.traits & (Trait.DoubtfulPoint | Trait.DoubtfulComma))
        evidence.traits |= Trait.Point | Trait.Comma;
      return guessOf(evidence, notation!);
    });
    const shows = (mark: DecimalMark): boolean =>
      guesses.some(({ cast, decimalMark }) => cast === Cast.GuessedNumber && decimalMark === mark);
    // Whole numbers show no mark. Among semicolons, they most likely have that of the other columns.
    const ofWhole =
      shows(DecimalMark.Point) && !shows(DecimalMark.Comma) ? DecimalMark.Point : DecimalMark.Comma;
    columns.forEach((column, i) => {
      const { cast, decimalMark = column.notation!.decimalMark } = guesses[i];
      const mark = decimalMark === DecimalMark.LikelyComma ? ofWhole : decimalMark;
      if (!isNamed(column) && (cast === Cast.GuessedNumber || cast === Cast.NullableText))
        column.decimalComma = mark === DecimalMark.Comma;
      adopt(column, guesses[i]);
      this.#traits[column.position] = guesser.evidenceOf(column.position).traits;
    });
    this.#unsampled = isWhole ? 0 : SAMPLE_BYTES;
    this.watch(columns);
  }

  /** Has `review` look at those of the columns that need it. */
  watch(columns: Column[]): void {
    this.#watched = columns.filter(
      ({ guess, position }) =>
        guess && (guess.most === 'nothing' || (this.#unsampled > 0 && this.#guesser.isOpen(position))),
    );
  }

  /**
   * Sees each chunk before its scan. A column that has had no value gets its type from the first. In a stream, a value
   * that would have given a file another type revises the guess if no earlier cell shows the difference, and is else a fault.
   */
  review(input: TextInput, text: Span): Finding | undefined {
    const watched = this.#watched;
    if (watched.length === 0) return undefined;
    let isRevised = false;
    for (const note of this.#see(input, watched, text, Infinity).observations) {
      const column = watched[note.field];
      if (!column) continue;
      const guess = column.guess!;
      const isFirst = guess.most === 'nothing';
      if (!isFirst && note.recordStart - text.start >= this.#unsampled) continue;
      const traits = (this.#traits[column.position] |= note.observation);
      const next = guessOf({ traits }, column.notation!);
      if (!readsAlike(guess, next)) return { isRevised, fault: faultOf(column, note, next) };
      // Without counts, a guess knows less of text than the sample did.
      const most = next.most === 'text' && !isFirst ? guess.most : next.most;
      Object.assign(guess, next, { most, revision: (guess.revision ?? 0) + 1 });
      isRevised = true;
    }
    this.#unsampled -= sizeOf(text);
    this.watch(watched);
    return { isRevised };
  }

  #see(input: TextInput, columns: Column[], text: Span, maxRecords: number): ReturnType<Guesser['see']> {
    const [plan, keys] = this.#locate(input, columns);
    const numbered = keys.map((key, i) => ({ ...key, limb: columns[i].position }));
    return this.#guesser.see({ ...plan, maxRecords }, numbered, text);
  }
}

function faultOf(
  { name }: Column,
  { recordStart, value }: ObservationNote,
  { type }: Guess,
): Finding['fault'] {
  const error = (place: ErrorDetails): SpillwayError =>
    badField(Problem.NotOfItsType, name, value, {}, place);
  if (type.kind === 'text') return { recordStart, error };
  const advice = message`name the type, as in ${option('types', `${escapeName(name)}:${type.kind}`)} or ${asText(name)}`;
  return { recordStart, error: (place) => error(place).with({ advice }) };
}
