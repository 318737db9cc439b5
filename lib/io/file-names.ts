// Values as the names of files and folders: each safe and distinct on Linux, macOS and Windows.

import { isUtf8 } from 'node:buffer';
import { fromLatin1, type Latin1, toLatin1 } from '../base/bytes.js';
import { limitError, message, option, show } from '../base/errors.js';

export const EMPTY_NAME = '__empty__';

const MAX_NAME_BYTES = 255;

/** Marks a name that was shortened. Any other has it escaped, also since Windows' short names have one. */
const CUT = '~';
const HASH_DIGITS = 32;

/**
 * What some system forbids or drops, what cannot be seen, and the marks that have a meaning here. A name that starts
 * with . or _ would be skipped when its folder is read.
 */
const UNSAFE = String.raw`["%*/:<=>?\\|~\p{C}]|[^\P{Z} ]| $`;
const UNSAFE_START = /^[._ ]/;

/** Windows drops a dot that ends a name. */
const LAST_DOT = /\.$/;

/** Windows takes these for devices, whatever their extension. */
const RESERVED = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)/i;

/** The first character that is no part of an escape. */
const FIRST_PLAIN = /(?<=^(?:%..)*)[^%]/u;

let unsafe: RegExp | undefined;

function escapeBytes(bytes: Latin1): string {
  return Buffer.from(bytes, 'latin1').toString('hex').toUpperCase().replace(/../g, '%$&');
}

function escapeText(text: string): string {
  return escapeBytes(toLatin1(text));
}

/** Percent-encodes what is not safe within a name. */
function escaped(value: Latin1): string {
  // Not a literal, since Node would build its Unicode classes at the start of every command.
  unsafe ??= new RegExp(UNSAFE, 'gu');
  if (isUtf8(Buffer.from(value, 'latin1'))) return fromLatin1(value).replace(unsafe, escapeText);
  return value.replace(/[^A-Za-z\d-]/g, escapeBytes);
}

/** macOS and Windows take names that differ only in case for the same, and macOS also those that differ in normal form. */
function folded(name: string): string {
  return name.normalize('NFD').toLowerCase().toUpperCase().normalize('NFD');
}

/** The start of a name and a hash of all of it, in at most `room` bytes. */
function shortened(name: string, room: number): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(name).digest('hex');
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(room - CUT.length - HASH_DIGITS));
  return name.slice(0, read).replace(/%.?$/, '') + CUT + hash.slice(0, HASH_DIGITS);
}

/** Names the entries of one folder: `VALUE`, or for Hive's layout `KEY=VALUE`, and then the extension. */
export class FileNames {
  readonly #prefix: string;
  readonly #extension: string;
  readonly #taken = new Set<string>();

  constructor(key: string | undefined, extension = '') {
    this.#prefix = key === undefined ? '' : `${escaped(toLatin1(key)).replace(UNSAFE_START, escapeText)}=`;
    this.#extension = extension;
  }

  /** No two calls give the same name. */
  add(value: Latin1): string {
    const name = value === '' ? EMPTY_NAME : this.#distinct(value);
    return this.#prefix + name + this.#extension;
  }

  #distinct(value: Latin1): string {
    const room = MAX_NAME_BYTES - Buffer.byteLength(this.#prefix + this.#extension);
    let name = escaped(value);
    if (this.#extension === '' || /^\.+$/.test(name)) name = name.replace(LAST_DOT, escapeText);
    if (this.#prefix ? folded(name) === folded(EMPTY_NAME) : UNSAFE_START.test(name) || RESERVED.test(name))
      name = name.replace(FIRST_PLAIN, escapeText);
    while (this.#taken.has(folded(name)) && FIRST_PLAIN.test(name))
      name = name.replace(FIRST_PLAIN, escapeText);
    if (Buffer.byteLength(name) <= room) {
      this.#taken.add(folded(name));
      return name;
    }
    // A reader of Hive's layout would take the short name for the value.
    if (!this.#prefix) return shortened(name, room);
    throw limitError(
      `the value ${show(fromLatin1(value))} is too long for the name of a folder, which has at most ${MAX_NAME_BYTES} bytes`,
      {
        advice: message`split by a shorter key, or leave out ${option('hive', true)}`,
      },
    );
  }
}
