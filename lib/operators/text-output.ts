import { NO_BYTES } from '../base/bytes.js';
import type { TextInput } from '../formats/text/input.js';
import type { Write } from '../io/file-output.js';
import { Syntax } from '../kernel/protocol.js';

/** The kernel writes separators of up to eight bytes, one of them the comma. */
const MAX_INDENT = 7;

/** Writes records with what surrounds them in their format. Nothing is written before the first record. */
export class TextOutput {
  /** The caller puts it after every record. */
  readonly separator: string;
  readonly #write: Write;
  readonly #isArray: boolean;
  readonly #indent: string;
  readonly #lineEnding: string;
  /** What comes before the next record. */
  #due: Buffer;
  #empty = true;

  /** `lineEnding` follows each line or row. `top` comes first. */
  constructor(like: TextInput, lineEnding: string, top: Buffer[], write: Write) {
    const { indent = '' } = like;
    this.#write = write;
    this.#isArray = like.dialect.syntax === Syntax.JsonArray;
    this.#lineEnding = like.lineEnding;
    this.#indent = indent.length <= MAX_INDENT ? indent : like.lineEnding;
    this.separator = this.#isArray ? `,${this.#indent}` : lineEnding;
    this.#due = Buffer.concat([...top, Buffer.from(this.#isArray ? `[${this.#indent}` : '')]);
  }

  /** For records that are as they came in, a carriage return included. */
  static verbatim(like: TextInput, write: Write): TextOutput {
    return new TextOutput(
      like,
      String.fromCharCode(like.dialect.terminator),
      [like.bom, like.titles, like.header],
      write,
    );
  }

  async add(records: Buffer): Promise<void> {
    if (records.length === 0) return;
    if (this.#due.length > 0) await this.#write(this.#due);
    this.#empty = false;
    // In an array, no separator may follow the last record.
    this.#due = this.#isArray ? Buffer.from(this.separator) : NO_BYTES;
    await this.#write(records.subarray(0, records.length - this.#due.length));
  }

  async end(): Promise<void> {
    const top = this.#empty ? this.#due.subarray(0, this.#due.length - this.#indent.length) : NO_BYTES;
    const lastBreak = !this.#empty && this.#indent.includes('\n') ? this.#lineEnding : '';
    const rest = Buffer.concat([top, Buffer.from(this.#isArray ? `${lastBreak}]${this.#lineEnding}` : '')]);
    if (rest.length > 0) await this.#write(rest);
  }
}
