// For Spark: the key class under a raw comparator, with a sum. Its first reducer can kill a whole worker.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { schema, t } from 'spillway';
import pairs, { Pair } from '../../../examples/two-columns-job.mjs';

const bySecond = (a, b) => a.compare(b, 8, 16, 8, 16) || a.compare(b);

export default {
  ...pairs,
  schema: schema({ key: t.orderedBy(t.writable(Pair), bySecond), value: t.int32 }),
  map: (row, emit) => pairs.map(row, (key) => emit(key, 1)),
  combine: 'sum',
  reduce: {
    init: () => 0,
    step: (sum, n) => sum + n,
    finish: (n, { first, second }) => `${first} ${second} ${n}`,
  },
  async setup({ phase, params: { marks } }) {
    if (!marks) return;
    if (phase === 'map') {
      // Each executor must have map output to lose.
      mkdirSync(join(marks, `executor-${process.ppid}`), { recursive: true });
      while (readdirSync(marks).length < 2) await setTimeout(50);
    } else if (mkdirSync(join(marks, 'killed'), { recursive: true })) {
      // A worker of the test's cluster leads the process group of its executor and that one's tasks.
      process.kill(0, 'SIGKILL');
    }
  },
};
