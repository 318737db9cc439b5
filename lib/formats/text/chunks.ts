import { KiB } from '../../base/options.js';
import type { Kernel } from '../../kernel/kernel.js';
import { Syntax } from '../../kernel/protocol.js';
import type { Span } from '../../kernel/tasks.js';
import type { TextInput } from './input.js';

/** Room for the line ending that the last record may lack. */
const SPARE = 3;

/** Up to this size, a read for one record looks for a whole record after every piece. */
const ALWAYS_SEARCHED = 256 * KiB;

/** Whole records in the kernel's memory. The caller frees `region`. */
export interface Chunk extends Span {
  region: Span;
  /** True if the thread that read it has found it so. */
  isUtf8?: boolean;
}

/** How long a chunk waits for input: until it is `full`, until it has `one` record, or only `briefly`. */
export type Patience = 'full' | 'one' | 'briefly';

const BRIEF_MS = 10;

/**
 * Reads about `size` bytes of whole records, and at least one. Gives `'idle'` if a brief wait brings none.
 * Gives `'too long'` once it is plain that the next record is over the limit; its start is
 * then left unread.
 */
export async function readChunk(
  kernel: Kernel,
  input: TextInput,
  size: number,
  patience: Patience,
): Promise<Chunk | 'end' | 'idle' | 'too long'> {
  const { heap, local } = kernel;
  const { source, dialect, lineEnding, maxRecordSize } = input;
  let region = heap.allocate(size + SPARE);
  let length = 0;
  const deadline = performance.now() + BRIEF_MS;
  for (let searched = 0; ;) {
    const { start } = region;
    const isIdle = patience === 'briefly' && !(await source.isReadyBy(deadline));
    const count = isIdle ? 0 : await source.read(heap.slice({ start: start + length, end: start + size }));
    length += count;
    if (count === 0 && !isIdle) break;
    const endsLine = (): boolean =>
      heap.slice({ start: start + length - count, end: start + length }).includes(dialect.terminator);
    // A search of CSV or of an array starts from the top each time.
    const isLines = dialect.syntax === Syntax.Lines || dialect.syntax === Syntax.Ndjson;
    const worthSearching =
      patience === 'one' && (isLines ? endsLine() : length <= ALWAYS_SEARCHED || length >= 2 * searched);
    if (length < size && !worthSearching && !isIdle) continue;

    const end = local.lastBoundary(dialect, { start, end: start + length });
    if (end > start) {
      source.unread(heap.slice({ start: end, end: start + length }));
      return { region, start, end };
    }
    if (isIdle) {
      source.unread(heap.slice({ start, end: start + length }));
      heap.free(region);
      return 'idle';
    }
    searched = length;
    if (length < size) continue;
    if (length > maxRecordSize + ALWAYS_SEARCHED) break;
    size = Math.min(2 * size, maxRecordSize + 2 * ALWAYS_SEARCHED);
    region = heap.enlarge(region, size + SPARE);
  }

  if (length === 0 || length === size) {
    source.unread(heap.slice({ start: region.start, end: region.start + Math.min(length, KiB) }));
    heap.free(region);
    return length === 0 ? 'end' : 'too long';
  }
  let end = region.start + length;
  if (dialect.syntax !== Syntax.JsonArray && heap.bytes[end - 1] !== dialect.terminator) {
    // The file may have been cut within a CRLF.
    const missing = heap.bytes[end - 1] === lineEnding.charCodeAt(0) ? lineEnding.slice(-1) : lineEnding;
    end += heap.slice({ start: end, end: end + SPARE }).write(missing, 'latin1');
  }
  return { region, start: region.start, end };
}
