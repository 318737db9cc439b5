// A kernel thread: runs tasks on the memory that it shares with its parent, in the order they come.

import { parentPort, workerData } from 'node:worker_threads';
import { Instance } from './instance.js';
import type { Task } from './tasks.js';

export interface WorkerSetup {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  valueBreaksTies: boolean;
}

const { module, memory, valueBreaksTies, thread } = workerData as WorkerSetup & { thread: number };
const instance = new Instance(module, memory, thread);
instance.setValueBreaksTies(valueBreaksTies);

parentPort!.on('message', (task: Task) => parentPort!.postMessage(instance.run(task)));
parentPort!.postMessage('ready');
