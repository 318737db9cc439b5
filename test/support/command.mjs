// Runs the built command as a user would.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { threading } from './internals.mjs';

export const ROOT = join(import.meta.dirname, '../..');
export const BIN = join(ROOT, 'dist/cli/bin.js');
const THREADED_BIN = join(import.meta.dirname, 'threaded-bin.mjs');

// Tap's loaders, and a long list of certificates, would each slow down every child's start.
export const ENV = { ...process.env, NODE_OPTIONS: '', NODE_EXTRA_CA_CERTS: undefined, LC_ALL: 'C' };

/** A folder with these files, which is removed when the test ends. */
export function folderWith(t, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-test-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Starts a program. `result` settles when it ends. With `stdin: null`, the caller writes to it. */
export function start(argv, { stdin = '', cwd, env } = {}) {
  // Tap puts its loaders back into the environment of whatever is spawned.
  const child = spawn('/usr/bin/env', [`NODE_OPTIONS=${env?.NODE_OPTIONS ?? ''}`, ...argv], {
    cwd,
    env: { ...ENV, ...env },
  });
  child.stdin.on('error', () => {});
  if (stdin !== null) child.stdin.end(stdin);
  const result = Promise.all([buffer(child.stdout), buffer(child.stderr), once(child, 'close')]).then(
    ([bytes, stderr, [code, signal]]) => ({ code, signal, bytes, stdout: `${bytes}`, stderr: `${stderr}` }),
  );
  return { child, result };
}

export const run = (argv, options) => start(argv, options).result;

/** `args` is a list, or a string that is split at spaces. */
export async function spillway(args, options) {
  const argv = Array.isArray(args) ? args : args.split(' ');
  if (!threading.on) return run([process.execPath, BIN, ...argv], options);
  const result = await run([process.execPath, THREADED_BIN, ...argv, '--parallel', '2'], options);
  const [, stderr, tasks] = /^([^]*?)(\d+)\n$/.exec(result.stderr) ?? assert.fail(result.stderr);
  threading.tasks += Number(tasks);
  return { ...result, stderr };
}

/** Runs a bash script in which `spillway` is the built command. */
export const shell = (script, options) =>
  run(['bash', '-c', `spillway() { "$0" "$BIN" "$@"; }\n${script}`, process.execPath], {
    ...options,
    env: { BIN, ...options?.env },
  });
