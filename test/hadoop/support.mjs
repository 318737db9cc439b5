import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { formatStream, parseStream } from 'spillway';
import { IntWritable, Text } from 'spillway/hadoop';
import { collect, collectBytes, inChunks } from '../support/streams.mjs';

export const fixture = (name) => readFileSync(join(import.meta.dirname, 'fixtures', name));

export const fixtureRows = (name) => `${fixture(name)}`.trimEnd().split('\n').map(JSON.parse);

/** The value of a Writable, from the way that the fixtures spell it. */
export function valueOf(type, spelling) {
  if (/Long/.test(type)) return BigInt(spelling);
  if (/Float|Double/.test(type)) return Number(spelling);
  return type === 'BytesWritable' ? Buffer.from(spelling, 'hex') : spelling;
}

const long = fc.oneof(fc.bigInt(-300n, 300n), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n));
const int = fc.oneof(fc.integer({ min: -300, max: 300 }), fc.integer());

export const VALUES = {
  Text: fc.string({ unit: fc.constantFrom(...'ab\0\x01\t\né～\ufffd😀'), maxLength: 60, size: 'max' }),
  BytesWritable: fc.uint8Array({ maxLength: 200, size: 'max' }).map((bytes) => Buffer.from(bytes)),
  IntWritable: int,
  VIntWritable: int,
  LongWritable: long,
  VLongWritable: long,
  FloatWritable: fc.float(),
  DoubleWritable: fc.double(),
  BooleanWritable: fc.boolean(),
  NullWritable: fc.constant(null),
};

export const LAYOUTS = [
  { compression: 'none' },
  { compression: 'record', codec: 'default' },
  { compression: 'record', codec: 'gzip' },
  { compression: 'block', codec: 'default' },
  { compression: 'block', codec: 'gzip' },
];

export const writeSequence = (items, options) => collectBytes(items, formatStream('sequence', options));

export const readSequence = (bytes, options, chunkSizes) =>
  collect(inChunks(bytes, chunkSizes), parseStream('sequence', options));

/** A class as a user would port it from Java. */
export class Visit {
  static javaClass = 'Visit';

  constructor(user = '', time = 0) {
    Object.assign(this, { user, time });
  }

  write(out) {
    Text.write(out, this.user);
    out.writeInt(this.time);
  }

  readFields(input) {
    this.user = Text.read(input);
    this.time = input.readInt();
  }

  compareTo(other) {
    return Text.compare(this.user, other.user) || IntWritable.compare(this.time, other.time);
  }

  hashCode() {
    return Text.hashCode(this.user);
  }
}
