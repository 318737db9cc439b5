// Makes `import 'spillway'` in a job mean the copy that runs the job, wherever the job lies.
// Node 20 loads this file a second time, on the thread where it runs hooks.

import fs from 'node:fs';
import Module, { createRequire } from 'node:module';
import { dirname } from 'node:path';

export const OWN_NAME = /^spillway(?:\/|$)/;

type Resolve<Result> = (specifier: string, context: { parentURL?: string }) => Result;

/** A resolve hook. From within a package, its own name leads to itself. */
export function resolve<Result>(specifier: string, context: object, next: Resolve<Result>): Result {
  return next(specifier, OWN_NAME.test(specifier) ? { ...context, parentURL: import.meta.url } : context);
}

function foundFrom(place: string): string | undefined {
  try {
    return fs.realpathSync(createRequire(place).resolve('spillway'));
  } catch {
    return undefined;
  }
}

interface Loader {
  registerHooks?(hooks: { resolve: typeof resolve }): void;
  _resolveFilename(request: string, ...rest: unknown[]): string;
}

/** Hooks for `import` do not reach `require`. */
function redirectRequire(loader: Loader): void {
  const original = loader._resolveFilename;
  const here = Object.assign(new Module(import.meta.filename), { filename: import.meta.filename });
  loader._resolveFilename = (request, parent, ...rest) =>
    original.call(loader, request, OWN_NAME.test(request) ? here : parent, ...rest);
}

/** Whether Node would not find this copy from there by itself. In a bundle there is no copy to find. */
function needsOffer(jobPath: string): boolean {
  const own = foundFrom(import.meta.url);
  const isBundled = own === undefined || dirname(own) !== dirname(import.meta.dirname);
  return !isBundled && own !== foundFrom(jobPath);
}

const loadPackage = (): Promise<unknown> => import(new URL('../index.js', import.meta.url).href);

async function offer(): Promise<void> {
  const loader = Module as unknown as Loader;
  redirectRequire(loader);
  if (loader.registerHooks) return loader.registerHooks({ resolve });
  // Once there are hooks, each of the package's imports would wait for their thread.
  await loadPackage();
  Module.register(import.meta.url);
}

let offered: Promise<void> | undefined;

export async function offerPackageTo(jobPath: string): Promise<void> {
  if (needsOffer(jobPath)) await (offered ??= offer());
}

/** Does ahead of time what the job's first import would wait for. */
export async function loadPackageFor(jobPath: string): Promise<void> {
  await offerPackageTo(jobPath);
  await loadPackage();
}
