// What surrounds the work of every command: its monitor, its output and its rejects.

import { awaitedLater } from '../base/async.js';
import { ByteWriter } from '../base/bytes.js';
import { ClosedOutputError, ioError, optionError, worded } from '../base/errors.js';
import { type Explain, Monitor, type RejectSink } from '../base/monitor.js';
import { runToBytes } from '../exec/write.js';
import { jsonOf } from '../formats/rejects-file.js';
import type { Screen } from '../formats/format.js';
import { isBinaryName } from '../formats/sinks.js';
import { type FileOutput, followLinks, isStreamPath, openOutput } from '../io/file-output.js';
import { unstageAll } from '../io/staging.js';
import type { Plan } from '../plan/nodes.js';
import { CSV_OUTPUT_FLAGS, outputOptions, resourceOptions } from './common-flags.js';
import type { Arguments } from './flags.js';
import { asFlag, clearProgress, commandMessage, progressLine, say, screenOfOutput } from './terminal.js';

/** The file of `--rejects`. Rejections come in the middle of other work, so they queue for it. */
class RejectsFile implements RejectSink {
  readonly wantsErrors = false;
  firstError: string | undefined;
  readonly output: FileOutput;
  #queued = new ByteWriter();
  #writing = new ByteWriter();
  #written = Promise.resolve();

  constructor(output: FileOutput) {
    this.output = output;
  }

  add(record: Buffer, explain: Explain, item: unknown): void {
    this.firstError ??= commandMessage(explain(record).with({ rejectable: false }));
    if (this.#queued.length === 0) this.#written = awaitedLater(this.#written.then(() => this.#flush()));
    // A row that an earlier step has reshaped has no record of its own.
    if (record.length === 0 && item !== undefined) this.#queued.utf8(`${jsonOf(item)}\n`);
    else this.#queued.append(record);
  }

  drained(): Promise<void> {
    return this.#written;
  }

  async commit(): Promise<void> {
    await this.#written;
    await this.output.commit();
  }

  async #flush(): Promise<void> {
    [this.#queued, this.#writing] = [this.#writing, this.#queued];
    await this.output.write(this.#writing.take());
  }
}

let installed = false;

/**
 * Removes unfinished outputs when a signal ends the process. Only commands that have such outputs ask
 * for it, since a signal that is handled must wait for the event loop.
 */
async function cleanUpOnExit(): Promise<void> {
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

function checkRejectsPath(path: string, args: Arguments): void {
  if (isBinaryName(path)) throw optionError(`--rejects writes text, so ${path} needs another extension`);
  const resolved = (each: string): string => {
    try {
      return followLinks(each);
    } catch (cause) {
      throw ioError(`find ${each}`, cause);
    }
  };
  // A job's input may have its name before it.
  const inputs = args.operands.flatMap((operand) => [operand, operand.replace(/^.+?=/, '')]);
  const clash = [...inputs, ...args.all('output')].find((other) => resolved(other) === resolved(path));
  if (clash !== undefined && !resolved(path).startsWith('/dev/'))
    throw optionError(`--rejects would replace ${clash}; give it a file of its own`);
}

/** Runs work with a monitor that prints warnings and progress, and serves `--rejects` and `--stats`. */
export async function monitored(
  args: Arguments,
  work: (monitor: Monitor, commitRejects: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const path = args.only('rejects');
  if (path !== undefined) checkRejectsPath(path, args);
  if (path !== undefined || args.has('output')) await cleanUpOnExit();
  const onProgress = progressLine(!args.has('output'));
  const rejects =
    path === undefined ? undefined : new RejectsFile(await openOutput(path, { mustBeRead: true }));
  const monitor = new Monitor({ onProgress });
  monitor.warn = (_code, text) => say(`spillway: warning: ${worded(text, asFlag)}`);
  monitor.rejects = rejects;
  let committed: Promise<void> | undefined;
  const commitRejects = async (): Promise<void> => (committed ??= rejects?.commit());
  try {
    await work(monitor, commitRejects).catch((error: unknown) => {
      // The reader has all that it wants, and the rejects so far are still owed.
      if (!(error instanceof ClosedOutputError)) throw error;
    });
    await commitRejects();
  } finally {
    rejects?.output.release();
    clearProgress();
  }
  const { rejected } = monitor.counters;
  if (rejected > 0)
    say(
      `spillway: ${rejected} rejected ${rejected === 1 ? 'record is' : 'records are'} in ${path}; the first: ${rejects?.firstError}`,
    );
  if (args.has('stats')) say(JSON.stringify(monitor.counters));
}

/** Throws what `writing` would for its flags or for a file that it cannot replace. */
export async function checkWriting(args: Arguments): Promise<void> {
  resourceOptions(args);
  outputOptions(args);
  const path = args.only('output');
  if (path !== undefined && !isStreamPath(path)) (await openOutput(path)).release();
}

/** The terminal that the result is laid out for. A flag for CSV asks for that format as `--to` does. */
export function screenFor(args: Arguments): Screen | undefined {
  return ['output', ...Object.keys(CSV_OUTPUT_FLAGS)].some((flag) => args.has(flag))
    ? undefined
    : screenOfOutput();
}

/** Runs a plan whose result goes to `-o` or to standard output. */
export function writing(args: Arguments, plan: Plan): Promise<void> {
  const resources = resourceOptions(args);
  const options = { ...outputOptions(args), screen: screenFor(args) };
  return monitored(args, async (monitor, commitRejects) => {
    const output = await openOutput(args.only('output'));
    try {
      await runToBytes(plan, options, output, { ...resources, monitor });
      // The output may replace the input, which until then holds the only copy of the rejects.
      await commitRejects();
      await output.commit();
    } finally {
      output.release();
    }
  });
}
