import type { AnyJob } from './define.js';
import type { Program } from './program.js';
import { userMapStep } from './user-map.js';
import { userCombiner, userReduceStep } from './user-reduce.js';

/** The steps that call a job's own functions. */
export function userProgram(job: AnyJob): Program {
  const { input = 'lines', output = 'lines', inputOptions, outputOptions } = job;
  return {
    input,
    inputOptions,
    output,
    outputOptions,
    map: (task, next) => userMapStep(job, task, next),
    reduction: job.reduce && {
      schema: job.schema!,
      partitioner: job.partitioner,
      combiner: (keyOffset) => userCombiner(job, keyOffset),
      reduce: (task, next) => userReduceStep(job, task, next),
    },
  };
}
