import { isMainThread } from 'node:worker_threads';
import { optionError, show } from '../base/errors.js';
import { parseSize } from '../base/options.js';
import type { WriteOptions } from '../formats/options.js';
import { OUTPUT_FORMATS } from '../formats/registry.js';
import { parseFileFormat } from '../io/compression.js';
import { openOutput } from '../io/file-output.js';
import type { LaunchOptions } from '../job/engine.js';
import { supervised } from '../job/failures.js';
import { type ExpressionFlag, parseExpression } from '../expressions/expression.js';
import { launch, type Prepare, prepareJob } from '../job/launch.js';
import { affordableThreads } from '../job/local/spares.js';
import { withJobParameters } from '../job/streaming/environment.js';
import type { Params } from '../streams/context.js';
import {
  csvOutputOptions,
  compressionOption,
  CONVERSION_FLAGS,
  CSV_OUTPUT_FLAGS,
  EXPRESSION_FLAGS,
  formatOption,
  INPUT_FLAGS,
  inputOptions,
  RESOURCE_FLAGS,
  resourceOptions,
  selectedColumns,
  NOTATION_FLAGS,
} from './common-flags.js';
import type { Arguments, Flag, Usage } from './flags.js';
import { monitored } from './reporting.js';
import { STREAMING_FLAGS, streamingJob } from './streaming.js';
import { say } from './terminal.js';

function pairsOf(args: Arguments, flag: string): Record<string, string> {
  return Object.fromEntries(
    args.all(flag).map((pair) => {
      const at = pair.indexOf('=');
      if (at < 1) throw optionError(`--${flag} must be NAME=VALUE, but is ${show(pair)}`);
      return [pair.slice(0, at), pair.slice(at + 1)];
    }),
  );
}

function toOf(args: Arguments): LaunchOptions['to'] {
  return args.has('to') ? parseFileFormat('to', formatOption(args, 'to'), OUTPUT_FORMATS) : undefined;
}

/** How to make the program, and the operands that are its inputs. */
function jobOf(args: Arguments): { prepare: Prepare; inputs: string[]; isStreaming?: true } {
  const streaming = streamingJob(args);
  if (streaming && (toOf(args)?.format || args.has('select')))
    throw optionError(
      'a Streaming program writes lines, which have no columns; pipe them to spillway cat --format tsv',
    );
  if (streaming) return { prepare: async () => streaming, inputs: args.operands, isStreaming: true };
  const [path, ...inputs] = args.operands;
  if (path === undefined)
    throw optionError('a job is needed, as in spillway run job.mjs input.txt; see spillway run --help');
  return { prepare: (found) => prepareJob(path, found), inputs };
}

function optionsOf(args: Arguments, inputs: string[]): LaunchOptions {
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
    engine: args.only('engine') as LaunchOptions['engine'],
    master: args.only('master'),
    conf: args.has('conf') ? pairsOf(args, 'conf') : undefined,
    onSparkLog: args.has('verbose') ? say : undefined,
    inputOptions: inputOptions(args),
    outputOptions: {
      ...csvOutputOptions(args),
      select: args.list('select'),
      compression: compressionOption(args),
    } as WriteOptions,
    to: toOf(args),
  };
}

async function dryRun(prepare: Prepare, options: LaunchOptions): Promise<void> {
  if (options.engine !== 'spark')
    throw optionError('--dry-run shows what Spark would be given; add --engine spark');
  const { describeSubmission } = await import('../job/spark/submission.js');
  const description = await describeSubmission(await prepare(), options);
  await (await openOutput()).write(Buffer.from(description));
}

async function run(args: Arguments): Promise<number | void> {
  const { prepare, inputs, isStreaming } = jobOf(args);
  const expressions = args.flags.flatMap(([flag, text]): ExpressionFlag | [] =>
    flag === 'where' || flag === 'set' ? { flag, text } : [],
  );
  for (const expression of expressions) await parseExpression(expression);
  selectedColumns(args);
  const options = { ...optionsOf(args, inputs), expressions };
  if (args.has('dry-run')) return dryRun(prepare, options);
  const staged = [...args.all('output'), ...args.all('rejects')];
  const runsUserCode = options.engine !== 'spark' && !isStreaming;
  if (isMainThread && runsUserCode && staged.length > 0 && affordableThreads() >= 1)
    return (await import('./relaunch.js')).runOnWorker(['run', ...args.argv], staged);
  const start = (usual: Params): Promise<void> =>
    monitored(args, async (monitor, beforeCommit) => {
      const params = { ...usual, ...options.params };
      await supervised(({ signal }) =>
        launch(prepare, { ...options, params, monitor, signal, beforeCommit }),
      );
    });
  await (isStreaming ? withJobParameters(options.tmpDir, start) : start({}));
}

function ofPlansOnly(...names: string[]): Record<string, Flag> {
  return Object.fromEntries(
    names.map((name) => [name, { refusal: 'do that in the job, or pipe through spillway cat' }]),
  );
}

export const command: Usage & { run: typeof run } = {
  usage: 'run JOB [OPTION]... [INPUT]...',
  about: `Runs a MapReduce job: a module whose default export is defineJob({ schema, map, reduce }).
Inputs are files, folders or standard input. Those that end in .gz, .zst, .br or .deflate are
decompressed. In a folder, names that start with _ or . are skipped, so one job can read the output of another.
For a job with several inputs, each INPUT is NAME=PATH. --to may name a compression, as in csv.gz or gz.`,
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
      ...CONVERSION_FLAGS,
      select: { ...CONVERSION_FLAGS.select, help: 'pick, order and rename the columns' },
      ...ofPlansOnly('drop', 'rename'),
      ...CSV_OUTPUT_FLAGS,
    },
    'Expressions, on each record that is read': { ...EXPRESSION_FLAGS, ...ofPlansOnly('explode', 'flatten') },
    Input: {
      ...INPUT_FLAGS,
      ...NOTATION_FLAGS,
      ...ofPlansOnly('parse', 'with-file'),
      format: { value: 'FORMAT', refusal: "a job names its own format, as in input: 'csv'" },
      'split-size': { value: 'SIZE', help: 'about how much one map task reads (default 16M)' },
    },
    Spark: {
      engine: { value: 'local|spark', help: 'where to run; Spark is found by SPARK_HOME or PATH' },
      master: { value: 'URL', help: "such as spark://host:7077 (default: Spark's own)" },
      conf: { value: 'KEY=VALUE', help: 'a Spark property; may be repeated' },
      'dry-run': { help: 'print what would be submitted, and stop' },
      verbose: { help: "print Spark's log on stderr" },
    },
    Resources: RESOURCE_FLAGS,
  },
  examples: [
    'spillway run word-count-job.mjs < book.txt',
    'spillway run word-count-job.mjs books/ -o counts --partitions 8 --total-order',
    'spillway run join-job.mjs clicks=clicks.ndjson users=users.csv -o joined --to csv.gz',
    'spillway run grep-job.mjs --param pattern=timeout --parallel 4 logs/',
    'spillway run word-count-job.mjs --engine spark --master spark://host:7077 /data/books -o /data/counts',
    "spillway run --mapper 'python3 map.py' --reducer 'python3 reduce.py' books/ -o counts",
  ],
  run,
};
