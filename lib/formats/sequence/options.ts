import type { Type } from '../../keys/type.js';
import type { CodecName } from './codecs.js';
import type { Compression } from './layout.js';

export interface SequenceClasses {
  /**
   * For a SequenceFile: a type from `spillway/hadoop`, or `t.writable(Class)`. By default, reading takes
   * the class that the file names, and writing the one that suits the first item.
   */
  key?: Type<unknown>;
  /** As `key`. */
  value?: Type<unknown>;
}

export interface SequenceCompression {
  /** For a SequenceFile: `'none'` by default, or `'block'` if a codec is given. */
  compression?: Compression;
  /** For a SequenceFile: `'default'`, which is zlib, or `'gzip'`. */
  codec?: CodecName;
}
