// The flags with which `spillway run` runs Hadoop Streaming programs in place of a job module.

import { optionError, show } from '../base/errors.js';
import { delimiterByte } from '../formats/text/options.js';
import type { Prepared } from '../job/engine.js';
import { type StreamingJob, streamingProgram } from '../job/streaming/program.js';
import type { KeyLayout } from '../job/streaming/records.js';
import { type ShellLine, shellLineOf } from '../job/streaming/shell-line.js';
import { parseGnuKeys } from '../keys/gnu-keys.js';
import { inputOptions } from './common-flags.js';
import type { Arguments, Flag } from './flags.js';

export const STREAMING_FLAGS: Record<string, Flag> = {
  mapper: { value: 'CMD', help: 'a shell command: lines in, key TAB value lines out' },
  reducer: { value: 'CMD', help: 'gets those lines in key order; without it, nothing is sorted' },
  combiner: { value: 'CMD', help: 'gets the output of each map task in key order' },
  'key-fields': { value: 'N', help: 'the key ends at the Nth tab, or Nth -t (default 1)' },
  'partition-fields': { value: 'N', help: 'partition by the first N fields of the key' },
  key: { short: 'k', value: 'KEYDEF', help: 'order by fields of the key, as in sort: -k1,1 -k2,2nr' },
};

const SHUFFLE_FLAGS = ['combiner', 'key-fields', 'partition-fields', 'key'];

function commandOf(args: Arguments, role: string): ShellLine | undefined {
  const line = args.only(role);
  if (line?.trim() === '') throw optionError(`--${role} needs a command; cat passes lines on as they are`);
  return line === undefined ? undefined : shellLineOf(line);
}

function layoutOf(args: Arguments): KeyLayout {
  const { delimiter = '\t' } = inputOptions(args);
  if (delimiter === '\n') throw optionError('a line feed cannot divide the fields of a line');
  const keyFields = args.integer('key-fields', 1) ?? 1;
  const partitionFields = args.integer('partition-fields', 1);
  if (partitionFields !== undefined && args.has('total-order'))
    throw optionError('--total-order chooses the partitions itself; leave it out, or --partition-fields');
  const specs = args.all('key');
  const order = parseGnuKeys(specs, '');
  const beyond = order.findIndex(({ column }) => column! >= keyFields);
  if (beyond >= 0) {
    const problem = `-k ${show(specs[beyond])} lies beyond the key, which ends with field ${keyFields}`;
    throw optionError(
      `${problem}; give --key-fields ${order[beyond].column! + 1}, and perhaps --partition-fields`,
    );
  }
  return { separator: delimiterByte(delimiter), keyFields, partitionFields, order };
}

/** Nothing if the arguments name no program. */
export function streamingJob(args: Arguments): Prepared | undefined {
  const [mapper, combiner, given] = ['mapper', 'combiner', 'reducer'].map((role) => commandOf(args, role));
  // That is how Hadoop spells a job without a reducer.
  const reducer = given?.line === 'NONE' ? undefined : given;
  const idle = SHUFFLE_FLAGS.find((flag) => reducer === undefined && args.has(flag));
  if (idle) throw optionError(`--${idle} needs --reducer; --reducer cat gives the sorted lines as they are`);
  if (mapper === undefined && given === undefined) return undefined;

  const job: StreamingJob = {
    mapper,
    combiner,
    reducer,
    layout: layoutOf(args),
    partitions: args.integer('partitions', 1) ?? 1,
    maxRecord: inputOptions(args).maxRecord,
  };
  return { program: streamingProgram(job), recipe: { streaming: job } };
}
