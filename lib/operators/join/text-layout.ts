// How the halves of a joined row are spelled. Every string here holds its bytes as Latin-1.

import { toLatin1 } from '../../base/bytes.js';
import type { CsvWriter } from '../../formats/text/csv-writer.js';
import { jsonOf, jsonString, MISSING, plainOf } from '../../formats/text/rows.js';
import type { CellReader } from '../../kernel/frames.js';
import { rightNames } from './columns.js';
import type { Joining } from './joining.js';
import type { JoinWriter } from './match.js';
import type { Placed, TextSide } from './text-side.js';

export interface TextLayout extends Omit<JoinWriter<string, string>, 'put'> {
  /** The names of the output's columns. */
  names: string[];
  row(left: string, right: string): string;
}

/** Spells cells under their names. A column without a name is left out. Each cell follows a separator. */
type Speller = (names: (string | undefined)[]) => (cells: Placed) => string;

function csvSpeller(writer: CsvWriter): Speller {
  return (names) => (cells) => {
    const texts = new Array<string>(names.length).fill('');
    for (const [column, cell] of cells) texts[column] = plainOf(cell);
    let half = '';
    for (let i = 0; i < names.length; i++)
      if (names[i] !== undefined) half += writer.delimiter + writer.cell(texts[i]);
    return half;
  };
}

const jsonSpeller: Speller = (names) => {
  const labels = names.map((name) => (name === undefined ? undefined : `,${jsonString(name)}:`));
  return (cells) => {
    let half = '';
    for (const [column, cell] of cells)
      if (labels[column] !== undefined) half += labels[column] + jsonOf(cell);
    return half;
  };
};

function allMissing(names: unknown[]): Placed {
  return names.map((_, column) => [column, MISSING]);
}

/** `writer` is for CSV. Without it the rows are JSON objects. */
export function textLayout(
  joining: Joining,
  left: TextSide,
  right: TextSide,
  writer?: CsvWriter,
): TextLayout {
  const speller = writer ? csvSpeller(writer) : jsonSpeller;
  const leftColumns = [...left.columns()];
  // A right row without a match needs a place for each key, also if the left has no such column.
  const keyColumns = left
    .keyColumns()
    .map((column, i) => (column >= 0 ? column : leftColumns.push(toLatin1(joining.left.keys[i].name)) - 1));
  const others = joining.filters
    ? []
    : rightNames(leftColumns, writer ? right.columns() : right.memberNames(), right.keyColumns());
  const spellLeft = speller(leftColumns);
  const spellRight = speller(others);
  const keysOf = right.keyReader();
  return {
    names: [...leftColumns, ...others.filter((name) => name !== undefined)],
    left: (frame) => spellLeft(left.cellsOf(frame)).slice(1),
    right: (frame) => spellRight(right.cellsOf(frame)),
    leftFor(frame: CellReader) {
      const cells = allMissing(leftColumns);
      keysOf(right.cellsOf(frame)).forEach((cell, i) => (cells[keyColumns[i]] = [keyColumns[i], cell]));
      return spellLeft(cells).slice(1);
    },
    noRight: spellRight(allMissing(others)),
    row: writer
      ? (first, second) => first + second
      : (first, second) => `{${first}${first ? second : second.slice(1)}}`,
  };
}
