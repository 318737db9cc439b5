// Writes the rows of a plan as bytes.

import type { Wait } from '../base/async.js';
import { COMMA } from '../base/bytes.js';
import { message, option, optionError } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import { scannedBy } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { formatCalled, formatNamedBy, type OutputFormat } from '../formats/registry.js';
import { createSink, type OutputOptions, type Precedent } from '../formats/sinks.js';
import type { Write } from '../io/source.js';
import { cat } from '../operators/cat.js';
import { makerOfObjects } from '../plan/bind-keys.js';
import { asObjects, type Bound, isLines } from '../plan/bound.js';
import type { Demand } from '../plan/demand.js';
import type { Plan, Resources } from '../plan/nodes.js';
import { parseTypes } from '../types/named-types.js';
import { firstRows, sourceOf, writeRows } from './lower.js';
import { runPlan } from './run.js';

export interface Destination extends OutputOptions {
  /** As `to`, but rows that have this format already keep their bytes. */
  format?: OutputFormat | undefined;
}

/** The rows as the output must get them, what it follows, and its options. */
export interface Writing {
  rows: Bound;
  precedent: Precedent;
  options: OutputOptions;
}

/** What the output's format needs, for all that can be told before the input is open. A binary one is of no use in part. */
export function demandOfOutput({ to, format = to, name }: Destination): Demand {
  const { isUntyped, binary } = formatCalled(format ?? formatNamedBy(name) ?? 'csv');
  return { typed: isUntyped ? [] : 'all', rows: binary && Infinity };
}

/** The first object decides between lines and JSON. Lines have no columns, and strings are no rows of CSV. */
function precedentOfObjects(
  { precedent: files, schema }: Bound,
  first: unknown,
  isNamed: boolean,
): Precedent {
  const isText = typeof first === 'string' || Buffer.isBuffer(first);
  if (files && (files.format.endsWith('json') || (files.format !== 'lines' && !isText))) return files;
  return {
    format: (isText || first === undefined) && !isNamed ? 'lines' : 'ndjson',
    options: {},
    hasInput: first !== undefined || !schema.open,
  };
}

export async function writingOf(
  space: Workspace,
  given: Bound,
  { format, ...options }: Destination,
): Promise<Writing> {
  const asked = options.to ?? format;
  if (options.to !== undefined && isLines(given))
    throw optionError(
      message`lines have no columns to convert or select; name their format, as in ${option('format', 'csv')}`,
    );
  const rows =
    asked !== undefined &&
    (asked === 'lines') !== isLines(given) &&
    (asked === 'lines' || given.precedent!.hasInput) &&
    !makerOfObjects(given)
      ? asObjects(given)
      : given;
  const maker = makerOfObjects(rows);
  const precedent =
    maker || !rows.precedent || (rows.precedent.format === 'lines' && !isLines(rows))
      ? precedentOfObjects(
          rows,
          maker ? (await firstRows(space, maker))[0] : {},
          (asked ?? formatNamedBy(options.name)) !== undefined,
        )
      : rows.precedent;
  const isOwn =
    format === precedent.format &&
    !!precedent.text &&
    (format !== 'csv' || precedent.text.dialect.delimiter === COMMA);
  return {
    rows,
    precedent,
    options: format === undefined ? options : { ...options, name: undefined, to: isOwn ? undefined : format },
  };
}

/** Whether the rows only stream from files with named types, which would have no effect if the records kept their bytes. */
function hasIdleTypes(step: Bound): boolean {
  if (step.op === 'filter' || step.op === 'limit' || step.op === 'evaluate') return hasIdleTypes(step.input);
  return (
    step.op === 'read' &&
    parseTypes(step.options.types).some(([, { kind }]) => kind !== 'text' || !!step.schema.open)
  );
}

/** `end` is a last step, which an abort can cut short. */
export function runToBytes(
  plan: Plan,
  destination: Destination,
  write: Write,
  resources?: Resources,
  end?: () => Wait,
): Promise<Counters> {
  async function finish(space: Workspace, bound: Bound): Promise<Counters> {
    const { rows, precedent, options } = await writingOf(space, bound, destination);
    const sink = createSink(space, precedent, options, (bytes) => (space.checkOpen(), write(bytes)));
    if (hasIdleTypes(rows) && !isLines(rows)) {
      const source = await sourceOf(space, rows);
      await cat(
        space,
        { ...scannedBy(source, (request) => source.scan(request)), keepsRecords: false },
        sink,
      );
    } else await writeRows(space, rows, sink);
    await end?.();
    return space.monitor.counters;
  }
  return runPlan(plan, { resources, demand: demandOfOutput(destination), finish });
}
