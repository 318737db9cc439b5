import type { Wait } from '../../base/async.js';
import { NO_BYTES } from '../../base/bytes.js';
import type { Column, RowWriter } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Write } from '../../io/source.js';
import { Layout } from '../../kernel/protocol.js';
import type { Output, Span, Spelling } from '../../kernel/tasks.js';
import type { Specs } from '../../keys/key-spec.js';
import type { TextInput } from './input.js';

/** What a sink of files is made from. */
export interface SinkContext {
  space: Workspace;
  write: Write;
  /** False if every input is empty, and so has not even a header. */
  hasInput: boolean;
  /** The input whose records it gets, if that is text and not empty. */
  source: TextInput | undefined;
  /** The same, if the output keeps its format and dialect. */
  like: TextInput | undefined;
  /** Whether the user chose the format. Otherwise an empty input gives an empty output. */
  isAskedFor?: boolean;
  /** Whether what stood above the header stays there. */
  keepsTitles?: boolean;
  escapeFormulas?: boolean;
  /** The columns that the file's `K=VALUE` folders hold. */
  inFolders?: string[];
  /** The types of columns that the user has named, and the zone of times without one. */
  types?: Specs;
  tz?: string;
  /** The user has named words that stand for no value. */
  hasNulls?: boolean;
}

/** What surrounds rows of text. */
export interface Framing {
  top: Buffer[];
  /** Follows each row. At most eight bytes. */
  separator: string;
  /** Takes the place of the last row's separator. */
  bottom?: string;
  /** All of an output that has no rows. By default, the top. */
  empty?: Buffer[];
  spelling?: Spelling;
}

/** Writes nothing before the first row, so a run that fails early leaves no header. */
export class TextWriter implements RowWriter {
  readonly spelling: Spelling | undefined;
  readonly output: Output;
  readonly #context: SinkContext;
  readonly #framing: Framing;
  #hasRows = false;

  constructor(context: SinkContext, framing: Framing) {
    this.#context = context;
    this.#framing = framing;
    this.spelling = framing.spelling;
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

/** How many positions a row of these columns has. */
export function positionsOf(columns: Column[]): number {
  return columns.reduce((count, { position }) => Math.max(count, position + 1), 0);
}
