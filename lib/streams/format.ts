import type { Transform } from 'node:stream';
import { after, shareEventLoop, type Wait } from '../base/async.js';
import { Mismatch } from '../base/errors.js';
import { checkOptions } from '../base/options.js';
import type { ObjectStream } from '../cells/object-sink.js';
import { objectSource } from '../cells/object-source.js';
import { type ResourceOptions, Workspace } from '../engine/workspace.js';
import { type FileFormat, FORMATTED_AT_ONCE, type Formatter, type SinkContext } from '../formats/format.js';
import { createFormatter, MemberSelection } from '../formats/member-selection.js';
import { WRITE_OPTIONS, type WriteOptions } from '../formats/options.js';
import { type Format, formatCalled } from '../formats/registry.js';
import { checkCompression } from '../formats/sinks.js';
import { inPieces } from '../io/source.js';
import { copyOf } from '../keys/json.js';
import { cat } from '../operators/cat.js';
import { parseTypes, withNamedTypes } from '../types/named-types.js';
import { parseSelect } from '../types/names.js';
import { type Column, columnNamed } from '../types/schema.js';
import { objectStep } from './pull.js';
import { queued, Stage, STAGE_OPTIONS, type StageOptions, type Step } from './stage.js';

export interface FormatOptions extends StageOptions, WriteOptions {}

/** Passes on large buffers, since each costs a write. `flush` passes on what there is. */
function formatStep(formatter: Formatter, next: Step<Buffer>): Step<unknown> & { flush(): Wait } {
  let count = 0;
  /** `text` comes after `pieces`. */
  let pieces: Uint8Array[] = [];
  let text = '';
  let size = 0;

  function add(output: string | Uint8Array): void {
    if (output.length === 0) return;
    size += output.length;
    if (typeof output === 'string') return void (text += output);
    if (text) pieces.push(Buffer.from(text));
    pieces.push(output);
    text = '';
  }

  function flush(): Wait {
    add(formatter.flush?.() ?? '');
    if (size === 0) return undefined;
    if (text) pieces.push(Buffer.from(text));
    const bytes = pieces.length === 1 && Buffer.isBuffer(pieces[0]) ? pieces[0] : Buffer.concat(pieces);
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
      return size >= FORMATTED_AT_ONCE ? after(flush(), shareEventLoop) : undefined;
    },
    flush,
    end: () => (add(formatter.end()), after(flush(), () => next.end())),
    abort: (reason) => next.abort(reason),
  };
}

/**
 * Flushes when the event loop turns, so that the items of a slow stream are not held back. Items never wait for such a
 * flush, or each turn would carry only one. They wait once their buffer is full.
 */
function promptly(step: ReturnType<typeof formatStep>): Step<unknown> {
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

/** A sink takes its buffers as shares of a budget, which a stream does not have. */
const SINK_MEMORY = '128M';

/** What a job tells the writer of its items. */
export interface PartOptions extends Pick<SinkContext, 'noteSchema'>, Pick<ResourceOptions, 'tmpDir'> {
  /** If true, a format that stores its columns writes nothing unless it gets an item. */
  skipsEmpty?: boolean;
}

/** For a format that must see many items before it can write any. */
function sinkStep(
  { sink }: FileFormat,
  options: FormatOptions & PartOptions,
  next: Step<Buffer>,
): Step<unknown> {
  const { tmpDir, noteSchema, skipsEmpty, select } = options;
  const selection = select === undefined ? undefined : new MemberSelection(parseSelect(select));
  const names = selection?.names ?? options.columns;
  const columns = names?.map((name, i): Column => ({ ...columnNamed(name, i), origin: 'stored' }));
  const schema = withNamedTypes(
    columns ? { columns } : { columns: [], open: { origin: 'stored' } },
    parseTypes(options.types),
  );
  let count = 0;

  function write(rows: ObjectStream, signal: AbortSignal): Promise<void> {
    const space = new Workspace({ memory: SINK_MEMORY, parallel: 1, tmpDir });
    signal.addEventListener('abort', () => void space.close(signal.reason));
    const context = {
      space,
      write: inPieces((piece) => next.push(piece)),
      hasInput: true,
      isPart: true,
      noteSchema,
      sheet: options.sheet,
      compression: options.compression as SinkContext['compression'],
    };
    return space.useUp(() => cat(space, objectSource(space, [rows], schema), sink!(context)));
  }

  const step = queued(objectStep(write, next));
  function push(item: unknown): Wait {
    count++;
    try {
      return step.push(copyOf(selection ? selection.pick(item) : item));
    } catch (error) {
      throw Mismatch.reported(`item ${count}`, error);
    }
  }
  return {
    push,
    end: () => (selection?.finish(), count === 0 && skipsEmpty ? undefined : step.end()),
    abort: step.abort,
  };
}

/** Makes a step that writes items. One that `isPrompt` holds back no item while its input waits. */
export type Formatting = (next: Step<Buffer>, isPrompt?: boolean) => Step<unknown>;

/** Checks the options at once. */
export function formatting(name: Format, options: FormatOptions & PartOptions): Formatting {
  const format = formatCalled(name);
  parseTypes(options.types);
  if (options.compression !== 'none') checkCompression(options.compression, name);
  if (options.select !== undefined) parseSelect(options.select);
  if (!format.formatter) return (next) => sinkStep(format, options, next);
  createFormatter(format, options);
  return (next, isPrompt) => {
    const step = formatStep(createFormatter(format, options), next);
    return isPrompt ? promptly(step) : step;
  };
}

/** Items in, bytes out. An item that the format cannot hold is an error. */
export function formatStream(format: Format, options: FormatOptions = {}): Transform {
  checkOptions('formatStream', options, [...STAGE_OPTIONS, ...WRITE_OPTIONS]);
  const create = formatting(format, options);
  return new Stage<unknown, Buffer>('items', 'bytes', options, (next) => create(next, true));
}
