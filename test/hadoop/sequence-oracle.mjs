// A plain reader of whole SequenceFiles, which shares no code with the real one. It throws on any flaw.
import assert from 'node:assert/strict';
import zlib from 'node:zlib';

class Cursor {
  constructor(bytes) {
    this.rest = bytes;
  }

  take(size) {
    assert(size >= 0 && size <= this.rest.length);
    const taken = this.rest.subarray(0, size);
    this.rest = this.rest.subarray(size);
    return taken;
  }

  int = () => this.take(4).readInt32BE();

  vlong() {
    const lead = this.take(1).readInt8();
    if (lead >= -112) return BigInt(lead);
    const magnitude = BigInt(`0x${this.take(lead < -120 ? -120 - lead : -112 - lead).toString('hex')}`);
    return BigInt.asIntN(64, lead < -120 ? -1n - magnitude : magnitude);
  }

  vint() {
    const value = this.vlong();
    assert.equal(BigInt.asIntN(32, value), value);
    return Number(value);
  }

  sized = () => this.take(this.vint());

  text = () => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(this.sized());
}

const READERS = {
  Text: (from) => from.text(),
  BytesWritable: (from) => from.take(from.int()),
  IntWritable: (from) => from.int(),
  VIntWritable: (from) => from.vint(),
  LongWritable: (from) => from.take(8).readBigInt64BE(),
  VLongWritable: (from) => from.vlong(),
  FloatWritable: (from) => from.take(4).readFloatBE(),
  DoubleWritable: (from) => from.take(8).readDoubleBE(),
  BooleanWritable: (from) => from.take(1)[0] !== 0,
  NullWritable: () => null,
};
const INFLATERS = { DefaultCodec: zlib.inflateSync, GzipCodec: zlib.gunzipSync };

function lookUp(table, prefix, className) {
  const [, found] = Object.entries(table).find(([name]) => prefix + name === className);
  return found;
}

function whole(read, bytes) {
  const cursor = new Cursor(bytes);
  const value = read(cursor);
  assert.equal(cursor.rest.length, 0);
  return value;
}

/** The items, and the offsets at which the file could end. */
export function oracle(bytes) {
  const file = new Cursor(bytes);
  assert.equal(file.take(4).toString('latin1'), 'SEQ\x06');
  const [readKey, readValue] = [0, 1].map(() => lookUp(READERS, 'org.apache.hadoop.io.', file.text()));
  const compression = { '0000': 'none', '0100': 'record', '0101': 'block' }[file.take(2).toString('hex')];
  assert(compression);
  const inflater = compression !== 'none' && lookUp(INFLATERS, 'org.apache.hadoop.io.compress.', file.text());
  const inflate = (compressed) => {
    const { buffer, engine } = inflater(compressed, { info: true });
    assert.equal(engine.bytesWritten, compressed.length);
    return buffer;
  };
  for (let texts = 2 * file.int(); texts !== 0; texts--) file.sized();
  const marker = file.take(16);

  const items = [];
  const add = (key, value) => items.push({ key: whole(readKey, key), value: whole(readValue, value) });
  const boundaries = [];
  let syncs = 0;
  while (boundaries.push(bytes.length - file.rest.length) && file.rest.length > 0) {
    const size = file.int();
    if (size === -1) assert(file.take(16).equals(marker) && ++syncs);
    if (compression === 'block') {
      assert.equal(size, -1);
      let count = file.vint();
      const parts = [0, 1, 2, 3].map(() => new Cursor(inflate(file.sized())));
      const [keySizes, keys, valueSizes, values] = parts;
      while (count-- !== 0) add(keys.take(keySizes.vint()), values.take(valueSizes.vint()));
      assert(parts.every(({ rest }) => rest.length === 0));
    } else if (size !== -1) {
      const key = file.take(file.int());
      const value = file.take(size - key.length);
      add(key, compression === 'record' ? inflate(value) : value);
    }
  }
  return { items, boundaries, compression, syncs, marker };
}
