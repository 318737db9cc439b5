// Which cells a scan wants of a file's rows, and so which of its leaves are read.

import { type Latin1, toLatin1 } from '../../base/bytes.js';
import type { CellRequest } from '../../cells/source.js';
import { CellReader, type FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind, Payload } from '../../kernel/protocol.js';
import type { Schema } from '../../types/schema.js';
import { memberAt, valueIn } from '../../types/tree.js';
import type { Reading } from './decode.js';
import type { Footer } from './footer.js';
import type { Slot } from './nodes.js';
import type { Location } from './partitions.js';
import { isJsonText, leavesOf } from './schema.js';

export interface Selection extends Pick<Reading, 'leaves' | 'key' | 'value'> {
  /** By the cells of a key, for those that are a value within their column's JSON: its path, or nothing for the whole. */
  members: Map<number, Latin1 | undefined>;
}

/** `locations` say where the file has each of the schema's columns. */
export function selectionOf(
  { columns }: Schema,
  { fields, payload, firstPosition, fidelity }: CellRequest,
  footer: Footer,
  locations: (Location | undefined)[],
): Selection {
  const selection: Selection = { leaves: [], key: [], value: [], members: new Map() };
  const slots: Slot[] = [];

  function slotAt(position: number): Slot {
    const location = locations[position];
    if (typeof location !== 'number') return { kind: 'constant', cell: location ?? MISSING };
    if (slots[position]) return slots[position];
    const { field, firstLeaf } = footer.columns[location];
    const marksJsonNulls = fidelity === 'types' && !columns[position].parsing;
    slots[position] = { kind: 'column', field, firstLeaf: selection.leaves.length, marksJsonNulls };
    leavesOf(field).forEach((leaf, i) =>
      selection.leaves.push({ leaf, column: field.name, number: firstLeaf + i }),
    );
    return slots[position];
  }
  const row = (): Slot[] => columns.map((_, position) => slotAt(position));

  selection.key = fields.map(({ ref }, i): Slot => {
    if (ref.kind === 'place') return { kind: 'place' };
    if (ref.kind === 'record') return { kind: 'record', slots: row() };
    const { index, path } = ref.kind === 'column' ? ref : { index: -1, path: undefined };
    const slot = slotAt(index);
    if (path !== undefined || (slot.kind === 'column' && isJsonText(slot.field)))
      selection.members.set(i, path && toLatin1(path));
    return slot;
  });
  if (payload !== Payload.None)
    selection.value = firstPosition ? [{ kind: 'position', position: firstPosition }, ...row()] : row();
  return selection;
}

/** A field of JSON is the value that it holds, as it is to a scanner of JSON. The frames last until `out` is next written. */
export function withMembers(frames: Buffer, { key, members }: Selection, out: FrameWriter): Buffer {
  if (members.size === 0) return frames;
  for (const frame = new CellReader(frames); frame.next(); out.endFrame()) {
    out.beginKey();
    frame.cellEnd = frame.keyStart;
    for (let i = 0; i < key.length; i++) {
      frame.nextCell();
      if (!members.has(i)) {
        out.copyCell(frame);
        continue;
      }
      const path = members.get(i);
      const value = path === undefined ? valueIn(frame) : memberAt(valueIn(frame), path);
      out.cell(!value || value.kind === CellKind.Missing ? MISSING : value);
    }
    out.beginValue();
    out.appendFrom(frame, frame.valueStart, frame.end);
  }
  return out.take();
}
