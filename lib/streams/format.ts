import type { Transform } from 'node:stream';
import { after, shareEventLoop, type Wait } from '../base/async.js';
import { Mismatch } from '../base/errors.js';
import { KiB, checkOptions } from '../base/options.js';
import { type Formatter, WRITE_OPTIONS, type WriteOptions } from '../formats/item-format.js';
import { createFormatter, type Format } from '../formats/items.js';
import { Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';

export interface FormatOptions extends StageOptions, WriteOptions {}

const FLUSH_SIZE = 64 * KiB;

/** Passes on large buffers, since each costs a write. `flush` passes on what there is. */
export function formatStep(formatter: Formatter, next: Step<Buffer>): Step<unknown> & { flush(): Wait } {
  let count = 0;
  /** `text` comes after `pieces`. */
  let pieces: Uint8Array[] = [];
  let text = '';
  let size = 0;

  function add(output: string | Uint8Array): void {
    size += output.length;
    if (typeof output === 'string') return void (text += output);
    if (text) pieces.push(Buffer.from(text));
    pieces.push(output);
    text = '';
  }

  function flush(): Wait {
    add(formatter.flush?.() ?? '');
    if (size === 0) return undefined;
    const bytes = pieces.length > 0 ? Buffer.concat([...pieces, Buffer.from(text)]) : Buffer.from(text);
    [pieces, text, size] = [[], '', 0];
    return next.push(bytes);
  }

  return {
    push(item) {
      count++;
      try {
        add(formatter.format(item));
      } catch (error) {
        throw Mismatch.reported(`item ${count}`, error);
      }
      if (size >= FLUSH_SIZE) return after(flush(), shareEventLoop);
      return count === 1 ? formatter.ready : undefined;
    },
    flush,
    end: () =>
      after(formatter.ready, () => {
        add(formatter.end());
        return after(flush(), () => next.end());
      }),
    abort: (reason) => next.abort(reason),
  };
}

/**
 * Flushes when the event loop turns, so that the items of a slow stream are not held back. Items never wait for such a
 * flush, or each turn would carry only one. They wait once their buffer is full.
 */
export function promptly(step: ReturnType<typeof formatStep>): Step<unknown> {
  let scheduled: NodeJS.Immediate | undefined;
  let isFlushing = false;
  let hasItems = false;

  function schedule(): void {
    if (hasItems && !isFlushing)
      scheduled ??= setImmediate(() => void flush().catch((error: unknown) => step.abort(error)));
  }

  async function flush(): Promise<void> {
    [scheduled, isFlushing, hasItems] = [undefined, true, false];
    await step.flush();
    isFlushing = false;
    schedule();
  }

  function stop(): void {
    hasItems = false;
    clearImmediate(scheduled);
  }

  return {
    push(item) {
      hasItems = true;
      schedule();
      return step.push(item);
    },
    end: () => (stop(), step.end()),
    abort: (reason) => (stop(), step.abort(reason)),
  };
}

/** Items in, bytes out. An item that the format cannot hold is an error. */
export function formatStream(format: Format, options: FormatOptions = {}): Transform {
  checkOptions('formatStream', options, [...STAGE_OPTIONS, ...WRITE_OPTIONS]);
  const formatter = createFormatter(format, options);
  return new Stage<unknown, Buffer>('items', 'bytes', options, (next) =>
    promptly(formatStep(formatter, next)),
  );
}
