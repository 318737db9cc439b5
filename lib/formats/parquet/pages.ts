// Reads one column of a row group as cells, a page at a time.

import type { DataReader, DecodedArray, PageHeader, SchemaTree } from 'hyparquet/src/types.js';
import { viewOf } from '../../base/bytes.js';
import { inputError, limitError, show } from '../../base/errors.js';
import { formatSize, GiB, MiB } from '../../base/options.js';
import { zlib } from '../../base/system.js';
import { FrameWriter, MISSING } from '../../kernel/frames.js';
import { CellKind } from '../../kernel/protocol.js';
import { type Chunk, encrypted, type OpenFile, readRange, type StoredColumn } from './footer.js';
import { reader } from './library.js';
import { type Scalar, scalarOf } from './scalars.js';
import { jsonFormatter } from './values.js';

/** Writers aim at a megabyte. */
const MAX_PAGE_SIZE = GiB;
const MAX_PAGE_VALUES = 2 ** 25;

/** A page that is larger than this must not claim to have been compressed more than so many times. */
const PLAUSIBLE_SIZE = 64 * MiB;
const PLAUSIBLE_RATIO = 2 ** 12;

/** How many rows of a nested column are assembled at once. */
const ASSEMBLED_ROWS = 256;

const NO_LEVELS = new Uint8Array();

export interface ColumnReader {
  /** Moves to the next row. */
  advance(): void;
  /** Writes the row's cell. */
  write(out: FrameWriter): void;
}

interface Page {
  data: DecodedArray;
  /** Whether `data` holds what `lookUp` made of a dictionary. */
  isLookedUp: boolean;
  definitionLevels: ArrayLike<number>;
  repetitionLevels: ArrayLike<number>;
}

function checkHeader(file: OpenFile, header: PageHeader, { view, offset }: DataReader): void {
  const { compressed_page_size: stored, uncompressed_page_size: size, crc } = header;
  const { num_values: values = 0 } =
    header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
  if (!(stored >= 0 && offset + stored <= view.byteLength)) throw new Error('a page lies outside its column');
  if (!(size >= 0 && values >= 0) || size > Math.max(PLAUSIBLE_SIZE, stored * PLAUSIBLE_RATIO))
    throw new Error('a page claims a size that it cannot have');
  if (size > MAX_PAGE_SIZE || values > MAX_PAGE_VALUES)
    throw limitError(`a page has more than ${formatSize(MAX_PAGE_SIZE)} or ${MAX_PAGE_VALUES} values`, {
      file: file.name,
      advice: 'write it with smaller row groups',
    });
  if (
    crc !== undefined &&
    zlib().crc32(new Uint8Array(view.buffer, view.byteOffset + offset, stored)) !== crc >>> 0
  )
    throw new Error('a page fails its checksum');
}

/** The data pages of a leaf, whose path starts at the root. `lookUp` may put other values in a dictionary's place. */
function* pagesOf(
  file: OpenFile,
  name: string,
  { start, size, codec, isEncrypted }: Chunk,
  schemaPath: SchemaTree[],
  lookUp = (dictionary: DecodedArray): DecodedArray => dictionary,
): Generator<Page, undefined> {
  const { compressors, parquetHeader, readPage } = reader;
  if (isEncrypted) throw encrypted(file.name, `the column ${show(name)}`);
  if (codec !== 'UNCOMPRESSED' && !(codec in compressors))
    throw inputError(
      `the column ${show(name)} is compressed with ${codec ?? 'a codec that is not known'}, which cannot be read`,
      {
        file: file.name,
        advice: 'write it with Snappy, gzip, Brotli, zstd or LZ4',
      },
    );
  const { element, path } = schemaPath.at(-1)!;
  const { type, ...untyped } = element;
  // The reader would convert INT96 and BYTE_ARRAY by the element's type, but not in a dictionary.
  const options = { pathInSchema: path, type, element: untyped, schemaPath, codec, compressors } as never;
  const input = { view: viewOf(readRange(file, start, size)), offset: 0 };
  let dictionary: DecodedArray | undefined;
  while (input.offset < size) {
    const header = parquetHeader(input);
    checkHeader(file, header, input);
    const isLookedUp = !!(header.data_page_header ?? header.data_page_header_v2)?.encoding.endsWith(
      'DICTIONARY',
    );
    if (isLookedUp && !dictionary) throw new Error('a page lacks its dictionary');
    const {
      data = [],
      definitionLevels = NO_LEVELS,
      repetitionLevels = NO_LEVELS,
    } = readPage(input, header, options, dictionary, 0);
    if (header.type === 'DICTIONARY_PAGE') dictionary = lookUp(data);
    else yield { data, isLookedUp, definitionLevels, repetitionLevels };
  }
}

function tooFewValues(): never {
  throw new Error('it has fewer values than rows');
}

/** A column of scalars. Each entry of its dictionary is formatted only once. */
class FlatColumn implements ColumnReader {
  readonly #pages: Generator<Page, undefined>;
  readonly #scalar: Scalar;
  readonly #dictionary = new FrameWriter();
  #entryStarts = new Uint32Array();
  #values: DecodedArray = [];
  #isLookedUp = false;
  #at = -1;

  constructor(
    scalar: Scalar,
    open: (lookUp: (dictionary: DecodedArray) => DecodedArray) => Generator<Page, undefined>,
  ) {
    this.#scalar = scalar;
    this.#pages = open((entries) => {
      this.#entryStarts = new Uint32Array(entries.length + 1);
      this.#dictionary.clear();
      return Array.from(entries as unknown[], (entry, i) => {
        this.#format(entry, this.#dictionary);
        this.#entryStarts[i + 1] = this.#dictionary.length;
        return i;
      });
    });
  }

  advance(): void {
    for (this.#at++; this.#at >= this.#values.length; this.#at = 0)
      ({ data: this.#values, isLookedUp: this.#isLookedUp } = this.#pages.next().value ?? tooFewValues());
  }

  write(out: FrameWriter): void {
    const value: unknown = this.#values[this.#at];
    if (value === null) out.cell(MISSING);
    else if (value === undefined) throw new Error('a value is not in its page or its dictionary');
    else if (!this.#isLookedUp) this.#format(value, out);
    else
      out.appendFrom(
        this.#dictionary,
        this.#entryStarts[value as number],
        this.#entryStarts[(value as number) + 1],
      );
  }

  #format(value: unknown, out: FrameWriter): void {
    const cell = out.beginCell();
    out.endCell(cell, this.#scalar.format(value as never, out) ?? this.#scalar.kind);
  }
}

/** Gives a leaf's levels and values for so many rows at a time. A row may span pages. */
function leafReader(pages: Generator<Page, undefined>, path: SchemaTree[]): (rows: number) => object {
  const optional = path.slice(1).filter(({ element }) => element.repetition_type !== 'REQUIRED');
  /** By repetition level: the least definition level at which that list has an item. */
  const least = [
    0,
    ...optional.flatMap(({ element }, i) => (element.repetition_type === 'REPEATED' ? i + 1 : [])),
  ];
  let page: Page | undefined;
  let [at, end, valueAt] = [0, 0, 0];
  return (rows) => {
    const [values, definitionLevels, repetitionLevels]: unknown[][] = [[], [], []];
    for (; ; at++) {
      while (at === end && (page = pages.next().value))
        [at, end, valueAt] = [0, page.definitionLevels.length || page.data.length, 0];
      const repetition = page?.repetitionLevels[at] ?? 0;
      if (repetition === 0 && rows-- === 0)
        return { skipped: 0, data: [values], definitionLevels, repetitionLevels };
      const definition = (page ?? tooFewValues()).definitionLevels[at] ?? 0;
      // DuckDB pads a fixed-size array that is null, and the reader would take the padding for later items.
      if (definition < least[repetition]) continue;
      if (repetition >= least.length || definition > optional.length)
        throw new Error('a level is out of range');
      repetitionLevels.push(repetition);
      definitionLevels.push(definition);
      if (definition === optional.length) values.push(page!.data[valueAt++] ?? tooFewValues());
    }
  };
}

function leafPaths(path: SchemaTree[]): SchemaTree[][] {
  const { children } = path.at(-1)!;
  return children.length === 0 ? [path] : children.flatMap((child) => leafPaths([...path, child]));
}

/** `chunks` are those of the column's leaves. */
export function columnReader(
  file: OpenFile,
  { field, elements }: StoredColumn,
  chunks: Chunk[],
  rows: number,
  marksJsonNulls: boolean,
): ColumnReader {
  const root = reader.parquetSchema({ schema: [{ name: 'root', num_children: 1 }, ...elements] });
  const [node] = root.children;
  const paths = leafPaths([root, node]);
  if (field.kind === 'scalar')
    return new FlatColumn(scalarOf(field.type), (lookUp) =>
      pagesOf(file, field.name, chunks[0], paths[0], lookUp),
    );

  const leaves = paths.map((path, i) => leafReader(pagesOf(file, field.name, chunks[i], path), path));
  const names = paths.map((path) => path.at(-1)!.path.join('.'));
  const format = jsonFormatter(field, marksJsonNulls);
  let assembled: unknown[] = [];
  let at = -1;
  let json: string | undefined;
  return {
    advance() {
      if (++at === assembled.length) {
        const count = Math.min(rows, ASSEMBLED_ROWS);
        const parts = new Map(leaves.map((take, i) => [names[i], take(count)]));
        assembled = reader.assembleColumn(node, parts as never, {} as never, 0, count);
        [rows, at] = [rows - count, 0];
      }
      json = assembled[at] === null ? undefined : format(assembled[at]);
    },
    write: (out) => out.cell(json === undefined ? MISSING : { kind: CellKind.Compound, bytes: json }),
  };
}
