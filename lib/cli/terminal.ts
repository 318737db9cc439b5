// All that a command says on stderr: messages, and a progress line that makes way for them.

import fs from 'node:fs';
import { fullMessage, type SpillwayError, worded, type Wording } from '../base/errors.js';
import type { Progress } from '../base/monitor.js';
import { formatSize } from '../base/options.js';
import { writeFully } from '../base/system.js';
import type { Screen } from '../formats/format.js';
import { windowsConsole } from '../io/descriptor.js';
import { openOutput } from '../io/file-output.js';

export const STDOUT = 1;
const STDERR = 2;
const USUAL_WIDTH = 80;
const ERASE_LINE = '\r\x1b[K';

/** Work that is done sooner shows no progress. */
const QUIET_MS = 1000;

const PHASE_NAMES = { sort: 'sorting', merge: 'merging', output: 'writing' };

let progressShown = false;

function print(text: string): void {
  try {
    const bytes = Buffer.from((progressShown ? ERASE_LINE : '') + text);
    const stream = windowsConsole(STDERR);
    if (stream) stream.write(bytes);
    else writeFully(STDERR, bytes);
  } catch {
    // There is nowhere left to report it.
  }
  progressShown = false;
}

export function say(line: string): void {
  print(`${line}\n`);
}

/** The flags that are not the library's names with hyphens. */
const FLAG_NAMES: Record<string, string> = {
  delimiter: '-t',
  keys: '-k',
  memory: '-S',
  nulls: '--null',
  onReject: '--rejects',
  output: '-o',
  tmpDir: '-T',
  unique: '-u',
  zeroTerminated: '-z',
};

/** An option as it would be typed in a shell. */
export const asFlag: Wording = ({ option, value }) => {
  const name = option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (value === false) return `--no-${name}`;
  const flag = FLAG_NAMES[option] ?? `--${name}`;
  if (value === undefined || value === true) return flag;
  const text = String(value);
  return `${flag} ${/^[\w%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`}`;
};

export function commandMessage({ facts }: SpillwayError): string {
  return worded(fullMessage(facts.problem, facts.details), asFlag);
}

export function isTerminal(fd = STDERR): boolean {
  return statsOf(fd)?.isCharacterDevice() === true && process.getBuiltinModule('node:tty').isatty(fd);
}

/** Standard output, if that is a terminal. */
export function screenOfOutput(): Screen | undefined {
  if (!isTerminal(STDOUT)) return undefined;
  const { NO_COLOR, TERM, COLUMNS } = process.env;
  return {
    width: process.stdout.columns || Number(COLUMNS) || USUAL_WIDTH,
    hasColors: !NO_COLOR && TERM !== 'dumb',
  };
}

export function clearProgress(): void {
  if (progressShown) print('');
}

function formatDuration(seconds: number): string {
  return seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

export function describeProgress({ phase, done, total }: Progress, seconds: number): string {
  const rate = done / seconds;
  const amount = total
    ? `${Math.min(100, Math.floor((100 * done) / total))}% of ${formatSize(total)}`
    : formatSize(done);
  const left = total && rate > 0 ? `, ${formatDuration(Math.max(0, total - done) / rate)} left` : '';
  return `${PHASE_NAMES[phase]}: ${amount}, ${formatSize(Math.round(rate))}/s${left}`;
}

function statsOf(fd: number): fs.Stats | undefined {
  try {
    return fs.fstatSync(fd);
  } catch {
    // The work can do without its progress line.
    return undefined;
  }
}

/** Nothing unless stderr is a terminal. `toStdout` says that the result goes to standard output. */
export function progressLine(toStdout: boolean): ((progress: Progress) => void) | undefined {
  if (!isTerminal() || process.env.TERM === 'dumb') return undefined;
  // A pipe may well lead to a pager on the same terminal.
  const resultMayShow = toStdout && !statsOf(STDOUT)?.isFile();
  const startedAt = performance.now();
  let phaseStartedAt = startedAt;
  return (progress) => {
    const now = performance.now();
    if (progress.done === 0) phaseStartedAt = now;
    if (progress.phase === 'output' && resultMayShow) return clearProgress();
    if (now - startedAt < QUIET_MS || now === phaseStartedAt) return;
    print(describeProgress(progress, (now - phaseStartedAt) / 1000));
    progressShown = true;
  };
}

export async function printOutput(text: string): Promise<void> {
  await (await openOutput()).write(Buffer.from(text));
}
