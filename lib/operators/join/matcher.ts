// Pairs the rows of two sides that were sorted together, on the calling thread. It takes any join, and keys of any size.

import type { Wait } from '../../base/async.js';
import { ByteWriter } from '../../base/bytes.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import { KeySuffix } from '../../kernel/protocol.js';
import type { RowBuffer } from '../output.js';
import { type KeyVisitor } from '../pairs.js';
import { Spool } from '../../engine/spool.js';
import { groupEndOf } from '../top.js';
import type { JoinLayout } from './joined-rows.js';
import type { Joining } from './joining.js';

/** Pairs sorted frames, key by key. */
export class Matcher implements KeyVisitor {
  anyMatched = false;
  readonly #joining: Joining;
  readonly #rows: RowBuffer;
  /** Unless the join only filters. */
  readonly #layout: JoinLayout | undefined;
  /** The right rows of the current key, which are read again for each left row. As of a time, the latest. */
  readonly #held: Spool;
  /** The key of the latest right row's time. */
  readonly #rightTime = new ByteWriter();
  #hasRight = false;
  #matched = false;

  constructor(space: Workspace, joining: Joining, rows: RowBuffer, layout?: JoinLayout) {
    this.#joining = joining;
    this.#rows = rows;
    this.#layout = layout;
    this.#held = new Spool(space);
  }

  add(frame: CellReader): Wait {
    const { filters, keepsLeft, keepsRight, time, within, tail } = this.#joining;
    const side: KeySuffix = frame.bytes[frame.valueStart - tail - 1];
    if (side === KeySuffix.EmptyRight) return keepsRight ? this.#writeRight(frame) : undefined;
    if (side === KeySuffix.Right) {
      this.#hasRight = true;
      if (time) this.#held.clear();
      if (within) this.#noteTime(frame);
      return filters ? undefined : this.#held.add(frame);
    }
    if (!this.#hasRight || side === KeySuffix.EmptyLeft || !this.#isWithinReach(frame))
      return keepsLeft ? this.#writeLeft(frame) : undefined;
    this.anyMatched = this.#matched = true;
    if (filters) return keepsLeft ? undefined : this.#writeLeft(frame);
    const { only } = this.#held;
    return only ? this.#writePair(frame, only) : this.#eachHeld((right) => this.#writePair(frame, right));
  }

  endKey(): Wait {
    const writesRight = this.#hasRight && !this.#matched && this.#joining.keepsRight;
    this.#hasRight = this.#matched = false;
    if (!writesRight) return this.#held.clear();
    return this.#eachHeld((right) => this.#writeRight(right)).then(() => this.#held.clear());
  }

  /** Where a frame's time starts, after its other keys. A collator's keys each have their length first. */
  #timeStart(frame: CellReader): number {
    const { tail, keyOrder } = this.#joining;
    return (tail > 0 ? groupEndOf(frame) : frame.keyStart) + (keyOrder ? 4 : 0);
  }

  #noteTime(right: CellReader): void {
    this.#rightTime.length = 0;
    this.#rightTime.appendFrom(right, this.#timeStart(right), right.valueStart);
  }

  #isWithinReach(left: CellReader): boolean {
    return this.#joining.within?.covers(left, this.#timeStart(left), this.#rightTime, 0) ?? true;
  }

  async #eachHeld(write: (right: CellReader) => Wait): Promise<void> {
    for (const frames of this.#held.batches()) {
      for (const right = new CellReader(frames); right.next();) {
        const wait = write(right);
        if (wait) await wait;
      }
    }
  }

  #writeLeft(left: CellReader): Wait {
    const out = this.#rows.beginRow();
    out.appendFrom(left, left.valueStart, left.end);
    if (this.#layout) out.append(this.#layout.noRight);
    return this.#rows.endRow();
  }

  /** Where right rows are kept, each begins with the leading cells, and its keys as they were spelled. */
  #writePair(left: CellReader, right: CellReader): Wait {
    const out = this.#rows.beginRow();
    out.appendFrom(left, left.valueStart, left.end);
    const {
      keepsRight,
      right: { keys },
    } = this.#joining;
    if (keepsRight) for (let i = this.#layout!.leading + keys.length; i > 0; i--) right.nextCell();
    return this.#endWith(right, out);
  }

  #writeRight(right: CellReader): Wait {
    const { leftWidth, leading, keyPositions } = this.#layout!;
    const out = this.#rows.beginRow();
    for (let i = 0; i < leading && right.nextCell(); i++) out.copyCell(right);
    const keys = keyPositions.map(() => (right.nextCell(), right.cell()));
    for (let position = 0; position < leftWidth; position++)
      out.cell(keys[keyPositions.lastIndexOf(position)] ?? MISSING);
    return this.#endWith(right, out);
  }

  #endWith(right: CellReader, out: FrameWriter): Wait {
    out.append(this.#layout!.joint);
    out.appendFrom(right, right.cellEnd, right.end);
    return this.#rows.endRow();
  }
}
