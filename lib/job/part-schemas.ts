// Each task chooses the types of its part by its own items. All parts of a folder must have one schema all the same.

import fs from 'node:fs';
import { join } from 'node:path';
import { optionError } from '../base/errors.js';
import type { Counters, Monitor } from '../base/monitor.js';
import { Workspace } from '../engine/workspace.js';
import { formatCalled } from '../formats/registry.js';
import type { Folder } from '../io/output-folder.js';
import type { Program } from '../program/program.js';
import { counterOf } from '../streams/context.js';
import type { PartOptions } from '../streams/format.js';
import { outputFormatOf, type Settings } from './settings.js';

/** Tasks count each schema under this prefix, since counters come back from every engine. */
const SCHEMA = '\0schema ';

export function partOptions(monitor: Monitor, { resources }: Settings, isInFolder: boolean): PartOptions {
  const noteSchema = isInFolder ? (schema: string): void => counterOf(monitor)(SCHEMA + schema) : undefined;
  return { tmpDir: resources.tmpDir, skipsEmpty: isInFolder, noteSchema };
}

/** Call it once all tasks are done. It takes their notes out of the counters. `folder` is missing if it is not on this machine. */
export async function alignSchemas(
  { custom }: Counters,
  program: Program,
  settings: Settings,
  folder: Folder | undefined,
): Promise<void> {
  const notes = Object.keys(custom).filter((name) => name.startsWith(SCHEMA));
  for (const note of notes) delete custom[note];
  if (notes.length < 2) return;
  if (!folder)
    throw optionError(
      "the parts would have different columns or types, and cannot be rewritten at a URI; name them with columns and types in the job's outputOptions",
    );
  const paths = fs
    .readdirSync(folder.path)
    .filter((name) => name.startsWith('part-'))
    .sort()
    .map((name) => join(folder.path, name));
  const space = new Workspace(settings.resources);
  await space.useUp(() => formatCalled(outputFormatOf(program, settings)).alignParts!(space, paths));
}
