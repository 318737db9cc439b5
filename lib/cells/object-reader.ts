// Rows of cells as objects.

import { decodeLatin1, fromLatin1, type Latin1 } from '../base/bytes.js';
import { inputError, message, option, show, withoutStack } from '../base/errors.js';
import type { ObjectReader, RowContext, RowInfo } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader } from '../kernel/frames.js';
import { Cast, CELL_HEADER, CellKind } from '../kernel/protocol.js';
import { ObjectBuilder } from '../keys/layouts.js';
import { setMember } from '../keys/paths.js';
import { isJsValue } from '../types/cells.js';
import { allFields, type Field, REJECT_FIELD, shown } from '../types/field.js';
import { isIndex, isLossyJson, isShortest, keep, type KeptCell, readJsValue } from '../types/kept.js';
import { memberNames } from '../types/names.js';
import type { Column, Schema } from '../types/schema.js';
import { decoderOf } from '../types/tree.js';
import { invalidValue } from './problems.js';
import { isFatal } from './scanner.js';

/** A member is only at fault once it is read, and may be replaced before that. */
function setInvalid(object: object, name: string, error: unknown, context: RowContext): void {
  context.hasInvalid = true;
  Object.defineProperty(object, name, {
    enumerable: true,
    configurable: true,
    get() {
      throw error;
    },
    set(this: object, value: unknown) {
      setMember(this, name, value);
    },
  });
}

export interface ReaderOptions {
  /** Whether a later step may write the objects, which then needs the cells that their values would not give back. */
  keepsCells?: boolean;
  /** For CSV that is read without types: an empty cell is an empty string, and a row without a header an array. */
  asText?: boolean;
}

interface Member {
  name: string;
  column: Column;
  /** Whether it is left out where it is empty. */
  optional: boolean;
  decode(cell: CellReader): unknown;
}

function membersOf(columns: Column[], { asText }: ReaderOptions): Member[] {
  return memberNames(columns).map(({ member, optional }, i) => {
    const column = columns[i];
    const decode =
      asText && column.parsing ? (cell: CellReader): string => cell.cellText() : decoderOf(column);
    return { name: fromLatin1(member), column, optional, decode };
  });
}

/** Whether the value alone would give the cell back. */
function isRestored(cell: CellReader, { parsing }: Column, value: unknown): boolean {
  switch (cell.cellKind) {
    case CellKind.Number:
      return isShortest(cell) && typeof value !== 'string';
    case CellKind.Text:
      // A day order that was guessed holds only for the file's own dates.
      return typeof value === 'string' && parsing?.dayOrder === undefined;
    case CellKind.Compound:
      return typeof value === 'object' && value !== null && !isLossyJson(cell.cellBytes());
    default:
      return cell.cellKind === CellKind.Boolean;
  }
}

/** `original` is the text that the cell was cast from, if that differs. */
function keptOf(
  cell: CellReader,
  { name, column }: Member,
  value: unknown,
  keepsAll: boolean,
  original?: Latin1,
): KeptCell | undefined {
  if (isJsValue(cell)) return readJsValue(cell)[1] && { ...readJsValue(cell)[1]!, name };
  if (original === undefined && !keepsAll && isRestored(cell, column, value)) return undefined;
  const own = cell.cell();
  const isGuessedNumber = own.kind === CellKind.Number && column.parsing?.cast === Cast.GuessedNumber;
  return keep(name, value, own, original ?? (isGuessedNumber ? own.bytes : undefined));
}

/** Reads the cells of some columns into objects. Its cells are cast leniently. */
export class MemberReader {
  readonly #members: Member[];
  /** By position: the member's number. */
  readonly #numbers: number[] = [];
  readonly #source: Pick<RowInfo, 'asRejected'> | undefined;
  readonly #keepsCells: boolean;
  /** JavaScript would put some members first, so the order of all is kept. */
  readonly #keepsAll: boolean;
  /** What a row has in place of a missing cell. */
  readonly #empty: '' | null;
  /** For the members that every row has. The rows of an open schema have only their own, in their own order. */
  readonly #builder: ObjectBuilder<CellReader> | undefined;
  readonly #optional: number[];
  /** By member: where the current row's cell starts, or 0. */
  readonly #starts: Int32Array;
  #context: RowContext = {};
  /** Where the current row's cell of `REJECT_FIELD` starts. */
  #rejectCell = 0;
  /** The members of the current row that do not fit their columns. */
  readonly #invalid: [name: string, error: unknown][] = [];

  /** With a `source`, each row has a cell of `REJECT_FIELD` first. */
  constructor({ columns, open }: Schema, options: ReaderOptions, source?: Pick<RowInfo, 'asRejected'>) {
    const members = (this.#members = membersOf(columns, options));
    const starts = (this.#starts = new Int32Array(members.length));
    members.forEach(({ column }, number) => (this.#numbers[column.position] = number));
    this.#source = source;
    this.#keepsCells = !!options.keepsCells;
    this.#keepsAll = members.some(({ name }) => isIndex(name));
    this.#empty = options.asText && !open ? '' : null;
    this.#optional = open ? [] : members.flatMap(({ optional }, number) => (optional ? number : []));
    const always = [...members.entries()].filter(([, { optional }]) => !optional);
    this.#builder = open
      ? undefined
      : new ObjectBuilder(
          always.map(([, { name }]) => name),
          always.map(([number, member]) => (frame) => {
            const start = starts[number];
            return start === 0 ? this.#empty : this.#valueOf(frame.seekCell(start), member);
          }),
        );
  }

  /** For a row whose cells are its payload. */
  readPayload(frame: CellReader, context: RowContext): object {
    const starts = this.#starts;
    const object = this.#builder ? undefined : {};
    this.#begin(frame, context);
    if (!object) for (let i = 0; i < starts.length; i++) starts[i] = 0;
    while (frame.nextValue()) {
      const number = this.#numbers[frame.position];
      if (number === undefined) continue;
      if (object) this.#add(frame, this.#members[number], object);
      else starts[number] = frame.cellStart - CELL_HEADER;
    }
    return this.#finish(object ?? this.#build(frame));
  }

  /** For a row that has a field for each column. They are added to `given`, for an open schema. */
  readFields(frame: CellReader, context: RowContext, given?: object): object {
    const object = this.#builder ? undefined : (given ?? {});
    this.#begin(frame, context);
    for (let i = 0; i < this.#members.length; i++) {
      frame.nextCell();
      const isAbsent = frame.cellKind === CellKind.Compound && frame.cellStart === frame.cellEnd;
      if (!object) this.#starts[i] = isAbsent ? 0 : frame.cellStart - CELL_HEADER;
      else if (!isAbsent) this.#add(frame, this.#members[i], object);
    }
    return this.#finish(object ?? this.#build(frame));
  }

  #begin(frame: CellReader, context: RowContext): void {
    this.#context = context;
    this.#rejectCell = frame.cellEnd;
    if (this.#source) frame.nextCell();
  }

  /** Leaves the frame where it was. */
  #build(frame: CellReader): object {
    const end = frame.cellEnd;
    const object = this.#builder!.build(frame);
    for (let i = 0; i < this.#optional.length; i++) {
      const number = this.#optional[i];
      if (this.#starts[number])
        this.#add(frame.seekCell(this.#starts[number]), this.#members[number], object);
    }
    frame.cellEnd = end;
    return object;
  }

  #finish(object: object): object {
    if (this.#invalid.length > 0)
      for (const [name, error] of this.#invalid.splice(0)) setInvalid(object, name, error, this.#context);
    return object;
  }

  #add(cell: CellReader, member: Member, object: object): void {
    const { name, optional } = member;
    if (optional && cell.cellStart === cell.cellEnd) return;
    const value = this.#valueOf(cell, member);
    if (optional && value === null) return;
    if (name === '__proto__') setMember(object, name, value);
    else (object as Record<string, unknown>)[name] = value;
  }

  #valueOf(cell: CellReader, member: Member): unknown {
    if (cell.cellKind !== CellKind.Original) return this.#decode(cell, member);
    if (cell.isInvalid) return this.#noteInvalid(cell, member);
    const end = cell.unwrap();
    const original = this.#keepsCells ? decodeLatin1(cell.bytes, cell.cellEnd, end) : undefined;
    const value = this.#decode(cell, member, original);
    cell.cellEnd = end;
    return value;
  }

  #decode(cell: CellReader, member: Member, original?: Latin1): unknown {
    const isEmpty = cell.cellStart === cell.cellEnd;
    const value = isEmpty ? (cell.cellKind === CellKind.Text ? '' : this.#empty) : member.decode(cell);
    if (this.#keepsCells && (!isEmpty || this.#keepsAll || original !== undefined)) {
      const kept = keptOf(cell, member, value, this.#keepsAll, original);
      if (kept) (this.#context.kept ??= []).push(kept);
    }
    return value;
  }

  #noteInvalid(cell: CellReader, { name, column }: Member): void {
    const { file, line, item, once } = this.#context;
    const source = isFatal(cell.bytes[cell.cellStart]) ? undefined : this.#source;
    const rejected = source?.asRejected(
      new CellReader(cell.bytes).seek(cell.start).seekCell(this.#rejectCell),
    );
    const error = withoutStack(() =>
      invalidValue(cell, { ...column, name }, { file, line, item, once, record: rejected?.record }),
    );
    this.#invalid.push([name, error]);
    this.#context.invalid ??= error;
  }
}

/** The field as JavaScript reads it. */
export function asValue(field: Field): Field {
  return { ...shown(field), cast: 'lenient' };
}

/** Reads the source's rows by fields, which leaves the payload to a later step. */
export function objectReaderOf(
  { monitor }: Workspace,
  source: RowInfo,
  options: ReaderOptions,
): ObjectReader {
  if (source.objectReader) return source.objectReader(!!options.keepsCells);
  const { takesRejects } = monitor;
  const members = new MemberReader(source.schema, options, takesRejects ? source : undefined);
  return {
    fields: [...(takesRejects ? [REJECT_FIELD] : []), ...allFields(source.schema).map(asValue)],
    read: (frame, context) => members.readFields(frame, context),
  };
}

/** Has `fields` replace the members of their names in each object that a reader gives. */
export function withMembers(
  { monitor }: Workspace,
  source: RowInfo,
  reader: ObjectReader,
  fields: Field[],
  { keepsCells, adds }: { keepsCells: boolean; adds: boolean },
): ObjectReader {
  if (fields.length === 0) return reader;
  const { takesRejects } = monitor;
  const columns = fields.map(({ column }) => column);
  const members = new MemberReader(
    { columns, open: { origin: 'named' } },
    { keepsCells },
    takesRejects ? source : undefined,
  );
  return {
    fields: [...reader.fields, ...(takesRejects ? [REJECT_FIELD] : []), ...fields.map(asValue)],
    read(frame, context) {
      const object = reader.read(frame, context);
      const isRecord = typeof object === 'object' && object !== null && !Array.isArray(object);
      if (!isRecord && adds)
        throw inputError(
          message`${option('set')} needs records with named members, but this is ${show(object)}`,
          { ...context },
        );
      const lacked = adds || !isRecord ? [] : columns.filter(({ name }) => !Object.hasOwn(object, name));
      context.kept &&= context.kept.filter((kept) => !columns.some(({ name }) => name === kept.name));
      members.readFields(frame, context, isRecord ? object : {});
      for (const { name } of lacked) Reflect.deleteProperty(object as object, name);
      return object;
    },
  };
}
