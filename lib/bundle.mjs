// Runs after the compiler, and adds three bundles to its output.

import { join, relative } from 'node:path';
import { build } from 'esbuild';

const dist = join(import.meta.dirname, '../dist');
const common = { bundle: true, platform: 'node', format: 'esm', absWorkingDir: dist };

// Loading its modules one by one is most of a small sort's time, so the command has them within it.
// Those of `run` stay outside, since jobs import them too, and share the class of errors with it.
const leaveOutside = {
  name: 'leave outside',
  setup({ onResolve }) {
    onResolve({ filter: /\/errors\.js$/ }, () => ({ path: '../base/errors.js', external: true }));
    onResolve({ filter: /^\.\/(?:run|relaunch)\.js$/ }, ({ path, kind }) =>
      kind === 'dynamic-import' ? { path, external: true } : undefined,
    );
  },
};
await build({
  ...common,
  entryPoints: ['cli/bin.js'],
  outfile: 'cli/bin.js',
  allowOverwrite: true,
  packages: 'external',
  plugins: [leaveOutside],
});

// Node opens all the modules that it finds at once, which takes more descriptors than `ulimit -n 64` gives. So the
// library has its upper layers within it. What has state, or classes that jobs must share with it, stays outside.
const SHARED = /^(?:base|kernel|keys)\/|^(?:engine\/workspace|io\/staging|job\/launch)\.js$/;
const shareLowerLayers = {
  name: 'share lower layers',
  setup({ onResolve }) {
    onResolve({ filter: /^#/ }, () => ({ external: true }));
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const file = relative(dist, join(resolveDir, path)).replaceAll('\\', '/');
      return SHARED.test(file) ? { path: `./${file}`, external: true } : undefined;
    });
  },
};
await build({
  ...common,
  entryPoints: ['./index.js'],
  outfile: 'index.js',
  allowOverwrite: true,
  packages: 'external',
  plugins: [shareLowerLayers],
});

// split2 calls `require`, which an ES module bundle lacks. Bundlers get this copy as `#split2`.
await build({
  ...common,
  stdin: { contents: "export { default } from 'split2';", resolveDir: dist },
  outfile: 'split2-for-bundlers.js',
  banner: {
    js: `import * as stream from 'node:stream';
import * as string_decoder from 'node:string_decoder';
const require = (name) => ({ stream, string_decoder })[name];`,
  },
});
