import type { ByteSource, Write } from './source.js';

export interface Compressor {
  write: Write;
  end(): Promise<void>;
  release(): void;
}

/** One way to compress a file. */
export interface Codec {
  name: string;
  /** Throws a plain Error for damaged data. */
  decompress(source: ByteSource): AsyncGenerator<Uint8Array>;
  compress(write: Write): Compressor;
}
