// Picks and drops the members of objects by patterns, which each row matches for itself.

import { setMember, valueAt } from '../keys/paths.js';
import { ShapeCache } from '../keys/shapes.js';
import { namesOf } from '../types/kept.js';
import { ExpectedMembers } from '../types/members.js';
import { isPattern, matcherOf, type Selected } from '../types/names.js';
import { inOrder, renamed } from '../types/schema.js';
import { clause, type RowOperator } from './operator.js';

/** Gives a member's new name, or nothing if it is dropped. */
export function renamerOf(changes: Map<string, string | undefined>): (name: string) => string | undefined {
  const dropped = [...changes].flatMap(([old, name]) =>
    name === undefined && isPattern(old) ? matcherOf(old) : [],
  );
  return (name) =>
    changes.has(name) ? changes.get(name) : dropped.some((matches) => matches(name)) ? undefined : name;
}

export function selectMatching(selected: Selected[]): RowOperator {
  const isExpanded = ({ field, alias = field }: Selected): boolean => isPattern(field) && alias === field;
  const named = selected.filter((each) => !isExpanded(each));

  function expanded(members: string[], found: (field: string) => void): Selected[] {
    const taken = new Set(named.flatMap(({ field, alias = field }) => [field, alias]));
    return selected.flatMap((each) => {
      if (!isExpanded(each)) return each;
      const matches = members.filter(matcherOf(each.field));
      if (matches.length > 0) found(each.field);
      return matches.filter((name) => !taken.has(name) && taken.add(name)).map((field) => ({ field }));
    });
  }

  return {
    takes: 'objects',
    words: clause(
      'select',
      selected.map(({ field, alias = field }) => (alias === field ? field : `${alias}=${field}`)),
    ),
    bind({ columns, open }) {
      const expected = new ExpectedMembers(selected.map(({ field }) => field));
      const { unseen } = expected;
      const layouts = new ShapeCache((members) => expanded(members, (field) => unseen.delete(field)));
      const known = expanded(
        columns.map(({ name }) => name),
        () => {},
      ).flatMap(({ field, alias = field }) =>
        columns.filter(({ name }) => name === field).map((column) => renamed(column, alias)),
      );
      return {
        schema: { columns: inOrder(known), open },
        apply(row, context, put) {
          const picked = layouts.ofNames(namesOf(row, context.kept));
          const copy = {};
          expected.note(row);
          for (const { field, alias = field } of picked) {
            const value = valueAt(row, field);
            if (value !== undefined) unseen.delete(field);
            setMember(copy, alias, value ?? null);
          }
          const kept =
            context.kept &&
            picked.flatMap(({ field, alias = field }) =>
              context.kept!.filter(({ name }) => name === field).map((cell) => ({ ...cell, name: alias })),
            );
          return put(copy, { ...context, kept });
        },
        finish: expected.finish,
      };
    },
  };
}
