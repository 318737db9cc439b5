// Assembles frames of cells from the entries of a row group's leaves. A nested value becomes JSON.

import { Fault, LEAF_SIZE, NodeKind } from '../../parquet-protocol';
import { CELL_HEADER, CellKind, FRAME_HEADER, PLACE_SIZE } from '../../protocol';
import { byteAt, COLON, COMMA, copy, LF, put, QUOTE } from '../bytes';
import { afterCell, endCell, kindOf } from '../cell';
import { putJsonValue } from '../format/json';
import { endFrame } from '../frame';
import { CLOSE_ARRAY, CLOSE_OBJECT, NULL, OPEN_ARRAY, OPEN_OBJECT } from '../scan/json-syntax';
import { borrow, claim, resetSpace } from '../scratch';
import { ENTRY_HEADER, fillLeaf, Leaf } from './leaf';
import { fault, refuse } from './value-type';

@unmanaged
class Node {
  kind: i32;
  /** The least definition level at which it is not null. */
  level: u32;
  /** For a list or a map: the repetition level of its later items. */
  repetition: u32;
  leaves: usize;
  leavesEnd: usize;
  child: usize;
  next: usize;
  label: usize;
  labelEnd: usize;
  /** Whether a line feed tells a null that a leaf of JSON holds from a missing value. */
  marksNulls: bool;
}

export let decodedEnd: usize = 0;
/** The leaf that a fault was found in. */
export let faultyLeaf: usize = 0;

let rowNumber: f64 = 0;
let inputNumber: u32 = 0;

export function setNode(
  node: Node,
  kind: i32,
  level: u32,
  repetition: u32,
  leaves: usize,
  leavesEnd: usize,
  child: usize,
  next: usize,
  label: usize,
  labelEnd: usize,
  marksNulls: bool,
): void {
  node.kind = kind;
  node.level = level;
  node.repetition = repetition;
  node.leaves = leaves;
  node.leavesEnd = leavesEnd;
  node.child = child;
  node.next = next;
  node.label = label;
  node.labelEnd = labelEnd;
  node.marksNulls = marksNulls;
}

/** @inline */
function leafAt(address: usize): Leaf {
  return changetype<Leaf>(address);
}

/** @inline */
function nodeAt(address: usize): Node {
  return changetype<Node>(address);
}

function refuseLeaf(leaf: usize, reason: i32): usize {
  faultyLeaf = leaf;
  return refuse(reason);
}

/** The leaves of one value must agree on where its items begin. Returns the entry's cell, or 0. @inline */
function take(address: usize, repetition: u32): usize {
  const leaf = leafAt(address);
  const entry = leaf.cursor;
  if (entry == leaf.write || byteAt(entry) != repetition) return refuseLeaf(address, Fault.BadLevel);
  leaf.cursor = afterCell(entry + ENTRY_HEADER);
  return entry + ENTRY_HEADER;
}

/** A value that is null or empty has one entry in each leaf. */
function passOver(node: Node, repetition: u32): bool {
  for (let leaf = node.leaves; leaf < node.leavesEnd; leaf += LEAF_SIZE)
    if (!take(leaf, repetition)) return false;
  return true;
}

/** @inline */
function definitionOf(node: Node): u32 {
  return load<u8>(leafAt(node.leaves).cursor, 1);
}

/** @inline */
function putBytes(out: usize, start: usize, end: usize): usize {
  return claim(out, end - start) ? copy(out, start, end - start) : 0;
}

function putScalar(node: Node, repetition: u32, out: usize): usize {
  const cell = take(node.leaves, repetition);
  if (!cell) return 0;
  const kind = kindOf(cell);
  const start = cell + CELL_HEADER;
  if (kind != CellKind.Compound) return putJsonValue(out, kind, start, afterCell(cell));
  return putBytes(node.marksNulls && load<u32>(start) == NULL ? put(out, LF) : out, start, afterCell(cell));
}

/** A key that is no string becomes one. */
function putPair(key: Node, repetition: u32, out: usize): usize {
  let end = putValue(key, repetition, out);
  if (end && byteAt(out) != QUOTE) {
    const text = claim(end, 0) ? borrow(end - out) : 0;
    end = text ? putJsonValue(out, CellKind.Text, text, copy(text, out, end - out)) : 0;
  }
  return end ? putValue(nodeAt(key.next), repetition, put(end, COLON)) : 0;
}

function putItems(node: Node, repetition: u32, out: usize): usize {
  if (definitionOf(node) == node.level) return passOver(node, repetition) ? out : 0;
  const leaf = leafAt(node.leaves);
  const item = nodeAt(node.child);
  while (true) {
    out = node.kind == NodeKind.Map ? putPair(item, repetition, out) : putValue(item, repetition, out);
    repetition = node.repetition;
    if (!out || leaf.cursor == leaf.write || byteAt(leaf.cursor) != repetition) return out;
    out = put(out, COMMA);
  }
}

function putMembers(member: Node, repetition: u32, out: usize): usize {
  while (true) {
    out = putBytes(out, member.label, member.labelEnd);
    if (!out || !(out = putValue(member, repetition, out)) || !member.next) return out;
    member = nodeAt(member.next);
    out = put(out, COMMA);
  }
}

/** Returns the end of the JSON, or 0 if it has refused or has no room. */
function putValue(node: Node, repetition: u32, out: usize): usize {
  if (!claim(out, 4)) return 0;
  if (node.kind == NodeKind.Scalar) return putScalar(node, repetition, out);
  if (definitionOf(node) < node.level) {
    store<u32>(out, NULL);
    return passOver(node, repetition) ? out + 4 : 0;
  }
  const isList = node.kind == NodeKind.List;
  out = put(out, isList ? OPEN_ARRAY : OPEN_OBJECT);
  out =
    node.kind == NodeKind.Struct
      ? putMembers(nodeAt(node.child), repetition, out)
      : putItems(node, repetition, out);
  return out && claim(out, 1) ? put(out, isList ? CLOSE_ARRAY : CLOSE_OBJECT) : 0;
}

function putNestedCell(node: Node, cell: usize): usize {
  for (let leaf = node.leaves; leaf < node.leavesEnd; leaf += LEAF_SIZE)
    leafAt(leaf).cursor = leafAt(leaf).read;
  const isNull = definitionOf(node) < node.level;
  const end = putValue(node, 0, cell + CELL_HEADER);
  for (let address = node.leaves; end && address < node.leavesEnd; address += LEAF_SIZE) {
    const leaf = leafAt(address);
    if (leaf.cursor < leaf.write && byteAt(leaf.cursor)) return refuseLeaf(address, Fault.BadLevel);
  }
  if (!end) return 0;
  return isNull ? endCell(cell, cell + CELL_HEADER, CellKind.Missing) : endCell(cell, end, CellKind.Compound);
}

function putOtherCell(node: Node, cell: usize): usize {
  if (node.kind == NodeKind.Constant) return putBytes(cell, node.label, node.labelEnd);
  if (node.kind != NodeKind.Record) return putNestedCell(node, cell);
  const end = putCells(node.child, cell + CELL_HEADER);
  return end ? endCell(cell, end, CellKind.Text) : 0;
}

function putCells(address: usize, out: usize): usize {
  for (; address && out; address = nodeAt(address).next) {
    const node = nodeAt(address);
    if (node.kind == NodeKind.Scalar) {
      const leaf = leafAt(node.leaves);
      const cell = leaf.read + ENTRY_HEADER;
      out = putBytes(out, cell, (leaf.cursor = afterCell(cell)));
    } else if (!claim(out, CELL_HEADER + PLACE_SIZE)) return 0;
    else if (node.kind == NodeKind.Place) {
      store<f64>(out + CELL_HEADER, rowNumber);
      store<u32>(out + CELL_HEADER, inputNumber, 8);
      out = endCell(out, out + CELL_HEADER + PLACE_SIZE, CellKind.Text);
    } else out = putOtherCell(node, out);
  }
  return out;
}

/** How many whole rows every leaf has, once those without any have been filled. */
function readyRows(leaves: usize, leavesEnd: usize): u32 {
  let rows = u32.MAX_VALUE;
  for (let leaf = leaves; leaf < leavesEnd; leaf += LEAF_SIZE) {
    if (!leafAt(leaf).wholeRows && !fillLeaf(leafAt(leaf))) return <u32>refuseLeaf(leaf, fault);
    rows = min(rows, leafAt(leaf).wholeRows);
  }
  return rows;
}

/**
 * Writes up to `count` frames, and returns how many. It stops early at a fault, when a leaf has a `need`, or when
 * the next has no room. The nodes must draw on every leaf.
 */
export function decodeRows(
  leaves: usize,
  leavesEnd: usize,
  key: usize,
  value: usize,
  firstNumber: f64,
  input: u32,
  count: u32,
  out: usize,
  outEnd: usize,
): u32 {
  refuse(Fault.None);
  inputNumber = input;
  let done: u32 = 0;
  for (
    let ready: u32 = 0;
    done < count && (ready || (ready = readyRows(leaves, leavesEnd)));
    done++, ready--
  ) {
    rowNumber = firstNumber + <f64>done;
    resetSpace(out, outEnd);
    const keyEnd = claim(out, FRAME_HEADER) ? putCells(key, out + FRAME_HEADER) : 0;
    const end = putCells(value, keyEnd);
    if (!end) break;
    out = endFrame(out, keyEnd, end);
    for (let address = leaves; address < leavesEnd; address += LEAF_SIZE) {
      const leaf = leafAt(address);
      leaf.read = leaf.cursor;
      leaf.starts--;
    }
  }
  decodedEnd = out;
  return done;
}

/** For the end of a row group, where no leaf may have a row left. */
export function refuseLeftovers(leaves: usize, leavesEnd: usize): void {
  for (let address = leaves; address < leavesEnd; address += LEAF_SIZE) {
    const leaf = leafAt(address);
    if (leaf.starts || leaf.left || !leaf.isLast) refuseLeaf(address, Fault.TooManyValues);
  }
}
