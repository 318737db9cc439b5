// The map task of a job that is written in JavaScript.

import { types } from 'node:util';
import { isThenable, type Wait } from '../base/async.js';
import { show, usageError } from '../base/errors.js';
import { stringifyJson } from '../formats/json/values.js';
import { FrameWriter } from '../kernel/frames.js';
import { writeRecord } from '../keys/schema.js';
import { mapContext } from '../streams/context.js';
import { type Mapper, mapStep } from '../streams/map.js';
import type { Step } from '../streams/stage.js';
import type { AnyJob } from './define.js';
import { jobError } from './failures.js';
import { type HookRunner, withHooks } from './hooks.js';
import type { MapTask } from './program.js';
import { keptOpen } from './steps.js';

type AnyMapper = Mapper<unknown, unknown, unknown>;

function guardedMap(job: AnyJob, { origin }: MapTask): AnyMapper {
  const fail = (cause: unknown): never => {
    throw jobError('map failed', cause, origin);
  };
  return (item, emit, context) => {
    try {
      const result = job.map(item, emit, context);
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
    if (!open) throw usageError('emit was called after the mapper had finished; return or await its promise');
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

export function userMapStep(job: AnyJob, task: MapTask, next: Step<unknown>): Step<unknown> {
  const stepOf = (mapper: AnyMapper, to: Step<unknown>): Step<unknown> =>
    job.reduce ? mapStep(job.schema!, mapper, task, to) : directStep(job, mapper, task, to);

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
  return withHooks(job, runHook, (to) => stepOf(guardedMap(job, task), to), next);
}
