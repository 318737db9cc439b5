// Writes the rows of a plan as bytes.

import type { Wait } from '../base/async.js';
import { COMMA } from '../base/bytes.js';
import { message, option, optionError } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import { asScanned } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { formatCalled, formatNamedBy, type OutputFormat } from '../formats/registry.js';
import { createSink, type OutputOptions, type Precedent } from '../formats/sinks.js';
import type { FileOutput } from '../io/file-output.js';
import { cat } from '../operators/cat.js';
import { makerOfObjects } from '../plan/bind-keys.js';
import { asObjects, type Bound, inputsOf, isLines } from '../plan/bound.js';
import type { Demand } from '../plan/demand.js';
import { type Plan, type Resources, stepsOf } from '../plan/nodes.js';
import { isRepeatable, repeated } from '../plan/repeat.js';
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

/** Where the bytes go. */
export interface ByteTarget extends Pick<FileOutput, 'write' | 'rewind'> {
  /** A last step, which an abort can cut short. */
  end?(): Wait;
}

/** Gives what the sink has found, if that wants the rows again. */
async function writeOnce(
  space: Workspace,
  bound: Bound,
  destination: Destination,
  { write, rewind }: ByteTarget,
  findings: unknown,
): Promise<unknown> {
  const { rows, precedent, options } = await writingOf(space, bound, destination);
  let found: unknown;
  // Without a way back, every input is read twice, which is not worth a second sort.
  const mayRepeat = isRepeatable(rows) && (!!rewind || stepsOf(rows).every(({ op }) => op !== 'sort'));
  const repeat = mayRepeat
    ? { canRewind: !!rewind, findings, ask: (own: unknown) => void (found = own) }
    : undefined;
  const sink = createSink(
    space,
    precedent,
    { ...options, repeat },
    (bytes) => (space.checkOpen(), write(bytes)),
  );
  if (hasIdleTypes(rows) && !isLines(rows)) {
    await cat(space, { ...asScanned(await sourceOf(space, rows)), keepsRecords: false }, sink);
  } else await writeRows(space, rows, sink);
  await space.monitor.drained();
  return found;
}

export function runToBytes(
  plan: Plan,
  destination: Destination,
  target: ByteTarget,
  resources?: Resources,
): Promise<Counters> {
  async function finish(
    space: Workspace,
    bound: Bound,
    bindOther: (plan: Plan) => Promise<Bound>,
  ): Promise<Counters> {
    const { monitor } = space;
    let findings = await writeOnce(space, bound, destination, target, undefined);
    while (findings) {
      await target.rewind?.();
      space.monitor = monitor.repeating();
      findings = await writeOnce(
        space,
        await bindOther(repeated(plan, inputsOf(bound))),
        destination,
        target,
        findings,
      );
    }
    await target.end?.();
    return monitor.counters;
  }
  return runPlan(plan, { resources, writes: demandOfOutput(destination), finish });
}
