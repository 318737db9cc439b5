import { spawn } from 'node:child_process';
import { once } from 'node:events';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs this command again with a flag that Node takes only at its start, and ends as that run does. */
export async function relaunch(flag: string): Promise<number> {
  const child = spawn(process.execPath, [flag, ...process.execArgv, ...process.argv.slice(1)], {
    stdio: 'inherit',
    // The C library otherwise reserves 64 MB of addresses for each thread.
    env: { MALLOC_ARENA_MAX: '2', ...process.env },
  });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  return code ?? 1;
}
