// A command's work as one chain: files in, an operator, and a file out, all in one workspace.

import type { Monitor } from '../base/monitor.js';
import type { RowSink } from '../engine/rows.js';
import { type Ordering, type ResourceOptions, Workspace } from '../engine/workspace.js';
import { parseTypes } from '../formats/csv/types.js';
import { createSink, openFiles, type OutputOptions } from '../formats/files.js';
import type { OpenOptions } from '../formats/text/input.js';
import { formatNamedBy } from '../formats/text/sniff.js';
import type { TextSource } from '../formats/text/source.js';
import { fileSource, listFiles } from '../io/file-source.js';
import type { ByteSource, Write } from '../io/source.js';

/** Files that are read as one table. */
export interface Files {
  sources: ByteSource[];
  options: OpenOptions;
}

/** Each path is a file, a folder of files, or `-`. They are checked now, and opened when they are read. */
export function filesAt(paths: string[], options: OpenOptions): Files {
  parseTypes(options.types);
  return { sources: paths.flatMap(listFiles).map(fileSource), options };
}

export interface Chain {
  inputs: Files[];
  resources: ResourceOptions;
  ordering?: Ordering;
  output: OutputOptions;
  /** Gets a source for each input, and a sink for the first of them that is not empty. */
  operate(space: Workspace, sources: TextSource[], sink: RowSink): Promise<void>;
}

/** However it ends, it has closed its files and stopped its threads. */
export async function runChain(chain: Chain, monitor: Monitor, write: Write): Promise<void> {
  const { inputs, resources, ordering, output, operate } = chain;
  const space = new Workspace({ ...resources, monitor }, ordering);
  try {
    await space.useUp(async () => {
      const sources: TextSource[] = [];
      for (const { sources: files, options } of inputs) sources.push(await openFiles(space, files, options));
      const main = sources.find(({ files }) => files.first) ?? sources[0];
      const emptyFormat = formatNamedBy(inputs[0].sources[0]?.name);
      await operate(space, sources, createSink(space, main, output, write, emptyFormat));
    });
  } finally {
    for (const source of inputs.flatMap(({ sources }) => sources)) source.close();
  }
}
