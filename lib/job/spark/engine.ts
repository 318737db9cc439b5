// Runs a job on Spark.

import { pathToFileURL } from 'node:url';
import { OutputFolder } from '../../io/output-folder.js';
import type { Engine } from '../engine.js';
import { alignSchemas } from '../part-schemas.js';
import { runDriver } from './driver.js';
import { compileDriver } from './installation.js';
import { locationOf, plannedInputs, submissionOf } from './submission.js';

export const runOnSpark: Engine = async (prepared, options, { tally, run, beforeCommit }) => {
  const { overwrite = false, onSparkLog } = options;
  const submission = await submissionOf(prepared, options);
  const location = locationOf('output', options.output);
  const local =
    'path' in location ? await OutputFolder.open(location.path, overwrite, [prepared.path]) : undefined;
  try {
    const inputs = plannedInputs(prepared.program, submission.settings, options);
    const output =
      'uri' in location
        ? { uri: location.uri, overwrite }
        : { staging: pathToFileURL(local!.folder.path).href };
    await compileDriver(submission.submit, submission.jar, run.signal);
    tally.enter('sort', inputs.reduce((total, input) => total + (input.size ?? NaN), 0) || undefined);
    const align = (): Promise<void> =>
      alignSchemas(tally.monitor.counters, prepared.program, submission.settings, local?.folder);
    // The driver commits a folder at a URI itself.
    const check = (): Promise<void> => (local ? beforeCommit() : align().then(beforeCommit));
    await runDriver(
      submission,
      { ...submission.plan, inputs, output },
      { tally, run, beforeCommit: check, onLog: onSparkLog },
    );
    tally.enter();
    if (local) await align();
    if (local) run.signal.throwIfAborted();
    local?.commit();
  } finally {
    local?.release();
  }
};
