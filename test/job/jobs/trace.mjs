// Shows all that a shuffle could get wrong: which values each key has, their order, and where they came
// from. Keys are given as hex, so they may hold any bytes.
import { defineJob, schema, t } from 'spillway';

export default defineJob({
  input: 'csv',
  schema: schema({
    key: t.struct({ name: t.bytes, rank: t.desc(t.int32) }),
    value: t.text,
    groupBy: ['name'],
  }),
  map({ name, rank, note }, emit, { file, line, count }) {
    count('rows');
    emit({ name: Buffer.from(name, 'hex'), rank: Number(rank) }, `${file}:${line}:${note}`);
  },
  async *reduce({ name }, values, { partition, count }) {
    count('names');
    const seen = [];
    for await (const [{ rank }, value] of values.entries()) seen.push([rank, value]);
    yield { partition, name: name.toString('hex'), seen };
  },
  output: 'ndjson',
});
