// What surrounds the work of every command: its monitor, its output and its rejects.

import { ByteWriter } from '../base/bytes.js';
import { ioError, optionError } from '../base/errors.js';
import { Monitor, type Rejection } from '../base/monitor.js';
import { followLinks, openOutput, type FileOutput, type Write } from '../formats/io/file-output.js';
import type { Arguments } from './flags.js';
import { cleanUpOnExit } from './signals.js';
import { clearProgress, progressLine, say } from './terminal.js';

/** The file of `--rejects`. Rejections come in the middle of other work, so they queue for it. */
class RejectsFile {
  firstError: string | undefined;
  readonly output: FileOutput;
  readonly #queued = new ByteWriter();
  #written = Promise.resolve();

  constructor(output: FileOutput) {
    this.output = output;
  }

  readonly add = ({ record, error }: Rejection): void => {
    this.firstError ??= error.message.replace(
      /; (?:correct|close|flatten) it.*|,? or set such records aside.*/,
      '',
    );
    if (this.#queued.length === 0) {
      this.#written = this.#written.then(() => this.output.write(Buffer.from(this.#queued.take())));
      this.#written.catch(() => {});
    }
    this.#queued.append(record);
  };

  async commit(): Promise<void> {
    await this.#written;
    await this.output.commit();
  }
}

function checkRejectsPath(path: string, args: Arguments): void {
  const resolved = (each: string): string => {
    try {
      return followLinks(each);
    } catch (cause) {
      throw ioError(`find ${each}`, cause);
    }
  };
  const clash = [...args.operands, ...args.all('output')].find((other) => resolved(other) === resolved(path));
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
  const onProgress = await progressLine(!args.has('output'));
  const rejects = path === undefined ? undefined : new RejectsFile(await openOutput(path));
  const monitor = new Monitor({
    onProgress,
    onReject: rejects?.add,
    onWarning: ({ message }) => say(`spillway: warning: ${message}`),
  });
  let committed: Promise<void> | undefined;
  const commitRejects = async (): Promise<void> => (committed ??= rejects?.commit());
  try {
    await work(monitor, commitRejects);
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

/** As `monitored`, for work whose result goes to `-o` or to standard output. */
export function writing(
  args: Arguments,
  work: (monitor: Monitor, write: Write) => Promise<void>,
): Promise<void> {
  return monitored(args, async (monitor, commitRejects) => {
    const output = await openOutput(args.only('output'));
    try {
      await work(monitor, output.write);
      // The output may replace the input, which until then holds the only copy of the rejects.
      await commitRejects();
      await output.commit();
    } finally {
      output.release();
    }
  });
}
