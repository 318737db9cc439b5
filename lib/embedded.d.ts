// The modules that embed.mjs makes.

declare module '#zstd-encoder' {
  export function init(): Promise<void>;
  /** Gives one frame, without a checksum. */
  export function compress(bytes: Uint8Array, level: number): Uint8Array;
}

declare module '#zstd-decoder' {
  export const WASM_BASE64: string;
}

declare module '#string-width' {
  export function loadStringWidth(): (text: string) => number;
}
