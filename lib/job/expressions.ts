// `--where` and `--set` on the records that a job reads.

import { inputError, message, option, show } from '../base/errors.js';
import type { Counters } from '../base/monitor.js';
import { setMember } from '../formats/cells/items.js';
import type { ReadOptions } from '../formats/item-format.js';
import { isNamed } from '../keys/key-spec.js';
import { Evaluation } from '../rows/evaluation.js';
import { type ExpressionFlag, parseExpression } from '../rows/expression.js';
import { counterOf } from '../streams/context.js';

/** A member may be in only some splits. So tasks count who had it, and the check waits for the whole run. */
const HAD = '\0had ';
const LACKED = '\0lacked ';

export function screenOf(flags: ExpressionFlag[]): NonNullable<ReadOptions['screen']> {
  return async (space, source, options) => {
    const expressions = await Promise.all(flags.map(parseExpression));
    const evaluation = new Evaluation(space, source, expressions, options);
    const { fields, results } = evaluation;
    return {
      fields: fields.map((field) => (isNamed(field) ? { ...field, isOptional: true } : field)),
      admits: (frame) => evaluation.admits(frame),
      complete(item, place) {
        if (results.size > 0 && (typeof item !== 'object' || Array.isArray(item)))
          throw inputError(
            message`${option('set')} needs records with named members, but this is ${show(item)}`,
            place,
          );
        for (const { name, value = null } of results.values()) setMember(item as object, name, value);
      },
      finish({ hasField }) {
        fields.forEach(({ name, isOptional }, i) => {
          if (!isOptional) counterOf(space.monitor)((hasField(i) ? HAD : LACKED) + name);
        });
      },
    };
  };
}

/** Call it once all tasks are done. It takes their notes out of the counters. */
export function checkMembersFound({ custom }: Counters): void {
  const notes = Object.keys(custom).filter((name) => name.startsWith(HAD) || name.startsWith(LACKED));
  for (const note of notes) delete custom[note];
  const lacked = notes.filter((note) => note.startsWith(LACKED)).map((note) => note.slice(LACKED.length));
  const field = lacked.find((name) => !notes.includes(HAD + name));
  if (field !== undefined)
    throw inputError(`no record has the field ${show(field)}`, {
      field,
      advice: 'check its spelling and letter case',
    });
}
