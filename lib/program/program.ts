// A job as the runners see it: steps for each task, whatever language they are written in.

import type { Monitor } from '../base/monitor.js';
import type { Combiner } from '../engine/combiner.js';
import type { ResourceOptions, Workspace } from '../engine/workspace.js';
import type { WriteOptions } from '../formats/options.js';
import type { Format } from '../formats/registry.js';
import type { Span } from '../kernel/tasks.js';
import type { Partitioner } from '../keys/partitioner.js';
import type { Schema } from '../keys/schema.js';
import type { Flow, FrameBatch } from '../streams/batch.js';
import type { Origin, Params } from '../streams/context.js';
import type { Step } from '../streams/stage.js';
import type { JobInput } from './define.js';

/** What the steps of one task can use. A thread runs one task at a time. */
export interface TaskScope {
  monitor: Monitor;
  params: Params;
  /** This thread's share. */
  resources: ResourceOptions;
  output: Format;
  /** Where the run's parts are gathered, if that is a folder of this machine. */
  folder?: string | undefined;
}

/** What a map task reads. */
export interface MapWork {
  /** Counts the splits of a run from 0. */
  task: number;
  /** Which of the program's inputs it is a split of. */
  input: number;
}

export interface MapTask extends TaskScope, MapWork {
  /** Its bytes in its file, as that is stored. */
  extent?: Span | undefined;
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

export type ProgramInput = Omit<JobInput, 'map'>;

/** Each task gets new steps. A step fails its task by throwing, or at any time by aborting `next`. */
export interface Program {
  inputs: ProgramInput[];
  output: Format;
  /** Of the output: an extension with its dot, or nothing. */
  compression: string;
  outputOptions?: WriteOptions;
  /** Items of one split in. Out go unpartitioned batches or, without a `reduction`, items of the output. */
  map(task: MapTask, next: Step<unknown>): Step<unknown>;
  reduction?: Reduction;
}
