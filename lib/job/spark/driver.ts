// Starts the driver with spark-submit, and follows it to its end.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { SpillwayError } from '../../base/errors.js';
import { unpackError } from '../failures.js';
import type { Tally } from '../reports.js';
import { type DriverNews, jsonBytes, MessageKind, messageOf, NEWS_PREFIX, type Plan } from './protocol.js';
import type { Submission } from './submission.js';

/** How long a driver has to stop its executors and clear up. */
const GRACE_MS = 15_000;
/** Lines of the log that may say why Spark itself failed. A task's failure comes by another way. */
const TELLING_LINE = /\bERROR (?!Executor|TaskSetManager)|^(?:Error|Exception|Caused by)\b/;
const KEPT_LINES = 3;
const STARVED = 'Initial job has not accepted any resources';

export interface Following {
  tally: Tally;
  run: AbortController;
  /** Gets each line of Spark's own log. */
  onLog?: (line: string) => void;
  /** Called when every part is written. The driver commits only if this succeeds. */
  beforeCommit(): Promise<void>;
}

function sparkError(problem: string): SpillwayError {
  return new SpillwayError(
    'ERR_SPILLWAY_SPARK',
    `Spark failed (spillway run --verbose shows its log): ${problem.split('\n\tat ')[0].trim()}`,
  );
}

export async function runDriver(
  { submit, args, settings, script }: Submission,
  plan: Plan,
  following: Following,
): Promise<void> {
  const { tally, run, onLog, beforeCommit } = following;
  run.signal.throwIfAborted();
  // Signals for this process do not reach it. It stops in good order when its input ends.
  const child = spawn(submit, args, {
    detached: true,
    // With a local master, the executor finds node as the driver does.
    env: { ...process.env, PATH: `${process.env.PATH}${delimiter}${dirname(process.execPath)}` },
  });
  /** By task, since one that Spark ran again must count once. */
  const reports = new Set<string>();
  const telling: string[] = [];
  let lastLine = '';
  let committed = false;
  let starved = false;
  let deadline: NodeJS.Timeout | undefined;

  async function hear({ report, rejections, ready, failure, problem, ...news }: DriverNews): Promise<void> {
    committed ||= news.committed === true;
    if (failure) throw unpackError(failure);
    if (problem !== undefined) throw sparkError([problem, ...(reports.size === 0 ? telling : [])].join('\n'));
    if (report && !reports.has(`${report.op} ${report.task}`)) {
      reports.add(`${report.op} ${report.task}`);
      tally.count(report);
    }
    if (rejections) tally.reject({ rejections });
    if (ready === undefined) return;
    if (reports.size !== ready)
      throw sparkError(
        `${reports.size} of ${ready} tasks reported, so counters and rejected records would be lost; run it again`,
      );
    await beforeCommit();
    run.signal.throwIfAborted();
    child.stdin.end(messageOf(MessageKind.End));
  }

  async function read(line: string): Promise<void> {
    if (line.startsWith(NEWS_PREFIX)) return hear(JSON.parse(line.slice(NEWS_PREFIX.length)) as DriverNews);
    if (!line) return;
    onLog?.(line);
    lastLine = line;
    if (TELLING_LINE.test(line) && telling.length < KEPT_LINES) telling.push(line.slice(0, 500));
    if (starved || !line.includes(STARVED)) return;
    starved = true;
    tally.monitor.warn(
      'NO_EXECUTORS',
      'Spark has no executors for this job yet; check that workers are up, and have the cores and memory that it asks for',
    );
  }

  function stop(): void {
    child.stdin.end();
    deadline = setTimeout(() => child.kill('SIGKILL'), GRACE_MS);
  }

  for (const input of [child.stdout, child.stderr])
    createInterface({ input }).on(
      'line',
      (line) => void read(line).catch((error: unknown) => run.abort(error)),
    );
  // A driver that has gone has said why, or left it in its log.
  child.stdin.on('error', () => {});
  for (const note of [plan, settings]) child.stdin.write(messageOf(MessageKind.Note, jsonBytes(note)));
  child.stdin.write(messageOf(MessageKind.Data, script));
  child.stdin.write(messageOf(MessageKind.End));
  run.signal.addEventListener('abort', stop);
  try {
    const [code, signal] = await once(child, 'close').catch((cause: Error) =>
      Promise.reject(sparkError(cause.message)),
    );
    if (committed) return;
    run.signal.throwIfAborted();
    throw sparkError(
      [
        `spark-submit ended with ${signal ?? `code ${code}`}`,
        ...(telling.length > 0 ? telling : [lastLine]),
      ].join('\n'),
    );
  } finally {
    run.signal.removeEventListener('abort', stop);
    clearTimeout(deadline);
  }
}
