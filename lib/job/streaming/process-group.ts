// Runs a shell command so that nothing it starts can outlive us.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Duplex, Readable, Writable } from 'node:stream';
import { deferred } from '../../base/async.js';
import { ioError } from '../../base/errors.js';

/**
 * The supervisor of the command in $1. It reports on descriptor 3, a socket whose other end is ours.
 * - When that closes, even because we were killed, it kills its whole process group.
 * - Each `cat` gives the command a real pipe. Node's are sockets, on which `> /dev/stderr` fails.
 *   4 is the pipe for its stderr. 5 and 6 carry our input and output past the pipelines around it.
 * - It looks for input that the command left, since a write that nobody will read may well succeed.
 */
const SUPERVISOR = `
exec 5<&0 6>&1
{ cat || echo broken >&3; } <&5 2>/dev/null | {
  {
    /bin/sh -c "$1" 3>&- 4>&- 5<&- 6>&-
    status=$?
    [ $status = 0 ] && read -r _ && status=unread
    echo $status >&3
  } 2>&4 | { cat || echo broken >&3; } >&6
} 4>&1 | exec cat >&2 6>&- &
exec <&3 >/dev/null 2>&1 5<&- 6>&-
read -r _ && wait
kill -s KILL 0
`;

/** How long we wait for an output to close after the command has ended. Our own busy time is not counted. */
const TICK_MS = 100;
const PATIENCE_TICKS = 30;

/** An exit status; or the command ended well but left input unread; or its supervisor was killed. */
export type Outcome = number | 'unread' | 'broken';

export class ProcessGroup {
  readonly stdin: Writable;
  /** The outputs that were given up, because something that the command started kept them open. */
  readonly held = new Set<'stdout' | 'stderr'>();
  readonly #child: ChildProcess;
  readonly #control: Duplex;
  readonly #outcome = deferred<Outcome>();
  readonly #gone = deferred();
  #reports = '';

  private constructor(child: ChildProcess) {
    this.#child = child;
    this.stdin = child.stdin!;
    this.#control = child.stdio[3] as Duplex;
    // Whatever fails a write also shows in the outcome.
    for (const stream of [this.stdin, this.#control]) stream.on('error', () => {});
    this.#control.on('data', (chunk: Buffer) => {
      const [first] = (this.#reports += chunk.toString()).split('\n');
      this.#outcome.resolve(/^\d+$/.test(first) ? Number(first) : (first as Outcome));
    });
    this.#control.on('close', () => {
      this.#outcome.resolve('broken');
      this.#gone.resolve();
    });
  }

  static async start(command: string, env: NodeJS.ProcessEnv): Promise<ProcessGroup> {
    try {
      const child = spawn('/bin/sh', ['-c', SUPERVISOR, 'sh', command], {
        env,
        stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
        detached: true,
      });
      await once(child, 'spawn');
      return new ProcessGroup(child);
    } catch (cause) {
      throw ioError('start /bin/sh', cause);
    }
  }

  /** Settles when the command itself has ended. What it started may still run. */
  get outcome(): Promise<Outcome> {
    return this.#outcome.promise;
  }

  async *output(name: 'stdout' | 'stderr'): AsyncGenerator<Buffer> {
    const stream: Readable = this.#child[name]!;
    let ended = false;
    let waiting = true;
    let ticks = 0;
    void this.outcome.then(() => (ended = true));
    const timer = setInterval(() => {
      if (!ended || !waiting || ++ticks < PATIENCE_TICKS) return;
      this.held.add(name);
      stream.destroy();
    }, TICK_MS).unref();
    try {
      for await (const chunk of stream) {
        waiting = false;
        yield chunk;
        waiting = true;
      }
    } catch (cause) {
      if (!this.held.has(name)) throw ioError(`read a program's ${name}`, cause);
    } finally {
      clearInterval(timer);
    }
  }

  /** For when both outputs are over. Waits for the group to go, and says whether its pipes lasted. */
  async finish(): Promise<boolean> {
    // A line lets the supervisor reap its children first, which it can only if none is held up.
    this.#control.end(this.held.size > 0 ? '' : '\n');
    await this.#gone.promise;
    return !this.#reports.includes('broken');
  }

  kill(): void {
    const { pid, exitCode, signalCode, stdio } = this.#child;
    try {
      // Until the supervisor is reaped, its id cannot pass to another process.
      if (exitCode === null && signalCode === null) process.kill(-pid!, 'SIGKILL');
    } catch {
      // The group has gone already.
    }
    for (const stream of stdio) stream?.destroy();
  }
}
