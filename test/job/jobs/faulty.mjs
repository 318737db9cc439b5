// Counts lines, and fails in the part that params.where names, in the way that params.how does.
import { defineJob, schema, t } from 'spillway';

let params;

const FAULTS = {
  throw() {
    throw Object.assign(new RangeError('boom'), { code: 'MINE' });
  },
  reject: async () => FAULTS.throw(),
  later: () => new Promise(() => setTimeout(FAULTS.throw)),
  exit: () => process.exit(0),
  hang: () => new Promise(() => {}),
  wait: () => new Promise(() => console.error('waiting', void setInterval(() => {}, 1000))),
};

const fault = (where, line = 'bad') =>
  params.where === where && line === 'bad' ? FAULTS[params.how ?? 'throw']() : undefined;

export default defineJob({
  schema: schema({ key: t.text, value: t.float64 }),
  setup(context) {
    ({ params } = context);
    return fault(`setup ${context.phase}`);
  },
  map: (line, emit) => fault('map', line) ?? emit(line, 1),
  partitioner: (line, partitions) => fault('partitioner', line) ?? line.length % partitions,
  combine: (a, b) => fault('combine') ?? a + b,
  async *reduce(line, counts) {
    await fault('reduce', line);
    for await (const count of counts) yield params.where === 'output' ? `${line}\n` : `${line} ${count}`;
  },
  cleanup: ({ phase }) => fault(`cleanup ${phase}`),
});
