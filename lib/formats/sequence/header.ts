import { ByteWriter } from '../../base/bytes.js';
import { inputError, show } from '../../base/errors.js';
import { DataWriter } from '../../keys/data-io.js';
import { Text } from '../../keys/hadoop/writables.js';
import type { SequenceInput } from './input.js';
import {
  type CodecName,
  codecNamed,
  CODECS,
  type Compression,
  MAGIC,
  MARKER_SIZE,
  VERSION,
} from './layout.js';

/** What the JVM allows. */
const MAX_CLASS_NAME = 0xffff;

export interface Header {
  keyClass: string;
  valueClass: string;
  compression: Compression;
  codec: CodecName;
  marker: Buffer;
}

async function readVersion(input: SequenceInput): Promise<void> {
  await input.waitFor(MAGIC.length);
  const start = input.window.bytes.subarray(0, MAGIC.length);
  if (!start.equals(MAGIC.subarray(0, start.length))) {
    const problem = `expected a SequenceFile, which starts with "SEQ", but found ${show(input.window.bytes.toString('utf8', 0, 20))}`;
    throw inputError(`${problem}; check the format`, input.place);
  }
  const version = (await input.bytes(MAGIC.length + 1))[MAGIC.length];
  if (version === VERSION) return;
  const problem = `the SequenceFile is of version ${version}, and only ${VERSION} can be read`;
  throw inputError(`${problem}; have a current Hadoop write it again`, input.place);
}

async function readClassName(input: SequenceInput): Promise<string> {
  const size = await input.count();
  const name = size <= MAX_CLASS_NAME ? (await input.bytes(size)).toString() : '';
  if (!/^[^\p{Cc}\ufffd]+$/u.test(name)) throw input.damaged('lacks the name of a class');
  return name;
}

async function readCodec(input: SequenceInput): Promise<CodecName> {
  const className = await readClassName(input);
  const codec = codecNamed(className);
  if (codec) return codec;
  const problem = `the SequenceFile is compressed with ${className}, which is not supported`;
  throw inputError(`${problem}; have Hadoop write it with DefaultCodec or GzipCodec`, input.place);
}

async function skipMetadata(input: SequenceInput): Promise<void> {
  const pairs = input.checkCount((await input.bytes(4)).readInt32BE());
  for (let texts = 0; texts < 2 * pairs; texts++) await input.skip(await input.count());
}

export async function readHeader(input: SequenceInput): Promise<Header> {
  await readVersion(input);
  const keyClass = await readClassName(input);
  const valueClass = await readClassName(input);
  const [compressed, inBlocks] = await input.bytes(2);
  if (compressed > 1 || inBlocks > compressed) throw input.damaged('has no known kind of compression');
  const codec = compressed ? await readCodec(input) : 'default';
  await skipMetadata(input);
  const marker = Buffer.from(await input.bytes(MARKER_SIZE));
  return {
    keyClass,
    valueClass,
    compression: inBlocks ? 'block' : compressed ? 'record' : 'none',
    codec,
    marker,
  };
}

export function headerBytes({ keyClass, valueClass, compression, codec, marker }: Header): Buffer {
  const bytes = new ByteWriter();
  const out = new DataWriter(bytes);
  out.write(MAGIC);
  out.writeByte(VERSION);
  Text.write(out, keyClass);
  Text.write(out, valueClass);
  out.writeBoolean(compression !== 'none');
  out.writeBoolean(compression === 'block');
  if (compression !== 'none') Text.write(out, CODECS[codec].className);
  const metadataPairs = 0;
  out.writeInt(metadataPairs);
  out.write(marker);
  return bytes.written();
}
