import { isUtf8 } from 'node:buffer';
import type { ErrorDetails } from '../../base/errors.js';
import type { Explain } from '../../base/monitor.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import type { Payload } from '../../kernel/protocol.js';
import { planScan, type TextInput } from '../text/input.js';
import { asRejected, notUtf8 } from '../text/problems.js';
import { scanInput } from '../text/scan-input.js';
import type { Items } from './item-format.js';

/** Makes an item of each record that the kernel's scanner finds. `itemOf` gives an `Explain` for a bad one. */
export async function* scannedItems(
  space: Workspace,
  input: TextInput,
  payload: Payload,
  itemOf: (frame: CellReader, place: ErrorDetails) => unknown,
): AsyncGenerator<Items> {
  const { heap } = space.kernel;
  const plan = { ...planScan(space, input), payload, locates: true };
  for await (const { frames, text, placeAt } of scanInput(space, input, plan, { eager: true })) {
    const found: Items = { items: [], lines: [] };
    const allValid = isUtf8(heap.slice(text));
    for (const frame = new CellReader(heap.slice(frames)); frame.next();) {
      const record = frame.recordSpan();
      const place = placeAt(record.start);
      const item = allValid || isUtf8(heap.slice(record)) ? itemOf(frame, place) : () => notUtf8(place);
      if (typeof item === 'function') {
        space.monitor.reject(asRejected(plan, heap.slice(record)), item as Explain);
      } else {
        found.items.push(item);
        found.lines.push(place.line);
      }
    }
    yield found;
  }
}
