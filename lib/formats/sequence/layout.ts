// A SequenceFile, version 6. Integers are big-endian; a name is a Text.
//
//     file     header, then records with a sync now and then, or blocks
//     header   "SEQ" 06 | key class | value class | compressed: u8 | in blocks: u8 | codec, if compressed
//              | count: i32 | that many pairs of Text | marker: 16 bytes
//     sync     ff ff ff ff | marker
//     record   size of key and value: i32 | size of key: i32 | key | value, perhaps compressed
//     block    sync | count: vint | sizes of keys | keys | sizes of values | values
//
// Each of a block's four parts is `| size: vint | compressed bytes |`, and sizes within it are vints.
// Nothing marks the end of a file, and only compressed bytes have a checksum.

export const MAGIC = Buffer.from('SEQ');
export const VERSION = 6;

/** Stands where a record's size would. */
export const SYNC_ESCAPE = -1;
export const MARKER_SIZE = 16;
export const SYNC_SIZE = 4 + MARKER_SIZE;
export const RECORD_HEADER = 8;
export const BLOCK_PARTS = 4;

/** Hadoop's defaults: the bytes between syncs, and those of a block before it is compressed. */
export const SYNC_INTERVAL = 102_400;
export const BLOCK_SIZE = 1_000_000;

export const COMPRESSIONS = ['none', 'record', 'block'] as const;
export type Compression = (typeof COMPRESSIONS)[number];
