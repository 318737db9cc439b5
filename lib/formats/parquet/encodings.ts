// The rare encodings of values. hyparquet decodes such a page, and it goes to the kernel as PLAIN.

import type { Encoding, ParquetType } from 'hyparquet/src/types.js';
import { ByteWriter, viewOf } from '../../base/bytes.js';
import { MAX_PAGE_SIZE } from './pages.js';

export interface EncodedValues {
  bytes: Uint8Array;
  count: number;
  type: ParquetType;
  /** In bytes, or 0 for a BYTE_ARRAY. */
  width: number;
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** Each byte of a value lies in a stream of its own. */
function unsplit({ bytes, count, width }: EncodedValues): Uint8Array {
  if (width === 0 || bytes.length < count * width) throw new Error('a page ends before its values do');
  const plain = new Uint8Array(count * width);
  for (let byte = 0; byte < width; byte++)
    for (let i = 0; i < count; i++) plain[i * width + byte] = bytes[byte * count + i];
  return plain;
}

/** Each value is so many bytes of the one before it, if there are `prefixes`, and then so many of its own. */
function joined(
  bytes: Uint8Array,
  prefixes: Int32Array | undefined,
  lengths: Int32Array,
  width: number,
): Uint8Array {
  const out = new ByteWriter();
  for (let i = 0, at = 0, last = 0; i < lengths.length; at += lengths[i++]) {
    const [prefix, lastLength] = [prefixes?.[i] ?? 0, out.length - last];
    const length = prefix + lengths[i];
    if (
      prefix < 0 ||
      prefix > lastLength ||
      lengths[i] < 0 ||
      at + lengths[i] > bytes.length ||
      (width && length !== width)
    )
      throw new Error('a value has a length that it cannot have');
    if (out.length + length > MAX_PAGE_SIZE) throw new Error('a page is too large once it is decoded');
    if (width === 0) out.uint32le(length);
    const start = out.length;
    out.append(out.bytes, last, last + prefix);
    out.append(bytes, at, at + lengths[i]);
    last = start;
  }
  return out.written();
}

/** Nothing if the encoding is not known, or not one for the type. */
export async function asPlain(encoding: Encoding, values: EncodedValues): Promise<Uint8Array | undefined> {
  const { bytes, count, type, width } = values;
  const input = { view: viewOf(bytes), offset: 0 };
  if (count === 0) return new Uint8Array();
  if (encoding === 'BYTE_STREAM_SPLIT') return unsplit(values);
  if (encoding === 'ALP')
    return bytesOf((await import('hyparquet/src/alp.js')).alpDecode(input, count, type) as Float64Array);
  const { deltaBinaryUnpack } = await import('hyparquet/src/delta.js');
  function unpacked<Numbers extends Int32Array | BigInt64Array>(numbers: Numbers): Numbers {
    deltaBinaryUnpack(input, count, numbers);
    return numbers;
  }
  if (encoding === 'DELTA_BINARY_PACKED' && (type === 'INT32' || type === 'INT64'))
    return bytesOf(unpacked(type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count)));
  if (encoding !== 'DELTA_BYTE_ARRAY' && encoding !== 'DELTA_LENGTH_BYTE_ARRAY') return undefined;
  const prefixes = encoding === 'DELTA_BYTE_ARRAY' ? unpacked(new Int32Array(count)) : undefined;
  const lengths = unpacked(new Int32Array(count));
  return joined(bytes.subarray(input.offset), prefixes, lengths, width);
}
