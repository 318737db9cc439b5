// Writes rows as Parquet. A file has its types before its first page, so rows whose values choose the types may take
// several passes. They come again from their input if they can, and otherwise from a spool.

import { inputError } from '../../base/errors.js';
import { checkChoice } from '../../base/options.js';
import type { RowForm, RowSink, RowWriter, WrittenSchema } from '../../engine/rows.js';
import { Spool } from '../../engine/spool.js';
import { Payload } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import { PLACE_FIELD } from '../../types/field.js';
import type { SinkContext } from '../format.js';
import { PARQUET_COMPRESSIONS } from './codecs.js';
import { Pass, surveyor, type Types } from './pass.js';
import { Survey } from './survey.js';

const FORM: RowForm = {
  payload: Payload.Cells,
  fields: [PLACE_FIELD],
  casts: () => true,
  needsUtf8: true,
  fidelity: 'types',
};

/** What one pass leaves to the next. */
interface Findings {
  survey: Survey;
  types: Types;
  /** The names of the columns, once all rows had been read. */
  names?: string;
}

function namesIn({ columns }: WrittenSchema): string {
  return JSON.stringify(columns.map(({ name, position }) => [name, position]));
}

export function parquetSink(context: SinkContext): RowSink {
  const { space, isPart, repeat, compression = 'snappy' } = context;
  checkChoice('compression', compression, PARQUET_COMPRESSIONS);
  let known = repeat?.findings as Findings | undefined;

  function unseen(schema: WrittenSchema): Findings {
    const survey = new Survey(schema, space.monitor, isPart);
    return { survey, types: survey.needsRows ? 'unseen' : 'certain' };
  }

  function open(schema: WrittenSchema = { columns: [] }): RowWriter {
    const { survey, types, names } = known ?? unseen(schema);
    const spool = types === 'certain' || repeat ? undefined : new Spool(space);
    let pass = new Pass(context, schema, survey, types);
    return {
      output: FRAMES,
      async add(rows) {
        await spool?.addAll(space.kernel.heap.slice(rows));
        await pass.add(space.kernel.heap.slice(rows));
      },
      async end() {
        if (names !== undefined && names !== namesIn(schema))
          throw inputError('the input was changed while it was read', {
            ...schema.place,
            advice: 'try again',
          });
        for (let next; (next = await pass.end());) {
          if (repeat) return repeat.ask({ survey, types: next, names: namesIn(schema) } satisfies Findings);
          pass = new Pass(context, schema, survey, next);
          for (const frames of spool!.batches()) await pass.add(frames);
        }
        spool?.clear();
      },
    };
  }

  return {
    form: FORM,
    takesLateColumns: true,
    /** Values that keep their stored types cannot be refused, so their rows need no places. */
    formFor({ schema }) {
      const areStored = schema.columns.every(({ origin, parsing }) => origin === 'stored' && !parsing);
      if (!schema.native || !areStored || unseen(schema).types !== 'certain') return undefined;
      return [
        { ...FORM, fields: [] },
        { ...schema, isUnplaced: true },
      ];
    },
    preview(schema, skipped) {
      known = { ...unseen(schema), types: 'certain' };
      return known.survey.needsRows ? surveyor(context, known.survey, schema, skipped) : undefined;
    },
    open,
  };
}
