// Runs the built command as a user would.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { threading } from './internals.mjs';

export const ROOT = join(import.meta.dirname, '../..');
export const BIN = join(ROOT, 'dist/cli/bin.js');
const HOST = join(import.meta.dirname, 'command-host.mjs');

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

const argvOf = (args) => (Array.isArray(args) ? args : args.split(' '));

let host;
const inTurn = pLimit(1);

function startHost() {
  const folder = mkdtempSync(join(tmpdir(), 'spillway-test-'));
  const paths = ['stdin', 'stdout', 'stderr'].map((name) => join(folder, name));
  execFileSync('mkfifo', [paths[0]]);
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const child = spawn('/usr/bin/env', ['NODE_OPTIONS=', process.execPath, HOST], {
    env: ENV,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  child.on('exit', () => assert.fail(`the command ended its process: ${readFileSync(paths[2])}`)).unref();
  return { child, paths };
}

async function runInHost(argv, { stdin = '', cwd = '.' }, isThreaded) {
  const { child, paths } = (host ??= startHost());
  child.ref();
  child.send({ argv, cwd: resolve(cwd), paths, isThreaded });
  // A command need not read all of its input.
  const [[{ code, tasks = 0 }]] = await Promise.all([
    once(child, 'message'),
    writeFile(paths[0], stdin).catch(() => {}),
  ]);
  child.unref();
  child.channel.unref();
  threading.tasks += tasks;
  const [bytes, stderr] = paths.slice(1).map((path) => readFileSync(path));
  return { code, signal: null, bytes, stdout: `${bytes}`, stderr: `${stderr}` };
}

/** As `spillway`, in a process of its own. */
export const spillwayAlone = (args, options) => run([process.execPath, BIN, ...argvOf(args)], options);

/**
 * `args` is a list, or a string that is split at spaces. Commands take turns in one process, with a pipe as their input,
 * but for jobs and those with an environment of their own or an input that stays open.
 */
export function spillway(args, options = {}) {
  const argv = argvOf(args);
  if (argv[0] === 'run' || options.env || options.stdin === null) return spillwayAlone(argv, options);
  return inTurn(runInHost, argv, options, threading.on);
}

/** Runs a bash script in which `spillway` is the built command. */
export const shell = (script, options) =>
  run(['bash', '-c', `spillway() { "$0" "$BIN" "$@"; }\n${script}`, process.execPath], {
    ...options,
    env: { BIN, ...options?.env },
  });
