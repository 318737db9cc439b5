// What a Streaming program finds in its environment: the "Configured Parameters" of Hadoop's MapReduce Tutorial.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { MapTask, ReduceTask } from '../../program/program.js';
import type { Params } from '../../streams/context.js';
import { ioError } from '../../base/errors.js';

const JOB_ID = 'mapreduce.job.id';
const SCRATCH = 'mapreduce.job.local.dir';

/** Makes a folder within $1, and removes it when its input ends, as that does however we end. */
const SCRATCH_KEEPER = `
trap '' PIPE
folder=$(mktemp -d "$1/spillway-XXXXXXXX") || exit
echo "$folder"
read -r _
rm -rf "$folder"
`;

/** Gives `work` the parameters that all tasks of one run share. The scratch folder is empty text if none can be made. */
export async function withJobParameters<T>(
  tmpDir: string | undefined,
  work: (params: Params) => Promise<T>,
): Promise<T> {
  const keeper = spawn('/bin/sh', ['-c', SCRATCH_KEEPER, 'sh', resolve(tmpDir ?? tmpdir())], {
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  await once(keeper, 'spawn').catch((cause: unknown) => Promise.reject(ioError('start /bin/sh', cause)));
  const closed = once(keeper, 'close');
  const lines = createInterface({ input: keeper.stdout });
  const { value: scratch = '' } = await lines[Symbol.asyncIterator]().next();
  try {
    return await work({
      [JOB_ID]: `job_local${Date.now()}_0001`,
      'mapreduce.job.jar': process.argv[1],
      [SCRATCH]: scratch,
    });
  } finally {
    keeper.stdin.destroy();
    await closed;
  }
}

function inputParameters({ origin, extent }: MapTask): Record<string, unknown> {
  const input = {
    file: origin.file,
    start: extent?.start ?? 0,
    ...(extent && { length: extent.end - extent.start }),
  };
  // Hadoop still gives their older names too.
  return Object.fromEntries(
    Object.entries(input).flatMap(([name, value]) => [
      [`mapreduce.map.input.${name}`, value],
      [`map.input.${name}`, value],
    ]),
  );
}

/** A name has `_` for all but its letters and digits. */
export function environment(task: MapTask | ReduceTask, reduces: number): NodeJS.ProcessEnv {
  const { params, folder } = task;
  const isMap = 'origin' in task;
  const number = isMap ? task.task : task.partition;
  const id = `${params[JOB_ID].replace(/^job_/, '')}_${isMap ? 'm' : 'r'}_${String(number).padStart(6, '0')}`;
  const configuration = {
    'mapreduce.job.reduces': reduces,
    'mapreduce.task.id': `task_${id}`,
    'mapreduce.task.attempt.id': `attempt_${id}_0`,
    // The manual has one spelling, and Hadoop itself the other.
    'mapreduce.task.is.map': isMap,
    'mapreduce.task.ismap': isMap,
    'mapreduce.task.partition': number,
    'mapreduce.task.output.dir': folder ?? params[SCRATCH],
    ...(isMap && inputParameters(task)),
    ...params,
  };
  const variables = Object.entries(configuration).map(([name, value]) => [
    name.replace(/\W/g, '_'),
    `${value}`,
  ]);
  // It also finds `mapper.py` in the working folder.
  const PATH = [process.env.PATH ?? '/usr/bin:/bin', '.'].join(delimiter);
  return { ...process.env, PATH, ...Object.fromEntries(variables) };
}
