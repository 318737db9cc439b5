// What tests need to see of the engine's inside. Importing this watches every allocator and thread.
import assert from 'node:assert/strict';
import fs, { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Heap } from '../../dist/kernel/heap.js';
import { Kernel } from '../../dist/kernel/kernel.js';
import { threadPolicy, Threads } from '../../dist/kernel/threads.js';
import { Workspace } from '../../dist/engine/workspace.js';
import { layoutPolicy } from '../../dist/keys/layouts.js';

// Even a few rows then take both ways, with generated code and without.
layoutPolicy.callsBeforeGenerating = 2;

/** `wrapper` gets the receiver, a call of the original, and the arguments. Returns a way to undo it. */
function wrap({ prototype }, name, wrapper) {
  const original = prototype[name];
  prototype[name] = function (...args) {
    return wrapper(this, () => original.apply(this, args), ...args);
  };
  return () => (prototype[name] = original);
}

/** For each heap, the ends of its regions by their starts. */
const regions = new WeakMap();
const failed = new WeakSet();
const faults = [];
/** Heaps that were allocated from during `releasingAll`, and are not yet back. */
const busy = new Set();
let watchers = 0;

wrap(Heap, 'reset', (heap, reset) => (regions.set(heap, new Map()), reset()));
wrap(Heap, 'allocate', (heap, allocate) => {
  const region = allocate();
  regions.get(heap).set(region.start, region.end);
  if (watchers > 0) busy.add(heap);
  return region;
});
wrap(Heap, 'free', (heap, free, { start, end }) => {
  if (regions.get(heap).get(start) !== end) faults.push(new Error('a region was freed that was not held'));
  regions.get(heap).delete(start);
  free();
});
wrap(Workspace, 'use', (space, use) =>
  use().catch((error) => {
    failed.add(space.kernel);
    throw error;
  }),
);
wrap(Workspace, 'close', (space, close, reason) => (reason && failed.add(space.kernel), close()));
wrap(Kernel, 'recycle', (kernel, recycle) => {
  const held = regions.get(kernel.heap).size;
  if (held > 0 && !failed.has(kernel)) faults.push(new Error(`a run that succeeded left ${held} regions`));
  recycle();
  if (regions.get(kernel.heap).size > 0) faults.push(new Error('a heap was passed on with regions in it'));
  busy.delete(kernel.heap);
});

/** Runs streams, and checks that their allocators are empty afterwards, whether or not they failed. */
export async function releasingAll(work) {
  watchers++;
  try {
    return await work();
  } finally {
    // A failed stream's threads take a moment to end.
    for (let waits = 0; watchers === 1 && busy.size > 0 && waits < 2000; waits++) await setTimeout(2);
    const unreleased = --watchers === 0 ? busy.size : 0;
    if (watchers === 0) busy.clear();
    assert.ifError(faults.splice(0)[0]);
    assert.equal(unreleased, 0, 'a stream ended without giving back its memory');
  }
}

/** While `on`, the smallest input goes to threads. `tasks` counts what workers have done, and `calls` what of that was JavaScript. */
export const threading = { on: false, tasks: 0, calls: 0 };

wrap(Threads, 'ask', (_, ask, { url }) => {
  const result = ask();
  result?.then(
    () => (threading.tasks++, url && threading.calls++),
    () => {},
  );
  return result;
});

export async function onThreads(work) {
  const usual = { ...threadPolicy };
  Object.assign(threadPolicy, { leastInput: 0, leastMemory: 1, waitsForStart: true });
  Object.assign(threading, { on: true, tasks: 0, calls: 0 });
  try {
    await work();
    return threading.tasks;
  } finally {
    Object.assign(threadPolicy, usual);
    threading.on = false;
  }
}

/** Makes every region lie above `floor`. The pages below are never touched, and cost nothing. */
export async function withAddressesAbove(floor, work) {
  const raised = new WeakSet();
  let lowest = Infinity;
  const undo = wrap(Heap, 'allocate', (heap, allocate) => {
    if (!raised.has(heap)) heap.reset(floor);
    raised.add(heap);
    const region = allocate();
    lowest = Math.min(lowest, region.start);
    return region;
  });
  const undoRecycle = wrap(Kernel, 'recycle', (kernel, recycle) => (raised.delete(kernel.heap), recycle()));
  try {
    await work();
    return lowest;
  } finally {
    undo();
    undoRecycle();
  }
}

export const runCommand = async (argv) => (await import('../../dist/cli/main.js')).main(argv);

/** Runs the command here, which saves a process for each of many cases. Gives its output, and drops its warnings. */
export async function inProcess(folder, args, extension, input) {
  const [from, to] = [join(folder, `in.${extension}`), join(folder, 'out')];
  writeFileSync(from, input);
  const { writeSync } = fs;
  const isWarning = (fd, bytes) => fd === 2 && String(bytes).startsWith('spillway: warning');
  fs.writeSync = (fd, bytes, ...rest) =>
    isWarning(fd, bytes) ? bytes.length : writeSync(fd, bytes, ...rest);
  await releasingAll(() => runCommand([...args, from, '-o', to])).finally(() => (fs.writeSync = writeSync));
  assert.equal(process.exitCode, 0);
  return readFileSync(to, 'utf8');
}

/** The kinds of task that some work gives the kernel. */
export async function tasksOf(work) {
  const kinds = new Set();
  const undo = wrap(Kernel, 'run', (_, run, { op }) => (kinds.add(op), run()));
  await work().finally(undo);
  return kinds;
}

/** Shows `change` each task that goes to another thread during the work. */
export async function changingTasks(change, work) {
  const undo = wrap(Threads, 'ask', (_, ask, { task }) => (task && change(task), ask()));
  return work().finally(undo);
}
