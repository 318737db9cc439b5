// Lays serialized records out as a SequenceFile's body.

import { ByteWriter } from '../../base/bytes.js';
import { DataWriter } from '../../keys/data-io.js';
import { writeVInt } from '../../keys/hadoop/serialization.js';
import type { Header } from './header.js';
import { BLOCK_PARTS, BLOCK_SIZE, deflate, RECORD_HEADER, SYNC_ESCAPE, SYNC_INTERVAL } from './layout.js';

export interface Packer {
  /** `record` holds the key, then the value. */
  add(record: ByteWriter, keySize: number): void;
  end(): void;
}

function writeSync(out: ByteWriter, marker: Buffer): void {
  out.uint32(SYNC_ESCAPE);
  out.append(marker);
}

function recordPacker({ compression, codec, marker }: Header, out: ByteWriter): Packer {
  let sinceSync = 0;
  return {
    add({ bytes, length }, keySize) {
      if (sinceSync >= SYNC_INTERVAL) {
        writeSync(out, marker);
        sinceSync = 0;
      }
      const compressed = compression === 'record' && deflate(codec, bytes.subarray(keySize, length));
      const size = compressed ? keySize + compressed.length : length;
      out.uint32(size);
      out.uint32(keySize);
      out.append(bytes, 0, compressed ? keySize : length);
      if (compressed) out.append(compressed);
      sinceSync += RECORD_HEADER + size;
    },
    end() {},
  };
}

function blockPacker({ codec, marker }: Header, out: ByteWriter): Packer {
  const parts = Array.from({ length: BLOCK_PARTS }, () => new ByteWriter());
  const [keySizes, keys, valueSizes, values] = parts;
  const [data, keySizeData, valueSizeData] = [out, keySizes, valueSizes].map((to) => new DataWriter(to));
  let count = 0;

  function flush(): void {
    if (count === 0) return;
    writeSync(out, marker);
    writeVInt(data, count);
    for (const part of parts) {
      const compressed = deflate(codec, part.take());
      writeVInt(data, compressed.length);
      out.append(compressed);
    }
    count = 0;
  }

  return {
    add({ bytes, length }, keySize) {
      writeVInt(keySizeData, keySize);
      keys.append(bytes, 0, keySize);
      writeVInt(valueSizeData, length - keySize);
      values.append(bytes, keySize, length);
      // The count ends a block of records that have no bytes.
      if (Math.max(++count, keys.length + values.length) >= BLOCK_SIZE) flush();
    },
    end: flush,
  };
}

export function createPacker(header: Header, out: ByteWriter): Packer {
  return header.compression === 'block' ? blockPacker(header, out) : recordPacker(header, out);
}
