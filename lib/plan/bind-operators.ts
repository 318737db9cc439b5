// Binds the steps whose operators say all about themselves.

import { message, Mismatch, option, optionError, type SpillwayError } from '../base/errors.js';
import { BadRow, isValid, type ObjectStream } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import type { Workspace } from '../engine/workspace.js';
import type { RowOperator } from '../operators/operator.js';
import { bindAggregates, type Binder, bindKeys, optionsOf } from './bind-keys.js';
import { type Bound, isLines, madeSchema, schemaAsObjects } from './bound.js';
import type { Apply } from './nodes.js';

export function bindRowOperator(operator: RowOperator, input: Bound): Bound {
  const { precedent } = input;
  const bound = operator.bind(schemaAsObjects(input));
  if (!bound) return input;
  const apply =
    (space: Workspace, rows: ObjectStream): ObjectStream =>
    async (put) => {
      await rows((row, context) => {
        if (typeof row === 'object' && row !== null && !Array.isArray(row))
          return isValid(space, row, context) ? bound.apply(row, context, put) : undefined;
        const error = Mismatch.reported(
          'row',
          new Mismatch('an object with named members', row),
          placeIn(context),
        );
        return BadRow.refused(error as SpillwayError, row, context).report(space);
      });
      bound.finish?.();
    };
  const name = operator.words.join(' ');
  return { op: 'through', name, input, precedent, schema: bound.schema, isObjects: true, apply };
}

export async function bindApply(binder: Binder, step: Apply, input: Bound): Promise<Bound> {
  const { operator } = step;
  const { schema, precedent } = input;
  if (isLines(input) && precedent!.hasInput)
    throw optionError(
      message`lines have no columns for ${operator.words[0]}; name their format, as in ${option('format', 'csv')}, or give ${option('parse')}`,
    );
  if (operator.takes === 'objects') return bindRowOperator(operator, input);
  const { options, reading } = optionsOf(step.options, input);
  const bound = await operator.bind({
    ...{ schema, reading, options: { ...precedent?.options, ...reading, locale: options.locale } },
    keys: (specs) => bindKeys(binder, input, specs),
    aggregates: (specs) => bindAggregates(binder, input, specs),
  });
  const made = madeSchema(bound.schema, operator.once, schema);
  return { ...step, operator, input, bound, options, reading, precedent, schema: made, isObjects: false };
}

/** The step as a later one must see it. */
export async function withFoundColumns(binder: Binder, rows: Bound): Promise<Bound> {
  const started = rows.op === 'apply' && rows.bound.findsColumns ? await binder.start(rows) : undefined;
  return started ? { ...rows, started, schema: { ...started.schema, place: rows.schema.place } } : rows;
}
