// An extent is frames in a temp file: cut into blocks without regard to where they end, and perhaps deflated.
// Each block's length and checksum stay in memory, out of the disk's reach.

import { shareEventLoop } from '../base/async.js';
import { BLOCK_WORDS, type Written, type WriteTask } from '../kernel/blocks.js';
import type { Kernel } from '../kernel/kernel.js';
import { sizeOf, type Span } from '../kernel/tasks.js';
import type { TempFile } from './temp-file.js';

export interface BlockFormat {
  blockSize: number;
  compress: boolean;
}

export interface Extent {
  file: TempFile;
  position: number;
  storedSize: number;
  /** As kernel/blocks.ts describes it. */
  table: Int32Array;
}

/** What is to be written. The table has only the blocks' lengths. */
export interface Blocked {
  frames: Span;
  table: Int32Array;
  isDeflated: boolean;
}

export function inBlocks(frames: Span, { blockSize, compress }: BlockFormat): Blocked {
  const table = new Int32Array(BLOCK_WORDS * Math.ceil(sizeOf(frames) / blockSize));
  for (let at = 0, left = sizeOf(frames); left > 0; at += BLOCK_WORDS, left -= blockSize)
    table[at] = Math.min(left, blockSize);
  return { frames, table, isDeflated: compress };
}

function taskOf(file: TempFile, { frames, table, isDeflated }: Blocked): WriteTask {
  return {
    op: 'write',
    fd: file.fd,
    position: file.size,
    start: frames.start,
    size: sizeOf(frames),
    table,
    isDeflated,
  };
}

function appended(file: TempFile, written: Written): Extent {
  if ('failure' in written) throw file.writeError(written.failure);
  const position = file.size;
  file.size += written.storedSize;
  return { file, position, ...written };
}

/** Nothing else may go into the file meanwhile. */
export async function appendOnThread(kernel: Kernel, file: TempFile, blocked: Blocked): Promise<Extent> {
  return appended(file, await kernel.run(taskOf(file, blocked)));
}

/** As `appendOnThread`, on this thread. */
export async function appendHere({ local }: Kernel, file: TempFile, blocked: Blocked): Promise<Extent> {
  if (!blocked.isDeflated) return appended(file, local.run(taskOf(file, blocked)));
  const { table } = blocked;
  const position = file.size;
  // Deflate is slow, so the event loop gets a turn between blocks.
  for (let at = 0, { start } = blocked.frames; at < table.length; at += BLOCK_WORDS) {
    const frames = { start, end: (start += table[at]) };
    appended(
      file,
      local.run(taskOf(file, { ...blocked, frames, table: table.subarray(at, at + BLOCK_WORDS) })),
    );
    await shareEventLoop();
  }
  return { file, position, storedSize: file.size - position, table };
}
