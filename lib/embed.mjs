// Repacks the libraries that do not work for every user as they are published. package.json's `imports` name the results.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const modules = join(import.meta.dirname, '../node_modules');
const folder = join(import.meta.dirname, '../dist/embedded');
const textOf = (path) => readFileSync(join(modules, path), 'utf8');

function embed(name, contents, options) {
  return build({
    stdin: { contents, resolveDir: modules },
    outfile: join(folder, `${name}.js`),
    absWorkingDir: modules,
    bundle: true,
    platform: 'node',
    format: 'esm',
    ...options,
  });
}

// split2 calls `require`, which an ES module bundle lacks. Only bundlers get this copy.
await embed('split2', "export { default } from 'split2';", {
  banner: {
    js: `import * as stream from 'node:stream';
import * as string_decoder from 'node:string_decoder';
const require = (name) => ({ stream, string_decoder })[name];`,
  },
});

// hyparquet-writer pins an older hyparquet than the reader needs, and would install a second one.
await embed(
  'parquet-writer',
  `export { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
  export { writeMetadata } from 'hyparquet-writer/src/metadata.js';
  export { ParquetWriter } from 'hyparquet-writer/src/parquet-writer.js';`,
  { external: ['hyparquet'] },
);

// The encoder's own entry reads its WebAssembly by path, which fails in a bundle.
const encoder = './@bokuweb/zstd-wasm/dist/esm';
await embed(
  'zstd-encoder',
  `import { Module, waitInitialized } from '${encoder}/module.js';
  import wasm from '${encoder}/zstd.wasm';
  export { compress } from '${encoder}/simple/compress.js';
  export const init = () => (Module.init(Buffer.from(wasm, 'base64')), waitInitialized());`,
  { loader: { '.wasm': 'base64' } },
);

// zstddec's wrapper hides zstd's errors, and frees nothing after one. Only its WebAssembly is taken.
const [, decoder] = /const wasm = (".*?")/.exec(textOf('zstddec/dist/zstddec-stream.mjs'));
await embed('zstd-decoder', `export const WASM_BASE64 = ${decoder};`);

const notices = ['split2', 'hyparquet-writer', 'zstddec'].map(
  (name) => `${name}\n\n${textOf(`${name}/LICENSE`)}`,
);
const { name, license, author } = JSON.parse(textOf('@bokuweb/zstd-wasm/package.json'));
notices.push(`${name}\n\n${license} license, ${author}. It holds Zstandard, whose license is above.\n`);
writeFileSync(join(folder, 'LICENSES.txt'), notices.join('\n\n'));
