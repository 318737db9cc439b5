// A row for each cell: the columns that are kept, the cell's name, and its value.

import type { Wait } from '../base/async.js';
import { message, option, optionError, show } from '../base/errors.js';
import type { Put } from '../cells/object-sink.js';
import type { RowContext } from '../engine/rows.js';
import { listSpecs, type Specs, unescapeName } from '../keys/key-spec.js';
import { memberOf, setMember } from '../keys/paths.js';
import { ShapeCache } from '../keys/shapes.js';
import { ANY, isNumeric, NUM, TEXT, typeName } from '../types/data-type.js';
import { type KeptCell, namesOf } from '../types/kept.js';
import { ExpectedMembers } from '../types/members.js';
import { checkDistinct, findColumns, isPattern, matcherOf } from '../types/names.js';
import { type Column, columnNamed, inOrder, renamed, type Schema } from '../types/schema.js';
import { type BoundRowOperator, clause, inTurn, type RowOperator } from './operator.js';

export interface UnpivotRequest {
  keep?: Specs | undefined;
  columns?: Specs | undefined;
  into?: Specs | undefined;
}

interface Unpivot {
  /** Names and patterns. */
  listed: string[];
  /** Whether those are the columns that are kept, and not those that give rows. */
  listsKept: boolean;
  into: string[];
}

function traitsOf({ type, origin, parsing }: Column): string {
  const isNested = 'item' in type || 'members' in type;
  return JSON.stringify([typeName(type), isNested && type, origin, parsing?.cast, parsing?.dayOrder]);
}

/** The column that holds the values of all these. Where they differ in type, each value has its own. */
function sharedColumn(columns: Column[], name: string): Column {
  // A column of whole numbers shows no decimal mark, and can be read with any.
  const marked = columns.filter(({ parsing }) => parsing?.decimalMark !== undefined);
  const model = marked[0] ?? columns[0];
  const areAlike =
    columns.every((column) => traitsOf(column) === traitsOf(model)) &&
    marked.every(({ parsing }) => parsing!.decimalMark === model.parsing!.decimalMark);
  if (model && areAlike) return renamed(model, name);
  const type = model && columns.every((column) => isNumeric(column.type)) ? NUM : ANY;
  return { ...columnNamed(name, 0, type), decimalComma: columns.some(({ decimalComma }) => decimalComma) };
}

function bind(
  { listed, listsKept, into: [nameColumn, valueColumn] }: Unpivot,
  schema: Schema,
): BoundRowOperator {
  const { columns, open, place } = schema;
  const names = columns.map(({ name }) => name);
  const expected = new ExpectedMembers(open ? listed : []);
  const matches = (members: string[], name: string): string[] => {
    if (!open && names.length > 0) return findColumns(names, name, { ...place }).map((i) => names[i]);
    return members.filter(
      isPattern(name) && !members.includes(name) ? matcherOf(name) : (member) => member === name,
    );
  };

  /** The members that are kept, and those that give rows. */
  function divide(members: string[]): string[][] {
    const found = [...new Set(listed.flatMap((name) => matches(members, name)))];
    const others = members.filter((member) => !found.includes(member));
    const [kept, values] = listsKept ? [found, others] : [others, found];
    checkDistinct(
      [...kept, nameColumn, valueColumn],
      message`give the new ones other names with ${option('into')}`,
    );
    return [kept, values];
  }

  const [kept, values] = divide(names).map((own) => own.map((name) => columns[names.indexOf(name)]));
  const shared = sharedColumn(open ? [] : values, valueColumn);
  const layouts = new ShapeCache((members) => {
    for (const name of expected.unseen) if (matches(members, name).length > 0) expected.unseen.delete(name);
    return divide(members);
  });

  function putCell(row: object, context: RowContext, keptNames: string[], name: string, put: Put): Wait {
    const value = memberOf(row, name);
    if (value === null || value === undefined || value === '' || Number.isNaN(value)) return undefined;
    const copy = {};
    for (const member of keptNames) setMember(copy, member, memberOf(row, member));
    setMember(copy, nameColumn, name);
    setMember(copy, valueColumn, value);
    const cells = context.kept?.flatMap((cell): KeptCell | [] => {
      // The file's own text is right only in a column that reads it as its own did.
      if (cell.name === name) return { ...cell, name: valueColumn, raw: shared.parsing && cell.raw };
      return keptNames.includes(cell.name) ? cell : [];
    });
    return put(copy, cells ? { ...context, kept: cells } : context);
  }

  return {
    schema: { columns: inOrder([...kept, columnNamed(nameColumn, 0, TEXT), shared]), open },
    apply(row, context, put) {
      const [keptNames, valueNames] = layouts.ofNames(namesOf(row, context.kept));
      expected.note(row);
      return inTurn(valueNames.length, (i) => putCell(row, context, keptNames, valueNames[i], put));
    },
    finish: expected.finish,
  };
}

export function unpivotOperator({ keep, columns, into = 'name,value' }: UnpivotRequest): RowOperator {
  if (keep !== undefined && columns !== undefined)
    throw optionError(
      message`give ${option('keep')} or ${option('columns')}, not both; each stands for what the other leaves`,
    );
  const namesIn = (flag: string, specs: Specs | undefined): string[] =>
    specs === undefined ? [] : listSpecs(flag, specs).map(unescapeName);
  const listsKept = columns === undefined;
  const unpivot = {
    listed: listsKept ? namesIn('keep', keep) : namesIn('columns', columns),
    listsKept,
    into: namesIn('into', into),
  };
  if (unpivot.into.length !== 2)
    throw optionError(
      message`${option('into')} takes two names, as in ${option('into', 'year,amount')}, but is ${show(unpivot.into.join())}`,
    );
  return {
    takes: 'objects',
    words: [
      'unpivot',
      ...clause(listsKept ? 'keep' : 'columns', unpivot.listed),
      ...clause('into', unpivot.into),
    ],
    bind: (schema) => bind(unpivot, schema),
  };
}
