// npm run test:cluster [FILE]...: starts a cluster, runs this folder's tests against it, and stops it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from './spark-cluster.mjs';

const all = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.test.mjs'));
const files =
  process.argv.length > 2 ? process.argv.slice(2) : all.map((name) => join(import.meta.dirname, name));

// These JVMs live for seconds, and start much sooner without the optimizing compiler.
const env = await startCluster({ JAVA_TOOL_OPTIONS: '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' });

let failed = false;
for (const file of files) {
  const test = spawn(process.execPath, [file], {
    stdio: 'inherit',
    env: { ...process.env, ...env, TAP_TIMEOUT: '300' },
  });
  const stop = () => test.kill();
  process.on('exit', stop);
  const [code] = await once(test, 'exit');
  process.off('exit', stop);
  failed ||= code !== 0;
}
process.exit(Number(failed));
