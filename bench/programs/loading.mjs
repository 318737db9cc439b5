// Usage: node loading.mjs PROGRAM INPUT FOLDER [ARGUMENT]
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { read } from '../../dist/index.js';
import { withNetAndTop } from './items.mjs';

const [program, input, folder, argument] = process.argv.slice(2);
const options = { memory: '64M', parallel: 2 };

const TRUNKS = {
  plain: () => read(input, options),
  map: () => read(input, options).map(withNetAndTop),
};
const BRANCHES = [
  (rows) => rows.write(join(folder, 'all.ndjson')),
  (rows) => rows.filter(({ amount }) => amount > 5000).write(join(folder, 'large.csv')),
  (rows) => rows.select('id', 'user', 'amount').write(join(folder, 'narrow.csv')),
];

/** Prints what the callback gives for the first batch that it gives anything for, and exits. */
const printFirst = (rows, callback) =>
  rows.batch(5000).forEach(async (...given) => {
    const result = await callback(...given);
    if (result === undefined) return;
    console.log(result);
    process.exit();
  });

async function memoryWhileStalled() {
  const before = process.memoryUsage.rss();
  await setTimeout(1000 * Number(argument));
  return `${before} ${process.memoryUsage.rss()}`;
}

const PROGRAMS = {
  tee: () => TRUNKS[argument]().tee(...BRANCHES),
  async passes() {
    for (const branch of BRANCHES) await branch(TRUNKS[argument]());
  },
  cursor: () =>
    printFirst(TRUNKS.plain(), (rows, context) =>
      rows.at(-1).id >= Number(argument) ? `${context.cursor} ${rows.at(-1).id}` : undefined,
    ),
  resume: () => printFirst(read(input, { ...options, after: argument }), ([{ id }]) => id),
  stall: () =>
    TRUNKS.plain().tee(BRANCHES[0], (rows) =>
      printFirst(rows, ([{ id }]) => (id >= 5e5 ? memoryWhileStalled() : undefined)),
    ),
};
await PROGRAMS[program]();
