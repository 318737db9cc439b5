// The script of a Parquet thread. It answers in the order in which it was asked.

import { parentPort } from 'node:worker_threads';
import { SpillwayError } from '../../base/errors.js';
import { type TaskName, Tasks } from './tasks.js';

const tasks = new Tasks();
let answered = Promise.resolve();

async function answer(name: TaskName, request: never): Promise<void> {
  try {
    const [result, moved] = await tasks[name](request);
    parentPort!.postMessage(
      { result },
      moved.map(({ buffer }) => buffer as ArrayBuffer),
    );
  } catch (error) {
    if (!(error instanceof SpillwayError)) throw error;
    parentPort!.postMessage({ failure: { code: error.code, ...error.facts } });
  }
}

parentPort!.on('message', ([name, request]: [TaskName, never]) => {
  answered = answered.then(() => answer(name, request));
});
