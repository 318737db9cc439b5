// Rows as items for the user's callbacks.

import { fromLatin1 } from '../../base/bytes.js';
import { type SpillwayError, withoutStack } from '../../base/errors.js';
import type { Place } from '../../engine/places.js';
import { type Declared, type RowShape, type Table, traceFields } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, type ColumnType } from '../../kernel/protocol.js';
import { type KeyOptions, type KeySpec, PLACE_FIELD, plainField, RECORD_FIELD } from '../../keys/key-spec.js';
import { membersOf } from '../columns.js';
import { misfitError, valueOfCell } from './values.js';

export interface ItemPlace extends Place {
  /** Whether a member of the item throws when it is read. */
  isFlawed?: boolean;
  /** What the first throws whose own cell is at fault, and not its whole column. */
  misfit?: SpillwayError;
}

/** Makes an item of each frame whose value starts with `fields`. */
export interface RowReader {
  fields: KeySpec[];
  /** That of the latest item. */
  place: ItemPlace;
  read(frame: CellReader): unknown;
}

/** As an assignment, but a member named __proto__ is one like any other. */
export function setMember(object: object, name: string, value: unknown): void {
  Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}

/** A member is only at fault once it is read, and may be replaced before that. */
function flawedMember(name: string, error: unknown): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get() {
      throw error;
    },
    set(this: object, value: unknown) {
      setMember(this, name, value);
    },
  };
}

interface Member {
  name: string;
  optional: boolean;
  type?: ColumnType;
  decode?: Declared['decode'];
  /** If its column's type is in doubt. */
  flaw?: PropertyDescriptor;
}

function membersIn({ columns }: Table): Member[] {
  return membersOf(columns).map(({ member, optional }, i) => {
    const name = fromLatin1(member);
    try {
      return { name, optional, type: columns[i].type?.(), decode: columns[i].declared?.decode };
    } catch (error) {
      return { name, optional, flaw: flawedMember(name, error) };
    }
  });
}

function columnsReader({ places, monitor }: Workspace, source: RowShape, options: KeyOptions): RowReader {
  const members = membersIn(source.table);
  const { sparse } = source.table;
  const { takesRejects } = monitor;
  const always = members.filter(({ optional }) => !optional && !sparse);
  // Assigning to a copy of the template is safe even for a member named __proto__.
  const template: Record<string, unknown> = Object.fromEntries(always.map(({ name }) => [name, null]));
  const flawed = members.filter(({ flaw }) => flaw);
  const sound = members.filter(({ flaw }) => !flaw);
  const numbers = new Map(members.map((member, i) => [member, String(i + 1)]));
  const fieldOf = (member: Member): KeySpec => ({
    ...plainField(numbers.get(member)!),
    ...{ isNumbered: true, isMember: true, isOptional: true, readAs: member.type },
  });
  const flaws = Object.fromEntries(flawed.map(({ name, flaw }) => [name, flaw!]));

  function misfitOf(frame: CellReader, name: string, place: Place, recordStart: number): SpillwayError {
    const error = withoutStack(() => misfitError(frame, name, options, place));
    if (!takesRejects) return error;
    const { record } = source.asRejected(new CellReader(frame.bytes).seek(frame.start).seekCell(recordStart));
    return error.with({ record });
  }

  return {
    fields: [...traceFields(monitor), ...sound.map(fieldOf)],
    place: {},
    read(frame) {
      frame.nextCell();
      const place: ItemPlace = (this.place = places.read(frame));
      const recordStart = frame.cellEnd;
      if (takesRejects) frame.nextCell();
      const object = { ...template };
      for (let i = 0; i < sound.length; i++) {
        const { name, optional, type, decode } = sound[i];
        frame.nextCell();
        const isEmpty = frame.cellStart === frame.cellEnd;
        if (isEmpty && (optional || frame.cellKind === CellKind.Compound)) continue;
        if (frame.cellKind === CellKind.Misfit) {
          const error = misfitOf(frame, name, place, recordStart);
          Object.defineProperty(object, name, flawedMember(name, error));
          place.isFlawed = true;
          place.misfit ??= error;
          continue;
        }
        const value = decode && !isEmpty ? decode(frame) : valueOfCell(frame, type);
        if (sparse) setMember(object, name, value);
        else object[name] = value;
      }
      if (flawed.length === 0) return object;
      place.isFlawed = true;
      return Object.defineProperties(object, flaws);
    },
  };
}

/** `options` say how the input spells its values, for messages. */
export function rowReader(space: Workspace, source: RowShape, options: KeyOptions): RowReader {
  if (!source.itemOf) return columnsReader(space, source, options);
  return {
    fields: [PLACE_FIELD, RECORD_FIELD],
    place: {},
    read(frame) {
      frame.nextCell();
      this.place = space.places.read(frame);
      frame.nextCell();
      return source.itemOf!(frame);
    },
  };
}
