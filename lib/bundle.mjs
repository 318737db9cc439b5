// Runs after the compiler, and adds bundles to its output.

import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { build } from 'esbuild';
import './bundle-command.mjs';

const dist = join(import.meta.dirname, '../dist');
const common = { bundle: true, platform: 'node', format: 'esm', absWorkingDir: dist };

function fromEntry(entry, file) {
  return `./${relative(dirname(join(dist, entry)), file).replaceAll('\\', '/')}`;
}

/** A module keeps its own URL, by which it finds a worker's script. */
function keepUrls(entry) {
  const load = ({ path }) => ({
    contents: readFileSync(path, 'utf8').replaceAll(
      'import.meta.url',
      `new URL('${fromEntry(entry, path)}', import.meta.url)`,
    ),
  });
  return { name: 'keep URLs', setup: ({ onLoad }) => onLoad({ filter: /\.js$/ }, load) };
}

// Node opens all the modules that it finds at once, which takes more descriptors than `ulimit -n 64` gives, and each
// thread of a job loads them anew. So the library, `run` and its workers have their upper layers within them. What
// has state, or classes that jobs must share with them, stays outside, and so does what is seldom needed.
const SHARED =
  /^(?:base|kernel|keys|job\/spark)\/|^(?:engine\/(?:workspace|runs)|io\/staging|job\/own-package|cli\/relaunch)\.js$/;

/** These have neither, so a copy does no harm and saves a descriptor. */
const COPIED = /^(?:kernel\/(?:parquet-)?protocol\b|keys\/(?:date-keys|gnu-keys|paths|random)\.js$)/;

function withUpperLayers(entry, alsoOutside) {
  const plugin = {
    name: 'share lower layers',
    setup({ onResolve }) {
      onResolve({ filter: /^#/ }, () => ({ external: true }));
      onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
        const name = relative(dist, join(resolveDir, path)).replaceAll('\\', '/');
        return (SHARED.test(name) && !COPIED.test(name)) || name === alsoOutside
          ? { path: fromEntry(entry, join(dist, name)), external: true }
          : undefined;
      });
    },
  };
  return build({
    ...common,
    entryPoints: [`./${entry}`],
    outfile: entry,
    allowOverwrite: true,
    packages: 'external',
    plugins: [plugin, keepUrls(entry)],
  });
}
await withUpperLayers('index.js', 'job/launch.js');
await withUpperLayers('cli/run.js');
await withUpperLayers('job/local/worker.js');

// A thread that runs expressions shares nothing with other code, and waits for each module that it loads.
await build({
  ...common,
  entryPoints: ['./expressions/worker.js'],
  outfile: 'expressions/worker.js',
  allowOverwrite: true,
  packages: 'external',
});
