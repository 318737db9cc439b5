import { optionError, show, SpillwayError } from '../base/errors.js';
import { parseSize } from '../base/options.js';
import { jobError } from '../job/failures.js';
import { launch, type LaunchOptions, type Prepared, prepareJob } from '../job/launch.js';
import { ESCAPE_FLAG, INPUT_FLAGS, inputOptions, RESOURCE_FLAGS, resourceOptions } from './common-flags.js';
import type { Arguments, Command } from './flags.js';
import { monitored } from './reporting.js';
import { STREAMING_FLAGS, streamingJob } from './streaming.js';

/** How long timers and sockets that a job left open may keep the command alive. */
const LINGER_MS = 1000;

function pairsOf(args: Arguments, flag: string): Record<string, string> {
  return Object.fromEntries(
    args.all(flag).map((pair) => {
      const at = pair.indexOf('=');
      if (at < 1) throw optionError(`--${flag} must be NAME=VALUE, but is ${show(pair)}`);
      return [pair.slice(0, at), pair.slice(at + 1)];
    }),
  );
}

/** How to make the program, and the operands that are its inputs. */
function jobOf(args: Arguments): { prepare: () => Promise<Prepared>; inputs: string[] } {
  const streaming = streamingJob(args);
  if (streaming) return { prepare: async () => streaming, inputs: args.operands };
  const [path, ...inputs] = args.operands;
  if (path === undefined)
    throw optionError('a job is needed, as in spillway run job.mjs input.txt; see spillway run --help');
  return { prepare: () => prepareJob(path), inputs };
}

function optionsOf(args: Arguments, inputs: string[]): LaunchOptions {
  const { delimiter, header, encoding, maxRecord } = inputOptions(args);
  const splitSize = args.get('split-size');
  return {
    ...resourceOptions(args),
    threadsOptional: !args.has('parallel'),
    input: inputs.length > 0 ? inputs : undefined,
    output: args.only('output'),
    overwrite: args.has('overwrite'),
    partitions: args.integer('partitions', 1),
    totalOrder: args.has('total-order'),
    splitSize: splitSize === undefined ? undefined : parseSize('--split-size', splitSize),
    params: pairsOf(args, 'param'),
    inputOptions: { delimiter, header, encoding, maxRecord },
    outputOptions: { escapeFormulas: args.has('escape-formulas') || undefined },
  };
}

/** The job's code runs in this process. None of the ways in which it can end that may pass for success. */
async function supervised(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
  const job = new AbortController();
  const fail = (problem: string): SpillwayError => new SpillwayError('ERR_SPILLWAY_JOB', problem);
  const { exit } = process;
  process.on('uncaughtException', (cause) => job.abort(jobError('the job failed', cause)));
  process.once('beforeExit', () => job.abort(fail('the job waits for a promise that never settles')));
  process.exit = (code) => {
    job.abort(fail(`the job called process.exit(${code ?? ''}); to fail it, throw an error`));
    throw job.signal.reason;
  };
  try {
    await work(job.signal);
  } finally {
    process.exit = exit;
    setTimeout(() => process.exit(), LINGER_MS).unref();
  }
}

async function run(args: Arguments): Promise<void> {
  const { prepare, inputs } = jobOf(args);
  const options = optionsOf(args, inputs);
  await monitored(args, (monitor, beforeCommit) =>
    supervised((signal) => launch(prepare, { ...options, monitor, signal, beforeCommit })),
  );
}

export const command: Command = {
  usage: 'run JOB [OPTION]... [INPUT]...',
  about: `Runs a MapReduce job: a module whose default export is defineJob({ schema, map, reduce }).
Inputs are files, folders or standard input. Files that end in .gz are read as gzip. In a
folder, names that start with _ or . are skipped, so one job can read the output of another.`,
  flags: {
    Job: {
      param: { value: 'NAME=VALUE', help: 'for context.params; may be repeated' },
      partitions: { value: 'N', help: 'reduce tasks, and so part files (default 1)' },
      'total-order': { help: 'partition by sampled ranges, so that the parts in order are sorted' },
    },
    'Hadoop Streaming, in place of JOB': STREAMING_FLAGS,
    Output: {
      output: { short: 'o', value: 'DIR', help: 'write part files and _SUCCESS, all or nothing' },
      overwrite: { help: 'replace DIR once the job has succeeded; it may be an input' },
      ...ESCAPE_FLAG,
    },
    Input: {
      ...INPUT_FLAGS,
      format: { value: 'FORMAT', refusal: "a job names its own format, as in input: 'csv'" },
      'split-size': { value: 'SIZE', help: 'about how much one map task reads (default 16M)' },
    },
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway run word-count-job.mjs < book.txt',
    'spillway run word-count-job.mjs books/ -o counts --partitions 8 --total-order',
    'spillway run grep-job.mjs --param pattern=timeout --parallel 4 logs/',
    "spillway run --mapper 'python3 map.py' --reducer 'python3 reduce.py' books/ -o counts",
  ],
  run,
};
