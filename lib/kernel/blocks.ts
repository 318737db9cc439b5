// Writes the blocks of a spill from the kernel's memory, and reads them back and checks them. Any thread can.

import { copyBytes } from '../base/bytes.js';
import { readFully, withZlib, writeFully } from '../base/system.js';

/** A table of blocks has three words for each: its length, its checksum, and its length in the file. */
export const BLOCK_WORDS = 3;

/** Blocks that follow each other in a file. */
export interface Blocks {
  fd: number;
  position: number;
  table: Int32Array;
  /** Their length in memory. */
  size: number;
  isDeflated: boolean;
}

/** The table has only the blocks' lengths so far. */
export interface WriteTask extends Blocks {
  op: 'write';
  start: number;
}

/** An error of the system as plain data, since an error loses its code between threads. */
export interface Failed {
  failure: Pick<NodeJS.ErrnoException, 'code' | 'errno' | 'message'>;
}

export type Written = { table: Int32Array; storedSize: number } | Failed;

/** Why blocks could not be read. */
export type ReadFault = { damage: string; position: number } | Failed;

type Checksum = (start: number, end: number) => number;

function failed(error: unknown): Failed {
  const { code, errno, message } = error as NodeJS.ErrnoException;
  return { failure: { code, errno, message } };
}

function deflated(block: Buffer): Buffer {
  return withZlib((zlib) => zlib.deflateRawSync(block, { level: zlib.constants.Z_BEST_SPEED }));
}

/** `source` has the blocks, and is a view of the memory that `checksum` reads. */
export function writeBlocks(
  { fd, position, table, isDeflated }: Blocks,
  source: Buffer,
  checksum: Checksum,
): Written {
  let storedSize = 0;
  try {
    for (let at = 0, start = 0; at < table.length; start += table[at], at += BLOCK_WORDS) {
      table[at + 1] = checksum(source.byteOffset + start, source.byteOffset + start + table[at]);
      table[at + 2] = table[at];
      if (isDeflated) {
        const stored = deflated(source.subarray(start, start + table[at]));
        writeFully(fd, stored, position + storedSize);
        table[at + 2] = stored.length;
      }
      storedSize += table[at + 2];
    }
    if (!isDeflated) writeFully(fd, source, position);
    return { table, storedSize };
  } catch (error) {
    return failed(error);
  }
}

export function readWhole(fd: number, target: Buffer, position: number): ReadFault | undefined {
  try {
    const count = readFully(fd, target, position);
    return count < target.length ? { damage: 'it was cut short', position: position + count } : undefined;
  } catch (error) {
    return failed(error);
  }
}

function inflated(stored: Buffer, length: number): Buffer | undefined {
  try {
    return withZlib((zlib) => {
      const chunkSize = Math.max(length + 1, zlib.constants.Z_MIN_CHUNK);
      return zlib.inflateRawSync(stored, { maxOutputLength: length, chunkSize });
    });
  } catch {
    // The caller reports it, as it does a block of the wrong length.
    return undefined;
  }
}

function readDeflated({ fd, position, table }: Blocks, target: Buffer): ReadFault | undefined {
  for (let at = 0, out = 0; at < table.length; at += BLOCK_WORDS) {
    const [length, , storedLength] = table.subarray(at);
    const stored = Buffer.allocUnsafe(storedLength);
    const fault = readWhole(fd, stored, position);
    if (fault) return fault;
    const block = inflated(stored, length);
    if (block?.length !== length) return { damage: 'a block cannot be inflated', position };
    out = copyBytes(block, target, out);
    position += storedLength;
  }
  return undefined;
}

/** `target` is as long as the blocks are, and is a view of the memory that `checksum` reads. */
export function readBlocks(blocks: Blocks, target: Buffer, checksum: Checksum): ReadFault | undefined {
  const { fd, position, table, isDeflated } = blocks;
  const fault = isDeflated ? readDeflated(blocks, target) : readWhole(fd, target, position);
  if (fault) return fault;
  for (let at = 0, start = target.byteOffset; at < table.length; start += table[at], at += BLOCK_WORDS)
    if (checksum(start, start + table[at]) !== table[at + 1])
      return { damage: 'a block fails its checksum', position };
  return undefined;
}
