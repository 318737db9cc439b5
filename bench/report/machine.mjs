import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { manifest, PEER_PACKAGES } from '../prepare.mjs';
import { GNU_SORT } from '../tools.mjs';

/** What a reader needs to compare these figures with their own. */
export function describeRun(toolIds, { runs, scale }) {
  const versions = [`Node ${process.versions.node}`];
  if (toolIds.has('spillway')) versions.push(`Spillway ${manifest('..').version}`);
  if (toolIds.has('gnu'))
    versions.push(execFileSync(GNU_SORT, ['--version'], { encoding: 'utf8' }).split('\n')[0]);
  for (const [id, [folder, name]] of Object.entries(PEER_PACKAGES)) {
    if (toolIds.has(id)) versions.push(`${name} ${manifest(`${folder}/node_modules/${name}`).version}`);
  }

  const memory = (totalmem() / 2 ** 30).toFixed(0);
  return [
    `- Hardware: ${cpus()[0]?.model}, ${availableParallelism()} cores, ${memory} GiB, ${type()} ${process.arch}.`,
    `- Versions: ${[...new Set(versions)].join(', ')}.`,
    `- Median of ${runs}, whole processes, ${scale === 1 ? 'full size' : `${scale} times full size`}. MB is 10^6 bytes.`,
  ].join('\n');
}
