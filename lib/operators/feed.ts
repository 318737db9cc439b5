import type { Intake } from '../engine/intake.js';
import type { Workspace } from '../engine/workspace.js';
import type { EncodedItems } from '../formats/objects/encoder.js';
import { type ItemScan, scanItems } from '../formats/objects/scan-items.js';
import type { TextInput } from '../formats/text/input.js';
import { scanInput } from '../formats/text/scan-input.js';
import { type ScanPlan, sizeOf } from '../kernel/tasks.js';
import { Sightings } from '../keys/sightings.js';

export interface Feeding {
  plan: ScanPlan;
  sightings?: Sightings;
  /** Sees the frames in their order of arrival. */
  inspect?: (frames: Buffer) => void;
}

/** Scans an input into a sort. */
export async function feed(
  space: Workspace,
  input: TextInput,
  intake: Intake,
  { plan, sightings, inspect }: Feeding,
): Promise<void> {
  const { kernel, monitor } = space;
  const sorts = intake.prefersSorted && !inspect;
  const { size } = input.source;
  kernel.expect(size ?? 0);
  for await (const { frames, text } of scanInput(space, input, plan, { sorts, sightings })) {
    if (size === undefined) kernel.expect(sizeOf(text));
    inspect?.(kernel.heap.slice(frames));
    await (sorts ? intake.addSorted(frames) : intake.add(kernel.heap.slice(frames), frames.count));
    monitor.advance(sizeOf(text));
  }
}

/** Scans objects into a sort. */
export async function feedItems(
  space: Workspace,
  batches: AsyncIterable<EncodedItems>,
  intake: Intake,
  scan: ItemScan,
): Promise<void> {
  const sightings = new Sightings([...scan.keys, ...(scan.values ?? [])], space.monitor);
  for await (const { frames } of scanItems(space, batches, scan, sightings)) {
    await intake.add(space.kernel.heap.slice(frames), frames.count);
    space.monitor.advance(sizeOf(frames));
  }
  sightings.conclude(scan.name);
}
