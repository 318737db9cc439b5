// `--where` and `--set` on the records that a job reads.

import { inputError, message, option, optionError, show } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import { mapInputs, type RowBatch, type Scan, scannedBy, type ScanRequest } from '../engine/rows.js';
import { Evaluation } from '../expressions/evaluation.js';
import { type ExpressionFlag, parseExpression } from '../expressions/expression.js';
import { filtered } from '../operators/filter/filter.js';
import { counterOf } from '../streams/context.js';
import type { RecordStep } from '../streams/parse.js';
import type { Field } from '../types/field.js';
import { knownOf } from '../types/members.js';

/** A member may be in only some splits. So tasks count who had it, and the check waits for the whole run. */
const HAD = '\0had ';
const NEEDED = '\0needed ';

export function expressionStep(flags: ExpressionFlag[] = []): RecordStep | undefined {
  if (flags.length === 0) return undefined;
  return async (space, file) => {
    if (!file.format) return file;
    const expressions = await Promise.all(flags.map(parseExpression));
    const setter = expressions.find(({ target }) => target !== undefined);
    if (setter && file.schema.headerless)
      throw optionError(message`${option('set')} needs records with named members, but these are arrays`);
    await file.guess?.();
    const count = counterOf(space.monitor);
    async function* counted(batches: AsyncGenerator<RowBatch>): AsyncGenerator<RowBatch> {
      for await (const batch of batches) {
        if (batch.records > 0) for (const { name } of required) count(NEEDED + name);
        yield batch;
      }
    }
    async function scan(request: ScanRequest): Promise<Scan> {
      const scanned = await file.scan(request);
      return { ...scanned, inputs: mapInputs(scanned.inputs, counted) };
    }
    // The mapper counts the records that it gets.
    const rows = { ...scannedBy(file, scan), isDerived: true };
    const filter = new Evaluation(space, knownOf(file.schema), expressions, file.options).filterFor(rows);
    const required = filter.fields.filter(({ ref }) => ref.kind === 'member' && !ref.isOptional);
    const noted = (field: Field): Field => ({
      ...field,
      ref: { kind: 'member', isOptional: true },
      observe: () => count(HAD + field.name),
    });
    return filtered(space, rows, {
      ...filter,
      fields: filter.fields.map((field) => (required.includes(field) ? noted(field) : field)),
    });
  };
}

/** Call it once all tasks are done. It takes their notes out of the counters. */
export function checkMembersFound({ custom }: Counters): void {
  const notes = Object.keys(custom).filter((name) => name.startsWith(HAD) || name.startsWith(NEEDED));
  for (const note of notes) delete custom[note];
  const needed = notes.filter((note) => note.startsWith(NEEDED)).map((note) => note.slice(NEEDED.length));
  const field = needed.find((name) => !notes.includes(HAD + name));
  if (field !== undefined)
    throw inputError(`no record has the field ${show(field)}`, {
      field,
      advice: 'check its spelling and letter case',
    });
}
