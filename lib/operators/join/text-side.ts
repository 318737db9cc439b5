// One side of a join of text: how its records are scanned, and how their cells are read back.

import { fromLatin1, toLatin1 } from '../../base/bytes.js';
import type { Intake } from '../../engine/intake.js';
import type { Workspace } from '../../engine/workspace.js';
import { parseJson, stringifyJson } from '../../formats/items/json-text.js';
import { findColumn } from '../../formats/text/columns.js';
import { isCsv, planScan, type TextInput } from '../../formats/text/input.js';
import { jsonOf, jsonString, MISSING } from '../../formats/text/rows.js';
import { type Cell, CellReader } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import type { KeyOptions } from '../../keys/key-spec.js';
import { valueAt } from '../../keys/paths.js';
import { Sightings } from '../../keys/sightings.js';
import { feed } from '../feed.js';
import { MemberNames } from './columns.js';
import type { JoinSide } from './joining.js';

/** A record's cells, each with the position of its column. Names and cells hold their bytes as Latin-1. */
export type Placed = [column: number, cell: Cell][];

export class TextSide {
  /** Undefined if the source is empty. */
  readonly input: TextInput | undefined;
  readonly #side: JoinSide;
  /** The columns, unless the input is CSV. */
  readonly #members: MemberNames | undefined;

  constructor(input: TextInput | undefined, side: JoinSide) {
    this.input = input;
    this.#side = side;
    this.#members = input && isCsv(input) ? undefined : new MemberNames(input?.source.name);
  }

  /** For JSON, they are known once the side is fed. */
  columns(): string[] {
    if (this.#members) return this.#members.names;
    return this.input!.columnBytes ?? Array.from({ length: this.input!.width! }, (_, i) => String(i + 1));
  }

  /** As `columns`, but a column of CSV that has no name goes by its number. */
  memberNames(): string[] {
    return this.columns().map((name, i) => (name || this.#members ? name : String(i + 1)));
  }

  /** The column of each key, or -1 for a path that leads into a member. */
  keyColumns(): number[] {
    return this.#side.keys.map(({ name }) =>
      this.#members
        ? (this.#members.positions.get(toLatin1(name)) ?? -1)
        : findColumn(this.input!.columns, name, {}),
    );
  }

  async feed(space: Workspace, intake: Intake, payload: Payload, options: KeyOptions): Promise<void> {
    const { input } = this;
    if (!input) return;
    const { keys, tags } = this.#side;
    const sightings = new Sightings(keys, space.monitor);
    const plan = { ...planScan(space, input, keys, [], options), payload, tags };
    // Without a header, the keys can be read from rows of any width.
    if (payload === Payload.Fields && !input.columns) plan.width = undefined;
    const inspect = this.#members && payload === Payload.AllCells ? this.#noteMembers : undefined;
    await feed(space, input, intake, { plan, sightings, inspect });
    sightings.conclude(input.source.name);
  }

  /** For a frame of `Payload.AllCells`. */
  cellsOf(frame: CellReader): Placed {
    const cells: Placed = [];
    while (frame.nextCell()) {
      const column = this.#members?.positions.get(frame.cellBytes());
      if (column !== undefined) frame.nextCell();
      cells.push([column ?? cells.length, frame.cell()]);
    }
    return cells;
  }

  /** Gives a way to read the keys of a record, as they are spelled. */
  keyReader(): (cells: Placed) => Cell[] {
    const labels = this.columns().map(jsonString);
    const keyColumns = this.keyColumns();
    const byPath = (cells: Placed, path: string): Cell => {
      const record = `{${cells.map(([column, cell]) => `${labels[column]}:${jsonOf(cell)}`).join(',')}}`;
      const value = valueAt(parseJson(fromLatin1(record)), path);
      return value === undefined
        ? MISSING
        : { kind: CellKind.Compound, bytes: toLatin1(stringifyJson(value)) };
    };
    return (cells) =>
      this.#side.keys.map(
        ({ name }, i) =>
          cells.findLast(([column]) => column === keyColumns[i])?.[1] ??
          (this.#members ? byPath(cells, name) : MISSING),
      );
  }

  readonly #noteMembers = (frames: Buffer): void => {
    for (const frame = new CellReader(frames); frame.next();) {
      for (; frame.nextCell(); frame.nextCell()) this.#members!.add(frame.cellBytes());
    }
  };
}
