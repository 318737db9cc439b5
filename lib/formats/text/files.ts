import { inputError, type Message, type SpillwayError } from '../../base/errors.js';
import { Monitor } from '../../base/monitor.js';
import { MiB } from '../../base/options.js';
import { totalSize } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { reopened } from '../../io/file-source.js';
import type { ByteSource } from '../../io/source.js';
import { type OpenOptions, openText, type ReadHeader, type Reading, type TextInput } from './input.js';

const MAX_HELD_FILE = MiB;

function isStream({ file, size }: ByteSource): boolean {
  return !(file ?? size);
}

/** Sources of text that are read as one, and so must agree in format. */
export class TextFiles {
  /** From the first that is not empty. The output follows that one. */
  readonly sources: ByteSource[];
  /** How many empty ones came before those. */
  readonly skipped: number;
  readonly first: TextInput | undefined;
  readonly options: OpenOptions;
  /** Whether any is no regular file, and so may be slow. */
  readonly hasStream: boolean;
  readonly #space: Workspace;
  readonly #readHeader: ReadHeader;
  /** Those that were opened ahead of their turn. */
  readonly #opened = new Map<ByteSource, TextInput | undefined>();

  private constructor(
    space: Workspace,
    sources: ByteSource[],
    options: OpenOptions,
    readHeader: ReadHeader,
    first?: TextInput,
    skipped = 0,
  ) {
    this.#space = space;
    this.sources = sources;
    this.hasStream = sources.some(isStream);
    this.options = options;
    this.#readHeader = readHeader;
    this.first = first;
    this.skipped = skipped;
    if (first) this.#opened.set(sources[0], first);
  }

  /** Closing the sources is up to the caller, though each is closed once it has been read. */
  static async open(
    space: Workspace,
    sources: ByteSource[],
    options: OpenOptions,
    readHeader: ReadHeader,
  ): Promise<TextFiles> {
    for (const [i, source] of sources.entries()) {
      const first = await openText(space, source, options, readHeader);
      if (first) return new TextFiles(space, sources.slice(i), options, readHeader, first, i);
      source.close();
    }
    return new TextFiles(space, [], options, readHeader);
  }

  /** Undefined unless every size is known. Decoding changes them. */
  get size(): number | undefined {
    if (this.options.encoding !== undefined || this.first?.translation) return undefined;
    return totalSize(this.sources);
  }

  /** The name for a message about all of them. */
  get name(): string | undefined {
    return this.sources.length === 1 ? this.sources[0].name : undefined;
  }

  /** The source at its first record, or nothing if it is empty. */
  async open(source: ByteSource): Promise<TextInput | undefined> {
    if (this.#opened.has(source)) return this.#opened.get(source);
    const input = await this.#openLater(this.#space, source);
    this.#opened.set(source, input);
    if (input?.guessedTitles)
      this.#space.monitor.warn(
        'TITLE_ROWS',
        `${source.name}: the rows above the header are taken as titles, and left out`,
      );
    return input;
  }

  close(source: ByteSource): void {
    source.close();
    this.#opened.delete(source);
  }

  /**
   * Each input from its first record, to be read without using it up. A file is opened for the moment. A stream, which
   * cannot be again, stays open and holds what was read; so does an open file that is small or would be decompressed twice.
   */
  async *previews(): AsyncGenerator<TextInput & { isStream: boolean }> {
    const unreported = { kernel: this.#space.kernel, monitor: new Monitor() };
    for (const source of this.sources) {
      const copy =
        this.#opened.has(source) && (source.size ?? 0) < MAX_HELD_FILE ? undefined : reopened(source);
      try {
        const input = await (copy ? this.#openLater(unreported, copy) : this.open(source));
        if (input)
          yield {
            ...input,
            source: copy ? input.source : input.source.preview(),
            isStream: isStream(source),
          };
      } finally {
        copy?.close();
      }
    }
  }

  /** The error for an input that cannot be read with the first. `describe` says what each of them has. */
  mismatch(input: TextInput, describe: (each: TextInput) => string, advice?: Message): SpillwayError {
    const first = this.first!;
    return inputError(`it has ${describe(input)}, but ${first.source.name} has ${describe(first)}`, {
      file: input.source.name,
      advice: advice ?? 'make them the same, or take them one at a time',
    });
  }

  async #openLater(reading: Reading, source: ByteSource): Promise<TextInput | undefined> {
    const input = await openText(reading, source, { ...this.options, keepsTitles: false }, this.#readHeader);
    if (input && input.dialect.syntax !== this.first!.dialect.syntax)
      throw this.mismatch(input, ({ format }) => `the format ${format}`);
    return input;
  }
}
