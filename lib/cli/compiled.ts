// Loads the bundled command. Compiling it would be most of a small job's time, so the build keeps V8's code for it.

import type { Script } from 'node:vm';
import * as errors from '../base/errors.js';
import type * as Main from './main.js';

// An import of these would load all that they load only on demand.
const fs = process.getBuiltinModule('node:fs');
const vm = process.getBuiltinModule('node:vm');
const { createRequire } = process.getBuiltinModule('node:module');

const BUNDLE = new URL('command.js', import.meta.url);

/** V8 does not tell the builds of one Node version from another's, so the name does. */
export const CODE_CACHE = new URL(`command-${process.version}-${process.arch}.cache`, import.meta.url);

/** The bundle, as bundle-command.mjs wraps it. */
type Bundle = (require: (name: string) => unknown, importModule: unknown, bundleUrl: URL) => typeof Main;

export function loadCommand(): typeof Main & { script: Script } {
  const cachedData = fs.existsSync(CODE_CACHE) ? fs.readFileSync(CODE_CACHE) : undefined;
  const script = new vm.Script(fs.readFileSync(BUNDLE, 'utf8'), { filename: BUNDLE.href, cachedData });
  const require = createRequire(BUNDLE);
  const { main } = (script.runInThisContext() as Bundle)(
    // Jobs import the class of errors too, and must get the same one.
    (name) => (name === '#errors' ? errors : require(name)),
    (name: string) => import(name),
    BUNDLE,
  );
  return { main, script };
}
