// What a kernel thread runs for a batch of pure expressions. It binds them as the calling thread did.

import { deserialize } from 'node:v8';
import { CellReader, FrameWriter } from '../kernel/frames.js';
import { Kernel } from '../kernel/kernel.js';
import { sizeOf, type Span } from '../kernel/tasks.js';
import type { Kept } from '../operators/filter/batches.js';
import { type CopyPlan, RowCopier } from '../operators/filter/copier.js';
import type { Column } from '../types/schema.js';
import { ValueReader } from '../types/single-value.js';
import { loadJsonParser } from '../types/json.js';
import { Evaluator } from './evaluator.js';
import type { Expression } from './expression.js';
import type { Surroundings } from './scope.js';

export interface Setup {
  /** They have been checked, so none fails. */
  expressions: (Omit<Expression, 'fail'> & { fail: undefined })[];
  surroundings: Surroundings;
}

export interface Request {
  /** A serialized `Setup`, which stays in its place for as long as the thread lives. */
  setup: Span;
  /** What is known by now of each column that is read. */
  guesses: Pick<Column, 'guess' | 'parsing'>[];
  frames: Span;
  plan: CopyPlan;
  room: Span;
}

/** By the address of their setup. */
const evaluators = new Map<number, Evaluator>();
let reader: ValueReader | undefined;

function evaluatorOf(serialized: Buffer): Evaluator {
  const { expressions, surroundings } = deserialize(Buffer.from(serialized)) as Setup;
  // The shared kernel hands out its memory only on the calling thread.
  reader ??= new ValueReader(new Kernel(1, false, 0));
  return new Evaluator(reader, expressions as unknown as Expression[], surroundings);
}

function typesOf({ sources }: CopyPlan): string {
  return sources.map((source) => source.kind === 'assigned' && source.field.column.type.kind).join();
}

export async function answer(
  request: Request,
  { buffer }: WebAssembly.Memory,
): Promise<[Kept, ArrayBuffer[]]> {
  const { setup, guesses, frames, plan, room } = request;
  await loadJsonParser();
  const slice = (span: Span): Buffer => Buffer.from(buffer, span.start, sizeOf(span));
  const frame = new CellReader(slice(frames)).cuttingText();
  const out = new FrameWriter(slice(room));
  const types = typesOf(plan);
  let stop = frames.end;
  try {
    if (!evaluators.has(setup.start)) evaluators.set(setup.start, evaluatorOf(slice(setup)));
    const evaluator = evaluators.get(setup.start)!;
    evaluator.scope.read.forEach((column, i) => Object.assign(column, guesses[i]));
    const { keep } = new RowCopier(plan, evaluator.assigned, frame.bytes, out);
    while (frame.next()) if (evaluator.admits(frame)) keep(frame.start);
  } catch {
    // The calling thread meets the same failure, and reports it.
    stop = frames.start + frame.start;
  }
  // A Date has given a column its type, which only the calling thread can note.
  if (typesOf(plan) !== types) return [{ frames: { ...room, end: room.start }, stop: frames.start }, []];
  if (out.bytes.buffer === buffer) return [{ frames: { ...room, end: room.start + out.length }, stop }, []];
  const own = new Uint8Array(out.written());
  return [{ frames: own, stop }, [own.buffer]];
}
