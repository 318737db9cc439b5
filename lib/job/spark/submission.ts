// Checks that Spark can run a job, and works out what to submit.

import fs from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { message, option, optionError, show } from '../../base/errors.js';
import { COMPRESSED_EXTENSIONS } from '../../io/compression.js';
import { ALL_SKIPPED, SKIPPED_NAME, SUCCESS_NAME } from '../../io/listing.js';
import type { Prepared } from '../engine.js';
import { partExtensionOf, type RunJobOptions, type Settings, settingsOf } from '../settings.js';
import { largestWholeFile } from '../splits.js';
import { bundleJob } from './bundle.js';
import { driverJar, findSpark } from './installation.js';
import type { Plan, PlannedInput } from './protocol.js';
import type { Program } from '../../program/program.js';
import { assignInputs, listInput } from '../inputs.js';
import { shellQuoted } from '../streaming/shell-line.js';

/** An executor runs several tasks at once, each outside the memory that Spark accounts for. */
const DEFAULT_TASK_MEMORY = '64M';

const OR_LOCALLY = 'or run it locally';

export interface Submission {
  submit: string;
  jar: string;
  args: string[];
  /** The job's own files that are in the script. */
  files: string[];
  /** The job and all that it imports, as one module. */
  script: Uint8Array;
  settings: Settings;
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

/** As in Hadoop's `FileSystem.globStatus`. */
const GLOB = /[*?[{]/;

/** A file's own name comes before a pattern. Hadoop takes a URI's characters as they stand. */
function inputLocation(given: unknown): Location {
  const location = locationOf('input', given);
  const name = given instanceof URL ? decodeURIComponent(given.href) : String(given);
  const isPattern = 'path' in location && name.startsWith('file:/') && GLOB.test(name);
  return isPattern && (name.includes('?') || !fs.existsSync(location.path)) ? { uri: name } : location;
}

export function plannedInputs(program: Program, settings: Settings, options: RunJobOptions): PlannedInput[] {
  return assignInputs(program, options).flatMap(([input, given]): PlannedInput | PlannedInput[] => {
    const location = inputLocation(given);
    const own = { input, largestWholeFile: largestWholeFile(program.inputs[input], settings) };
    if ('uri' in location) return { ...own, name: location.uri };
    return listInput(location.path, new AbortController()).map((each) => {
      if ('path' in each)
        return { ...own, name: each.path, uri: pathToFileURL(each.path).href, size: each.size };
      throw optionError(
        `executors cannot read ${each.stream.name}, which is not a regular file; save it to one, ${OR_LOCALLY}`,
      );
    });
  });
}

function confArguments(conf: Readonly<Record<string, string>>): string[] {
  return Object.entries(conf).flatMap(([name, value]) => {
    if (typeof value !== 'string') throw optionError(`conf.${name} must be a string, but is ${show(value)}`);
    return ['--conf', `${name}=${value}`];
  });
}

export async function submissionOf(prepared: Prepared, options: RunJobOptions): Promise<Submission> {
  const { program, path } = prepared;
  if (path === undefined)
    throw optionError(
      `only a job module can be script to Spark, not an object or a Streaming command; name the file that exports the job, ${OR_LOCALLY}`,
    );
  const { master, conf = {}, memory = DEFAULT_TASK_MEMORY } = options;
  const settings = settingsOf(program, { ...options, memory, parallel: 1 });
  for (const [, given] of assignInputs(program, options)) locationOf('input', given);
  locationOf('output', options.output);
  const submit = findSpark();
  const jar = driverJar(submit);
  const { script, files } = await bundleJob(path);
  const args = [
    ...(master === undefined ? [] : ['--master', master]),
    // The driver takes its plan from this process.
    ...['--deploy-mode', 'client', '--class', 'spillway.Driver'],
    ...confArguments({ 'spark.app.name': `spillway ${basename(path)}`, ...conf }),
    pathToFileURL(jar).href,
  ];
  const plan = {
    partitions: program.reduction && settings.partitions,
    totalOrder: settings.totalOrder,
    compression: partExtensionOf(program, settings),
    compressed: COMPRESSED_EXTENSIONS,
    listing: { skipped: SKIPPED_NAME.source, success: SUCCESS_NAME, allSkipped: ALL_SKIPPED },
  };
  return { submit, jar, args, files, script, settings, plan };
}

/** For people to read. Nothing is ever run through a shell. */
export async function describeSubmission(prepared: Prepared, options: RunJobOptions): Promise<string> {
  const { submit, args, files, settings } = await submissionOf(prepared, options);
  const { partitions, totalOrder, splitSize, params } = settings;
  const inputs = plannedInputs(prepared.program, settings, options).map(({ name }) => name);
  const job = { ships: files, inputs, output: options.output, partitions, totalOrder, splitSize, params };
  return `${[submit, ...args].map(shellQuoted).join(' ')}\n${JSON.stringify(job, null, 2)}\n`;
}
