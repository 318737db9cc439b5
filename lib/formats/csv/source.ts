// One or more files of CSV as a table. Columns are matched by name, so files may have them in any order.

import { isUtf8 } from 'node:buffer';
import { fromLatin1, type Latin1, toLatin1 } from '../../base/bytes.js';
import { type ErrorDetails, type Message, message, option, show } from '../../base/errors.js';
import { castOfColumn, fieldPlans } from '../../cells/field-plans.js';
import type { FieldStats } from '../../cells/field-stats.js';
import { SAMPLE_ROWS } from '../../cells/guesser.js';
import type { Scan, ScanRequest } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { partitionText } from '../../io/partitions.js';
import type { Notation } from '../../kernel/notation.js';
import { Cast, DecimalMark, FIRST_CONSTANT, Observation, Payload } from '../../kernel/protocol.js';
import type { Formatting, Span } from '../../kernel/tasks.js';
import { TEXT } from '../../types/data-type.js';
import type { Field } from '../../types/field.js';
import type { Guess } from '../../types/guess.js';
import { parseTypes, withNamedTypes } from '../../types/named-types.js';
import { columnsNamed, findColumn, matchKeys, notUtf8, otherColumns } from '../../types/names.js';
import {
  type Column,
  columnNamed,
  isNamed,
  notationOfColumn,
  renamed,
  type Schema,
} from '../../types/schema.js';
import type { TextFiles } from '../text/files.js';
import type { TextInput } from '../text/input.js';
import { type FormatPlan, TextSource } from '../text/source.js';
import { adopt, ColumnGuesses, lacksNotation, type Locate } from './guess.js';
import { columnNamesOf } from './open.js';
import { csvFormatting } from './sink.js';

/** The column of a field that one file lacks. No plan has that many constants. */
const ABSENT = 2 * FIRST_CONSTANT - 1;

/** The file's own columns, and then those of its folders. */
function namesOf(input: TextInput): Latin1[] {
  return [...columnNamesOf(input), ...input.partition.map(({ name }) => toLatin1(name))];
}

export class CsvSource extends TextSource {
  schema: Schema;
  readonly #positions = new Map<string, number>();
  #guesses: ColumnGuesses | undefined;

  private constructor(space: Workspace, files: TextFiles) {
    super(space, files);
    const { columns, source } = files.first!;
    this.schema = { columns: [], headerless: !columns, place: { file: source.name } };
    this.#addColumns(files.first!);
  }

  static async open(space: Workspace, files: TextFiles): Promise<CsvSource> {
    const { union, types, columns: asked = [] } = files.options;
    const source = new CsvSource(space, files);
    const { columns, place } = source.schema;
    const { length } = columns;
    if (union) for await (const input of files.previews()) source.#addColumns(input);
    source.#warnOfRepeatedNames();
    source.keepsRecords =
      columns.length === length && files.first!.partition.length === 0 && !files.first!.translation;
    for (const name of asked) {
      const index = findColumn(
        columns.map((column) => column.name),
        name,
        place!,
      );
      columns[index] = renamed(columns[index], name);
    }
    source.schema = withNamedTypes(source.schema, parseTypes(types));
    return source;
  }

  get isPlainText(): boolean {
    return !this.schema.headerless && !this.options.backslash;
  }

  async guess(names?: string[], rows = SAMPLE_ROWS): Promise<void> {
    const { files, schema } = this;
    const { columns } = schema;
    const allNames = columns.map(({ name }) => name);
    const needed = names && new Set(names.flatMap((name) => columnsNamed(allNames, name)));
    const mayWait = rows === Infinity || !files.hasStream;
    const wanted = columns.filter((column, i) =>
      isNamed(column) ? mayWait && lacksNotation(column) : (needed?.has(i) ?? true),
    );
    if (wanted.length === 0 || this.#guesses) return;
    const guesses = (this.#guesses = new ColumnGuesses(this.space, columns.length, this.#locate));
    const first = files.first!;
    // A cursor has no guess for a column whose type was named when it was made.
    const isKnown = (column: Column): boolean =>
      isNamed(column) || (first.guesses![column.position]?.guess?.cast ?? Cast.String) < Cast.String;
    if (first.guesses && wanted.every(isKnown)) {
      for (const column of wanted) {
        const { guess, decimalComma } = structuredClone(first.guesses[column.position] ?? {});
        if (guess) adopt(Object.assign(column, { decimalComma }), guess);
      }
      return guesses.watch(wanted);
    }
    const isAmongSemicolons = this.notationIn(first).decimalMark === DecimalMark.LikelyComma;
    const others = isAmongSemicolons ? columns.filter((column) => !wanted.includes(column)) : [];
    await guesses.sample(files, wanted, others, rows);
    // The names of all folders are known, and so is whether they are all integers or dates.
    for (const { name, type } of first.partition) {
      const column = wanted.find((each) => each.name === name && each.guess);
      if (column && type === 'text') adopt(column, { ...column.guess!, type: TEXT, cast: Cast.Text });
    }
    first.guesses = columns.map(({ guess, parsing, decimalComma }) => ({
      guess: guess ?? (parsing as Guess),
      decimalComma,
    }));
  }

  override async scan(request: ScanRequest): Promise<Scan> {
    const { header, source, line } = this.files.first!;
    if (request.needsUtf8 && !isUtf8(Buffer.from(header, 'latin1')))
      throw notUtf8({ file: source.name, line: line - 1 });
    return super.scan(request);
  }

  protected plan(input: TextInput, request: ScanRequest, stats: FieldStats): FormatPlan {
    const { keys = [], fields = [], payload, firstPosition = 0 } = request;
    const { schema, options } = this;
    const { positions, constants, columnAt } = this.#layoutOf(input);
    const columnFor = ({ ref }: Field): number => (ref.kind === 'column' ? columnAt(ref.index) : ABSENT);
    const given = this.notationIn(input);
    const notationOf = (column: Column): Notation => notationOfColumn(column, given);
    // A column of the header exists even if every row is too short for it, or is dropped before it is read.
    if (input.columns || fields.some(({ condition }) => condition)) stats.noteAllPresent();

    const planned = fieldPlans(request, schema, notationOf);
    const plan: FormatPlan = {
      keys: planned.keys.map((key, i) => ({ ...key, column: columnFor(keys[i]) })),
      values: planned.values.map((value, i) => ({ ...value, column: columnFor(fields[i]) })),
      header: this.#repeatedHeaderOf(input),
      constants,
    };
    const isAlike = this.#isLikeFirst(input, positions) && constants.length === 0;
    if (!input.columns && options.arrays && options.types === undefined) return { ...plan, width: undefined };
    if (payload === Payload.Cells || (payload !== Payload.None && !isAlike)) {
      const castOf = (position: number): number =>
        payload === Payload.Cells
          ? castOfColumn(schema.columns[position], request, notationOf(schema.columns[position]))
          : Cast.Raw;
      const words = positions.map((position) => [firstPosition + position, castOf(position)]);
      // No column has the position of a hidden cell.
      for (let i = 0; i < (input.translation?.hiddenCells ?? 0); i++)
        words.splice(input.columns!.length, 0, [ABSENT, Cast.Raw]);
      if (input.dialect.width) plan.columns = Uint32Array.from(words.flat());
      plan.payload = Payload.Cells;
      if (payload === Payload.Record) plan.formatting = this.#formattingOfFirst();
    } else if (!input.columns && payload !== Payload.Verbatim) {
      // Without a header, rows may have any width for as long as they are not taken apart.
      if (fields.filter(({ cast }) => cast === 'lenient').length < positions.length) plan.width = undefined;
    }
    return plan;
  }

  protected override review(input: TextInput, text: Span): ReturnType<ColumnGuesses['review']> {
    return this.#guesses?.review(input, text);
  }

  protected async describe({ dialect }: TextInput): Promise<Message> {
    return `the first row has ${dialect.width} columns`;
  }

  protected override observeRow(observation: Observation, place: ErrorDetails): void {
    const quoted = option('quote', '"');
    const plain = option('quote', 'none');
    if (observation === Observation.RepeatedHeader)
      this.warnOnce(
        'REPEATED_HEADER',
        place,
        message`rows that repeat the header are left out; to keep them, give ${option('keepRepeatedHeader', true)}`,
      );
    else if (observation === Observation.PlainQuote)
      this.warnOnce(
        'GUESSED_QUOTE',
        place,
        message`a quote that starts a cell here is taken as plain text; say which is meant with ${plain} or ${quoted}`,
      );
    else
      this.warnOnce(
        'GUESSED_QUOTE',
        place,
        message`a quoted cell here spans two lines that could each be a row; say which is meant with ${quoted} or ${plain}`,
      );
  }

  #warnOfRepeatedNames(): void {
    const { names = [], mentions = [] } = this.options;
    const { repeatedNames = [], source } = this.files.first!;
    const columns = this.schema.columns.map(({ name }) => name);
    const used = [...names, ...mentions].flatMap((name) =>
      columnsNamed(columns, name).map((i) => columns[i]),
    );
    const [name, second] = repeatedNames.find(([first]) => used.includes(first)) ?? [];
    if (name !== undefined)
      this.warnOnce(
        'REPEATED_NAME',
        { file: source.name },
        `${show(name)} is the first column of that name; the second is ${show(second)}`,
      );
  }

  #addColumns(input: TextInput): void {
    const { columns } = this.schema;
    const notation = this.notationIn(this.files.first);
    const names = namesOf(input);
    matchKeys(names.map(fromLatin1)).forEach((key, i) => {
      if (this.#positions.has(key)) return;
      const position = columns.length;
      this.#positions.set(key, position);
      columns.push({
        ...columnNamed(fromLatin1(names[i]), position, TEXT),
        bytes: names[i],
        ordinal: String(position + 1),
        notation,
      });
    });
  }

  /** `columnAt` gives the column that a scan of the input has for a position in the schema. */
  #layoutOf(input: TextInput): {
    positions: number[];
    constants: string[];
    columnAt(position: number): number;
  } {
    const positions = this.#positionsIn(input);
    const constants = input.partition.map((column) => partitionText(column, input.source.name));
    const ownCount = positions.length - constants.length;
    const columns = new Map(positions.map((position, column) => [position, column]));
    function columnAt(position: number): number {
      const column = input.columns || constants.length > 0 ? columns.get(position) : position;
      if (column === undefined) return ABSENT;
      return constants.length > 0 && column >= ownCount ? FIRST_CONSTANT + column - ownCount : column;
    }
    return { positions, constants, columnAt };
  }

  readonly #locate: Locate = (input, columns) => {
    const { constants, columnAt } = this.#layoutOf(input);
    const notation = this.notationIn(this.files.first);
    return [
      { ...this.basePlan(input), constants, header: this.#repeatedHeaderOf(input) },
      columns.map(({ position }) => ({ column: columnAt(position), notation })),
    ];
  };

  /** The position in the schema of each of the input's columns. */
  #positionsIn(input: TextInput): number[] {
    const { files, schema } = this;
    if (!input.columns) {
      input.dialect.width &&= schema.columns.length - files.first!.partition.length;
      if (input.partition.length + files.first!.partition.length === 0)
        return schema.columns.map(({ position }) => position);
    }
    const names = namesOf(input).map(fromLatin1);
    const positions = matchKeys(names).map((key) => this.#positions.get(key) ?? -1);
    const added = names.filter((_, i) => positions[i] < 0);
    const lacked = files.options.union
      ? []
      : schema.columns.filter(({ position }) => !positions.includes(position));
    if (added.length === 0 && lacked.length === 0) return positions;
    const problem = `its ${input.partition.length + files.first!.partition.length > 0 ? 'columns differ from those' : 'header differs from that'} of ${files.first!.source.name}`;
    throw otherColumns(
      input.source.name,
      problem,
      added,
      lacked.map(({ name }) => name),
    );
  }

  /** Whether the input's records can lie among those of the first. */
  #isLikeFirst(input: TextInput, positions: number[]): boolean {
    const { dialect } = this.files.first!;
    const sameDelimiter = input.dialect.delimiter === dialect.delimiter || dialect.width === 1;
    if (!this.files.options.union) {
      this.checkTerminator(input);
      const advice = message`to take them together all the same, give ${option('union', true)}`;
      if (!sameDelimiter)
        throw this.files.mismatch(
          input,
          (each) => `the delimiter ${show(String.fromCharCode(each.dialect.delimiter))}`,
          advice,
        );
    }
    const sameColumns =
      positions.length === this.schema.columns.length && positions.every((position, i) => position === i);
    return sameColumns && sameDelimiter && input.dialect.terminator === dialect.terminator;
  }

  #formattingOfFirst(): Formatting {
    const { dialect, lineEnding } = this.files.first!;
    return { ...csvFormatting(dialect, this.schema.columns), endsWithCr: lineEnding.endsWith('\r\n') };
  }

  #repeatedHeaderOf({ header, dialect }: TextInput): Latin1 | undefined {
    const skips = !this.files.options.keepRepeatedHeader && (dialect.width ?? 0) > 1;
    return skips ? header.replace(/[\r\n]+$/, '') : undefined;
  }
}
