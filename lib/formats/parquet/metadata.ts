// The headers of pages and the footer, as they are written. parquet.thrift has the numbers of their fields.

import { isUtf8 } from 'node:buffer';
import type { CompressionCodec, KeyValue, LogicalType, SchemaElement } from 'hyparquet';
import type { Encoding, PageType } from 'hyparquet/src/types.js';
import { ByteWriter } from '../../base/bytes.js';
import { crc32 } from '../../base/system.js';
import { KEPT_BOUND, Logical, Order } from '../../kernel/parquet-protocol.js';
import { MAGIC, PLACEHOLDER } from './footer.js';
import { library } from './library.js';
import { scalarOf } from './scalars.js';
import { annotationOf, elementsOf, type Field, type ScalarType } from './schema.js';
import { type Encoded, encodedByte, encodedStruct, type Struct, writeStruct } from './thrift.js';

/** In the order of the fields of the union, from 1. */
const LOGICAL_TYPES =
  'STRING MAP LIST ENUM DECIMAL DATE TIME TIMESTAMP - INTEGER NULL JSON BSON UUID FLOAT16 VARIANT GEOMETRY GEOGRAPHY FILE'.split(
    ' ',
  );
const TIME_UNITS = ['MILLIS', 'MICROS', 'NANOS'];

/** The order of their bytes is not that of their values. */
const UNORDERED = ['JSON', 'BSON', 'INTERVAL', 'GEOMETRY', 'GEOGRAPHY', 'FLOAT16'];

const MAX_BOUND = KEPT_BOUND - 1;

function numberIn<Name>(names: readonly Name[], name: Name | undefined): number | undefined {
  return name === undefined ? undefined : names.indexOf(name);
}

export function orderOf(type: ScalarType): Order {
  const { logical, width } = scalarOf(type).stored;
  if (UNORDERED.includes(annotationOf(type)?.type ?? '') || width > MAX_BOUND) return Order.None;
  if (logical === Logical.LongDecimal) return Order.SignedBytes;
  if (logical === Logical.Double || logical === Logical.Float) return Order.Floating;
  return logical === Logical.Unsigned
    ? Order.Unsigned
    : type.type!.startsWith('INT')
      ? Order.Signed
      : Order.Bytes;
}

export interface PageFacts {
  type: PageType;
  encoding: Encoding;
  /** Of its levels, or of its entries. */
  count: number;
  /** Before any compression. */
  size: number;
}

/** Writes the header of a page with these bytes. */
export function writePageHeader(
  { type, encoding, count, size }: PageFacts,
  stored: Uint8Array,
  out: ByteWriter,
): void {
  const { PageTypes, Encodings } = library;
  const [own, levels] = [{ 1: count, 2: Encodings.indexOf(encoding) }, Encodings.indexOf('RLE')];
  const kind = type === 'DICTIONARY_PAGE' ? { 7: own } : { 5: { ...own, 3: levels, 4: levels } };
  writeStruct({ 1: PageTypes.indexOf(type), 2: size, 3: stored.length, 4: crc32(stored) | 0, ...kind }, out);
}

/** The longest start of a value that is not too long. Text ends with a whole character. */
function shortened(value: Buffer, isText: boolean): Buffer {
  let end = MAX_BOUND;
  while (isText && end > 0 && !isUtf8(value.subarray(0, end))) end--;
  return value.subarray(0, end);
}

/** A value after all that start with these bytes, if there is one. In text, only an ASCII character is raised. */
function raised(start: Buffer, isText: boolean): Buffer | undefined {
  const last = start.findLastIndex((byte) => byte < (isText ? 0x7f : 0xff));
  if (last >= 0) return Buffer.concat([start.subarray(0, last), Uint8Array.of(start[last] + 1)]);
  return isText && start[0] < 0xf4 ? Buffer.from('\u{10ffff}') : undefined;
}

function statisticsOf({ type, bounds, nulls }: ChunkFacts): Struct {
  if (!bounds) return { 3: BigInt(nulls) };
  const { logical } = scalarOf(type).stored;
  const isText = logical === Logical.Text;
  const [least, greatest] = bounds;
  // A bound of zero must cover both zeros. Its last byte has the sign.
  if (orderOf(type) === Order.Floating)
    bounds.forEach((bound, i) => {
      const last = bound.length - 1;
      if (bound.every((byte, at) => (byte & (at === last ? 0x7f : 0xff)) === 0))
        bound[last] = i === 0 ? 0x80 : 0;
    });
  const [isLeastWhole, isGreatestWhole] = bounds.map(({ length }) => length <= MAX_BOUND);
  const upper = isGreatestWhole ? greatest : raised(shortened(greatest, isText), isText);
  const lower = isLeastWhole ? least : shortened(least, isText);
  return { 3: BigInt(nulls), ...(upper && { 5: upper, 6: lower, 7: isGreatestWhole, 8: isLeastWhole }) };
}

export interface ChunkFacts {
  type: ScalarType;
  values: number;
  nulls: number;
  /** With the headers of its pages: before any compression, and as it is stored. */
  size: number;
  storedSize: number;
  /** As it is stored, or 0. */
  dictionarySize: number;
  /** Its least and its greatest value, or their first KEPT_BOUND bytes. */
  bounds: Buffer[] | undefined;
}

function parametersOf(type: LogicalType): Struct {
  switch (type.type) {
    case 'DECIMAL':
      return { 1: type.scale, 2: type.precision };
    case 'TIME':
    case 'TIMESTAMP':
      return { 1: type.isAdjustedToUTC, 2: { [TIME_UNITS.indexOf(type.unit) + 1]: {} } };
    case 'INTEGER':
      return { 1: encodedByte(type.bitWidth), 2: type.isSigned };
    case 'VARIANT':
      return {
        1: type.specification_version === undefined ? undefined : encodedByte(type.specification_version),
      };
    case 'GEOMETRY':
      return { 1: type.crs };
    case 'GEOGRAPHY':
      return { 1: type.crs, 2: numberIn(library.EdgeInterpolationAlgorithms, type.algorithm) };
    default:
      return {};
  }
}

function structOf(element: SchemaElement): Struct {
  const { logical_type: logical } = element;
  return {
    1: numberIn(library.ParquetTypes, element.type),
    2: element.type_length,
    3: numberIn(library.FieldRepetitionTypes, element.repetition_type),
    4: element.name,
    5: element.num_children,
    6: numberIn(library.ConvertedTypes, element.converted_type),
    7: element.scale,
    8: element.precision,
    9: element.field_id,
    10: logical?.type && { [LOGICAL_TYPES.indexOf(logical.type) + 1]: parametersOf(logical) },
  };
}

/** The names from the root down to each leaf. */
function leafPathsOf(elements: SchemaElement[]): string[][] {
  let at = 0;
  function within(above: string[]): string[][] {
    const { name, num_children: length } = elements[at++];
    const path = [...above, name];
    return length ? Array.from({ length }, () => within(path)).flat() : [path];
  }
  return within([]);
}

/** Gathers the footer of a file whose row groups follow each other. */
export class FooterBuilder {
  readonly #schema: SchemaElement[];
  readonly #paths: string[][];
  readonly #codec: CompressionCodec;
  readonly #groups: Encoded[] = [];
  #rows = 0;
  #offset = MAGIC.length;

  constructor(fields: Field[], codec: CompressionCodec) {
    const elements = (fields.length > 0 ? fields : [PLACEHOLDER]).map(elementsOf);
    this.#schema = [{ name: 'schema', num_children: elements.length }, ...elements.flat()];
    this.#paths = elements.flatMap(leafPathsOf);
    this.#codec = codec;
  }

  addGroup(rows: number, chunks: ChunkFacts[]): void {
    const start = this.#offset;
    const columns = chunks.map((chunk, i) => this.#chunkOf(chunk, this.#paths[i]));
    const size = chunks.reduce((sum, chunk) => sum + chunk.size, 0);
    this.#groups.push(
      encodedStruct({
        1: columns,
        2: BigInt(size),
        3: BigInt(rows),
        5: BigInt(start),
        6: BigInt(this.#offset - start),
      }),
    );
    this.#rows += rows;
  }

  /** With its length and the magic. */
  end(metadata: KeyValue[] | undefined): Buffer {
    const out = new ByteWriter();
    const footer = {
      1: 2,
      2: this.#schema.map(structOf),
      3: BigInt(this.#rows),
      4: this.#groups,
      5: metadata?.map(({ key, value }) => ({ 1: key, 2: value })),
      6: 'spillway',
      7: this.#paths.map(() => ({ 1: {} })),
    };
    writeStruct(footer, out);
    out.uint32le(out.length);
    out.latin1(MAGIC);
    return out.written();
  }

  #chunkOf(chunk: ChunkFacts, path: string[]): Struct {
    const { type, values, size, storedSize, dictionarySize } = chunk;
    const encodings: Encoding[] = dictionarySize > 0 ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'];
    const start = this.#offset;
    this.#offset += storedSize;
    const facts = {
      1: library.ParquetTypes.indexOf(type.type!),
      2: encodings.map((name) => library.Encodings.indexOf(name)),
      3: path,
      4: library.CompressionCodecs.indexOf(this.#codec),
      5: BigInt(values),
      6: BigInt(size),
      7: BigInt(storedSize),
      9: BigInt(start + dictionarySize),
      11: dictionarySize > 0 ? BigInt(start) : undefined,
      12: statisticsOf(chunk),
    };
    return { 2: 0n, 3: facts };
  }
}
