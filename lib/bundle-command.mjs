// Bundles the command as cli/compiled.ts loads it, and keeps the code that V8 compiles in a few small runs.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const cli = join(import.meta.dirname, '../dist/cli');
const common = { bundle: true, platform: 'node', absWorkingDir: cli, packages: 'external' };

/** Few commands meet a glob, and only those load its library. */
const LAZY_GLOBS = ['globSync', 'isDynamicPattern']
  .map((name) => `export const ${name} = (...args) => require('tinyglobby').${name}(...args);`)
  .join('\n');

/** A script has no `import`. Each module keeps its own URL, by which it finds a worker's script. */
function asScript({ path }) {
  const url = `new URL('./${relative(cli, path).replaceAll('\\', '/')}', bundleUrl)`;
  const text = readFileSync(path, 'utf8');
  if (relative(cli, path).includes('generated')) return { contents: text };
  return { contents: text.replaceAll('import.meta.url', url).replaceAll(/\bimport\(/g, 'importModule(') };
}

const plugin = {
  name: 'command',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\/errors\.js$/ }, () => ({ path: '#errors', external: true }));
    onResolve({ filter: /^#string-width$/ }, () => ({ path: join(cli, '../embedded/string-width.js') }));
    onResolve({ filter: /^#tinyglobby$/ }, ({ path }) => ({ path, namespace: 'lazy' }));
    onResolve({ filter: /^tinyglobby$/ }, ({ path }) => ({ path, external: true }));
    onLoad({ filter: /./, namespace: 'lazy' }, () => ({ contents: LAZY_GLOBS }));
    onLoad({ filter: /\.js$/ }, asScript);
  },
};

await build({
  ...common,
  entryPoints: ['./main.js'],
  outfile: 'command.js',
  format: 'iife',
  globalName: 'command',
  banner: {
    js: "// After an edit, delete the .cache beside this file.\n(function (require, importModule, bundleUrl) { 'use strict';",
  },
  footer: { js: 'return command; })' },
  minifyWhitespace: true,
  legalComments: 'none',
  lineLimit: 200,
  plugins: [plugin],
});

await build({
  ...common,
  entryPoints: ['./bin.js'],
  outfile: 'bin.js',
  format: 'esm',
  allowOverwrite: true,
  external: ['../base/errors.js'],
});

const { CODE_CACHE, loadCommand } = await import(pathToFileURL(join(cli, 'compiled.js')));
const { main, script } = loadCommand();
const folder = mkdtempSync(join(tmpdir(), 'spillway-build-'));
const [csv, ndjson, out] = ['in.csv', 'in.ndjson', 'out'].map((name) => join(folder, name));
writeFileSync(csv, `k,n\n${Array.from({ length: 5000 }, (_, n) => `k${n % 100},${n}\n`).join('')}`);
for (const command of [
  ['cat', csv, '-o', ndjson],
  ['sort', '-S', '64K', '-k1,1', csv, '-o', out],
  ['sort', '--by', 'k', ndjson, '-o', out],
  ['group', '--by', 'k', '--agg', 'sum:n', csv, '-o', out],
  ['join', '--on', 'n', csv, csv, '-o', out],
])
  await main(command);
rmSync(folder, { recursive: true });
writeFileSync(CODE_CACHE, script.createCachedData());
