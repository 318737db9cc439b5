// A bound plan as text: a step on each line, with the columns that it gives.

import { Cast, DayOrder, DecimalMark } from '../kernel/protocol.js';
import { keyText } from '../keys/key-spec.js';
import { clause } from '../operators/operator.js';
import type { KeyPair } from '../operators/pairs.js';
import { typeName } from '../types/data-type.js';
import { takesNullWords } from '../types/guess.js';
import type { Column } from '../types/schema.js';
import type { Bound } from './bound.js';

function pairText([left, right]: KeyPair): string {
  return left.name === right.name ? keyText(left) : `${left.name}=${keyText(right)}`;
}

function wordsOf(step: Bound): (string | string[] | false | undefined)[] {
  switch (step.op) {
    case 'read':
      return [
        'read',
        step.opened
          .slice(0, 3)
          .map(({ name }) => name ?? 'a stream')
          .join(', '),
        step.opened.length > 3 && `and ${step.opened.length - 3} more`,
        'as',
        step.precedent!.format,
      ];
    case 'values':
      return ['from objects'];
    case 'evaluate':
      return [step.expressions.map(({ flag, text }) => `${flag} ${text}`).join(', then ')];
    case 'through':
      return [step.name];
    case 'project':
      return [
        'select',
        step.selected
          .map(({ field, alias = field }) => (alias === field ? field : `${alias}=${field}`))
          .join(', '),
      ];
    case 'set':
      return ['set', step.names.join(', ')];
    case 'rename':
      return [
        Array.from(step.names, ([old, name]) =>
          name === undefined ? `drop ${old}` : `rename ${name}=${old}`,
        ).join(', '),
      ];
    case 'batch':
      return ['batch', String(step.size)];
    case 'limit':
      return ['limit', String(step.count)];
    case 'sort': {
      const keys = step.sorting.plan.keys!.map(keyText);
      const [per, by] = [keys.slice(0, step.per.length), keys.slice(step.per.length)];
      const { mode = 'sort', lines, unique, shuffle, limit } = step;
      return [
        mode,
        lines && 'lines',
        clause('by', by),
        unique && 'unique',
        shuffle && 'shuffled',
        limit !== undefined && `limit ${limit}`,
        clause('per', per),
      ];
    }
    case 'group':
      return ['group', clause('by', step.grouping.keys.map(keyText))];
    case 'fold':
    case 'groups':
    case 'split':
      return [step.op, clause('by', step.keys.map(keyText))];
    case 'join':
      return [
        'join',
        step.how,
        clause('on', step.joining.on.map(pairText)),
        step.joining.time && `as of ${pairText(step.joining.time)}`,
        step.within && `within ${step.within.text}`,
      ];
    case 'diff':
      return ['diff', clause('on', step.diffing.on.map(pairText)), step.cells && 'cells'];
    case 'apply':
      return step.operator.words;
    default:
      return [step.op];
  }
}

/** What a guess found, beyond the type. */
function remarkOn({ type, guess }: Column): string {
  if (!guess) return '';
  const remarks = [
    type.kind === 'text' &&
      guess.most !== 'text' &&
      (guess.most === 'nothing'
        ? 'no value yet'
        : `${guess.cast === Cast.Text ? 'looks like ' : ''}${guess.most}`),
    guess.decimalMark === DecimalMark.Comma && 'decimal comma',
    guess.dayOrder && (guess.dayOrder === DayOrder.DayFirst ? 'dmy' : 'mdy'),
    guess.hasNullWords && takesNullWords(guess) && 'null words',
  ].filter(Boolean);
  return remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
}

/** What the step's files can leave unread for it. */
async function skippedFor(step: Bound): Promise<string | undefined> {
  if (step.op !== 'evaluate' || step.input.op !== 'read') return undefined;
  const skipped = await step.input.source.skipped?.(step.evaluation.conditions);
  return skipped && `(skips ${skipped})`;
}

async function linesOf(step: Bound): Promise<string[]> {
  const { columns, open } = step.schema;
  const listed = [
    ...columns.map(
      (column) => `${column.name}:${typeName(column.type)}${step.op === 'read' ? remarkOn(column) : ''}`,
    ),
    ...(open ? ['...'] : []),
  ];
  const line =
    `${[...wordsOf(step), await skippedFor(step)].flat().filter(Boolean).join(' ')}  [${listed.join(', ')}]`.replace(
      /\p{Cc}/gu,
      ' ',
    );
  return [
    ...('input' in step ? await linesOf(step.input) : []),
    ...('right' in step ? (await linesOf(step.right)).map((each) => `  ${each}`) : []),
    line,
  ];
}

/** The steps of a right side are indented. Three dots stand for members that only the rows will show. */
export async function explained(plan: Bound): Promise<string> {
  return `${(await linesOf(plan)).join('\n')}\n`;
}
