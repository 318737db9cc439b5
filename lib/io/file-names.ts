// Values as the names of files and folders: each safe and distinct on Linux, macOS and Windows.

import { isUtf8 } from 'node:buffer';
import { fromLatin1, type Latin1, toLatin1 } from '../base/bytes.js';
import { inputError, limitError, message, option, show } from '../base/errors.js';

export const EMPTY_NAME = '__empty__';
export const HIVE_NULL = '__HIVE_DEFAULT_PARTITION__';

const MAX_NAME_BYTES = 255;

/** Marks a name that was shortened. Any other has it escaped, also since Windows' short names have one. */
const CUT = '~';
const HASH_DIGITS = 32;

/**
 * What some system forbids or drops, what cannot be seen, and the marks that have a meaning here. A name that starts
 * with . or _ would be skipped when its folder is read.
 */
const UNSAFE = String.raw`["%*/:<=>?\\|~\p{C}]|[^\P{Z} ]| $`;
// eslint-disable-next-line no-control-regex -- these are what it is for
const HIVE_UNSAFE = /["%*/:<=>?\\|~\0-\x1f\x7f]| $/g;
const UNSAFE_START = /^[._ ]/;

/** Windows drops a dot that ends a name. */
const LAST_DOT = /\.$/;

/** Windows takes these for devices, whatever their extension. */
const RESERVED = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d\u00b9\u00b2\u00b3]) *(?:\.|$)/i;

/** The first character that is no part of an escape. */
const FIRST_PLAIN = /(?<=^(?:%..)*)[^%]/u;
const FIRST_PLAIN_ASCII = /(?<!%.?)[ -$&-~]/;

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

/** Escapes one character after another, until the name differs from those that are taken or `plain` finds no more. */
function distinct(name: string, taken: Set<string>, plain: RegExp): string {
  while (taken.has(folded(name)) && plain.test(name)) name = name.replace(plain, escapeText);
  taken.add(folded(name));
  return name;
}

/** Names the entries of one folder. No two calls give the same name. */
export type EntryNames = (value: Latin1) => string;

/** `VALUE` and then the extension, which a folder lacks. */
export function plainNames(extension: string): EntryNames {
  const taken = new Set<string>();
  const room = MAX_NAME_BYTES - Buffer.byteLength(extension);
  return (value) => {
    if (value === '') return EMPTY_NAME + extension;
    let name = escaped(value);
    if (extension === '' || /^\.+$/.test(name)) name = name.replace(LAST_DOT, escapeText);
    if (UNSAFE_START.test(name) || RESERVED.test(name)) name = name.replace(FIRST_PLAIN, escapeText);
    name = distinct(name, taken, FIRST_PLAIN);
    return (Buffer.byteLength(name) > room ? shortened(name, room) : name) + extension;
  };
}

/** Spark takes each `%XX` for one character, so only ASCII may be escaped. */
function hiveEscaped(text: string): string {
  return text.replace(HIVE_UNSAFE, escapeText);
}

/** `KEY=VALUE`. Readers take the value from the name, so it is never shortened. */
export function hiveNames(key: string): EntryNames {
  const prefix = `${hiveEscaped(key).replace(UNSAFE_START, escapeText)}=`;
  const taken = new Set([HIVE_NULL, EMPTY_NAME].map(folded));
  return (value) => {
    if (value === '') return prefix + HIVE_NULL;
    const text = fromLatin1(value);
    if (!isUtf8(Buffer.from(value, 'latin1')))
      throw inputError(`the value ${show(text)} is not valid UTF-8, as the name of a Hive folder must be`, {
        advice: message`name its encoding, as in ${option('encoding', 'windows-1252')}`,
      });
    const name = prefix + distinct(hiveEscaped(text).replace(LAST_DOT, escapeText), taken, FIRST_PLAIN_ASCII);
    if (Buffer.byteLength(name) <= MAX_NAME_BYTES) return name;
    throw limitError(
      `the value ${show(text)} is too long for the name of a folder, which has at most ${MAX_NAME_BYTES} bytes`,
      { advice: message`split by a shorter key, or leave out ${option('hive', true)}` },
    );
  };
}
