// For Spark: the trace job, with a task that fails once and an executor that is killed once.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import trace from './trace-combined.mjs';

function isFirst(folder, mishap) {
  try {
    writeFileSync(join(folder, mishap), '', { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}

export default {
  ...trace,
  cleanup({ phase, partition, params: { marks } }) {
    console.log('what a job prints does no harm');
    if (!marks) return;
    if (phase === 'map' && isFirst(marks, 'thrown')) throw new Error('just this once');
    // Its map output goes with it, so tasks that had already reported run again.
    if (partition === 1 && isFirst(marks, 'killed')) process.kill(process.ppid, 'SIGKILL');
  },
};
