// Reads the blocks of a spill into the kernel's memory, and checks them. Any thread can.

import { copyBytes } from '../base/bytes.js';
import { readFully, zlib } from '../base/system.js';

/** Blocks that follow each other in a file. */
export interface Blocks {
  fd: number;
  position: number;
  lengths: number[];
  checksums: number[];
  /** Only when they are deflated. */
  storedLengths?: number[];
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

function readDeflated(
  { fd, position, lengths, storedLengths }: Blocks,
  target: Buffer,
): ReadFault | undefined {
  for (let i = 0, out = 0; i < lengths.length; position += storedLengths![i++]) {
    const stored = Buffer.allocUnsafe(storedLengths![i]);
    const fault = readWhole(fd, stored, position);
    if (fault) return fault;
    const block = inflated(stored, lengths[i]);
    if (block?.length !== lengths[i]) return { damage: 'a block cannot be inflated', position };
    out = copyBytes(block, target, out);
  }
  return undefined;
}

/** `target` is as long as the blocks are, and is a view of the memory that `checksum` reads. */
export function readBlocks(blocks: Blocks, target: Buffer, checksum: Checksum): ReadFault | undefined {
  const { fd, position, lengths, checksums, storedLengths } = blocks;
  const fault = storedLengths ? readDeflated(blocks, target) : readWhole(fd, target, position);
  if (fault) return fault;
  for (let i = 0, start = target.byteOffset; i < lengths.length; start += lengths[i++])
    if (checksum(start, start + lengths[i]) !== checksums[i])
      return { damage: 'a block fails its checksum', position };
  return undefined;
}
