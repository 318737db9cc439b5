// The parts of hyparquet that every file needs. They load only once a Parquet file is met.

import type * as Constants from 'hyparquet/src/constants.js';
import type * as Metadata from 'hyparquet/src/metadata.js';
import type * as Thrift from 'hyparquet/src/thrift.js';

/** Is set by `loadLibrary`. */
export let library: typeof Constants & typeof Metadata & typeof Thrift;

/** The modules load in turn, since Node opens all that it finds at once, and descriptors may be few. */
export async function loadLibrary(): Promise<void> {
  library ??= {
    ...(await import('hyparquet/src/constants.js')),
    ...(await import('hyparquet/src/thrift.js')),
    ...(await import('hyparquet/src/metadata.js')),
  };
}
