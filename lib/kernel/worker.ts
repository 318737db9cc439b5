// The script of every thread of a workspace. It answers requests in the order they come.

import { parentPort, workerData } from 'node:worker_threads';
import { type AnyTask, Instance } from './instance.js';

/** The thread shares the memory with its parent. */
export interface KernelSetup {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  valueBreaksTies: boolean;
}

export type KernelRequest = { memorySize: number } & ({ task: AnyTask } | { url: string; request: object });

export type WorkerSetup = KernelSetup & { thread: number };

/** What a module at `url` exports. It gives its reply, and the buffers that move with that. */
export type Answer = (
  request: never,
  memory: WebAssembly.Memory,
) => Promise<[reply: object, moved: ArrayBuffer[]]>;

const { module, memory, thread, valueBreaksTies } = workerData as WorkerSetup;
const port = parentPort!;
const instance = new Instance(module, memory, thread);
let answered = Promise.resolve();

async function reply(asked: KernelRequest): Promise<void> {
  if ('task' in asked) return port.postMessage(instance.run(asked.task));
  const { answer } = (await import(asked.url)) as { answer: Answer };
  port.postMessage(...(await answer(asked.request as never, memory)));
}

instance.setValueBreaksTies(valueBreaksTies);
port.on('message', (asked: KernelRequest) => {
  // V8 may show a thread the memory as it was before another thread grew it. Growing by nothing renews the view.
  if (memory.buffer.byteLength < asked.memorySize) memory.grow(0);
  answered = answered.then(() => reply(asked));
});
port.postMessage('ready');
