// From lines to batches, and back.

import { ByteWriter, cloneBytes, LF } from '../../base/bytes.js';
import type { Monitor } from '../../base/monitor.js';
import { GiB, KiB } from '../../base/options.js';
import { scanSpan } from '../../cells/scanner.js';
import { FrameReader, FrameWriter } from '../../kernel/frames.js';
import type { Kernel } from '../../kernel/kernel.js';
import { Payload, Syntax } from '../../kernel/protocol.js';
import { type Flow, FrameBatch } from '../../streams/batch.js';
import { parserWorkspace } from '../../streams/parse.js';
import { workspaceStep } from '../../streams/pull.js';
import type { Step } from '../../streams/stage.js';
import { type KeyLayout, Lines, SCHEMA } from './records.js';

/** For the frames of one scan. The scanner takes more if a key needs it. */
const SCAN_CAPACITY = 256 * KiB;

function writePlain(text: Buffer, layout: KeyLayout, out: FrameWriter): void {
  for (const line = new Lines(text, layout); line.next();)
    line.writeFrame(text.subarray(line.start, line.keyEnd), out);
}

/** The kernel sees the keys alone, so that no -k can reach into a value. */
async function writeOrdered(
  kernel: Kernel,
  text: Buffer,
  layout: KeyLayout,
  out: FrameWriter,
): Promise<void> {
  const keys = new ByteWriter(text.length);
  for (const line = new Lines(text, layout); line.next(); keys.byte(LF))
    keys.append(text, line.start, line.keyEnd);
  const input = kernel.store(keys.written());
  const plan = {
    syntax: Syntax.Lines,
    terminator: LF,
    delimiter: layout.separator,
    keys: layout.order,
    payload: Payload.Record,
    maxRecordSize: GiB,
    skipsBadRecords: false,
  };
  const line = new Lines(text, layout);
  for await (const { frames } of scanSpan(kernel, { plan, input, capacity: SCAN_CAPACITY })) {
    for (const frame = new FrameReader(kernel.heap.slice(frames)); frame.next() && line.next();)
      line.writeFrame(frame.bytes.subarray(frame.keyStart, frame.end), out);
  }
  kernel.heap.free(input);
}

/** Whole lines in, unsorted batches out. */
export function recordStep(layout: KeyLayout, monitor: Monitor, next: Step<FrameBatch>): Step<Buffer> {
  const flow: Flow = { schema: SCHEMA, partitions: 1, monitor, sorted: false };
  const out = new FrameWriter();
  return workspaceStep<Buffer>(
    () => parserWorkspace({}),
    next,
    async ({ kernel }, texts) => {
      for await (const text of texts) {
        if (layout.order.length > 0) await writeOrdered(kernel, text, layout, out);
        else writePlain(text, layout, out);
        const { count } = out;
        await next.push(new FrameBatch(flow, cloneBytes(out.take()), count));
      }
    },
  );
}

/** Batches in, their lines out. */
export function lineStep(next: Step<Buffer>): Step<FrameBatch> {
  return {
    push({ frames }) {
      const text = new ByteWriter(frames.length);
      for (const frame = new FrameReader(frames); frame.next();)
        text.append(frames, frame.valueStart, frame.end);
      return text.length > 0 ? next.push(text.written()) : undefined;
    },
    end: () => next.end(),
    abort: (reason) => next.abort(reason),
  };
}
