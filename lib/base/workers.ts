// Starts and ends worker threads.
//
// Node aborts the whole process if a worker is ended while it makes a zlib stream: "close before init", in Node 20
// to 24. So each worker has a gate. The worker passes the gate for such work, and its parent closes the gate, and
// waits for it to empty, before the worker is ended.

import type WorkerThreads from 'node:worker_threads';
import type { Worker, WorkerOptions } from 'node:worker_threads';

/** Two shared words: how many threads are inside, and whether the gate is closed. */
type Gate = Int32Array;
const INSIDE = 0;
const CLOSED = 1;

/** A worker that has died inside its gate never leaves. */
const LONGEST_WAIT_MS = 2000;

/** A thread's own gate, and then those of the workers above it, since it ends when any of them does. */
const GATES_KEY = 'spillway.gates';

/** Not imported, since a small sort would wait for it to load. */
const workerThreads = (): typeof WorkerThreads => process.getBuiltinModule('node:worker_threads');
const ownGates = (): Gate[] => (workerThreads().getEnvironmentData(GATES_KEY) as Gate[] | undefined) ?? [];

/** Of the workers that this thread has started. */
const openGates = new Map<Worker, Gate>();

function closeGate(worker: Worker): void {
  const gate = openGates.get(worker);
  if (!gate) return;
  forget(worker);
  Atomics.store(gate, CLOSED, 1);
  for (let inside; (inside = Atomics.load(gate, INSIDE)) > 0;)
    if (Atomics.wait(gate, INSIDE, inside, LONGEST_WAIT_MS) === 'timed-out') return;
}

/** Node ends all workers when their parent exits. */
function closeAllGates(): void {
  for (const worker of openGates.keys()) closeGate(worker);
}

function forget(worker: Worker): void {
  if (openGates.delete(worker) && openGates.size === 0) process.off('exit', closeAllGates);
}

export function startWorker(script: string | URL, options: WorkerOptions): Worker {
  const { Worker, setEnvironmentData } = workerThreads();
  const gates = ownGates();
  const gate = new Int32Array(new SharedArrayBuffer(2 * Int32Array.BYTES_PER_ELEMENT));
  setEnvironmentData(GATES_KEY, [gate, ...gates]);
  try {
    const worker = new Worker(script, options);
    if (openGates.size === 0) process.on('exit', closeAllGates);
    openGates.set(worker, gate);
    return worker.on('exit', () => forget(worker));
  } finally {
    setEnvironmentData(GATES_KEY, gates);
  }
}

export async function endWorker(worker: Worker): Promise<void> {
  closeGate(worker);
  await worker.terminate();
}

function leave(gate: Gate): void {
  Atomics.sub(gate, INSIDE, 1);
  Atomics.notify(gate, INSIDE);
}

/** At a closed gate, the thread sleeps until it is ended. */
function enter(gate: Gate): void {
  Atomics.add(gate, INSIDE, 1);
  if (!Atomics.load(gate, CLOSED)) return;
  leave(gate);
  Atomics.wait(gate, CLOSED, 1);
}

/** This thread is not ended during `work`, which must be short. */
export function uninterrupted<T>(work: () => T): T {
  const gates = ownGates();
  gates.forEach(enter);
  try {
    return work();
  } finally {
    gates.toReversed().forEach(leave);
  }
}
