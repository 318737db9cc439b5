// A job that is written in JavaScript, as a program for the runners: its hooks, map, combiner and reduce.
// Errors of the user's code name the record or the key.

import { types } from 'node:util';
import { after, awaitedLater, eventLoopSharer, isThenable, type Wait } from '../base/async.js';
import { show, usageError } from '../base/errors.js';
import { FrameWriter } from '../kernel/frames.js';
import { writeRecord } from '../keys/schema.js';
import type { FrameBatch } from '../streams/batch.js';
import { lateEmitError } from '../streams/collector.js';
import { combinerOf } from '../streams/combine.js';
import { counterOf, mapContext, type Origin } from '../streams/context.js';
import { type Mapper, mapStep } from '../streams/map.js';
import { type FoldReducer, type GeneratorReducer, reduceStep } from '../streams/reduce.js';
import type { Step } from '../streams/stage.js';
import { stringifyJson } from '../types/json.js';
import { type AnyJob, inputsOf, type JobInput, outputOf, type TaskContext } from './define.js';
import { jobError } from './errors.js';
import type { MapTask, Program, ReduceTask } from './program.js';
import { keptOpen } from './steps.js';

/** Calls `hook` once, with a context whose `emit` leads to the step after the task's own. */
type HookRunner = (hook: (context: TaskContext) => Promise<void>) => Promise<void>;

function withHooks<In, Out>(
  job: AnyJob,
  runHook: HookRunner,
  create: (next: Step<Out>) => Step<In>,
  next: Step<Out>,
): Step<In> {
  if (!job.setup && !job.cleanup) return create(next);
  const body = create(keptOpen(next));
  let setUp: Promise<void> | undefined;
  /** Set for as long as a cleanup is owed. */
  let owed: TaskContext | undefined;

  const call = (name: 'setup' | 'cleanup'): Promise<void> =>
    runHook(async (context) => {
      owed = undefined;
      try {
        await job[name]?.(context);
      } catch (cause) {
        const what = context.phase === 'map' ? name : `${name} of partition ${context.partition}`;
        throw jobError(`${what} failed`, cause, { file: context.file } satisfies Origin);
      }
      if (name === 'setup') owed = context;
    });
  const ready = (): Wait => (owed ? undefined : (setUp ??= call('setup')));

  return {
    push: (chunk) => (owed ? body.push(chunk) : after(ready(), () => body.push(chunk))),
    async end() {
      await ready();
      await body.end();
      await call('cleanup');
      await next.end();
    },
    abort(reason) {
      const context = owed;
      owed = undefined;
      body.abort(reason);
      // The task has failed already, so what cleanup emits or throws no longer matters.
      if (context) void awaitedLater((async () => job.cleanup?.({ ...context, emit() {} }))());
    },
  };
}

type AnyMapper = Mapper<unknown, unknown, unknown>;

function guardedMap({ map }: JobInput, { origin }: MapTask): AnyMapper {
  const fail = (cause: unknown): never => {
    throw jobError('map failed', cause, origin);
  };
  return (item, emit, context) => {
    try {
      const result = map(item, emit, context);
      return isThenable(result) ? result.then(undefined, fail) : undefined;
    } catch (cause) {
      return fail(cause);
    }
  };
}

function textOf(value: unknown): Uint8Array {
  if (types.isUint8Array(value)) return value;
  return Buffer.from(typeof value === 'object' ? stringifyJson(value) : String(value));
}

/** A key with a value is written as Hadoop's text output does, or else as an object. */
function pairOf({ output }: MapTask, key: unknown, value: unknown): unknown {
  return output === 'lines' ? Buffer.concat([textOf(key), Buffer.from('\t'), textOf(value)]) : { key, value };
}

/** For a map-only job. Items are formatted as they are emitted, so the mapper may reuse its objects. */
function directStep(job: AnyJob, mapper: AnyMapper, task: MapTask, next: Step<unknown>): Step<unknown> {
  const { monitor, params, origin } = task;
  const checked = new FrameWriter();
  let open = false;
  let written: Wait;

  function emit(key: unknown, value: unknown): void {
    if (!open) throw lateEmitError();
    if (job.schema) writeRecord(job.schema, key, value, checked);
    checked.length = 0;
    const item = value === undefined ? key : pairOf(task, key, value);
    if (item === undefined || item === null)
      throw usageError(`cannot emit ${show(item)}; wrap it in an object`);
    monitor.counters.mapOut++;
    written = next.push(item) ?? written;
  }

  function drain(): Wait {
    const wait = written;
    written = undefined;
    return wait;
  }

  function finishItem(): Wait {
    open = false;
    return drain();
  }

  const context = mapContext(monitor, params, origin, drain);
  return {
    push(item) {
      monitor.counters.mapIn++;
      open = true;
      const result = mapper(item, emit, context);
      return isThenable(result) ? Promise.resolve(result).then(finishItem) : finishItem();
    },
    end: () => next.end(),
    abort: (reason) => next.abort(reason),
  };
}

function userMapStep(job: AnyJob, task: MapTask, next: Step<unknown>): Step<unknown> {
  const stepOf = (mapper: AnyMapper, to: Step<unknown>): Step<unknown> =>
    job.reduce
      ? mapStep(job.schema!, mapper, { ...task, combinesIn: job.combine && task.space }, to)
      : directStep(job, mapper, task, to);

  // A hook is mapped as if it were an item, which gives it the same emit.
  const runHook: HookRunner = async (hook) => {
    const step = stepOf(
      (_, emit, context) => hook({ ...context, line: undefined, phase: 'map', emit }),
      keptOpen(next),
    );
    task.monitor.counters.mapIn--;
    await step.push(undefined);
    await step.end();
  };
  return withHooks(job, runHook, (to) => stepOf(guardedMap(inputsOf(job)[task.input], task), to), next);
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
  const share = eventLoopSharer();
  let abortedFromOutside = false;
  // A reduce step reports whatever its reducer throws by aborting the step after it.
  const step = reduceStep(job.schema!, tracked(job.reduce!, current), task, {
    // A reducer may be slow, and signals must not wait for the end of its batch.
    push: (output) => next.push(output) ?? share(),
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

function userReduceStep(job: AnyJob, task: ReduceTask, next: Step<unknown>): Step<FrameBatch> {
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

/** The steps that call a job's own functions. */
export function userProgram(job: AnyJob): Program {
  const { format: output, compression } = outputOf(job);
  return {
    inputs: inputsOf(job),
    output,
    compression,
    outputOptions: job.outputOptions,
    map: (task, next) => userMapStep(job, task, next),
    reduction: job.reduce && {
      schema: job.schema!,
      partitioner: job.partitioner,
      combiner:
        job.combine &&
        ((flow) =>
          combinerOf(flow, job.combine!, (cause, key) =>
            jobError(`combine failed for the key ${show(key)}`, cause),
          )),
      reduce: (task, next) => userReduceStep(job, task, next),
    },
  };
}
