// Packs a job, its imports and the task runner into one module, so that an executor needs only node.

import { createRequire } from 'node:module';
import { dirname, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import type * as Esbuild from 'esbuild';
import { optionError } from '../../base/errors.js';
import { OWN_NAME } from '../own-package.js';

/** What CommonJS modules within the bundle expect to find. */
const COMMONJS_GLOBALS = [
  "import { createRequire as __spillwayRequire } from 'node:module';",
  'globalThis.require = __spillwayRequire(import.meta.url);',
  'globalThis.__filename = import.meta.filename;',
  'globalThis.__dirname = import.meta.dirname;',
].join(' ');

export interface Bundle {
  script: Uint8Array;
  /** The job's own files, without those of packages. */
  files: string[];
}

/** Not an import, which would draw esbuild into every bundle that has this package in it. */
function loadEsbuild(jobPath: string): typeof Esbuild {
  const ownRequire = createRequire(import.meta.url);
  let path: string;
  try {
    path = ownRequire.resolve('esbuild', { paths: [import.meta.dirname, dirname(jobPath)] });
  } catch {
    throw optionError(
      `packing a job for Spark needs esbuild, which is not installed; run npm install esbuild in ${dirname(jobPath)}`,
    );
  }
  return ownRequire(path) as typeof Esbuild;
}

export async function bundleJob(path: string): Promise<Bundle> {
  const esbuild = loadEsbuild(path);
  const ownRequire = createRequire(import.meta.url);
  const runner = fileURLToPath(new URL('task.js', import.meta.url));
  const { root } = parse(path);
  const ownPackage: Esbuild.Plugin = {
    name: 'own-package',
    setup: (build) =>
      build.onResolve({ filter: OWN_NAME }, (found) => ({ path: ownRequire.resolve(found.path) })),
  };
  try {
    const { outputFiles, metafile } = await esbuild.build({
      stdin: {
        contents: `import { serve } from ${JSON.stringify(runner)}; serve(() => import(${JSON.stringify(path)}));`,
        resolveDir: root,
      },
      absWorkingDir: root,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node20',
      banner: { js: COMMONJS_GLOBALS },
      plugins: [ownPackage],
      keepNames: true,
      // A stack then names the files as they lie here.
      sourcemap: 'inline',
      sourceRoot: 'file:///',
      sourcesContent: false,
      metafile: true,
      write: false,
      logLevel: 'silent',
    });
    const own = dirname(ownRequire.resolve('spillway'));
    const files = Object.keys(metafile.inputs)
      .filter((file) => file !== '<stdin>')
      .map((file) => root + file);
    return {
      script: outputFiles[0].contents,
      files: files.filter((file) => !file.startsWith(own) && !file.includes('node_modules')),
    };
  } catch (error) {
    const [first] = (error as Partial<Esbuild.BuildFailure>).errors ?? [];
    if (!first) throw error;
    const place = first.location ? `${root}${first.location.file}:${first.location.line}: ` : '';
    throw optionError(
      `the job cannot be packed for Spark: ${place}${first.text}; use only imports that a bundler can follow, or run it locally`,
    );
  }
}
