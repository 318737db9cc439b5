import { isUtf8 } from 'node:buffer';
import type { ByteReader } from '../../base/bytes.js';
import { inputError, SpillwayError } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import { KiB } from '../../base/options.js';
import { DataReader } from '../../keys/data-io.js';
import { type Form, isText, type Role, TEXT_BYTES } from './classes.js';
import type { SequenceInput } from './input.js';

/** Small enough that a batch's items die young. An item counts too, since it may have no bytes. */
const BATCH_SIZE = 64 * KiB;
const ITEM_OVERHEAD = 32;

const NOT_UTF8 = Symbol('not UTF-8');

/** Turns serialized keys and values into items, and collects them. */
export class ItemDecoder {
  readonly #input: SequenceInput;
  readonly #forms: Record<Role, Form>;
  readonly #monitor: Monitor;
  #batch: Items = { items: [], lines: [] };
  #batchSize = 0;
  #records: number;

  /** `firstRecord` is the number of the first record that it will get. */
  constructor(input: SequenceInput, forms: Record<Role, Form>, monitor: Monitor, firstRecord = 1) {
    this.#records = firstRecord - 1;
    this.#input = input;
    this.#forms = forms;
    this.#monitor = monitor;
  }

  get isFull(): boolean {
    return this.#batchSize >= BATCH_SIZE;
  }

  /** Reads one record. The two readers may be the same. */
  add(keys: ByteReader, keySize: number, values: ByteReader, valueSize: number): void {
    const keyStart = keys.at;
    const key = this.#decode('key', this.#forms.key, keys, keys.at + keySize);
    const value = this.#decode('value', this.#forms.value, values, values.at + valueSize);
    this.#records++;
    this.#batchSize += keySize + valueSize + ITEM_OVERHEAD;
    if (key !== NOT_UTF8 && value !== NOT_UTF8) {
      this.#batch.items.push({ key, value });
      this.#batch.lines.push(this.#records);
      return;
    }
    const problem = `the ${key === NOT_UTF8 ? 'key' : 'value'} of record ${this.#records} is not valid UTF-8`;
    const { place } = this.#input;
    this.#monitor.reject(
      Buffer.concat([
        keys.bytes.subarray(keyStart, keyStart + keySize),
        values.bytes.subarray(values.at - valueSize, values.at),
      ]),
      () => inputError(`${problem}; read Text as Buffers, with buffers: true`, place),
    );
  }

  /** The items so far, if there are any. */
  *take(): Generator<Items> {
    const batch = this.#batch;
    this.#batch = { items: [], lines: [] };
    this.#batchSize = 0;
    if (batch.items.length > 0) yield batch;
  }

  #decode(role: Role, form: Form, reader: ByteReader, end: number): unknown {
    const start = reader.at;
    let value: unknown;
    try {
      value = form.read(new DataReader(reader, end));
    } catch (cause) {
      if (!isText(form)) throw this.#invalid(role, cause);
      // A Text that is whole but not UTF-8 is a bad record, and no damage to the file.
      reader.at = start;
      if (!isUtf8(this.#decode(role, TEXT_BYTES, reader, end) as Buffer)) return NOT_UTF8;
      throw this.#invalid(role, cause);
    }
    if (reader.at < end)
      throw this.#invalid(role, new Error(`${end - reader.at} of its bytes are left over`));
    return value;
  }

  #invalid(role: Role, cause: unknown): SpillwayError {
    const { className = 'its class' } = this.#forms[role];
    const overran = cause instanceof SpillwayError && cause.code === 'ERR_SPILLWAY_USAGE';
    const why = overran ? 'it has too few bytes' : cause instanceof Error ? cause.message : String(cause);
    const wayOut = className.startsWith('org.apache.hadoop.io.')
      ? undefined
      : 'if the file is not damaged, make readFields match the Java class';
    return this.#input.damaged(
      `has a ${role} that cannot be read as ${className} (${why})`,
      { cause },
      wayOut,
    );
  }
}

/** Items that were read together, and the number of each. */
export interface Items {
  items: unknown[];
  lines: number[];
}
