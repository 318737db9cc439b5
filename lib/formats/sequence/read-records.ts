import { ByteReader } from '../../base/bytes.js';
import type { Items } from '../item-format.js';
import type { ItemDecoder } from './decoder.js';
import type { Header } from './header.js';
import type { SequenceInput } from './input.js';
import { MARKER_SIZE, RECORD_HEADER, SYNC_ESCAPE, SYNC_SIZE } from './layout.js';

export async function readSync(input: SequenceInput, marker: Buffer): Promise<void> {
  const sync = await input.bytes(SYNC_SIZE);
  if (sync.readInt32BE() !== SYNC_ESCAPE || !sync.subarray(-MARKER_SIZE).equals(marker))
    throw input.damaged("does not start with the file's sync marker");
}

/** The records of a file without blocks. It hands over its items before it waits for more bytes. */
export async function* readRecords(
  input: SequenceInput,
  { compression, codec, marker }: Header,
  decoder: ItemDecoder,
): AsyncGenerator<Items> {
  for (;;) {
    input.begin('record');
    if (decoder.isFull || !input.has(SYNC_SIZE)) yield* decoder.take();
    if (!input.has(RECORD_HEADER)) {
      if (!(await input.waitFor(1))) return;
      await input.need(RECORD_HEADER);
    }
    const size = input.window.view.getInt32(input.window.at);
    if (size === SYNC_ESCAPE) {
      await readSync(input, marker);
      continue;
    }
    const keySize = input.window.view.getInt32(input.window.advance(RECORD_HEADER) + 4);
    if (input.checkCount(keySize) > input.checkCount(size)) throw input.damaged('is smaller than its key');
    if (size > input.maxRecordSize) throw input.tooLarge();
    if (!input.has(size)) {
      yield* decoder.take();
      await input.need(size);
    }

    const { window } = input;
    if (compression === 'none') {
      decoder.add(window, keySize, window, size - keySize);
      continue;
    }
    const end = window.at + size;
    const compressed = window.bytes.subarray(window.at + keySize, end);
    const value = input.inflate(codec, compressed, input.maxRecordSize - keySize);
    if (!value) throw input.tooLarge();
    decoder.add(window, keySize, new ByteReader(value), value.length);
    window.at = end;
  }
}
