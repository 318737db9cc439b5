// Bytes as the text of a cell. Many writers store text without saying so. Other bytes are escaped as `\xFF`.

import { isUtf8 } from 'node:buffer';
import type { ByteWriter, Latin1 } from '../base/bytes.js';

const NOT_ASCII = /[\x80-\xff]/;
// eslint-disable-next-line no-control-regex -- these are bytes
const NEEDS_ESCAPES = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f]|\\x/;

export function writeBinary(bytes: Uint8Array, out: ByteWriter): void {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
  const escape = (byte: string): string =>
    `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`;
  if (!NEEDS_ESCAPES.test(text) && (!NOT_ASCII.test(text) || isUtf8(bytes))) out.append(bytes);
  else out.utf8(text.replace(/[^ -[\]-~]/g, escape));
}

export function parseBinary(text: Latin1): Buffer {
  const unescape = (escaped: string): string => String.fromCharCode(parseInt(escaped.slice(2), 16));
  return Buffer.from(text.replace(/\\x[\dA-F]{2}/g, unescape), 'latin1');
}
