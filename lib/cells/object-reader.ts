// Rows of cells as objects.

import { decodeLatin1, fromLatin1, type Latin1 } from '../base/bytes.js';
import { inputError, message, option, show, withoutStack } from '../base/errors.js';
import type { ObjectReader, RowContext, RowInfo } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { CellReader } from '../kernel/frames.js';
import { Cast, CellKind } from '../kernel/protocol.js';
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
  readonly #byPosition: Member[] = [];
  readonly #source: Pick<RowInfo, 'asRejected'> | undefined;
  readonly #keepsCells: boolean;
  /** JavaScript would put some members first, so the order of all is kept. */
  readonly #keepsAll: boolean;
  /** Assigning to a copy of it is safe even for a member named __proto__. */
  readonly #template: Record<string, unknown> | undefined;
  /** Where the current row's cell of `REJECT_FIELD` starts. */
  #rejectCell = 0;

  /** With a `source`, each row has a cell of `REJECT_FIELD` first. */
  constructor({ columns, open }: Schema, options: ReaderOptions, source?: Pick<RowInfo, 'asRejected'>) {
    const members = (this.#members = membersOf(columns, options));
    for (const member of members) this.#byPosition[member.column.position] = member;
    this.#source = source;
    this.#keepsCells = !!options.keepsCells;
    this.#keepsAll = members.some(({ name }) => isIndex(name));
    const always = members.filter(({ optional }) => !optional);
    this.#template = open
      ? undefined
      : Object.fromEntries(always.map(({ name }) => [name, options.asText ? '' : null]));
  }

  /** For a row whose cells are its payload. */
  readPayload(frame: CellReader, context: RowContext): object {
    const object = this.#begin(frame);
    while (frame.nextValue()) {
      const member = this.#byPosition[frame.position];
      if (member) this.#read(frame, member, object, context);
    }
    return object;
  }

  /** For a row that has a field for each column. They are added to `object`, if it is given. */
  readFields(frame: CellReader, context: RowContext, given?: object): object {
    const own = this.#begin(frame);
    const object = (given ?? own) as Record<string, unknown>;
    for (let i = 0; i < this.#members.length; i++) {
      frame.nextCell();
      const isAbsent = frame.cellKind === CellKind.Compound && frame.cellStart === frame.cellEnd;
      if (!isAbsent) this.#read(frame, this.#members[i], object, context);
    }
    return object;
  }

  #begin(frame: CellReader): Record<string, unknown> {
    this.#rejectCell = frame.cellEnd;
    if (this.#source) frame.nextCell();
    return { ...this.#template };
  }

  #read(cell: CellReader, member: Member, object: Record<string, unknown>, context: RowContext): void {
    if (cell.cellKind !== CellKind.Original) return this.#set(cell, member, object, context);
    if (cell.isInvalid) return this.#addInvalid(cell, member, object, context);
    const end = cell.unwrap();
    this.#set(
      cell,
      member,
      object,
      context,
      this.#keepsCells ? decodeLatin1(cell.bytes, cell.cellEnd, end) : undefined,
    );
    cell.cellEnd = end;
  }

  #set(
    cell: CellReader,
    member: Member,
    object: Record<string, unknown>,
    context: RowContext,
    original?: Latin1,
  ): void {
    const { name, optional, decode } = member;
    const isEmpty = cell.cellStart === cell.cellEnd;
    const keeps = this.#keepsAll || original !== undefined;
    if (isEmpty && (optional || (this.#template && cell.cellKind === CellKind.Missing && !keeps))) return;
    const value = isEmpty
      ? cell.cellKind === CellKind.Text
        ? ''
        : (this.#template?.[name] ?? null)
      : decode(cell);
    if (this.#template || name !== '__proto__') object[name] = value;
    else setMember(object, name, value);
    const kept =
      this.#keepsCells && (!isEmpty || keeps) && keptOf(cell, member, value, this.#keepsAll, original);
    if (kept) (context.kept ??= []).push(kept);
  }

  #addInvalid(cell: CellReader, { name, column }: Member, object: object, context: RowContext): void {
    const { file, line, item, once } = context;
    const source = isFatal(cell.bytes[cell.cellStart]) ? undefined : this.#source;
    const rejected = source?.asRejected(
      new CellReader(cell.bytes).seek(cell.start).seekCell(this.#rejectCell),
    );
    const error = withoutStack(() =>
      invalidValue(cell, { ...column, name }, { file, line, item, once, record: rejected?.record }),
    );
    setInvalid(object, name, error, context);
    context.invalid ??= error;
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
