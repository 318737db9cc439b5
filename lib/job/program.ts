// A job as the runners see it: steps for each task, whatever language they are written in.

import type { Monitor } from '../base/monitor.js';
import type { Combiner } from '../engine/combiner.js';
import type { ResourceOptions, Workspace } from '../engine/workspace.js';
import type { ReadOptions, WriteOptions } from '../formats/item-format.js';
import type { Format } from '../formats/items.js';
import type { Partitioner } from '../keys/partitioner.js';
import type { Schema } from '../keys/schema.js';
import type { Flow, FrameBatch } from '../streams/batch.js';
import type { Origin, Params } from '../streams/context.js';
import type { Step } from '../streams/stage.js';

/** What the steps of one task can use. A thread runs one task at a time. */
export interface TaskScope {
  monitor: Monitor;
  params: Params;
  /** This thread's share. */
  resources: ResourceOptions;
  output: Format;
}

export interface MapTask extends TaskScope {
  /** Is kept at the item that is being pushed. */
  origin: Origin;
  /** It lasts as long as the task. */
  space: Workspace;
}

export interface ReduceTask extends TaskScope {
  partition: number;
}

/** All that follows the map. */
export interface Reduction {
  schema: Schema;
  partitioner?: Partitioner;
  combiner?: ((flow: Flow) => Combiner) | undefined;
  /** Merged batches of one partition in, items of the output out. An empty partition has no batch. */
  reduce(task: ReduceTask, next: Step<unknown>): Step<FrameBatch>;
}

/** Each task gets new steps. A step fails its task by throwing, or at any time by aborting `next`. */
export interface Program {
  input: Format;
  inputOptions?: ReadOptions;
  output: Format;
  outputOptions?: WriteOptions;
  /** Items of one split in. Out go unpartitioned batches or, without a `reduction`, items of the output. */
  map(task: MapTask, next: Step<unknown>): Step<unknown>;
  reduction?: Reduction;
}

/** How any thread can make a program: the module at the URL `maker` exports `makeProgram(spec)`. */
export interface Recipe {
  maker: string;
  /** It must survive structuredClone. */
  spec: unknown;
}

export async function programOf({ maker, spec }: Recipe): Promise<Program> {
  const { makeProgram } = (await import(maker)) as { makeProgram(spec: unknown): Promise<Program> | Program };
  return makeProgram(spec);
}
