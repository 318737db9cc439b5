// Reads the blocks of a spill into the kernel's memory, and checks them. Any thread can.

import { copyBytes } from '../base/bytes.js';
import { readFully, zlib } from '../base/system.js';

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

/** Why blocks could not be read. It is plain data, since an error loses its code between threads. */
export type ReadFault =
  | { damage: string; position: number }
  | { failure: Pick<NodeJS.ErrnoException, 'code' | 'errno' | 'message'> };

type Checksum = (start: number, end: number) => number;

function readWhole(fd: number, target: Buffer, position: number): ReadFault | undefined {
  try {
    const count = readFully(fd, target, position);
    return count < target.length ? { damage: 'it was cut short', position: position + count } : undefined;
  } catch (error) {
    const { code, errno, message } = error as NodeJS.ErrnoException;
    return { failure: { code, errno, message } };
  }
}

function inflated(stored: Buffer, length: number): Buffer | undefined {
  try {
    const chunkSize = Math.max(length + 1, zlib().constants.Z_MIN_CHUNK);
    return zlib().inflateRawSync(stored, { maxOutputLength: length, chunkSize });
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
