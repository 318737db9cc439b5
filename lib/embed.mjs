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

// These call `require`, which an ES module bundle lacks. Only bundlers get these copies.
const withRequire = { banner: { js: 'const require = process.getBuiltinModule;' } };
for (const name of ['split2', 'yauzl', 'yazl'])
  await embed(name, `export { default } from '${name}';`, withRequire);

// Its ES module needs `import.meta`, which a CommonJS bundle lacks.
await embed(
  'tinyglobby',
  "export const { globSync, isDynamicPattern } = require('tinyglobby');",
  withRequire,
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

// string-width builds its segmenter and its Unicode classes as it loads, which every command would wait for.
// V8 builds those of a literal even in code that never runs, so each becomes a call of RegExp.
await embed('string-width', "export const loadStringWidth = () => require('string-width').default;", {
  supported: { 'regexp-unicode-property-escapes': false, 'regexp-set-notation': false },
});

const notices = [
  ...['split2', 'yauzl', 'pend', 'yazl', 'buffer-crc32', 'tinyglobby', 'fdir', 'picomatch'].map((name) => [
    name,
    'LICENSE',
  ]),
  ...['string-width', 'get-east-asian-width', 'strip-ansi', 'ansi-regex'].map((name) => [name, 'license']),
  ['zstddec', 'LICENSE'],
].map(([name, file]) => `${name}\n\n${textOf(`${name}/${file}`)}`);
const { name, license, author } = JSON.parse(textOf('@bokuweb/zstd-wasm/package.json'));
notices.push(`${name}\n\n${license} license, ${author}. It holds Zstandard, whose license is above.\n`);
writeFileSync(join(folder, 'LICENSES.txt'), notices.join('\n\n'));
