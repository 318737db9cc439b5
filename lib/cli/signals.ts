import { unstageAll } from '../io/staging.js';
import { clearProgress } from './terminal.js';

let installed = false;

/**
 * Removes unfinished outputs when a signal ends the process. Only commands that have such outputs ask
 * for it, since a signal that is handled must wait for the event loop.
 */
export async function cleanUpOnExit(): Promise<void> {
  if (installed) return;
  installed = true;
  const { onExit } = await import('signal-exit');
  // Node ignores it, so that a file at its size limit is an error. Left to signal-exit, it would be fatal.
  process.on('SIGXFSZ', () => {});
  onExit(() => {
    unstageAll();
    clearProgress();
  });
}
