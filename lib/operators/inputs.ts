import { inputError, show } from '../base/errors.js';
import type { Workspace } from '../engine/workspace.js';
import { listColumns, looseName } from '../formats/text/columns.js';
import type { OpenOptions, TextInput } from '../formats/text/input.js';
import { openText } from '../formats/text/open.js';
import type { ByteSource } from '../io/source.js';

/** How an input differs from the first, if it matters: what each of them has. */
function difference(input: TextInput, first: TextInput): string[] | undefined {
  const both = (describe: (each: TextInput) => string): string[] => [describe(input), describe(first)];
  if (input.dialect.syntax !== first.dialect.syntax) return both(({ format }) => `the format ${format}`);
  if (input.dialect.terminator !== first.dialect.terminator)
    return both(({ lineEnding }) => `the line ending ${show(lineEnding)}`);
  const names = ({ columns, header }: TextInput): string =>
    JSON.stringify((columns ?? [header.toString()]).map(looseName));
  if (names(input) !== names(first)) {
    return both(
      ({ columns, header }) => `the header ${listColumns(columns ?? [header.toString().trimEnd()])}`,
    );
  }
  if (input.dialect.delimiter === first.dialect.delimiter || input.width === 1) return undefined;
  return both(({ dialect }) => `the delimiter ${show(String.fromCharCode(dialect.delimiter))}`);
}

/** Sources that are read as one, and so must agree in format and header. */
export class Inputs {
  readonly sources: ByteSource[];
  /** The first that was not empty. The output follows it. */
  first: TextInput | undefined;
  readonly #space: Workspace;
  readonly #options: OpenOptions;

  constructor(space: Workspace, sources: ByteSource[], options: OpenOptions) {
    this.#space = space;
    this.sources = sources;
    this.#options = options;
  }

  /** Undefined unless every size is known. */
  get size(): number | undefined {
    return this.sources.reduce((total, { size }) => total + (size ?? NaN), 0) || undefined;
  }

  /** The name for a message about all of them. */
  get name(): string | undefined {
    return this.sources.length === 1 ? this.sources[0].name : undefined;
  }

  async open(source: ByteSource): Promise<TextInput | undefined> {
    const input = await openText(this.#space, source, this.#options);
    if (!input) return undefined;
    const first = (this.first ??= input);
    const differing = difference(input, first);
    if (!differing) {
      if (input !== first && input.titles.length > 0)
        this.#space.monitor.warn(
          'TITLE_ROWS',
          `${source.name}: the rows above the header are taken as titles, and left out`,
        );
      return input;
    }
    const problem = `it has ${differing[0]}, but ${first.source.name} has ${differing[1]}`;
    throw inputError(`${problem}; make them the same, or take them one at a time`, { file: source.name });
  }

  /** Opens each in turn, and closes it afterwards. */
  async *[Symbol.asyncIterator](): AsyncGenerator<TextInput> {
    for (const source of this.sources) {
      try {
        const input = await this.open(source);
        if (input) yield input;
      } finally {
        source.close();
      }
    }
  }
}
