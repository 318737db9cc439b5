// The script of every thread of a workspace. It answers requests in the order they come.

import { parentPort, workerData } from 'node:worker_threads';
import { Instance } from './instance.js';
import type { Task } from './tasks.js';

/** For kernel tasks, on the memory that the thread shares with its parent. */
export interface KernelSetup {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  valueBreaksTies: boolean;
}

export interface KernelRequest<T extends Task = Task> {
  task: T;
  memorySize: number;
}

export type WorkerSetup = (KernelSetup & { thread: number }) | { url: string };

/** What a module at `url` exports. It gives its reply, and the buffers that move with that. */
export type Answer = (request: never) => Promise<[reply: object, moved: ArrayBuffer[]]>;

const setup = workerData as WorkerSetup;
const port = parentPort!;
if ('url' in setup) {
  let answered: Promise<{ answer: Answer }> = import(setup.url);
  port.on('message', (request: unknown) => {
    answered = answered.then(
      async (module) => (port.postMessage(...(await module.answer(request as never))), module),
    );
  });
} else {
  const instance = new Instance(setup.module, setup.memory, setup.thread);
  instance.setValueBreaksTies(setup.valueBreaksTies);
  port.on('message', ({ task, memorySize }: KernelRequest) => {
    // V8 may show a thread the memory as it was before another thread grew it. Growing by nothing renews the view.
    if (setup.memory.buffer.byteLength < memorySize) setup.memory.grow(0);
    port.postMessage(instance.run(task));
  });
}
port.postMessage('ready');
