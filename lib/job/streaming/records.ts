// Streaming's lines as the engine's records.
//
//     key     | encoded -k keys, then the line's key: as one t.bytes | hash for the partition: i32 |
//     value   the whole line, with a separator after its key and with its line feed

import { LF } from '../../base/bytes.js';
import type { FrameWriter } from '../../kernel/frames.js';
import type { FieldPlan } from '../../kernel/tasks.js';
import { hashSignedBytes } from '../../keys/hadoop/serialization.js';
import { bytes } from '../../keys/scalars.js';
import { type Schema, schema } from '../../keys/schema.js';
import { type Codec, defineType, type Type } from '../../keys/type.js';

/** Where a line's key ends, and how keys are ordered and partitioned. */
export interface KeyLayout {
  separator: number;
  keyFields: number;
  /** By default, the whole key is hashed. */
  partitionFields: number | undefined;
  /** Over the fields of the key. The key's own bytes break their ties, so that equal keys stay together. */
  order: FieldPlan[];
}

const HASH_SIZE = 4;

/** Text.hashCode starts from one, and KeyFieldBasedPartitioner from zero. */
const TEXT_SEED = 1;
const FIELDS_SEED = 0;

/** A type whose values are their own encodings. */
function encoded(name: string, endOf: Codec<Buffer>['endOf'], hash?: Codec<Buffer>['hash']): Type<Buffer> {
  return defineType<Buffer>(name, {
    write: (value, out) => out.append(value),
    read: (input) => input.slice(endOf(input.bytes, input.at, 0) - input.at),
    endOf,
    hash,
  });
}

export const SCHEMA = schema({
  key: encoded(
    'streaming key',
    (frames, at, mask) => bytes.codec.endOf(frames, at, mask) + HASH_SIZE,
    (key) => key.readInt32BE(key.length - HASH_SIZE),
  ),
  value: encoded('streaming line', (frames, at) => frames.indexOf(LF, at) + 1),
}) as Schema;

/** Walks whole lines, and finds their keys. A line with too few separators is all key. */
export class Lines {
  start = 0;
  keyEnd = 0;
  /** At the line feed. */
  end = -1;
  readonly #text: Buffer;
  readonly #layout: KeyLayout;

  constructor(text: Buffer, layout: KeyLayout) {
    this.#text = text;
    this.#layout = layout;
  }

  next(): boolean {
    this.start = this.end + 1;
    if (this.start === this.#text.length) return false;
    this.keyEnd = this.#fieldsEnd(this.#layout.keyFields);
    this.end = this.#text.indexOf(LF, this.keyEnd);
    return true;
  }

  /** `orderKey` is what the record sorts by. */
  writeFrame(orderKey: Buffer, out: FrameWriter): void {
    const { separator, partitionFields } = this.#layout;
    const text = this.#text;
    out.beginKey();
    bytes.codec.write(orderKey, out);
    out.uint32(
      partitionFields === undefined
        ? hashSignedBytes(text, TEXT_SEED, this.start, this.keyEnd)
        : hashSignedBytes(
            text,
            FIELDS_SEED,
            this.start,
            Math.min(this.keyEnd, this.#fieldsEnd(partitionFields)),
          ),
    );
    out.beginValue();
    out.append(text, this.start, this.end);
    if (this.keyEnd === this.end) out.byte(separator);
    out.byte(LF);
    out.endFrame();
  }

  #fieldsEnd(count: number): number {
    const text = this.#text;
    const { separator } = this.#layout;
    let at = this.start;
    while (text[at] !== LF && (text[at] !== separator || --count > 0)) at++;
    return at;
  }
}
