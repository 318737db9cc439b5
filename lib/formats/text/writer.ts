import type { Wait } from '../../base/async.js';
import { NO_BYTES } from '../../base/bytes.js';
import type { RowWriter } from '../../engine/rows.js';
import { Layout } from '../../kernel/protocol.js';
import type { Output, Span, Formatting } from '../../kernel/tasks.js';
import type { SinkContext } from '../format.js';
import type { TextInput } from './input.js';

/** What surrounds rows of text. */
export interface Framing {
  top: Buffer[];
  /** Follows each row. At most eight bytes. */
  separator: string;
  /** Takes the place of the last row's separator. */
  bottom?: string;
  /** All of an output that has no rows. By default, the top. */
  empty?: Buffer[];
  formatting?: Formatting;
}

/** Writes nothing before the first row, so a run that fails early leaves no header. */
export class TextWriter implements RowWriter {
  readonly formatting: Formatting | undefined;
  readonly output: Output;
  readonly #context: SinkContext;
  readonly #framing: Framing;
  #hasRows = false;

  constructor(context: SinkContext, framing: Framing) {
    this.#context = context;
    this.#framing = framing;
    this.formatting = framing.formatting;
    this.output = { layout: Layout.Values, separator: framing.separator };
  }

  async add(rows: Span): Promise<void> {
    if (rows.start === rows.end) return;
    const { top, separator, bottom } = this.#framing;
    const withheld = bottom === undefined ? '' : separator;
    await this.#write(this.#hasRows ? Buffer.from(withheld) : Buffer.concat(top));
    this.#hasRows = true;
    await this.#write(
      this.#context.space.kernel.heap.slice({ start: rows.start, end: rows.end - withheld.length }),
    );
  }

  async end(): Promise<void> {
    const { top, empty = top, bottom = '' } = this.#framing;
    await this.#write(this.#hasRows ? Buffer.from(bottom) : Buffer.concat(empty));
  }

  #write(bytes: Buffer): Wait {
    return bytes.length > 0 ? this.#context.write(bytes) : undefined;
  }
}

/** For records that leave as they came, a carriage return included. */
export function recordWriter(context: SinkContext, like: TextInput): RowWriter {
  const { bom, separatorLine, titles, header, dialect } = like;
  const above = context.keepsTitles && header !== '' ? titles : NO_BYTES;
  const top = [bom, separatorLine, above, Buffer.from(header, 'latin1')];
  return new TextWriter(context, { top, separator: String.fromCharCode(dialect.terminator) });
}
