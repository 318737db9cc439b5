// The bounds that a footer gives for a chunk, where they can be trusted.

import type { Kernel } from '../../kernel/kernel.js';
import type { Cell } from '../../kernel/frames.js';
import { Logical } from '../../kernel/parquet-protocol.js';
import { cellOfPlain } from './scalars.js';
import type { ValueType } from '../../kernel/parquet.js';
import { type Fields, readStruct } from './thrift.js';

/** What some rows may hold in a column. */
export interface Bounds {
  /** Nothing if they are all null. */
  range: [least: Cell, greatest: Cell] | undefined;
  mayBeNull: boolean;
}

interface Statistics {
  /** The greatest and the least in signed order, which old writers give. */
  field_1?: Uint8Array;
  field_2?: Uint8Array;
  /** How many are null. */
  field_3?: bigint;
  /** The greatest and the least in the order of the column, and whether each is a value and not cut short. */
  field_5?: Uint8Array;
  field_6?: Uint8Array;
  field_7?: boolean;
  field_8?: boolean;
}

interface FileMetaData {
  field_4: { field_1: { field_3?: { field_5: bigint; field_12?: Statistics } }[] }[];
  /** The writer, and the order of each leaf. */
  field_6?: Uint8Array;
  field_7?: Fields[];
}

const SIGNED = [
  Logical.Integer,
  Logical.Decimal,
  Logical.Double,
  Logical.Float,
  Logical.Date,
  Logical.Timestamp,
];
const UNSIGNED = [Logical.Unsigned, Logical.Text];

/** These compared bytes and unsigned numbers as signed, in any field. */
const SIGNED_ONLY = /^parquet-(?:mr(?! version (?:1\.[1-9]\d|[2-9]))|cpp version (?:0|1\.[0-2])\.)/;

export class FileStatistics {
  readonly #kernel: Kernel;
  readonly #footer: FileMetaData;
  readonly #isSignedOnly: boolean;

  /** The library's own statistics are rounded, and lack the orders. So these are read from the footer's bytes. */
  constructor(kernel: Kernel, footer: Uint8Array) {
    this.#kernel = kernel;
    [this.#footer] = readStruct<FileMetaData>(footer);
    this.#isSignedOnly = SIGNED_ONLY.test(Buffer.from(this.#footer.field_6 ?? []).toString());
  }

  /** For a leaf that is not repeated, by the numbers in the file. Nothing if they are missing, or cannot be relied on. */
  boundsOf(group: number, leaf: number, type: ValueType): Bounds | undefined {
    const { field_5: count, field_12: own } = this.#footer.field_4[group].field_1[leaf].field_3 ?? {};
    if (!own) return undefined;
    if (own.field_3 === count) return { range: undefined, mayBeNull: true };
    const orders = this.#footer.field_7;
    const hasTypeOrder = orders?.[leaf]?.field_1 !== undefined;
    const isSigned = SIGNED.includes(type.logical) && (hasTypeOrder || !orders);
    if (!isSigned && !(UNSIGNED.includes(type.logical) && hasTypeOrder && !this.#isSignedOnly))
      return undefined;
    if (own.field_7 === false || own.field_8 === false) return undefined;
    const stored = own.field_5 || !isSigned ? [own.field_6, own.field_5] : [own.field_2, own.field_1];
    const [least, greatest] = stored.map((bytes) =>
      bytes instanceof Uint8Array ? cellOfPlain(this.#kernel, type, bytes) : undefined,
    );
    return least && greatest && { range: [least, greatest], mayBeNull: own.field_3 !== 0n };
  }
}
