// Which plans can have cursors, and what a cursor knows them by.

import { type Message, message, option } from '../base/errors.js';
import { shortHash } from '../base/system.js';
import { type KeySpec, typeWordOf } from '../keys/key-spec.js';
import { type Plan, type Resume, stepsOf } from './nodes.js';

/** The options that decide where records begin and end, or what their values are. Types may be named later. */
const READ_OPTIONS =
  'format delimiter header encoding quote backslash comment skip records keepRepeatedHeader union parse withFile'.split(
    ' ',
  );
const KEY_OPTIONS = 'dateFormat decimal tz locale nulls'.split(' ');

function given(options: object, names: string[]): string[] {
  return names.flatMap((name) => {
    const value = (options as Record<string, unknown>)[name];
    return value === undefined ? [] : `${name}=${String(value)}`;
  });
}

function keyWords(key: KeySpec): unknown[] {
  return [key.name, typeWordOf(key) ?? '', key.descending, key.nullsFirst];
}

/** Cursors store a hash of these words, so they are the user's own, and must never change. Callbacks have none. */
function wordsOf(step: Plan): unknown[] {
  switch (step.op) {
    case 'read':
      return given(step.options, [...READ_OPTIONS, ...KEY_OPTIONS]);
    case 'set':
      return step.names;
    case 'rename':
      return [...step.names];
    case 'project':
      return step.selected.map(({ field, alias = field }) => [field, alias]);
    case 'limit':
      return [step.count];
    case 'sort':
      return [
        step.per.map(keyWords),
        step.by.map(keyWords),
        !!step.whole?.descending,
        given(step, ['unique', 'keep', 'limit', 'shuffle', 'seed']),
      ];
    case 'group':
    case 'fold':
      return [
        step.by.map(keyWords),
        step.aggregates.map(({ verb, field, alias }) => [verb, field && keyWords(field), alias]),
      ];
    case 'groups':
      return [step.by.map(keyWords), step.orderBy.map(keyWords)];
    case 'join':
      return [
        step.on.flat().map(keyWords),
        step.time?.map(keyWords),
        step.how,
        !!step.keepOrder,
        ...(step.within ? [step.within.text] : []),
      ];
    case 'diff':
      return [...step.on.flat().map(keyWords), ...given(step, ['cells'])];
    case 'apply':
      return step.operator.words;
    default:
      return [];
  }
}

function signatureOf(steps: Plan[]): string {
  const words = steps.map((step) => [
    step.op,
    wordsOf(step),
    'input' in step && 'options' in step ? given(step.options, KEY_OPTIONS) : [],
  ]);
  return shortHash([JSON.stringify(words)]);
}

export const NEEDS_FILES = 'only files can be read again; save the rows to a file first';

function obstacleIn(step: Plan): Message | undefined {
  if (step.op === 'values') return NEEDS_FILES;
  if (step.op === 'branch')
    return 'the branches of a tee end at different rows; give the load a chain of its own';
  if (step.op === 'sort' && step.shuffle && step.seed === undefined)
    return message`a shuffle gives another order each time; give it ${option('seed')}`;
  if (!('concurrency' in step) || step.concurrency === 1) return undefined;
  if (step.op === 'forEach')
    return 'calls that overlap may finish in any order; leave out the concurrency of forEach, and give it to a map';
  return step.ordered
    ? undefined
    : message`rows pass one another under ${option('ordered', false)}; leave that out`;
}

/** The plan with a step that leaves out the rows up to the cursor. It comes before the steps that only shape an output. */
export function resumed(plan: Plan, start: Pick<Resume, 'after' | 'rejects'>): Plan {
  if (plan.op === 'split' || plan.op === 'cast') return { ...plan, input: resumed(plan.input, start) };
  const steps = stepsOf(plan);
  return {
    op: 'resume',
    input: plan,
    ...start,
    signature: signatureOf(steps.filter(({ op }) => op !== 'forEach')),
    obstacle: steps.map(obstacleIn).find(Boolean),
  };
}
