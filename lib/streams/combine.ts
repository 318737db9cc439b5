// A user's `combine` as the sort's combiner, and the step that makes its sums whole.

import { show, SpillwayError } from '../base/errors.js';
import { type Combiner, combinerOfValues } from '../engine/combiner.js';
import { FrameReader, FrameWriter } from '../kernel/frames.js';
import { NumberType } from '../kernel/protocol.js';
import { combinationOf, type Combine } from '../keys/combine.js';
import { isNumberOf } from '../keys/scalars.js';
import { type Flow, FrameBatch, keyOffset } from './batch.js';
import type { Step } from './stage.js';

function keyOf(flow: Flow, frame: FrameReader): unknown {
  return flow.schema.key.codec.read(frame.from(frame.keyStart + keyOffset(flow)));
}

/** `explain` gives the error to throw when a function has failed for a key. */
export function combinerOf(
  flow: Flow,
  combine: Combine,
  explain?: (cause: unknown, key: unknown) => unknown,
): Combiner {
  return combinerOfValues({
    ...combinationOf(flow.schema.value, combine),
    keyOf: (frame) => keyOf(flow, frame),
    explain: (cause, frame) => (explain ? explain(cause, keyOf(flow, frame)) : cause),
  });
}

/**
 * Follows the last merge, and gives each sum of integers its own type again. Only a whole sum can overflow, so
 * whether one does is the same at every budget.
 */
export function narrowing(combiner: Combiner | undefined, next: Step<FrameBatch>): Step<FrameBatch> {
  const { emitted, partial, inKernel } = combiner?.values ?? {};
  if (!emitted || !partial || !inKernel || emitted === partial) return next;
  const isLong = inKernel.type === NumberType.Int64;
  return {
    push({ flow, frames, length }) {
      const out = new FrameWriter(frames.length);
      for (const frame = new FrameReader(frames); frame.next(); out.endFrame()) {
        const sum = partial.read(frame.from(frame.valueStart));
        const value = isLong ? sum : Number(sum);
        if (!isNumberOf(inKernel.type, value)) {
          const problem = `the sum for the key ${show(keyOf(flow, frame))} is ${sum}, which overflows ${flow.schema.value.name}`;
          const advice = isLong ? 'make the value a t.float64, which rounds' : 'make the value a t.int64';
          throw new SpillwayError('ERR_SPILLWAY_TYPE', problem, { advice });
        }
        out.beginValueAfter(frame);
        emitted.write(value, out);
      }
      return next.push(new FrameBatch(flow, out.written(), length));
    },
    end: () => next.end(),
    abort: (reason) => next.abort(reason),
  };
}
