// What a Parquet thread can be asked. Buffers go back and forth, so that no garbage is made for each row group.

import { type ErrorCode, type ErrorFacts, SpillwayError } from '../../base/errors.js';
import { FrameWriter } from '../../kernel/frames.js';
import type { Answer } from '../../kernel/worker.js';
import { type DecodeTask, GroupDecoder } from './decode.js';
import { type EncodedGroup, encodeGroup, type EncodeTask, type InvalidCell } from './encode.js';
import { loadReader, loadWriter } from './library.js';

export interface DecodeRequest {
  /** Tells the row groups apart that are open at once. */
  id: number;
  /** Is given for the first rows of a group. */
  task?: DecodeTask;
  room: Uint8Array;
  batchSize: number;
}

export interface DecodedRows {
  room: Uint8Array;
  batches: { end: number; rows: number }[];
  isLast: boolean;
}

export interface Encoded {
  frames: Uint8Array;
  group: EncodedGroup | InvalidCell;
}

/** A result, and the buffers that move with it. */
type Moving<Result> = Promise<[Result, Uint8Array[]]>;

export class Tasks {
  readonly #decoders = new Map<number, GroupDecoder>();

  async decode({ id, task, room, batchSize }: DecodeRequest): Moving<DecodedRows> {
    await loadReader();
    if (task) this.#decoders.set(id, new GroupDecoder(task));
    const decoder = this.#decoders.get(id)!;
    const out = new FrameWriter(Buffer.from(room.buffer));
    const batches: DecodedRows['batches'] = [];
    do {
      out.count = 0;
      decoder.fill(out, out.length + batchSize);
      batches.push({ end: out.length, rows: out.count });
    } while (!decoder.isDone && out.length + 2 * batchSize <= room.length);
    if (decoder.isDone) this.#decoders.delete(id);
    return [{ room: out.bytes, batches, isLast: decoder.isDone }, [out.bytes]];
  }

  /** Drops a row group that was left unfinished. */
  async drop(id: number): Moving<void> {
    this.#decoders.delete(id);
    return [undefined, []];
  }

  async encode(task: EncodeTask): Moving<Encoded> {
    await loadWriter();
    const group = encodeGroup(task);
    return [{ frames: task.frames, group }, 'bytes' in group ? [task.frames, group.bytes] : [task.frames]];
  }
}

export type TaskName = keyof Tasks;
export type RequestOf<Name extends TaskName> = Parameters<Tasks[Name]>[0];
export type ResultOf<Name extends TaskName> = Awaited<ReturnType<Tasks[Name]>>[0];

export interface Reply {
  result?: unknown;
  failure?: ErrorFacts & { code: ErrorCode };
}

const ofThread = new Tasks();

export const answer: Answer = async ([name, request]: [TaskName, never]) => {
  try {
    const [result, moved] = await ofThread[name](request);
    return [{ result }, moved.map(({ buffer }) => buffer as ArrayBuffer)];
  } catch (error) {
    if (!(error instanceof SpillwayError)) throw error;
    return [{ failure: { code: error.code, ...error.facts } } satisfies Reply, []];
  }
};
