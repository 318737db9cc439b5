// Cuts a file of text between its records.

import { KiB } from '../../base/options.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Cutting, FileRange } from '../format.js';
import { readChunk } from './chunks.js';
import type { Bookmark } from './input.js';

const CHUNK_SIZE = 256 * KiB;

/**
 * Reads the file through, since only that tells a line break in quotes from one between records, and
 * gives each range its line number. It stays just ahead of the tasks, which then read from the cache.
 */
export async function* textSplits(
  space: Workspace,
  { source, size, splitSize, monitor, open }: Cutting,
): AsyncGenerator<FileRange> {
  const { heap, local } = space.kernel;
  const { counters } = space.monitor;
  const rows = await open();
  const input = rows.text;
  // Text that its reader rewrites has other offsets than its file.
  if (input && input.source !== source) return yield { start: 0, end: size };
  monitor.counters.bytesRead += counters.bytesRead;
  monitor.counters.emptyRows += counters.emptyRows;
  if (!input) return;
  // Every range must have the types that the top of the file shows.
  await rows.guess?.();
  const { format, dialect, lineEnding, maxRecordSize, header, columns, guesses, partition } = input;
  const layout = { format, dialect, lineEnding, maxRecordSize, header, columns, guesses, partition };
  for (let start = counters.bytesRead, end = start, { line } = input; start < size; start = end) {
    const bookmark: Bookmark = { ...layout, line };
    while (end < size && end - start < splitSize) {
      const chunk = await readChunk(space.kernel, input, Math.min(CHUNK_SIZE, splitSize), 'full');
      // The task that meets a record that is too long will say so.
      end = typeof chunk === 'string' ? size : Math.min(size, end + chunk.end - chunk.start);
      if (typeof chunk === 'string') break;
      line += local.count(chunk.start, chunk.end, dialect.terminator);
      heap.free(chunk.region);
      await space.checkpoint();
    }
    yield { start, end, bookmark };
  }
}
