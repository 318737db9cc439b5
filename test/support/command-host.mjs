// Runs one command after another for command.mjs, since starting Node takes longer than most of them do.
import { closeSync, openSync } from 'node:fs';
import { loadCommand } from '../../dist/cli/compiled.js';

const { main } = loadCommand();

/** A file gets the lowest descriptor that is free. */
function reopenStandardStreams(paths) {
  paths.forEach((path, fd) => {
    closeSync(fd);
    if (openSync(path, fd === 0 ? 'r' : 'w') !== fd) throw new Error(`descriptor ${fd} was taken`);
  });
}

/** Gives the smallest input to threads, and says how many tasks they ran. */
async function mainOnThreads(argv) {
  const { onThreads, releasingAll, runCommand } = await import('./internals.mjs');
  return onThreads(() => releasingAll(() => runCommand([...argv, '--parallel', '2'])));
}

process.on('message', async ({ argv, cwd, paths, isThreaded }) => {
  process.chdir(cwd);
  process.exitCode = 0;
  reopenStandardStreams(paths);
  const tasks = isThreaded ? await mainOnThreads(argv) : await main(argv);
  reopenStandardStreams(['/dev/null']);
  process.send({ code: process.exitCode, tasks });
});
