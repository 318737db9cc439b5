// Which files a folder or a glob stands for. Every command, chain and engine goes by this rule.

import fs from 'node:fs';
import { dirname, isAbsolute, join, normalize, sep } from 'node:path';
import { globSync, isDynamicPattern } from '#tinyglobby';
import { inputError, ioError, SpillwayError } from '../base/errors.js';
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

/** The path itself or, if it names nothing but is a glob, the files and folders that match, by name. */
export function matchesOf(path: string): string[] {
  const pattern = path.replaceAll(sep, '/');
  if (path === STDIN || fs.existsSync(path) || !isDynamicPattern(pattern)) return [path];
  const options = { onlyFiles: false, expandDirectories: false, absolute: isAbsolute(path) };
  const matches = new Set(
    globSync(pattern, options).map((match) => normalize(match.replace(/(?<=.)\/$/, ''))),
  );
  if (matches.size === 0)
    throw new SpillwayError(
      'ERR_SPILLWAY_IO',
      `cannot read ${path}: no such file, and none matches it as a glob`,
    );
  // A folder brings all that is within it, so those matches would be read twice.
  const isWithinMatch = (match: string): boolean =>
    dirname(match) !== match && (matches.has(dirname(match)) || isWithinMatch(dirname(match)));
  return [...matches].filter((match) => !isWithinMatch(match)).sort();
}
