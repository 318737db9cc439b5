// Loads a job from its file.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { ioError, optionError, SpillwayError, systemCode } from '../base/errors.js';
import { type AnyJob, checkJob } from '../program/define.js';
import { offerPackageTo } from './own-package.js';
import type { Program } from '../program/program.js';
import { userProgram } from '../program/user-program.js';
import { jobError } from '../program/errors.js';

/** The real path of a job's file. */
export function findModule(given: string | URL): string {
  const path = given instanceof URL || given.startsWith('file:') ? fileURLToPath(given) : given;
  try {
    if (fs.statSync(path).isDirectory()) throw new Error('it is a folder');
    return fs.realpathSync(resolve(path));
  } catch (cause) {
    throw ioError(`read the job ${path}`, cause);
  }
}

/** A module that was compiled to CommonJS has its default export one level down. */
export function jobIn(exports: unknown): AnyJob {
  const defaultOf = (module: unknown): unknown => (module as { default?: unknown } | undefined)?.default;
  const job = defaultOf(defaultOf(exports)) ?? defaultOf(exports);
  if (job === undefined)
    throw optionError('it exports no job; end it with export default defineJob({ ... })');
  return checkJob(job);
}

/** The error of an import does not say where the syntax is wrong, but Node's own check does. */
function lineOfSyntaxError(file: string, message: string): number | undefined {
  const { stderr } = spawnSync(process.execPath, ['--check', file], { encoding: 'utf8' });
  return stderr?.includes(message) ? Number(/:(\d+)\n/.exec(stderr)?.[1]) || undefined : undefined;
}

function loadError(file: string, cause: unknown): SpillwayError {
  const mistake = (problem: string): SpillwayError =>
    new SpillwayError('ERR_SPILLWAY_OPTION', problem, { file, cause });
  const { message } = Object(cause) as Error;
  const line = cause instanceof SyntaxError ? lineOfSyntaxError(file, message) : undefined;
  if (line)
    return new SpillwayError('ERR_SPILLWAY_OPTION', `syntax error: ${message}`, { file, line, cause });
  switch (systemCode(cause)) {
    case 'ERR_SPILLWAY_OPTION':
    case 'ERR_MODULE_NOT_FOUND':
      return mistake(message);
    case 'ERR_UNKNOWN_FILE_EXTENSION':
      return /"\.[cm]?tsx?"/.test(message)
        ? mistake(
            "this Node cannot load TypeScript; use Node 22.18 or later, or a loader as in NODE_OPTIONS='--import tsx'",
          )
        : mistake('this is not a JavaScript module; name the job first, and then its inputs');
    default:
      return jobError('the job cannot be loaded', cause, { file });
  }
}

export async function loadProgram(path: string): Promise<Program> {
  await offerPackageTo(path);
  try {
    return userProgram(jobIn(await import(pathToFileURL(path).href)));
  } catch (cause) {
    throw loadError(path, cause);
  }
}
