import { batchesOf, countRead, type RowSink, type RowSource, scannedBy } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { passThrough } from './output.js';

/** Passes the rows on in their order. */
export async function cat(space: Workspace, source: RowSource, sink: RowSink): Promise<void> {
  const { monitor, budget } = space;
  const [form, writer] = passThrough(space, source, sink, true);
  monitor.beginPhase('output', source.size);
  const scan = await source.scan({
    ...form,
    output: writer.output,
    capacity: budget.streamed,
    streams: true,
  });
  for await (const { frames, bytesRead } of batchesOf(scan)) {
    countRead(monitor, source, frames.count);
    await writer.add(frames);
    monitor.advance(bytesRead);
  }
  await writer.end();
  monitor.endPhase();
}

/** The first rows. The source is read no further. */
export function limited(source: RowSource, count: number): RowSource {
  return scannedBy(source, (request) =>
    source.scan({ ...request, limit: Math.min(count, request.limit ?? count) }),
  );
}
