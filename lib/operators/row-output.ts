import type { Wait } from '../base/async.js';
import { NO_BYTES } from '../base/bytes.js';
import { KiB } from '../base/options.js';
import type { TextInput } from '../formats/text/input.js';
import type { TextFormat, TextOptions } from '../formats/text/options.js';
import type { Write } from '../io/file-output.js';
import type { KeyOptions } from '../keys/key-spec.js';
import { TextOutput } from './text-output.js';

/** How a table is read, and how one that is made from it is written. */
export interface TableOptions extends TextOptions, KeyOptions {
  format?: TextFormat;
  escapeFormulas?: boolean;
}

const FLUSH_SIZE = 64 * KiB;

/** Writes new rows in the format of an input. Rows and the header hold their bytes as Latin-1. */
export class RowOutput {
  readonly #output: TextOutput;
  #rows = '';

  /** The input's titles are left out, since they describe another table. */
  constructor(like: TextInput, header: string | undefined, write: Write, lineEnding = like.lineEnding) {
    const top = header === undefined ? NO_BYTES : Buffer.from(header + like.lineEnding, 'latin1');
    this.#output = new TextOutput(like, lineEnding, [like.bom, top], write);
  }

  add(row: string): Wait {
    this.#rows += row + this.#output.separator;
    return this.#rows.length >= FLUSH_SIZE ? this.#flush() : undefined;
  }

  async end(): Promise<void> {
    await this.#flush();
    await this.#output.end();
  }

  #flush(): Promise<void> {
    const rows = Buffer.from(this.#rows, 'latin1');
    this.#rows = '';
    return this.#output.add(rows);
  }
}
