// Where the items that a task puts out go.

import fs from 'node:fs';
import { join } from 'node:path';
import { writeFully } from '../base/system.js';
import type { Format } from '../formats/registry.js';
import { compressionOf } from '../io/compression.js';
import { Descriptor } from '../io/descriptor.js';
import { type Folder, folderError } from '../io/output-folder.js';
import type { Write } from '../io/source.js';
import type { Parts } from '../program/partitions.js';
import { keptOpen, sink } from '../program/steps.js';
import type { Formatting } from '../streams/format.js';
import { queued, type Step } from '../streams/stage.js';

/** A folder with a file for each part, or one stream for them all. */
export type Target = { folder: Folder } | { write: Write };

function partName(phase: 'map' | 'reduce', number: number): string {
  return `part-${phase[0]}-${String(number).padStart(5, '0')}`;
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

function compressedPart(run: AbortController, extension: string, next: Step<Buffer>): Step<Buffer> {
  const compressor = compressionOf(`part${extension}`, 'write')?.compress((bytes) => next.push(bytes));
  if (!compressor) return next;
  return queued({
    ...sink(run, compressor.write, () => compressor.end().then(() => next.end())),
    abort(reason) {
      compressor.release();
      next.abort(reason);
    },
  });
}

/** `extension` has its dot, or is nothing. */
export function partStep(
  run: AbortController,
  format: Formatting,
  extension: string,
  bytes: Step<Buffer>,
): Step<unknown> {
  return format(compressedPart(run, extension, bytes));
}

/** Only parts in a folder are compressed here. A stream is compressed as a whole, by its owner. */
export function partsOf(run: AbortController, target: Target, format: Formatting, extension: string): Parts {
  if ('folder' in target) {
    return {
      open(phase, number) {
        const file = fileStep(run, target.folder, partName(phase, number) + extension);
        return partStep(run, format, extension, file);
      },
      async end() {},
      abort: (reason) => run.abort(reason),
    };
  }
  const whole = format(queued(sink(run, target.write)), true);
  return {
    open: () => keptOpen(whole),
    end: async () => whole.end(),
    abort: (reason) => whole.abort(reason),
  };
}
