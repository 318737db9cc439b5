// One run of a user's program, as a step: whole lines in, whole lines out.

import { constants } from 'node:os';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { awaitedLater } from '../../base/async.js';
import { show, SpillwayError } from '../../base/errors.js';
import type { Monitor } from '../../base/monitor.js';
import { KiB, type Size } from '../../base/options.js';
import { Descriptor } from '../../io/descriptor.js';
import { chunkSource } from '../../io/source.js';
import { type Context, counterOf } from '../../streams/context.js';
import { parserWorkspace, readObjects } from '../../streams/parse.js';
import { pullStep } from '../../streams/pull.js';
import type { Step } from '../../streams/stage.js';
import { type Outcome, ProcessGroup } from './process-group.js';
import type { ShellLine } from './shell-line.js';

const COUNTER = /^reporter:counter:\s*([^,]*),([^,]*),([-+]?\d{1,19})\s*$/;
const STATUS = 'reporter:status:';

/** The start of a longer line is passed on without waiting for its end. */
const LONGEST_HELD = 64 * KiB;

async function passOn(text: string): Promise<void> {
  try {
    if (text) await Descriptor.standard(2).write(Buffer.from(text, 'latin1'));
  } catch {
    // There is nowhere left to report it.
  }
}

/**
 * Takes the `reporter:` lines of a program's stderr, and passes on all else. A counter is named
 * `GROUP.NAME`. A reporter line that is malformed is passed on too, so that it is seen.
 */
async function serveReporter(stderr: AsyncIterable<Buffer>, count: Context['count']): Promise<void> {
  function unserved(line: string): string {
    const counter = COUNTER.exec(line);
    if (counter) count(Buffer.from(`${counter[1]}.${counter[2]}`, 'latin1').toString(), Number(counter[3]));
    return counter || line.startsWith(STATUS) ? '' : `${line}\n`;
  }

  // Latin-1 keeps every byte, wherever a chunk ends.
  let rest = '';
  for await (const chunk of stderr) {
    const lines = (rest + chunk.toString('latin1')).split('\n');
    rest = lines.pop()!;
    await passOn(lines.map(unserved).join(''));
    if (rest.length <= LONGEST_HELD) continue;
    await passOn(rest);
    rest = '';
  }
  if (rest) await passOn(unserved(rest));
}

export interface ShellCommand extends ShellLine {
  /** As messages give it, such as "the reducer of partition 2". */
  role: string;
  env: NodeJS.ProcessEnv;
  /** The input of a map task. */
  file?: string;
  maxRecord?: Size;
}

/** A shell gives this plus the number of the signal that ended a program. */
const SIGNALLED = 128;
const HINTS: Record<number, string> = {
  126: 'make it executable, or name its interpreter',
  127: 'check that the program exists',
};

/** How long a failure waits for the program's last words. */
const LAST_WORDS_MS = 1000;

function problemOf(outcome: Outcome | 'held'): string {
  if (outcome === 'unread') return 'exited early, with input left; a program must read all of its input';
  if (outcome === 'broken') return 'was killed, or a pipe to it was';
  if (outcome === 'held')
    return 'left a process behind that keeps its output open; wait for that, or send its output to /dev/null';
  const signal = Object.entries(constants.signals).find(([, number]) => number === outcome - SIGNALLED);
  const hint = HINTS[outcome] ?? 'anything that it wrote to stderr is above';
  return `failed with exit code ${outcome}${signal ? ` (${signal[0]})` : ''}; ${hint}`;
}

function failure({ role, line, file }: ShellCommand, outcome: Outcome | 'held'): SpillwayError {
  return new SpillwayError('ERR_SPILLWAY_JOB', `${role}, ${show(line)}, ${problemOf(outcome)}`, { file });
}

async function readOutput(group: ProcessGroup, command: ShellCommand, next: Step<Buffer>): Promise<void> {
  const source = chunkSource(`the output of ${command.role}`, group.output('stdout'));
  const options = { format: 'lines', unsplit: true, maxRecord: command.maxRecord };
  const space = parserWorkspace({});
  await space.useUp(() => readObjects(space, source, options, (lines) => next.push(lines as Buffer)));
}

async function converse(
  group: ProcessGroup,
  command: ShellCommand,
  monitor: Monitor,
  input: AsyncIterable<Buffer>,
  next: Step<Buffer>,
): Promise<void> {
  const fed = awaitedLater(pipeline(input, group.stdin));
  const served = awaitedLater(serveReporter(group.output('stderr'), counterOf(monitor)));
  const succeeded = group.outcome.then(async (outcome) => {
    if (outcome === 0) return;
    await Promise.race([served.catch(() => {}), setTimeout(LAST_WORDS_MS, undefined, { ref: false })]);
    throw failure(command, outcome);
  });
  await Promise.all([succeeded, readOutput(group, command, next)]);
  if (group.held.has('stdout')) throw failure(command, 'held');
  await served;
  const wasFed = await fed.then(
    () => true,
    () => false,
  );
  if (!(await group.finish()) || !wasFed) throw failure(command, 'broken');
}

/** As in Hadoop, a task without input has no output, so the program is not started for one. */
export function commandStep(command: ShellCommand, monitor: Monitor, next: Step<Buffer>): Step<Buffer> {
  const stop = new AbortController();
  return pullStep<Buffer>(
    async (input) => {
      const first = await input.next();
      if (first.done) return;
      async function* all(): AsyncGenerator<Buffer> {
        yield first.value;
        yield* input;
      }
      const group = await ProcessGroup.start(command.script, command.env);
      try {
        stop.signal.throwIfAborted();
        stop.signal.addEventListener('abort', () => group.kill());
        await converse(group, command, monitor, all(), next);
      } finally {
        group.kill();
      }
    },
    next,
    (reason) => stop.abort(reason),
  );
}
