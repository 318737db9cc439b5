// The combiner and the reduce task of a job that is written in JavaScript. Their errors name the key.

import { shareEventLoop, type Wait } from '../base/async.js';
import { show, usageError } from '../base/errors.js';
import type { Combiner } from '../engine/combiner.js';
import type { FrameReader } from '../kernel/frames.js';
import type { FrameBatch } from '../streams/batch.js';
import { counterOf } from '../streams/context.js';
import { type FoldReducer, type GeneratorReducer, reduceStep } from '../streams/reduce.js';
import { combinerOf } from '../streams/spill-sort.js';
import type { Step } from '../streams/stage.js';
import type { AnyJob } from './define.js';
import { jobError } from './failures.js';
import { type HookRunner, withHooks } from './hooks.js';
import type { ReduceTask } from './program.js';

/** A frame's key starts after `keyOffset` bytes. */
export function userCombiner({ schema, combine }: AnyJob, keyOffset: number): Combiner | undefined {
  if (!combine) return undefined;
  const combiner = combinerOf(schema!.value.codec, combine);
  const keyOf = (frame: FrameReader): unknown =>
    schema!.key.codec.read(frame.from(frame.keyStart + keyOffset));
  return {
    ...combiner,
    createFold() {
      const fold = combiner.createFold!();
      return {
        ...fold,
        add(slot, frame) {
          try {
            fold.add(slot, frame);
          } catch (cause) {
            throw jobError(`combine failed for the key ${show(keyOf(frame))}`, cause);
          }
        },
      };
    },
  };
}

type Fold = FoldReducer<unknown, unknown, unknown, unknown>;
type Generator = GeneratorReducer<unknown, unknown, unknown>;

/** Keeps `current.key` at the group that is being reduced. */
function tracked(reducer: Fold | Generator, current: { key?: unknown }): Fold | Generator {
  if (typeof reducer === 'function')
    return (key, values, context) => reducer((current.key = key), values, context);
  return {
    init: (key, context) => reducer.init((current.key = key), context),
    step: reducer.step.bind(reducer),
    finish: reducer.finish.bind(reducer),
  };
}

function guardedReduceStep(job: AnyJob, task: ReduceTask, next: Step<unknown>): Step<FrameBatch> {
  const current: { key?: unknown } = {};
  let abortedFromOutside = false;
  // A reduce step reports whatever its reducer throws by aborting the step after it.
  const step = reduceStep(job.schema!, tracked(job.reduce!, current), task, {
    // A reducer may be slow, and signals must not wait for the end of its batch.
    push: (output) => next.push(output) ?? shareEventLoop(),
    end: () => next.end(),
    abort(reason) {
      const isOwn = !abortedFromOutside && 'key' in current;
      next.abort(isOwn ? jobError(`reduce failed for the key ${show(current.key)}`, reason) : reason);
    },
  });
  return {
    ...step,
    abort(reason) {
      abortedFromOutside = true;
      step.abort(reason);
    },
  };
}

export function userReduceStep(job: AnyJob, task: ReduceTask, next: Step<unknown>): Step<FrameBatch> {
  const { monitor, params, partition } = task;
  const runHook: HookRunner = async (hook) => {
    let open = true;
    let written: Wait = undefined;
    function emit(output: unknown): void {
      if (!open) throw usageError('emit was called after setup or cleanup had finished');
      if (output === undefined || output === null)
        throw usageError(`cannot emit ${show(output)}; wrap it in an object`);
      monitor.counters.reduceOut++;
      written = next.push(output) ?? written;
    }
    await hook({
      params,
      partition,
      file: undefined,
      line: undefined,
      count: counterOf(monitor),
      phase: 'reduce',
      emit,
    });
    open = false;
    await written;
  };
  return withHooks(job, runHook, (to) => guardedReduceStep(job, task, to), next);
}
