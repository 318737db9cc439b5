// Frames, and how they are sorted and written out.

/**
 * A frame is one serialized record, the same in batches, in the sort buffer and in spills:
 *
 *     | key length: u32le | value length: u32le | key | value |
 */
export const FRAME_HEADER = 8;

/** The size of one record's entry in the sort index. */
export const INDEX_ENTRY = 16;

/** Vector loads and stores overshoot, so every region is followed by this many spare bytes. */
export const PADDING = 64;

export const MAX_DIGIT_BITS = 14;

/** The radix sort's histogram, which precedes the index. */
export const HISTOGRAM_SIZE = 4 << MAX_DIGIT_BITS;

/** Splitters divide the keys into a power of two of partitions. Their totals lie in the histogram. */
export const MAX_PARTITIONS = 1024;

/** A splitter is this much of a key at most. Any bytes divide the keys, so a shorter one is only less exact. */
export const MAX_SPLITTER = 240;

/** The most that each splitter takes, with its frame and its entry in their table. */
export const SPLITTER_SIZE = MAX_SPLITTER + FRAME_HEADER + 16;

/** How sorted frames are written out. */
export enum Layout {
  Frames,
  /** Each value, then a separator. */
  Values,
  /** Each `Payload.ReversedLine` decoded, then the separator that it was encoded around. */
  ReversedLines,
}

/** A row's number, or a hash, where one is part of a frame. */
export const NUMBER_SIZE = 8;
