// Copies the rows that a filter keeps, with the cells that it computes. It runs on any thread.

import { decodeLatin1 } from '../../base/bytes.js';
import { writeField } from '../../cells/object-encoder.js';
import type { CellRequest } from '../../cells/source.js';
import { CellReader, type FrameWriter } from '../../kernel/frames.js';
import { CELL_HEADER, POSITION_SIZE } from '../../kernel/protocol.js';
import { valueAt } from '../../keys/paths.js';
import { type Field, fieldOf } from '../../types/field.js';
import { writeMember } from '../../types/kept.js';
import { type Column, isNamed } from '../../types/schema.js';

/** A column that is computed. It takes the place of one with the same name, or else comes last. */
export interface Assigned {
  column: Column;
  /** For the current row. */
  value: unknown;
}

/** Where the cell of a field that is asked for comes from. */
export type FieldSource =
  | { kind: 'scanned'; number: number }
  | { kind: 'assigned'; number: number; path: string | undefined; field: Field }
  /** For a key that is a function, and so only on the calling thread. */
  | { kind: 'computed'; write(out: FrameWriter): void };

/** But for computed keys, it is plain data. */
export interface CopyPlan extends Pick<CellRequest, 'firstPosition' | 'isSelfNamed' | 'fidelity'> {
  /** How many fields come before the payload of a scanned row. */
  scanned: number;
  sources: FieldSource[];
  /** The columns that the payload gains. They have its first positions, and the scan's own cells follow. */
  assigned: Column[];
  /** By position in a scanned row: the number of the assigned column that replaces it, if one does. */
  replacements: number[];
}

/** Only what `writeField` needs of a field, which is plain data. A named type is given to the cell, as to one of a file. */
export function writtenField({ name, type, isShown, raw, column }: Field): Field {
  return { ...fieldOf(name, { kind: 'member' }, column), type, isShown, raw: isNamed(column) ? 'text' : raw };
}

export class RowCopier {
  readonly #plan: CopyPlan;
  readonly #results: Assigned[];
  readonly #frame: CellReader;
  readonly #out: FrameWriter;
  /** Where each scanned field's cell starts, and then where the payload does. */
  readonly #starts: Int32Array;
  readonly #isWritten: boolean[];

  /** `results` have the values of the row that is being kept. */
  constructor(plan: CopyPlan, results: Assigned[], frames: Buffer, out: FrameWriter) {
    this.#plan = plan;
    this.#results = results;
    this.#frame = new CellReader(frames);
    this.#out = out;
    this.#starts = new Int32Array(plan.scanned + 1);
    this.#isWritten = plan.assigned.map(() => false);
  }

  /** Copies the frame at `start`. If it throws, nothing of the row is left. */
  readonly keep = (start: number): void => {
    const frame = this.#frame.seek(start);
    const out = this.#out;
    out.beginKey();
    try {
      this.#copyFields(frame, out);
      out.beginValue();
      if (this.#plan.assigned.length > 0) this.#copyAssigning(frame, out);
      else out.appendFrom(frame, frame.cellEnd, frame.end);
    } catch (error) {
      out.cancelFrame();
      this.#isWritten.fill(false);
      throw error;
    }
    out.endFrame();
  };

  #copyFields(frame: CellReader, out: FrameWriter): void {
    const { sources } = this.#plan;
    const starts = this.#starts;
    starts[0] = frame.valueStart;
    for (let i = 1; i < starts.length; i++) starts[i] = (frame.nextCell(), frame.cellEnd);
    for (let i = 0; i < sources.length; i++) {
      const source = sources[i];
      if (source.kind === 'scanned') out.appendFrom(frame, starts[source.number], starts[source.number + 1]);
      else if (source.kind === 'computed') source.write(out);
      else {
        const { value } = this.#results[source.number];
        writeField(
          source.field,
          source.path === undefined ? value : valueAt(value, source.path),
          undefined,
          out,
        );
      }
    }
  }

  #copyAssigning(frame: CellReader, out: FrameWriter): void {
    const { assigned, replacements, isSelfNamed, firstPosition = 0 } = this.#plan;
    const isWritten = this.#isWritten;
    if (isSelfNamed) this.#copyNamed(frame, out);
    else if (replacements.length > 0) this.#copyReplacing(frame, out);
    else {
      out.position(firstPosition + assigned.length);
      out.appendFrom(frame, frame.cellEnd, frame.end);
    }
    for (let number = 0; number < assigned.length; number++) {
      if (!isWritten[number]) this.#write(number, out);
      isWritten[number] = false;
    }
  }

  #copyReplacing(frame: CellReader, out: FrameWriter): void {
    const { assigned, replacements, firstPosition = 0 } = this.#plan;
    const shift = firstPosition + assigned.length;
    frame.position = shift - 1;
    for (let expected = -1; frame.nextValue();) {
      const replacement = replacements[frame.position - shift];
      if (replacement !== undefined) this.#write(replacement, out);
      else {
        if (frame.position !== expected) out.position(frame.position);
        out.copyCell(frame);
      }
      expected = replacement === undefined ? frame.position + 1 : -1;
    }
  }

  /** Each cell follows a `CellKind.Position` with its name. */
  #copyNamed(frame: CellReader, out: FrameWriter): void {
    let copied = frame.cellEnd;
    while (frame.nextCell()) {
      const member = frame.cellStart - CELL_HEADER;
      const replacement = this.#assignedNamed(frame);
      frame.nextCell();
      if (replacement < 0) continue;
      out.appendFrom(frame, copied, member);
      this.#write(replacement, out);
      copied = frame.cellEnd;
    }
    out.appendFrom(frame, copied, frame.end);
  }

  /** The number of the assigned column that a `CellKind.Position` names, or -1. */
  #assignedNamed({ bytes, cellStart, cellEnd }: CellReader): number {
    const { assigned } = this.#plan;
    const start = cellStart + POSITION_SIZE;
    for (let number = 0; number < assigned.length; number++) {
      const name = assigned[number].bytes;
      if (name.length === cellEnd - start && name === decodeLatin1(bytes, start, cellEnd)) return number;
    }
    return -1;
  }

  #write(number: number, out: FrameWriter): void {
    const { assigned, firstPosition = 0, isSelfNamed, fidelity } = this.#plan;
    const column = assigned[number];
    this.#isWritten[number] = true;
    out.position(firstPosition + number, isSelfNamed ? column.bytes : undefined);
    writeMember(
      this.#results[number].value ?? null,
      undefined,
      column,
      isNamed(column) ? 'text' : fidelity,
      out,
    );
  }
}
