import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

/** The first of `names` that is a GNU program. Homebrew installs those with a leading g. */
export function findGnu(...names) {
  return names.find((name) => /GNU/.test(spawnSync(name, ['--version']).stdout ?? ''));
}

// Neither Node nor the shell can read a child's peak RSS.
export const gnuTime = findGnu('time', 'gtime');

/** Runs `argv` with its stdout in a file. Returns wall and CPU seconds, peak RSS in bytes, and any figures of Spillway's threads. */
export async function timeProcess(argv, stdout, scratch) {
  const rssFile = join(scratch, 'rss');
  const command = gnuTime ? ['env', gnuTime, '-f', '%M', '-o', rssFile, ...argv] : argv;

  const threadsFile = join(scratch, 'threads');
  await rm(threadsFile, { force: true });

  const start = performance.now();
  const child = spawn('sh', ['-c', '"$@" > "$0" && times', stdout, ...command], {
    // Extra certificates would be parsed at every start of Node, and no tool uses the network.
    env: { ...process.env, LC_ALL: 'C', TMPDIR: scratch, NODE_EXTRA_CA_CERTS: undefined },
    stdio: ['ignore', 'pipe', 'pipe'],
    // Its own process group, so that stopping the benchmark can stop everything it started.
    detached: true,
  });
  const stop = () => process.kill(-child.pid, 'SIGKILL');
  process.prependListener('exit', stop);
  child.on('exit', () => process.off('exit', stop));

  const [times, errors, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const wall = (performance.now() - start) / 1000;

  if (status !== 0) throw new Error(`ended with ${signal ?? `status ${status}`}\n${errors.trim()}`);
  const rss = gnuTime ? Number(await readFile(rssFile, 'utf8')) * 1024 : NaN;
  const threads = await readFile(threadsFile, 'utf8').then(JSON.parse, () => ({}));
  return { wall, cpu: childSeconds(times), rss, ...figuresOf(threads) };
}

/** Shares of all CPU time, and the busiest worker's time over their mean. */
function figuresOf({ total, caller, writer, workers = [] }) {
  const mean = workers.reduce((sum, time) => sum + time, 0) / workers.length;
  return {
    share: caller / total,
    writerShare: writer / total,
    imbalance: Math.max(...workers) / mean || NaN,
  };
}

/** The second line of `times` is the children's user and system time, as in `0m1.20s 0m0.31s`. */
function childSeconds(times) {
  const parts = [...times.split('\n')[1].matchAll(/(\d+)m([\d.]+)s/g)];
  return parts.reduce((sum, [, minutes, seconds]) => sum + 60 * minutes + Number(seconds), 0);
}
