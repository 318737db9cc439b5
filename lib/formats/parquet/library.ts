// The three Parquet libraries. They load only once a Parquet file is met.

async function importReader() {
  const [metadata, column, assemble, { parseFloat16 }] = await Promise.all([
    import('hyparquet/src/metadata.js'),
    import('hyparquet/src/column.js'),
    import('hyparquet/src/assemble.js'),
    import('hyparquet/src/convert.js'),
  ]);
  // Node opens all the modules that it finds at once, so the packages load in turn.
  const { compressors } = await import('hyparquet-compressors');
  return { ...metadata, ...column, ...assemble, parseFloat16, compressors };
}

async function importWriter() {
  const { ParquetWriter } = await import('hyparquet-writer/src/parquet-writer.js');
  const { ByteWriter } = await import('hyparquet-writer/src/bytewriter.js');
  const { writeMetadata } = await import('hyparquet-writer/src/metadata.js');
  return { ParquetWriter, ByteWriter, writeMetadata };
}

/** Is set by `loadReader`. */
export let reader: Awaited<ReturnType<typeof importReader>>;

/** Is set by `loadWriter`. */
export let writer: Awaited<ReturnType<typeof importWriter>>;

export async function loadReader(): Promise<void> {
  reader ??= await importReader();
}

export async function loadWriter(): Promise<void> {
  writer ??= await importWriter();
}
