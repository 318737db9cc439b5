// Which files a folder stands for. Every command, chain and engine goes by this rule.

import fs from 'node:fs';
import { join } from 'node:path';
import { inputError, ioError } from '../base/errors.js';
import { EMPTY_NAME } from './file-names.js';

export const STDIN = '-';

/**
 * As in Spark: hidden names, and those such as _SUCCESS and _temporary, but not a partition such as _day=1. A split's
 * file for the empty value has rows too. Spark's driver gets this pattern, so it must mean the same in Java.
 */
export const SKIPPED_NAME = new RegExp(String.raw`^(?:\.|(?!${EMPTY_NAME}(?:\.|$))_[^=]*$)`);

/** Marks the output of a job, which may have no parts. */
export const SUCCESS_NAME = '_SUCCESS';

export const ALL_SKIPPED =
  'the folder has only names that start with _ or ., which are skipped; name its files one by one';

function walk(path: string, files: string[], skipped: Set<string>): void {
  try {
    if (path === STDIN || !fs.statSync(path).isDirectory()) return void files.push(path);
    for (const name of fs.readdirSync(path).sort()) {
      if (SKIPPED_NAME.test(name)) skipped.add(name);
      else walk(join(path, name), files, skipped);
    }
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}

/** The path itself or, for a folder, its files by name and those of the folders within it. */
export function listFiles(path: string): string[] {
  const files: string[] = [];
  const skipped = new Set<string>();
  walk(path, files, skipped);
  if (files.length === 0 && skipped.size > 0 && !skipped.has(SUCCESS_NAME))
    throw inputError(ALL_SKIPPED, { file: path });
  return files;
}
