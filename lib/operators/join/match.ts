// Pairs the sorted rows of a join, key by key.

import type { Wait } from '../../base/async.js';
import { ByteWriter, sameBytes } from '../../base/bytes.js';
import { show } from '../../base/errors.js';
import { mergeRuns } from '../../engine/merge-passes.js';
import type { Run } from '../../engine/run.js';
import type { Workspace } from '../../engine/workspace.js';
import type { CellReader } from '../../kernel/frames.js';
import { eachFrame } from '../each-frame.js';
import { HeldRows } from './held-rows.js';
import { type Joining, Tag } from './joining.js';

/** Makes the output. A row is made of two halves, so that each is decoded once however often it is paired. */
export interface JoinWriter<Left, Right> {
  left: (frame: CellReader) => Left;
  right: (frame: CellReader) => Right;
  /** The left half of a right row that has no match. It holds the keys. */
  leftFor: (rightFrame: CellReader) => Left;
  /** The right half of a left row that has no match, or of any row of a semi or an anti join. */
  noRight: Right;
  put(left: Left, right: Right): Wait;
}

/** Up to this many pairs are written without a look at the event loop. */
const PAIRS_PER_TURN = 16;

class Matcher<Left, Right> {
  anyMatched = false;
  readonly #space: Workspace;
  readonly #joining: Joining;
  readonly #writer: JoinWriter<Left, Right>;
  readonly #keepsRight: boolean;
  readonly #keepsLeft: boolean;
  readonly #held: HeldRows;
  // The key of the right rows that are held, as its bytes and as the order loaded it.
  readonly #key = new ByteWriter();
  #loadedKey: unknown;
  #hasRight = false;
  #matched = false;
  /** The held rows, once decoded, unless some are on disk. */
  #decoded: Right[] | undefined;

  constructor(space: Workspace, joining: Joining, writer: JoinWriter<Left, Right>) {
    this.#space = space;
    this.#joining = joining;
    this.#writer = writer;
    this.#keepsLeft = ['left', 'full', 'anti'].includes(joining.how);
    this.#keepsRight = ['right', 'full'].includes(joining.how);
    this.#held = new HeldRows(space);
  }

  add(frame: CellReader): Wait {
    const wait = this.#hasRight && !this.#hasKey(frame) ? this.endKey() : undefined;
    if (wait) return wait.then(() => this.add(frame));
    const writer = this.#writer;
    const tag: Tag = frame.bytes[frame.valueStart - 1];
    if (tag === Tag.Right) return this.#hold(frame);
    if (tag === Tag.EmptyRight) return this.#keepsRight ? writer.put(...this.#alone(frame)) : undefined;
    if (!this.#hasRight) return this.#keepsLeft ? writer.put(writer.left(frame), writer.noRight) : undefined;
    this.anyMatched = this.#matched = true;
    if (this.#joining.filters)
      return this.#keepsLeft ? undefined : writer.put(writer.left(frame), writer.noRight);
    return this.#pair(writer.left(frame));
  }

  endKey(): Wait {
    const unmatched = this.#hasRight && !this.#matched;
    this.#hasRight = this.#matched = false;
    this.#decoded = undefined;
    return unmatched && this.#keepsRight ? this.#putUnmatched() : this.#held.clear();
  }

  #hasKey(frame: CellReader): boolean {
    const order = this.#joining.keyOrder;
    if (order) return order.compare(this.#loadedKey, order.load(frame.from(frame.keyStart))) === 0;
    const { bytes, length } = this.#key;
    return (
      length === frame.valueStart - 1 - frame.keyStart &&
      sameBytes(bytes, 0, frame.bytes, frame.keyStart, length)
    );
  }

  #hold(frame: CellReader): Wait {
    if (!this.#hasRight) {
      this.#hasRight = true;
      this.#key.length = 0;
      this.#key.append(frame.bytes, frame.keyStart, frame.valueStart - 1);
      this.#loadedKey = this.#joining.keyOrder?.load(frame.from(frame.keyStart));
    }
    return !this.#joining.filters && this.#held.add(frame) ? this.#held.spill() : undefined;
  }

  #pair(left: Left): Wait {
    const writer = this.#writer;
    if (this.#held.spilled)
      return this.#putAll(this.#held.pieces(writer.right), (right) => writer.put(left, right));
    const rights = (this.#decoded ??= this.#held.inMemory(writer.right));
    return rights.length === 1
      ? writer.put(left, rights[0])
      : this.#putAll([rights], (right) => writer.put(left, right));
  }

  readonly #alone = (frame: CellReader): [Left, Right] => [
    this.#writer.leftFor(frame),
    this.#writer.right(frame.seek(frame.start)),
  ];

  async #putUnmatched(): Promise<void> {
    await this.#putAll(this.#held.pieces(this.#alone), (halves) => this.#writer.put(...halves));
    this.#held.clear();
  }

  async #putAll<Row>(pieces: Iterable<Row[]>, put: (row: Row) => Wait): Promise<void> {
    for (const rows of pieces) {
      for (const row of rows) {
        const wait = put(row);
        if (wait) await wait;
      }
      if (rows.length > PAIRS_PER_TURN) await this.#space.checkpoint();
    }
  }
}

/** Writes the join of the runs: in key order, then left arrival, then right arrival. */
export async function match<Left, Right>(
  space: Workspace,
  runs: Run[],
  joining: Joining,
  writer: JoinWriter<Left, Right>,
): Promise<void> {
  const matcher = new Matcher(space, joining, writer);
  await eachFrame(space, mergeRuns(space, runs), (frame) => matcher.add(frame));
  await matcher.endKey();
  if (matcher.anyMatched) return;
  const names = joining.left.keys.map(({ name }) => name);
  const hint = `keys are equal when their text is, unless they have a type such as ${names[0]}:num or ${names[0]}:nocase`;
  space.monitor.warn('NO_MATCHES', `no rows matched on ${names.map(show).join(', ')}; ${hint}`);
}
