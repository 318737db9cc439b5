// Rounds fractions as they are written in decimal, so that 1.005 gives 1.01.

import { checkInteger } from '../base/options.js';
import { CellKind } from '../kernel/protocol.js';
import { setMember } from '../keys/paths.js';
import { keep, keptFor } from '../types/kept.js';
import { formatExact, parseDecimal, rounded } from './group/decimal.js';
import type { RowOperator } from './operator.js';

/** Nothing if the number has no more than that many places. */
function roundedText(text: string, places: number): string | undefined {
  if (!/^-?\d+(?:\.\d+)?(?:e-?\d{1,3})?$/i.test(text)) return undefined;
  const value = parseDecimal(text);
  return value.scale > places ? formatExact(rounded(value, places)) : undefined;
}

/** The value itself, if nothing within it changes. */
function roundedValue(value: unknown, places: number): unknown {
  if (typeof value === 'number')
    return Number.isInteger(value) ? value : Number(roundedText(String(value), places) ?? value);
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  let copy: object | undefined;
  for (const [name, member] of Object.entries(value)) {
    const own = roundedValue(member, places);
    if (!Object.is(own, member))
      setMember((copy ??= Array.isArray(value) ? [...(value as unknown[])] : { ...value }), name, own);
  }
  return copy ?? value;
}

/** Half away from zero. Text stays text, and a number with no more than that many places keeps its cell. */
export function round(places: number): RowOperator {
  checkInteger('round', places, 0);
  return {
    takes: 'objects',
    words: ['round', String(places)],
    bind: (schema) => ({
      schema,
      apply(row, context, put) {
        let copy = roundedValue(row, places) as object;
        // A cell may have more digits than its double.
        const kept = context.kept?.map((own) => {
          const { name, cell } = own;
          const isCurrent =
            cell.kind === CellKind.Number && keptFor([own], name, (row as Record<string, unknown>)[name]);
          const bytes = isCurrent ? roundedText(cell.bytes, places) : undefined;
          if (bytes === undefined) return own;
          setMember(copy === row ? (copy = { ...row }) : copy, name, Number(bytes));
          return keep(name, Number(bytes), { kind: CellKind.Number, bytes });
        });
        return put(copy, kept ? { ...context, kept } : context);
      },
    }),
  };
}
