import { ByteWriter, NO_BYTES, sameBytes } from '../base/bytes.js';
import { CellReader, type FrameReader } from '../kernel/frames.js';
import { FRAME_HEADER } from '../kernel/protocol.js';
import type { Order } from '../keys/type.js';

/** Which of sorted frames are one group. */
export interface GroupKey {
  /** Reads from the start of a frame's key. Neighbours are one group if it calls them equal. */
  order?: Order;
  /** Without an order: where the bytes end, from the start of the key, that the frames of a group share. */
  endOf(frame: FrameReader): number;
  /** Whether no such bytes begin with others, so that only a group's first frame need be measured. */
  isPrefixFree?: boolean;
  /** Whether the order, the shared bytes or a reader of `first` goes on into the value. */
  needsValue?: boolean;
}

/** A frame that outlasts its batch. */
class KeptFrame {
  readonly #bytes = new ByteWriter();

  keep({ bytes, start, valueStart, end }: FrameReader, withValue = false): CellReader {
    this.#bytes.length = 0;
    this.#bytes.append(bytes, start, withValue ? end : valueStart);
    return new CellReader(this.#bytes.bytes).seek(0);
  }
}

/** Walks sorted frames, batch after batch, and tells where groups begin. */
export class GroupCursor {
  frame = new CellReader(NO_BYTES);
  /** Whether `frame` is the first of a group that has not been entered. */
  beginsGroup = false;
  /** The first frame of the group that was entered last. */
  first: CellReader | undefined;
  readonly #key: GroupKey;
  readonly #keptFirst = new KeptFrame();
  readonly #keptLast = new KeptFrame();
  /** The reader for `first` while that is in the current batch. */
  #firstInBatch = this.frame;
  #sharedLength = 0;
  /** The previous frame's key, as the order loaded it. */
  #loaded: unknown;
  #isDone = true;

  constructor(key: GroupKey) {
    this.#key = key;
  }

  /** The frames must last until `next` has said false. */
  load(frames: Buffer): void {
    this.frame = new CellReader(frames).cuttingText();
    this.#firstInBatch = new CellReader(frames);
    this.#isDone = frames.length === 0;
  }

  /** Moves to the batch's next frame, and says whether there is one. Each group must be entered first. */
  next(): boolean {
    if (!this.frame.next()) return this.#leaveBatch();
    this.beginsGroup = this.#key.order ? !this.#equalsPrevious(this.#key.order) : !this.#sharesBytes();
    return true;
  }

  /** Makes the group that begins here the current one. */
  enter(): void {
    this.beginsGroup = false;
    const first = (this.first = this.#firstInBatch.seek(this.frame.start));
    if (!this.#key.order) this.#sharedLength = this.#key.endOf(first) - first.keyStart;
  }

  #equalsPrevious(order: Order): boolean {
    const previous = this.#loaded;
    this.#loaded = order.load(this.frame.from(this.frame.keyStart));
    return this.first !== undefined && order.compare(previous, this.#loaded) === 0;
  }

  #sharesBytes(): boolean {
    const { first, frame } = this;
    const end = frame.keyStart + this.#sharedLength;
    const fits = this.#key.isPrefixFree ? end <= frame.valueStart : end === this.#key.endOf(frame);
    return fits && !!first && sameBytes(first, first.keyStart, frame, frame.keyStart, this.#sharedLength);
  }

  #leaveBatch(): false {
    if (this.#isDone) return false;
    this.#isDone = true;
    const { order, needsValue } = this.#key;
    if (this.first === this.#firstInBatch) this.first = this.#keptFirst.keep(this.first, needsValue);
    // What an order loads may be a view of the frame.
    if (order) this.#loaded = order.load(this.#keptLast.keep(this.frame, needsValue).from(FRAME_HEADER));
    return false;
  }
}
