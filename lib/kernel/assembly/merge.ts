// A k-way merge of sorted slices of frames, through a tree of losers.
//
// Node i > 0 holds the cursor that lost the match between its subtrees, 2i and 2i + 1, and that
// cursor's prefix. Cursor c enters at leaf k + c. Equal keys go to the earlier cursor.

import { FRAME_HEADER } from '../protocol';
import { commonLength } from './bytes';
import { compareFrames, frameSize, keyContinues, prefixOf, sortLength } from './frame';
import { emit, emitAll } from './output';

/** Above every prefix, since a prefix's last byte is at most 8. */
const EXHAUSTED = u64.MAX_VALUE;
const VACANT = u32.MAX_VALUE;

/** Cursor i and node i, side by side. */
@unmanaged
class Slot {
  frame: usize;
  end: usize;
  loserPrefix: u64;
  loser: u32;
}

const SLOT_SHIFT = 5;

let slots: usize = 0;
let cursorCount: u32 = 0;
/** How many leading bytes all keys share. */
let depth: u32 = 0;

/** @inline */
function slot(i: u32): Slot {
  return changetype<Slot>(slots + (i << SLOT_SHIFT));
}

/** @inline */
function prefixAt(frame: usize, end: usize): u64 {
  return frame < end ? prefixOf(frame + FRAME_HEADER + depth, sortLength(frame) - depth) : EXHAUSTED;
}

function winsTie(cursor: u32, other: u32, prefix: u64): bool {
  const undecided = prefix != EXHAUSTED && keyContinues(prefix);
  const order = undecided ? compareFrames(slot(cursor).frame, slot(other).frame) : 0;
  return order ? order < 0 : cursor < other;
}

/** Plays a cursor's next frame up the tree, and returns the winner. @inline */
function replay(cursor: u32, prefix: u64, building: bool): u32 {
  for (let i = (cursorCount + cursor) >> 1; i; i >>= 1) {
    const node = slot(i);
    const rival = node.loser;
    const rivalPrefix = node.loserPrefix;
    if (building && rival == VACANT) {
      node.loser = cursor;
      node.loserPrefix = prefix;
      break;
    }
    let rivalWins = rivalPrefix < prefix;
    if (rivalPrefix == prefix) rivalWins = winsTie(rival, cursor, prefix);
    // Masks, because a branch on the outcome would be mispredicted half of the time.
    const swap = -(<i64>rivalWins);
    const prefixes = (prefix ^ rivalPrefix) & swap;
    const cursors = (cursor ^ rival) & (<u32>swap);
    node.loserPrefix = rivalPrefix ^ prefixes;
    node.loser = rival ^ cursors;
    prefix ^= prefixes;
    cursor ^= cursors;
  }
  return cursor;
}

/** `work` has room for 32 bytes for each slice. */
export function beginMerge(work: usize): void {
  slots = work;
  cursorCount = 0;
}

/** @inline */
function narrowDepth(frame: usize): void {
  const limit = min(depth, sortLength(frame));
  depth = <u32>commonLength(slot(0).frame + FRAME_HEADER, frame + FRAME_HEADER, limit);
}

/** Adds a slice that is not empty. `last` is its last frame. */
export function addToMerge(start: usize, last: usize): void {
  if (!cursorCount) depth = sortLength(start);
  const added = slot(cursorCount++);
  added.frame = start;
  added.end = last + frameSize(last);
  added.loser = VACANT;
  narrowDepth(start);
  narrowDepth(last);
}

export function finishMerge(out: usize): usize {
  if (cursorCount == 1) return emitAll(out, slot(0).frame, slot(0).end);
  let winner: u32 = 0;
  for (let i: u32 = 0; i < cursorCount; i++) winner = replay(i, prefixAt(slot(i).frame, slot(i).end), true);
  while (true) {
    const cursor = slot(winner);
    const frame = cursor.frame;
    if (frame == cursor.end) return out;
    const next = frame + frameSize(frame);
    cursor.frame = next;
    winner = replay(winner, prefixAt(next, cursor.end), false);
    out = emit(out, frame);
  }
}
