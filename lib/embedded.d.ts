// The modules that embed.mjs makes.

declare module '#parquet-writer' {
  export { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
  export { writeMetadata } from 'hyparquet-writer/src/metadata.js';
  export { ParquetWriter } from 'hyparquet-writer/src/parquet-writer.js';
}

declare module '#zstd-encoder' {
  export function init(): Promise<void>;
  /** Gives one frame, without a checksum. */
  export function compress(bytes: Uint8Array, level: number): Uint8Array;
}

declare module '#zstd-decoder' {
  export const WASM_BASE64: string;
}
