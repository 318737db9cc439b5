// The three Parquet libraries. They load only once a Parquet file is met.

import type * as Assemble from 'hyparquet/src/assemble.js';
import type * as Column from 'hyparquet/src/column.js';
import type * as Convert from 'hyparquet/src/convert.js';
import type * as Metadata from 'hyparquet/src/metadata.js';
import type * as Compressors from 'hyparquet-compressors';
import type * as Writer from '#parquet-writer';

/** Is set by `loadReader`. */
export let reader: typeof Metadata &
  typeof Column &
  typeof Assemble &
  typeof Convert &
  Pick<typeof Compressors, 'compressors'>;

/** Is set by `loadWriter`. */
export let writer: typeof Writer;

/** The modules load in turn, since Node opens all that it finds at once, and descriptors may be few. */
export async function loadReader(): Promise<void> {
  reader ??= {
    ...(await import('hyparquet/src/metadata.js')),
    ...(await import('hyparquet/src/column.js')),
    ...(await import('hyparquet/src/assemble.js')),
    ...(await import('hyparquet/src/convert.js')),
    compressors: (await import('hyparquet-compressors')).compressors,
  };
}

export async function loadWriter(): Promise<void> {
  writer ??= await import('#parquet-writer');
}
