// Gives the rows of one run to several others: as batches of cells if the rows are a table in the kernel, and otherwise as
// objects. Each goes to every branch before the next is made, so nothing is buffered.

import { deferred, type Wait } from '../base/async.js';
import { usageError } from '../base/errors.js';
import { Enough } from '../base/handoff.js';
import { isValid, type ObjectStream, type Put } from '../cells/object-sink.js';
import { type BatchStream, SharedScan, sharedSchema } from '../cells/shared-scan.js';
import type { RowContext } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { copyOf, isPlainObject } from '../keys/json.js';
import { type Bound, hasFixedColumns, schemaAsObjects } from '../plan/bound.js';
import type { Branch, BranchNeeds, BranchOutputs, ChainResources, Plan } from '../plan/nodes.js';
import { objectsOf, sourceOf } from './lower.js';
import { shallowCopy } from './object-streams.js';
import { teeOutputs } from './outputs.js';
import { runPlan } from './run.js';

/** What the branches have of the tee's own run, once its files are open. */
interface Trunk {
  bound: Bound;
  scan: SharedScan | undefined;
  /** With one share of the budget. */
  resources: ChainResources & { memory: number };
}

function copyOfRow(row: unknown, context: RowContext): unknown {
  const hasGetters = context.hasInvalid && typeof row === 'object' && row !== null && isPlainObject(row);
  return hasGetters ? shallowCopy(row, context) : copyOf(row);
}

/** The source of one branch. */
class Outlet {
  readonly source: Branch;
  /** Settles once the branch has begun its run, with the shares of the budget that it needs, or has ended without one. */
  readonly entered = deferred<number>();
  /** Settles once it takes rows, or never will. */
  readonly ready = deferred();
  /** Set while it takes rows. */
  put: Put | undefined;
  readonly #opened: Promise<Trunk>;
  readonly #ended = deferred();
  #trunk: Trunk | undefined;
  #isUsed = false;
  #copies = false;

  constructor(opened: Promise<Trunk>, outputs: BranchOutputs) {
    this.source = {
      op: 'branch',
      enter: (needs) => this.#enter(needs),
      open: (space) => this.#open(space),
      outputs,
    };
    this.#opened = opened;
  }

  async #enter({ shares, copies }: BranchNeeds): Promise<ChainResources> {
    if (this.#isUsed)
      throw usageError("a branch's rows can be read only once, and only until its result has settled");
    this.#isUsed = true;
    this.entered.resolve(shares);
    const { resources, scan } = (this.#trunk = await this.#opened);
    this.#copies = copies && !scan;
    return { ...resources, memory: shares * resources.memory };
  }

  #open(space: Workspace): ReturnType<Branch['open']> {
    const { bound, scan } = this.#trunk!;
    const { schema, precedent } = bound;
    const rows: ObjectStream = (put) => {
      this.put = put;
      this.ready.resolve();
      return this.#ended.promise;
    };
    space.own(this.leave);
    return scan
      ? { precedent, schema: sharedSchema(schema), rows: scan.sourceFor(space, rows as BatchStream) }
      : { precedent, schema: schemaAsObjects(bound), rows };
  }

  /** What the branch throws is its own to report. If that is only its wish to stop, the others go on. */
  offer(row: unknown, context: RowContext): Wait {
    try {
      return this.put?.(this.#copies ? copyOfRow(row, context) : row, context)?.catch(this.leave);
    } catch (error) {
      return this.leave(error);
    }
  }

  readonly leave = (reason: unknown): void => {
    this.#isUsed = true;
    this.put = undefined;
    this.entered.resolve(0);
    this.ready.resolve();
    this.#ended.reject(reason);
  };

  end(): void {
    this.#ended.resolve();
  }
}

/** A row with a cell that does not fit its type is set aside here, or each branch that read the cell would do so. */
function sharedObjects(space: Workspace, bound: Bound): ObjectStream {
  const { monitor } = space;
  const rows = objectsOf(space, bound, { keepsCells: true, traces: true, originals: true });
  return (put) =>
    rows((row, context) =>
      context.invalid && monitor.takesRejects && !isValid(space, row, context)
        ? monitor.drained()
        : put(row, context),
    );
}

async function feed(rows: ObjectStream, outlets: Outlet[]): Promise<void> {
  const enough = new Enough();
  const isTaking = ({ put }: Outlet): boolean => put !== undefined;
  function offer(row: unknown, context: RowContext): Wait {
    const waits: Promise<void>[] = [];
    for (const outlet of outlets) {
      const wait = outlet.offer(row, context);
      if (wait) waits.push(wait);
    }
    return waits.length === 0 ? stopIfUnwanted() : Promise.all(waits).then(stopIfUnwanted);
  }
  function stopIfUnwanted(): void {
    if (!outlets.some(isTaking)) throw enough;
  }
  await Promise.all(outlets.map(({ ready }) => ready.promise));
  try {
    stopIfUnwanted();
    await rows(offer);
  } catch (error) {
    if (error !== enough) throw error;
  }
  for (const outlet of outlets) outlet.end();
}

/** Gives the branches' results. Each runs in a workspace of its own, so that one can end before the others. */
export async function runTee(plan: Plan, branches: ((source: Branch) => unknown)[]): Promise<unknown[]> {
  const failure = new AbortController();
  const { signal } = failure;
  const opened = deferred<Trunk>();
  const outputs = teeOutputs(plan, branches.length, signal);
  const outlets = outputs.map((own) => new Outlet(opened.promise, own));
  const results = branches.map(async (branch, i) => {
    try {
      return await branch(outlets[i].source);
    } catch (error) {
      return failure.abort(error);
    } finally {
      outputs[i].end();
      outlets[i].leave(
        usageError('a branch of tee has ended before its chain; return the promise of that chain'),
      );
    }
  });

  async function finish(space: Workspace, bound: Bound): Promise<unknown[]> {
    const { memory, parallel = 1, ...others } = space.resources;
    const share = { memory: memory as number, parallel: Math.ceil(parallel / branches.length) };
    const isTable = !bound.isObjects && hasFixedColumns(bound.schema);
    const scan = isTable ? new SharedScan(space, await sourceOf(space, bound)) : undefined;
    const { monitor, places } = space;
    opened.resolve({ bound, scan, resources: { ...others, ...share, monitor, places, signal } });
    const rows: ObjectStream = scan
      ? async (put) => {
          for await (const batch of scan.batches()) await put(batch, {});
        }
      : sharedObjects(space, bound);
    await feed(rows, outlets);
    const all = await Promise.all(results);
    signal.throwIfAborted();
    return all;
  }
  try {
    const shares = await Promise.all(outlets.map(({ entered }) => entered.promise));
    return await runPlan(plan, {
      resources: { signal },
      shares: shares.reduce((sum, each) => sum + each, 0),
      finish,
    });
  } catch (error) {
    failure.abort(error);
    opened.reject(error);
    await Promise.all(results);
    throw error;
  }
}
