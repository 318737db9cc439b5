// One or more files of CSV as a table. Columns are matched by name, so files may have them in any order.

import { fromLatin1, type Latin1, toLatin1 } from '../../base/bytes.js';
import { type ErrorDetails, type Message, message, option, show } from '../../base/errors.js';
import { type Column, needsType, type Scan, type Table } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { partitionText } from '../../io/partitions.js';
import { COLUMN_TYPE_BITS, ColumnType, FIRST_CONSTANT, Observation, Payload } from '../../kernel/protocol.js';
import type { FieldPlan, Spelling } from '../../kernel/tasks.js';
import {
  fieldPlans,
  isNamed,
  type KeyOptions,
  type KeySpec,
  nullWordsOf,
  settleNames,
} from '../../keys/key-spec.js';
import { columnsNamed, findColumn, matchKeys, otherColumns } from '../columns.js';
import type { FieldStats } from '../field-stats.js';
import type { TextFiles } from '../text/files.js';
import type { TextInput } from '../text/input.js';
import type { TextBatch } from '../text/scan.js';
import { type FormatPlan, type TextRequest, TextSource } from '../text/source.js';
import { columnNamesOf } from './open.js';
import { csvSpelling } from './sink.js';
import { parseTypes, sampleCells, type SampledCell, TYPED_ROWS, typeInference } from './types.js';

const SEMICOLON = 0x3b;

/** The column of a field that one file lacks. No plan has that many constants. */
const ABSENT = 2 * FIRST_CONSTANT - 1;

/** The file's own columns, and then those of its folders. */
function namesOf(input: TextInput): Latin1[] {
  return [...columnNamesOf(input), ...input.partition.map(({ name }) => toLatin1(name))];
}

export class CsvSource extends TextSource {
  readonly table: Table;
  readonly #positions = new Map<string, number>();
  /** By position, once a scan has asked for them. */
  #types: ColumnType[] | undefined;
  #typeOf: ((position: number) => ColumnType) | undefined;
  /** By position: the types that have been asked for. */
  readonly #judged: ColumnType[] = [];

  private constructor(space: Workspace, files: TextFiles) {
    super(space, files);
    this.table = { columns: [], headerless: !files.first!.columns };
    this.#addColumns(files.first!);
  }

  static async open(space: Workspace, files: TextFiles): Promise<CsvSource> {
    const source = new CsvSource(space, files);
    const { length } = source.table.columns;
    if (files.options.union) for await (const input of files.previews()) source.#addColumns(input);
    source.keepsRecords = source.table.columns.length === length && files.first!.partition.length === 0;
    for (const [name, type] of parseTypes(files.options.types)) {
      const column = source.table.columns[source.#positionOf(name, files.options.partialTypes)];
      if (column) column.isDate = type === ColumnType.Date;
    }
    return source;
  }

  columnOf(name: string): Column | undefined {
    return this.table.columns[this.#positionOf(name)];
  }

  override async scan(request: TextRequest): Promise<Scan<TextBatch>> {
    const { typed, payload, keys = [], fields = [] } = request;
    const names = this.table.columns.map(({ name }) => name);
    settleNames([...keys, ...fields], (name) => columnsNamed(names, name).length > 0);
    const typedFields = fields.filter((field) => needsType(field, request));
    if (typed || typedFields.length > 0) {
      const shown = new Set(typedFields.map(({ name }) => this.#positionOf(name)));
      const isNeeded = ({ name, position }: Column): boolean =>
        shown.has(position) || (payload === Payload.Cells && !!typed?.(name));
      this.#types = await this.typesOf(this.table.columns.filter(isNeeded));
    }
    return super.scan(request);
  }

  override async sampleTypes(): Promise<void> {
    if (this.#typeOf) return;
    const { options, first } = this.files;
    const { columnTypes, dialect, partition } = first!;
    const inFolders = partition.map(
      ({ name, type }) => [name, type === 'integer' ? ColumnType.PointNumber : ColumnType.Text] as const,
    );
    const known = new Map(
      columnTypes?.entries() ??
        [...inFolders, ...parseTypes(options.types)].map(([name, type]) => [
          this.#positionOf(name, true),
          type,
        ]),
    );
    const { columns } = this.table;
    const samples = await this.#sample(columns.filter(({ position }) => !known.has(position)));
    const likely = dialect.delimiter === SEMICOLON && dialect.width !== 1 ? 'comma' : 'point';
    const infer = typeInference(
      this.space.monitor,
      columns.map(({ name, position }) => [name, samples.get(position) ?? []]),
      { stated: options.decimal, likely },
    );
    this.#typeOf = (position) => (this.#judged[position] ??= known.get(position) ?? infer(position));
  }

  /** The type of every column, by position. Only those that are needed, now or before, are judged. The rest are text. */
  async typesOf(needed: Column[]): Promise<ColumnType[]> {
    if (needed.length > 0) await this.sampleTypes();
    for (const column of needed) column.type!();
    return this.table.columns.map(({ position }) => this.#judged[position] ?? ColumnType.Text);
  }

  /** A field of whole numbers shows no mark. It follows the others only among semicolons, as a spreadsheet saves them. */
  override decimalMarkOf(stats: FieldStats, field: number): KeyOptions['decimal'] {
    const hasCommas = stats.fields.some((_, each) => stats.decimalMarkOf(each) === 'comma');
    const followed = hasCommas && this.files.first!.dialect.delimiter === SEMICOLON ? 'comma' : undefined;
    return super.decimalMarkOf(stats, field) ?? followed;
  }

  protected plan(input: TextInput, request: TextRequest, stats: FieldStats): FormatPlan {
    const { keys = [], fields = [], payload, firstPosition = 0 } = request;
    const positions = this.#positionsIn(input);
    const constants = input.partition.map((column) => partitionText(column, input.source.name));
    const located = (specs: KeySpec[]): FieldPlan[] =>
      fieldPlans(specs).map((field, i) => {
        const { name, isNumbered, readAs } = specs[i];
        if (!isNamed(specs[i])) return { ...field, column: ABSENT };
        const position = isNumbered ? Number(name) - 1 : this.#positionOf(name);
        const column = input.columns || constants.length > 0 ? positions.indexOf(position) : position;
        const constant = constants.length > 0 ? column - (positions.length - constants.length) : -1;
        return {
          ...field,
          column: column < 0 ? ABSENT : constant < 0 ? column : FIRST_CONSTANT + constant,
          columnType: needsType(specs[i], request) ? this.#types?.[position] : readAs,
        };
      });
    // A column of the header exists even if every row is too short for it, or is dropped before it is read.
    if (input.columns || fields.some(({ condition }) => condition)) stats.noteAllPresent();
    const plan: FormatPlan = {
      keys: located(keys),
      values: located(fields),
      header: this.#repeatedHeaderOf(input),
      constants,
    };
    const isAlike = this.#isLikeFirst(input, positions) && constants.length === 0;
    if (payload === Payload.Cells || (payload !== Payload.None && !isAlike)) {
      const word = (position: number): number =>
        ((firstPosition + position) << COLUMN_TYPE_BITS) | (this.#types?.[position] ?? ColumnType.Raw);
      if (input.dialect.width) plan.columns = Uint32Array.from(positions, word);
      plan.payload = Payload.Cells;
      if (payload === Payload.Record) plan.spelling = this.#spellingOfFirst();
    } else if (!input.columns && payload !== Payload.Verbatim && !fields.some(({ isMember }) => isMember)) {
      // Without a header, rows may have any width for as long as they are not taken apart.
      plan.width = undefined;
    }
    return plan;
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

  #addColumns(input: TextInput): void {
    const { columns } = this.table;
    const names = namesOf(input);
    matchKeys(names.map(fromLatin1)).forEach((key, i) => {
      if (this.#positions.has(key)) return;
      const position = columns.length;
      this.#positions.set(key, position);
      const type = (): ColumnType => this.#typeOf!(position);
      columns.push({
        name: fromLatin1(names[i]),
        bytes: names[i],
        position,
        ordinal: String(position + 1),
        type,
      });
    });
  }

  /** If the column is `optional`, one that is not there gives -1. */
  #positionOf(name: string, optional = false): number {
    const names = this.table.columns.map((column) => column.name);
    const isFound = columnsNamed(names, name).length > 0;
    if (optional && !isFound) return -1;
    return findColumn(this.table.headerless && !isFound ? undefined : names, name, {
      file: this.files.first!.source.name,
    });
  }

  /** The position in the table of each of the input's columns. */
  #positionsIn(input: TextInput): number[] {
    const { files, table } = this;
    if (!input.columns) {
      input.dialect.width &&= table.columns.length - files.first!.partition.length;
      if (input.partition.length + files.first!.partition.length === 0)
        return table.columns.map(({ position }) => position);
    }
    const names = namesOf(input).map(fromLatin1);
    const positions = matchKeys(names).map((key) => this.#positions.get(key) ?? -1);
    const added = names.filter((_, i) => positions[i] < 0);
    const lacked = files.options.union
      ? []
      : table.columns.filter(({ position }) => !positions.includes(position));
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
      positions.length === this.table.columns.length && positions.every((position, i) => position === i);
    return sameColumns && sameDelimiter && input.dialect.terminator === dialect.terminator;
  }

  #spellingOfFirst(): Spelling {
    const { dialect, lineEnding } = this.files.first!;
    return { ...csvSpelling(dialect, this.table.columns), endsWithCr: lineEnding.endsWith('\r\n') };
  }

  #repeatedHeaderOf({ header, dialect }: TextInput): Latin1 | undefined {
    const skips = !this.files.options.keepRepeatedHeader && (dialect.width ?? 0) > 1;
    return skips ? header.replace(/[\r\n]+$/, '') : undefined;
  }

  /** The cells of each column in the first rows that have it, which may be in several files. */
  async #sample(columns: Column[]): Promise<Map<number, SampledCell[]>> {
    const samples = new Map(columns.map(({ position }) => [position, [] as SampledCell[]]));
    const rowsLeft = new Map(columns.map(({ position }) => [position, TYPED_ROWS]));
    const nullWords = nullWordsOf(this.files.options).join('\n');
    if (columns.length === 0) return samples;
    for await (const input of this.files.previews()) {
      const positions = this.#positionsIn(input);
      const count = positions.reduce((most, position) => Math.max(most, rowsLeft.get(position) ?? 0), 0);
      if (count === 0) continue;
      const rows = await sampleCells(this.space.kernel, input, count, {
        nullWords,
        header: this.#repeatedHeaderOf(input),
      });
      positions.forEach((position, i) => {
        const taken = rows.slice(0, rowsLeft.get(position) ?? 0);
        samples.get(position)?.push(...taken.flatMap((row) => row[i] ?? []));
        if (taken.length > 0) rowsLeft.set(position, rowsLeft.get(position)! - taken.length);
      });
      if ([...rowsLeft.values()].every((left) => left === 0)) break;
    }
    return samples;
  }
}
