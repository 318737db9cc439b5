import fs from 'node:fs';

/** The URL of one of this package's modules, for a thread to load. A program that was bundled has none and, as CommonJS, not even a URL. */
export function workerModule(path: string): string | undefined {
  try {
    const url = new URL(`../${path}`, import.meta.url);
    return import.meta.url.toString().endsWith('/base/worker-module.js') && fs.existsSync(url)
      ? url.href
      : undefined;
  } catch {
    return undefined;
  }
}
