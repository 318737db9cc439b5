// What a scan wants of each row, as the nodes that the kernel assembles a frame from.

import { FrameWriter, type Cell } from '../../kernel/frames.js';
import type { Kernel } from '../../kernel/kernel.js';
import { LEAF_SIZE, NODE_SIZE, NodeKind } from '../../kernel/parquet-protocol.js';
import type { Node } from '../../kernel/parquet.js';
import type { Span } from '../../kernel/tasks.js';
import { childrenOf, type Field } from './schema.js';

/** One cell of a frame. `firstLeaf` counts the leaves that are read. */
export type Slot =
  | { kind: 'column'; field: Field; firstLeaf: number; marksJsonNulls: boolean }
  | { kind: 'constant'; cell: Cell }
  | { kind: 'position'; position: number }
  | { kind: 'place' }
  | { kind: 'record'; slots: Slot[] };

interface Tree extends Omit<Node, 'child' | 'label'> {
  label?: Buffer;
  children?: Tree[];
}

const KINDS = { scalar: NodeKind.Scalar, list: NodeKind.List, map: NodeKind.Map, struct: NodeKind.Struct };

function columnTree(column: Field, firstLeaf: number, marksNulls: boolean): Tree {
  let leaf = firstLeaf;
  function treeOf(field: Field, above: number, repeated: number, label?: Buffer): Tree {
    const start = leaf;
    const level = above + Number(!field.isRequired);
    const more = Number(field.kind === 'list' || field.kind === 'map');
    const labelOf = ({ name }: Field): Buffer | undefined =>
      more ? undefined : Buffer.from(`${JSON.stringify(name)}:`);
    const children = childrenOf(field).map((child) =>
      treeOf(child, level + more, repeated + more, labelOf(child)),
    );
    if (field.kind === 'scalar') leaf += LEAF_SIZE;
    return {
      kind: KINDS[field.kind],
      repetition: repeated + more,
      leaves: { start, end: leaf },
      level,
      label,
      children,
      marksNulls,
    };
  }
  return treeOf(column, 0, 0);
}

function treeOf(slot: Slot, leaves: number): Tree {
  if (slot.kind === 'column')
    return columnTree(slot.field, leaves + slot.firstLeaf * LEAF_SIZE, slot.marksJsonNulls);
  if (slot.kind === 'place') return { kind: NodeKind.Place };
  if (slot.kind === 'record')
    return { kind: NodeKind.Record, children: slot.slots.map((each) => treeOf(each, leaves)) };
  const out = new FrameWriter(16);
  if (slot.kind === 'constant') out.cell(slot.cell);
  else out.position(slot.position);
  return { kind: NodeKind.Constant, label: out.written() };
}

/** With its label, and aligned. */
function roomFor({ label }: Tree): number {
  return NODE_SIZE + 8 * Math.ceil((label?.length ?? 0) / 8);
}

function roomForAll(trees: Tree[] = []): number {
  return trees.reduce((sum, tree) => sum + roomFor(tree) + roomForAll(tree.children), 0);
}

/** Gives the region that the nodes lie in, and the first node of each list. `leaves` is the address of the first leaf. */
export function storeNodes({ heap, local }: Kernel, lists: Slot[][], leaves: number): [Span, number[]] {
  const trees = lists.map((slots) => slots.map((slot) => treeOf(slot, leaves)));
  const region = heap.allocate(roomForAll(trees.flat()));
  let free = region.start;
  const store = (list: Tree[] = []): number =>
    list.reduceRight((next, tree) => {
      const child = store(tree.children);
      const [address, start] = [free, free + NODE_SIZE];
      const label = { start, end: start + (tree.label?.copy(heap.bytes, start) ?? 0) };
      local.parquet.setNode(address, { ...tree, child, label }, next);
      free += roomFor(tree);
      return address;
    }, 0);
  return [region, trees.map(store)];
}
