import { ByteWriter, cloneBytes } from '../../base/bytes.js';
import { Mismatch, optionError } from '../../base/errors.js';
import { checkChoice } from '../../base/options.js';
import { DataWriter } from '../../keys/data-io.js';
import type { Formatter } from '../format.js';
import type { WriteOptions } from '../options.js';
import { type Form, formSuitedTo, givenForm, isText, type Role, TEXT_BYTES } from './classes.js';
import { type Header, headerBytes } from './header.js';
import { type CodecName, CODECS, COMPRESSIONS, MARKER_SIZE } from './layout.js';
import { createPacker, type Packer } from './packers.js';

type Item = Partial<Record<Role, unknown>>;

function namedForm(role: Role, options: WriteOptions): Form | undefined {
  const form = givenForm(role, options[role]);
  if (!form) return undefined;
  if (form.className) return isText(form) ? TEXT_BYTES : form;
  throw optionError(
    `a SequenceFile names the Java class of its ${role}s; give ${options[role]!.name} a static javaClass, such as 'com.example.Pair'`,
  );
}

/** A member with another name would be lost without a word. */
function checkItem(item: unknown): Item {
  const isObject = typeof item === 'object' && item !== null;
  if (isObject && ('key' in item || 'value' in item)) {
    if (Object.keys(item).every((name) => name === 'key' || name === 'value')) return item;
  }
  throw new Mismatch('an object with only a key and a value', item);
}

/**
 * Hadoop's is random. This one depends on the first record, so the same items give the same file,
 * and yet a SequenceFile that is kept as a value in another does not share its marker.
 */
function markerFor(firstRecord: Buffer): Buffer {
  // Loaded only now, since it is slow to load.
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  return hash.update('SequenceFile').update(firstRecord).digest().subarray(0, MARKER_SIZE);
}

export class SequenceFormatter implements Formatter {
  readonly #settings: Pick<Header, 'compression' | 'codec'>;
  readonly #forms: Record<Role, Form | undefined>;
  readonly #record = new ByteWriter();
  readonly #recordData = new DataWriter(this.#record);
  readonly #out = new ByteWriter();
  #packer: Packer | undefined;

  constructor(options: WriteOptions) {
    const { codec = 'default', compression = options.codec ? 'block' : 'none' } = options;
    this.#settings = {
      compression: checkChoice('compression', compression, COMPRESSIONS),
      codec: checkChoice('codec', codec, Object.keys(CODECS) as CodecName[]),
    };
    this.#forms = { key: namedForm('key', options), value: namedForm('value', options) };
  }

  format(item: unknown): string | Uint8Array {
    const { key, value } = checkItem(item);
    this.#record.length = 0;
    this.#write('key', key);
    const keySize = this.#record.length;
    this.#write('value', value);
    (this.#packer ??= this.#begin()).add(this.#record, keySize);
    return this.#take();
  }

  end(): string | Uint8Array {
    (this.#packer ??= this.#begin()).end();
    return this.#take();
  }

  #formOf(role: Role, sample?: unknown): Form {
    return (this.#forms[role] ??= formSuitedTo(role, sample));
  }

  #write(role: Role, value: unknown): void {
    try {
      this.#formOf(role, value).write(this.#recordData, value);
    } catch (error) {
      throw Mismatch.within(role, error);
    }
  }

  #begin(): Packer {
    const header = {
      ...this.#settings,
      keyClass: this.#formOf('key').className!,
      valueClass: this.#formOf('value').className!,
      marker: markerFor(this.#record.written()),
    };
    this.#out.append(headerBytes(header));
    return createPacker(header, this.#out);
  }

  #take(): string | Uint8Array {
    return this.#out.length > 0 ? cloneBytes(this.#out.take()) : '';
  }
}
