// Cuts a SequenceFile between records or blocks, so that several tasks can read it.

import { SpillwayError } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import { readSync } from './body.js';
import { type Header, readHeader } from './header.js';
import type { SequenceInput } from './input.js';
import { BLOCK_PARTS, RECORD_HEADER, SYNC_ESCAPE } from './layout.js';

/** What a reader must know to start in the middle of a file. It is plain JSON. */
export interface SequenceBookmark {
  header: Omit<Header, 'marker'> & { marker: string };
  offset: number;
  /** The number of the next record, counting from 1. */
  line: number;
}

export function headerAt({ header }: SequenceBookmark): Header {
  return { ...header, marker: Buffer.from(header.marker, 'hex') };
}

/** Each of these passes over one unit, and returns how many records that held. */
async function skipBlock(input: SequenceInput, marker: Buffer): Promise<number> {
  await readSync(input, marker);
  const count = await input.count();
  for (let part = 0; part < BLOCK_PARTS; part++) await input.skip(await input.count());
  return count;
}

async function skipRecord(input: SequenceInput, marker: Buffer): Promise<number> {
  const { view, at } = input.has(4) ? input.window : await input.need(4);
  const size = view.getInt32(at);
  if (size === SYNC_ESCAPE) return readSync(input, marker).then(() => 0);
  await input.skip(RECORD_HEADER + input.checkCount(size));
  return 1;
}

/** It follows the sizes, and does not search for syncs, so each range knows the numbers of its records. */
export async function* sequenceRanges(
  input: SequenceInput,
  fileSize: number,
  splitSize: number,
  monitor: Monitor,
): AsyncGenerator<{ start: number; end: number; bookmark: SequenceBookmark }> {
  const { marker, ...layout } = await readHeader(input);
  const skip = layout.compression === 'block' ? skipBlock : skipRecord;
  monitor.counters.bytesRead += input.offset;
  for (let start = input.offset, end = start, line = 1; start < fileSize; start = end) {
    const bookmark = { header: { ...layout, marker: marker.toString('hex') }, offset: start, line };
    try {
      for (; end < fileSize && end - start < splitSize; end = input.offset) line += await skip(input, marker);
    } catch (error) {
      if (!(error instanceof SpillwayError) || error.code !== 'ERR_SPILLWAY_INPUT') throw error;
      // The task that meets the damage will say what it is.
      end = fileSize;
    }
    yield { start, end, bookmark };
  }
}
