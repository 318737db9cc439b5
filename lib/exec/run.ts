// One run of a plan. It has one workspace, and ends as a whole.

import { deferred, type Wait } from '../base/async.js';
import { message, option, optionError } from '../base/errors.js';
import { callingSink, type Counters, Monitor, type Warning } from '../base/monitor.js';
import { budgetBytes } from '../engine/budget.js';
import { Workspace } from '../engine/workspace.js';
import { RejectsFile } from '../formats/rejects-file.js';
import type { Binder } from '../plan/bind-keys.js';
import { bind } from '../plan/bind.js';
import { type Bound, inputsOf } from '../plan/bound.js';
import type { Demand } from '../plan/demand.js';
import { explained } from '../plan/explain.js';
import { type Call, type ChainResources, type Plan, type Resources, stepsOf } from '../plan/nodes.js';
import { resumed } from '../plan/resume.js';
import { callsUserLast, finalObjects, firstRows, objectsOf, sourceOf } from './lower.js';

/** A warning means that input may have been misread, so a script without a monitor must hear of it too. */
function emitWarning({ code, message }: Warning): void {
  process.emitWarning(message, { type: 'SpillwayWarning', code: `SPILLWAY_${code}` });
}

/** How many sorts a step runs. Each gets an equal share of the budget. */
function sortsIn(step: Plan): number {
  if (step.op === 'apply') return step.operator.takes === 'cells' ? step.operator.sorts : 0;
  if (step.op === 'fold') return Number(step.by.length > 0) + Number(step.aggregates.length > 0);
  return Number(step.op === 'through' ? !!step.sorts : 'options' in step && step.op !== 'read');
}

export interface Run<Result> {
  /** These come before the plan's own. */
  resources?: Resources;
  /** For a run that writes its rows as bytes: what the format needs of them. Any other needs all their types. */
  writes?: Demand;
  /**
   * For a run that gives no rows, and so leaves the file of rejects as it is. For the plan alone, binding runs none of the
   * user's code, and finds the types of all columns.
   */
  looksAt?: 'the plan' | 'the first rows';
  /** How many shares of the budget `finish` gives to runs of its own. */
  shares?: number;
  /** `bindOther` binds another plan for the same run. */
  finish(space: Workspace, rows: Bound, bindOther: (plan: Plan) => Promise<Bound>): Promise<Result>;
}

export function resourcesOf(plan: Plan): ChainResources[] {
  return stepsOf(plan).flatMap((step) => ('resources' in step && step.resources) || []);
}

/** Without a place for them, the rows that a callback rejects would be lost. */
function checkTakesRejects(steps: Plan[], monitor: Monitor): void {
  if (!monitor.takesRejects && steps.some((step) => 'onError' in step && step.onError === 'reject'))
    throw optionError(
      message`${option('onError', 'reject')} needs a place for the rows; give read or from ${option('rejects', 'rejects.ndjson')} or ${option('onReject')}`,
    );
}

/** However it ends, it has closed its files and stopped its threads. */
export async function runPlan<Result>(
  plan: Plan,
  { resources = {}, writes, looksAt, shares = 0, finish }: Run<Result>,
): Promise<Result> {
  const explains = looksAt === 'the plan';
  const steps = stepsOf(plan);
  const sorts = Math.max(
    1,
    steps.reduce((sum, step) => sum + sortsIn(step), shares),
  );
  const copies = !writes || steps.some(({ op }) => ['map', 'flatMap', 'set', 'through'].includes(op));
  const branches = steps.flatMap((step) =>
    step.op === 'branch' ? step.enter({ shares: sorts, copies }) : [],
  );
  const all: ChainResources[] = [
    resources,
    ...(branches.length > 0 ? await Promise.all(branches) : []),
    ...resourcesOf(plan),
  ];
  const given = <Name extends keyof ChainResources>(name: Name): ChainResources[Name] =>
    all.find((each) => each[name] !== undefined)?.[name];
  const signals = all.flatMap(({ signal }) => signal ?? []);
  for (const signal of signals) signal.throwIfAborted();

  const [path, onReject, after, tmpDir] = [
    given('rejects'),
    given('onReject'),
    given('after'),
    given('tmpDir'),
  ];
  const rejects = path === undefined ? undefined : new RejectsFile(path, tmpDir);
  const monitor = (given('monitor') ?? new Monitor({ onWarning: emitWarning })).alsoRejectingTo(
    [rejects ?? [], onReject ? callingSink(onReject) : []].flat(),
  );
  checkTakesRejects(steps, monitor);
  const isResumed = !looksAt && (after !== undefined || plan.op === 'forEach');
  const space = new Workspace(
    {
      memory: budgetBytes(given('memory')) / sorts,
      tmpDir,
      compress: given('compress'),
      parallel: given('parallel'),
      monitor,
      places: given('places'),
    },
    { valueBreaksTies: steps.some((step) => step.op === 'sort' && step.lines?.valueBreaksTies) },
  );
  // The work may be waiting for a source or a callback that never answers.
  const aborted = deferred<never>();
  for (const signal of signals) {
    const abort = (): void => (aborted.reject(signal.reason), void space.close(signal.reason));
    signal.addEventListener('abort', abort);
    space.own(() => signal.removeEventListener('abort', abort));
  }
  const binder: Binder = {
    space,
    typesAll: explains,
    guesses: after?.guesses,
    firstRows: async (...asked) => (explains ? [] : firstRows(space, ...asked)),
    start: async (rows) => (explains ? undefined : sourceOf(space, rows)),
  };

  async function work(): Promise<Result> {
    const bound = (own: Plan): Promise<Bound> => bind(binder, own, writes ?? { typed: 'all' });
    const rows = await bound(isResumed ? resumed(plan, { after, rejects }) : plan);
    if (!isResumed && !looksAt) {
      rejects?.open(inputsOf(rows), undefined);
      rejects?.release();
    }
    const result = await finish(space, rows, bound);
    await monitor.drained();
    return result;
  }
  try {
    return await Promise.race([aborted.promise, space.use(work)]);
  } catch (error) {
    // The run is closed first, so that no call which the signal cuts short is taken for a bad row.
    void space.close(error);
    space.failure.abort(error);
    throw error;
  } finally {
    await space.close().finally(() => rejects?.close());
  }
}

type PutRow = (row: unknown) => Wait;

/** `putAhead` takes the place of `put` if no code of the user's would notice that rows are made before they are wanted. */
export function runToObjects(plan: Plan, put: PutRow, resources?: Resources, putAhead = put): Promise<void> {
  function finish(space: Workspace, rows: Bound): Promise<void> {
    const take = callsUserLast(rows) ? put : putAhead;
    return finalObjects(space, rows)((row) => take(row));
  }
  return runPlan(plan, { resources, finish });
}

/** The counters of a `forEach`. */
export interface LoadCounters extends Counters {
  /** The rows that its callback has taken. Each row of a batch counts. */
  written: number;
}

export function runForEach(plan: Call): Promise<LoadCounters> {
  async function finish(space: Workspace, rows: Bound): Promise<LoadCounters> {
    let written = 0;
    await objectsOf(space, rows, {})((_row, { size = 1 }) => void (written += size));
    return { ...space.monitor.counters, written };
  }
  return runPlan(plan, { finish });
}

export function explainPlan(plan: Plan, resources?: Resources): Promise<string> {
  return runPlan(plan, {
    resources,
    looksAt: 'the plan',
    finish: (_space, rows) => explained(rows),
  });
}
