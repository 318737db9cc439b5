// Zstandard in WebAssembly, since Node has it only from 22.15.

import type * as Encoder from '#zstd-encoder';
import { ByteWriter } from '../base/bytes.js';
import { limitError, SpillwayError } from '../base/errors.js';
import { KiB, MiB } from '../base/options.js';
import { withKernel } from '../kernel/kernel.js';
import type { Codec, Compressor } from './codec.js';
import type { ByteSource, Write } from './source.js';

/** At the default level, compressing would take far longer than the work that feeds it. */
const LEVEL = 1;

/** Each of these becomes a frame of its own, and frames join to one file. */
const FRAME_SIZE = 2 * MiB;

/** By RFC 8878: the byte after a frame's magic number, and its bit that says that a checksum ends the frame. */
const DESCRIPTOR = 4;
const HAS_CHECKSUM = 4;

/** The most that one block holds. */
const BUFFER_SIZE = 128 * KiB;

/** ZSTD_inBuffer and ZSTD_outBuffer are three words each: an address, a size and a position. */
const CURSOR_SIZE = 12;

/** From zstd_errors.h. A call gives the negative of its code. */
const CHECKSUM_WRONG = -22;
const WINDOW_TOO_LARGE = -16;
const NO_MEMORY = -64;

interface Decoder {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(address: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  /** Gives 0 at the end of a frame. */
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

let decoder: Promise<Decoder> | undefined;
let encoder: Promise<typeof Encoder> | undefined;

async function loadDecoder(): Promise<Decoder> {
  const { WASM_BASE64 } = await import('#zstd-decoder');
  const module = new WebAssembly.Module(Buffer.from(WASM_BASE64, 'base64'));
  return new WebAssembly.Instance(module, { env: { emscripten_notify_memory_growth() {} } })
    .exports as Decoder;
}

function decodingError(code: number, file: string | undefined): Error {
  if (code === WINDOW_TOO_LARGE)
    return limitError('its zstd window is larger than 128M, as --long=28 and above make it', {
      file,
      advice: 'use a pipe: zstd -dc --long=31 FILE | spillway …',
    });
  if (code === NO_MEMORY)
    return new SpillwayError('ERR_SPILLWAY_MEMORY', 'there is no memory for its zstd window', {
      file,
      advice: 'read fewer such files at once',
    });
  return new Error(code === CHECKSUM_WRONG ? 'it fails its checksum' : 'the data is damaged');
}

async function* decompress(source: ByteSource): AsyncGenerator<Uint8Array> {
  const zstd = await (decoder ??= loadDecoder());
  const context = zstd.ZSTD_createDCtx();
  const input = zstd.malloc(2 * (CURSOR_SIZE + BUFFER_SIZE));
  const output = input + CURSOR_SIZE + BUFFER_SIZE;
  // Any call may grow the memory, which ends the views of it.
  const cursorAt = (address: number): Uint32Array => new Uint32Array(zstd.memory.buffer, address, 3);
  const bytesAt = (address: number, size: number): Uint8Array =>
    new Uint8Array(zstd.memory.buffer, address + CURSOR_SIZE, size);
  let status: number | undefined;
  try {
    if (!context || !input) throw decodingError(NO_MEMORY, source.name);
    for await (const piece of source.pieces(BUFFER_SIZE)) {
      bytesAt(input, piece.length).set(piece);
      cursorAt(input).set([input + CURSOR_SIZE, piece.length, 0]);
      while (cursorAt(input)[2] < piece.length) {
        cursorAt(output).set([output + CURSOR_SIZE, BUFFER_SIZE, 0]);
        status = zstd.ZSTD_decompressStream(context, output, input);
        if (status < 0) throw decodingError(status, source.name);
        yield bytesAt(output, cursorAt(output)[2]).slice();
      }
    }
    if (status !== 0) throw new Error('unexpected end of file');
  } finally {
    zstd.ZSTD_freeDCtx(context);
    zstd.free(input);
  }
}

/** Gives one frame, without a checksum. */
export async function compressWhole(content: Buffer): Promise<Uint8Array> {
  encoder ??= import('#zstd-encoder').then((library) => library.init().then(() => library));
  return (await encoder).compress(content, LEVEL);
}

/** The encoder cannot write a checksum, without which a flipped bit would go unseen. */
function withChecksum(frame: Uint8Array, content: Buffer): Buffer {
  const checked = Buffer.concat([frame], frame.length + 4);
  checked[DESCRIPTOR] |= HAS_CHECKSUM;
  checked.writeInt32LE(
    withKernel((kernel) => kernel.local.xxh64(kernel.store(content))),
    frame.length,
  );
  return checked;
}

function compress(write: Write): Compressor {
  const held = new ByteWriter();
  async function flush(): Promise<void> {
    const content = held.take();
    await write(withChecksum(await compressWhole(content), content));
  }
  return {
    async write(bytes) {
      for (let at = 0; at < bytes.length;) {
        if (held.length === FRAME_SIZE) await flush();
        held.append(bytes, at, (at = Math.min(bytes.length, at + FRAME_SIZE - held.length)));
      }
    },
    end: flush,
    release() {},
  };
}

export const zstd: Codec = { name: 'zstd', decompress, compress };
