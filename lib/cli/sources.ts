import { v8 } from '../base/system.js';
import { sourcesAt } from '../io/file-source.js';
import type { ByteSource } from '../io/source.js';

const MANY_FILES = 5000;

/**
 * V8 lets its heap grow to four times what is alive, and the list of very many files stays alive throughout. The command
 * owns its process, so it can ask for earlier collections.
 */
export function inputsAt(paths: string[]): ByteSource[] {
  const sources = sourcesAt(paths);
  if (sources.length > MANY_FILES) v8().setFlagsFromString('--heap-growing-percent=50');
  return sources;
}
