import type { Input } from '../inputs.js';
import type { Target } from '../parts.js';
import type { Program } from '../program.js';
import type { Tally } from '../reports.js';
import type { Settings } from '../settings.js';
import type { Split } from '../splits.js';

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
