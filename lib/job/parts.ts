// Where the items that a task puts out go.

import fs from 'node:fs';
import { join } from 'node:path';
import { writeFully } from '../base/system.js';
import type { Formatter } from '../formats/item-format.js';
import type { Format } from '../formats/items.js';
import { Descriptor } from '../io/descriptor.js';
import type { Write } from '../io/source.js';
import { formatStep, promptly } from '../streams/format.js';
import type { Step } from '../streams/stage.js';
import { keptOpen, queued, sink } from './steps.js';
import { type Folder, folderError } from '../io/output-folder.js';

/** A folder with a file for each part, or one stream for them all. */
export type Target = { folder: Folder } | { write: Write };

/** Parts are opened one after another, in order. */
export interface Parts {
  open(name: string): Step<unknown>;
  /** Follows the last part. */
  end(): Promise<void>;
  abort(reason: unknown): void;
}

export function partName(phase: 'map' | 'reduce', index: number): string {
  return `part-${phase[0]}-${String(index).padStart(5, '0')}`;
}

/** Whether parts that were formatted apart make one document when they are put end to end. */
export function concatenates(format: Format): boolean {
  return format === 'lines' || format === 'ndjson';
}

function fileStep(run: AbortController, folder: Folder, name: string): Step<Buffer> {
  let file: Descriptor | undefined;
  function withFile(work: (fd: number) => void): void {
    try {
      work((file ??= Descriptor.openFile(join(folder.path, name), 'wx')).fd);
    } catch (cause) {
      throw folderError(folder, cause);
    }
  }
  const finish = (fd: number): void => {
    if (fs.fstatSync(fd).size > 0) fs.fsyncSync(fd);
    file!.close();
  };
  return {
    ...sink<Buffer>(
      run,
      (bytes) => withFile((fd) => writeFully(fd, bytes)),
      () => withFile(finish),
    ),
    abort(reason) {
      run.abort(reason);
      file?.discard();
    },
  };
}

export function partsOf(run: AbortController, target: Target, createFormatter: () => Formatter): Parts {
  if ('folder' in target) {
    return {
      open: (name) => formatStep(createFormatter(), fileStep(run, target.folder, name)),
      async end() {},
      abort: (reason) => run.abort(reason),
    };
  }
  const whole = promptly(formatStep(createFormatter(), queued(sink(run, target.write))));
  return {
    open: () => keptOpen(whole),
    end: async () => whole.end(),
    abort: (reason) => whole.abort(reason),
  };
}
