import { crc32 } from 'node:zlib';
import { readBatches } from '../lines.mjs';

/** Calls `visit` with each line as Latin-1. With `hasHeader`, returns the first line instead. */
export async function scan(file, hasHeader, visit) {
  let header;
  for await (const lines of readBatches(file, 'latin1')) {
    if (hasHeader) header ??= lines.shift();
    for (const line of lines) visit(line);
  }
  return header;
}

/** Identifies a multiset of lines in constant space: a sum does not depend on order. */
export class Fingerprint {
  count = 0;
  sum = 0;

  add(line) {
    this.count++;
    this.sum = (this.sum + crc32(line)) | 0;
  }
}
