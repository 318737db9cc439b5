// Checks that Spark can run a job, and works out what to submit.

import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { message, option, optionError, show } from '../../base/errors.js';
import { COMPRESSED_EXTENSIONS } from '../../io/compression.js';
import type { Prepared } from '../engine.js';
import { listInputs } from '../inputs.js';
import { type RunJobOptions, settingsOf } from '../settings.js';
import { largestWholeFile } from '../splits.js';
import { bundleJob } from './bundle.js';
import { driverJar, findSpark } from './installation.js';
import type { Plan } from './protocol.js';

/** An executor runs several tasks at once, each outside the memory that Spark accounts for. */
const DEFAULT_TASK_MEMORY = '64M';

const OR_LOCALLY = 'or run it locally';

export interface Submission {
  submit: string;
  jar: string;
  args: string[];
  /** The job's own files that are shipped. */
  files: string[];
  plan: Omit<Plan, 'inputs' | 'output'>;
}

/** A path of this machine, or else a URI that only Hadoop can reach. */
export type Location = { path: string } | { uri: string };

export function locationOf(role: string, given: unknown): Location {
  const name = given instanceof URL ? given.href : given;
  if (typeof name !== 'string' || name === '-' || name === '') {
    const example =
      role === 'input' ? 'name files or folders' : message`give a folder with ${option('output')}`;
    throw optionError(
      message`on Spark the ${role} is a path or a URI that the whole cluster can reach; ${example}`,
    );
  }
  if (name.startsWith('file:/')) return { path: fileURLToPath(name) };
  return /^[a-z][a-z\d+.-]+:\//i.test(name) ? { uri: name } : { path: name };
}

export function inputsOf({ input }: RunJobOptions): Plan['inputs'] {
  return [input].flat().flatMap((given) => {
    const location = locationOf('input', given);
    if ('uri' in location) return { name: location.uri };
    return listInputs(location.path, new AbortController()).map((each) => {
      if ('path' in each) return { name: each.path, uri: pathToFileURL(each.path).href, size: each.size };
      throw optionError(
        `executors cannot read ${each.stream.name}, which is not a regular file; save it to one, ${OR_LOCALLY}`,
      );
    });
  });
}

function checkRunnable({ program, path }: Prepared): void {
  if (path === undefined)
    throw optionError(
      `only a job module can be shipped to Spark, not an object or a Streaming command; name the file that exports the job, ${OR_LOCALLY}`,
    );
  const key = program.reduction?.schema.key;
  if (key?.codec.order) {
    throw optionError(
      `Spark orders keys by their bytes, but ${key.name} needs a JavaScript comparator; make the key of t's other types, such as t.struct and t.desc, ${OR_LOCALLY}`,
    );
  }
}

function confArguments(conf: Readonly<Record<string, string>>): string[] {
  return Object.entries(conf).flatMap(([name, value]) => {
    if (typeof value !== 'string') throw optionError(`conf.${name} must be a string, but is ${show(value)}`);
    return ['--conf', `${name}=${value}`];
  });
}

export async function submissionOf(prepared: Prepared, options: RunJobOptions): Promise<Submission> {
  checkRunnable(prepared);
  const { program, path } = prepared;
  const { master, conf = {}, memory = DEFAULT_TASK_MEMORY } = options;
  const settings = settingsOf(program, { ...options, memory, parallel: 1 });
  for (const given of [options.input].flat()) locationOf('input', given);
  locationOf('output', options.output);
  const submit = findSpark();
  const jar = driverJar(submit);
  const { script, files } = await bundleJob(path!);
  const args = [
    ...(master === undefined ? [] : ['--master', master]),
    // The driver takes its plan from this process.
    ...['--deploy-mode', 'client', '--class', 'spillway.Driver'],
    ...confArguments({ 'spark.app.name': `spillway ${basename(path!)}`, ...conf }),
    pathToFileURL(jar).href,
  ];
  const plan = {
    script,
    settings,
    reduces: program.reduction !== undefined,
    largestWholeFile: largestWholeFile(program, settings),
    compressed: COMPRESSED_EXTENSIONS,
  };
  return { submit, jar, args, files, plan };
}

/** For people to read. Nothing is ever run through a shell. */
export async function describeSubmission(prepared: Prepared, options: RunJobOptions): Promise<string> {
  const { submit, args, files, plan } = await submissionOf(prepared, options);
  const quoted = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const { partitions, totalOrder, splitSize, params } = plan.settings;
  const inputs = inputsOf(options).map(({ name }) => name);
  const job = { ships: files, inputs, output: options.output, partitions, totalOrder, splitSize, params };
  return `${[submit, ...args].map(quoted).join(' ')}\n${JSON.stringify(job, null, 2)}\n`;
}
