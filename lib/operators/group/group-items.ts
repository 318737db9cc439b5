// Groups objects, and gives an object for each group.

import { ByteReader } from '../../base/bytes.js';
import { Intake } from '../../engine/intake.js';
import type { Workspace } from '../../engine/workspace.js';
import { exactNumber } from '../../formats/items/json-text.js';
import type { EncodedItems } from '../../formats/objects/encoder.js';
import type { Cell } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { readValue } from '../../keys/any.js';
import type { KeyOptions } from '../../keys/key-spec.js';
import type { Put } from '../each-frame.js';
import { feedItems } from '../feed.js';
import type { Grouping } from './grouping.js';

function valueOf({ kind, bytes }: Cell): unknown {
  if (kind === CellKind.Number) return exactNumber(bytes);
  if (kind === CellKind.Compound) return readValue(new ByteReader(Buffer.from(bytes, 'latin1')));
  return kind === CellKind.Text ? '' : null;
}

export async function groupItems(
  space: Workspace,
  batches: AsyncIterable<EncodedItems>,
  grouping: Grouping,
  options: KeyOptions,
  put: Put<unknown>,
): Promise<void> {
  const { keys, values, names } = grouping;
  const intake = new Intake(space, grouping.combiner);
  await feedItems(space, batches, intake, { ...options, keys, values });
  await grouping.results(space, intake, (cells) =>
    put(Object.fromEntries(cells.map((cell, i) => [names[i], valueOf(cell)]))),
  );
}
