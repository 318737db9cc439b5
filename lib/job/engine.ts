// What the engines, local and Spark, are given to run a job.

import type { Input } from './inputs.js';
import type { Spares } from './local/spares.js';
import type { Target } from './parts.js';
import type { Program } from '../program/program.js';
import type { Tally } from './reports.js';
import type { RunJobOptions, Settings } from './settings.js';
import type { Split } from './splits.js';
import type { StreamingJob } from './streaming/program.js';

/** How any thread can make a program: from the path of a job's module, or from Streaming's commands. */
export type Recipe = { module: string } | { streaming: StreamingJob };

export interface Prepared {
  program: Program;
  /** Without one, tasks cannot leave this thread. */
  recipe?: Recipe;
  /** The job's file. */
  path?: string;
}

export interface LaunchOptions extends RunJobOptions {
  /** `parallel` is only an offer, for input that is large enough to gain from it. */
  threadsOptional?: boolean;
  beforeCommit?: Launch['beforeCommit'];
  onSparkLog?: (line: string) => void;
}

/** What an engine is given besides the job. */
export interface Launch {
  tally: Tally;
  /** Aborting it fails the run. */
  run: AbortController;
  spares: Spares;
  /** The last thing that may fail the run. */
  beforeCommit(): Promise<void>;
}

/** Runs the job and commits its output. However that ends, it has released all that it held. */
export type Engine = (prepared: Prepared, options: LaunchOptions, launch: Launch) => Promise<void>;

/** A run on this machine, ready to start. */
export interface Work {
  program: Program;
  settings: Settings;
  inputs: Input[];
  splits: AsyncGenerator<Split>;
  target: Target;
  tally: Tally;
  /** Aborting it fails the run. */
  run: AbortController;
}
