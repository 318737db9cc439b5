import { batchesOf, countRead, type RowSink, type RowSource } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { passThrough } from './output.js';

/** Passes the rows on in their order, or only the first `limit` of them. */
export async function cat(space: Workspace, source: RowSource, sink: RowSink, limit?: number): Promise<void> {
  const { monitor, budget } = space;
  const [form, writer] = passThrough(space, source, sink, true);
  const capacity = budget.streamed;
  monitor.beginPhase('output', source.size);
  for await (const { frames, bytesRead } of batchesOf(
    await source.scan({ ...form, output: writer.output, capacity, limit, streams: true }),
  )) {
    countRead(monitor, source, frames.count);
    await writer.add(frames);
    monitor.advance(bytesRead);
  }
  await writer.end();
  monitor.endPhase();
}
