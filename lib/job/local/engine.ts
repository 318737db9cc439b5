// Runs a job on this machine.

import { isCompressed } from '../../io/compression.js';
import { openDestination } from '../destination.js';
import type { Engine } from '../engine.js';
import { type Input, listInputs } from '../inputs.js';
import { alignSchemas } from '../part-schemas.js';
import { outputCompressionOf, settingsOf } from '../settings.js';
import { splitsOf } from '../splits.js';
import { runOnThreads, threadsFor } from './parallel.js';
import { runHere } from './serial.js';

/** How many bytes will be read, if that is known. */
function sizeOf(inputs: Input[]): number | undefined {
  const sizes = inputs.map((input) => ('stream' in input || isCompressed(input.path) ? NaN : input.size));
  return sizes.reduce((total, size) => total + size, 0) || undefined;
}

export const runLocally: Engine = async (
  { program, recipe, path },
  options,
  { tally, run, spares, beforeCommit },
) => {
  const settings = settingsOf(program, options);
  // Before the inputs are listed, since it may put back a folder that is one of them.
  const { target, commit, release } = await openDestination(
    options,
    outputCompressionOf(program, settings),
    path,
    run,
  );
  try {
    const inputs = listInputs(program, options, run);
    const splits = splitsOf(inputs, program, settings, tally.monitor);
    const work = { program, settings, inputs, splits, target, tally, run };
    const threads = recipe ? threadsFor(work, options.threadsOptional ?? false) : 1;
    if (threads === 1) await spares.stop();
    tally.enter(program.reduction ? 'sort' : 'output', sizeOf(inputs));
    await (threads > 1 ? runOnThreads(work, recipe!, threads, spares) : runHere(work)).finally(() =>
      splits.return(undefined),
    );
    tally.enter();
    await alignSchemas(
      tally.monitor.counters,
      program,
      settings,
      'folder' in target ? target.folder : undefined,
    );
    await beforeCommit();
    await commit();
  } catch (error) {
    run.abort(error);
    throw error;
  } finally {
    release();
  }
};
