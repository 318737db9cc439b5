// Shows the top of some files to a guess.

import { KiB, MiB } from '../../base/options.js';
import { SAMPLE_BYTES, SAMPLE_ROWS } from '../../cells/guesser.js';
import type { Workspace } from '../../engine/workspace.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import { readChunk } from './chunks.js';
import type { TextFiles } from './files.js';
import type { TextInput } from './input.js';

const FIRST_CHUNK = 64 * KiB;
const MAX_CHUNK = MiB;

export interface Sampler {
  /** Looks at up to `maxRecords` of the records in the text, and says how many it found. */
  see(input: TextInput, text: Span, maxRecords: number): number;
  wantsMore(): boolean;
}

/**
 * Which records are shown depends only on the text, and not on how it arrives. Of a stream, it waits for no more than `rows`.
 * Gives false if it had to leave off for that.
 */
export async function sampleText(
  space: Workspace,
  files: TextFiles,
  rows: number,
  sampler: Sampler,
): Promise<boolean> {
  const { kernel } = space;
  let left = SAMPLE_BYTES;
  // Threads take about as long to start as a sample takes. A scan with a small limit needs none.
  if (rows >= SAMPLE_ROWS && (files.size ?? 0) > SAMPLE_BYTES) kernel.expect(SAMPLE_BYTES);
  for await (const input of files.previews()) {
    const isLimited = input.isStream && rows < Infinity;
    for (let size = FIRST_CHUNK; ; size = Math.min(2 * size, MAX_CHUNK)) {
      if (left <= 0 || !sampler.wantsMore()) return true;
      if (isLimited && rows === 0) return false;
      const chunk = await readChunk(kernel, input, size, isLimited ? 'one' : 'full');
      // The scan will report a record that is too long.
      if (chunk === 'too long') return true;
      if (typeof chunk === 'string') break;
      const { start } = chunk;
      const end =
        sizeOf(chunk) <= left
          ? chunk.end
          : kernel.local.lastBoundary(input.dialect, { start, end: start + left });
      const records = end > start ? sampler.see(input, { start, end }, isLimited ? rows : Infinity) : 0;
      if (isLimited) rows -= records;
      left -= sizeOf(chunk);
      if (rows === Infinity && files.size === undefined) kernel.expect(sizeOf(chunk));
      kernel.heap.free(chunk.region);
      await space.checkpoint();
    }
  }
  return true;
}
