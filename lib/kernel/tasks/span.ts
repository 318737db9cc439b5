// What every task names: parts of the kernel's memory.

/** Addresses in the kernel's memory, from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

export function sizeOf({ start, end }: Span): number {
  return end - start;
}

/** Frames that lie one after another in the kernel's memory. */
export interface Segment extends Span {
  count: number;
  largestFrame: number;
}

/** What was made of some frames, as far as there was room. */
export interface Converted {
  made: Span;
  /** The first frame that was left. */
  stop: number;
}

/** The rows of some groups of sorted frames. */
export interface WholeGroups {
  rows: Span;
  /** The frames of those groups. */
  taken: Span;
}
