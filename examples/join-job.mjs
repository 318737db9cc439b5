// A reduce-side join of two formats: each click gets its user's name.
// spillway run join-job.mjs clicks=data/clicks.ndjson users=data/users.csv
import { defineJob, schema, t } from 'spillway';

// A user sorts before their clicks, so the reducer holds one name however many clicks there are.
const [USER, CLICK] = [0, 1];

export default defineJob({
  schema: schema({ key: t.struct({ user: t.text, side: t.int32 }), value: t.any, groupBy: ['user'] }),
  inputs: {
    clicks: {
      format: 'ndjson',
      map: ({ user, ts, path }, emit) => emit({ user, side: CLICK }, { ts, path }),
    },
    users: { format: 'csv', map: ({ user, name }, emit) => emit({ user, side: USER }, name) },
  },
  async *reduce({ user }, values) {
    let name = null;
    for await (const [{ side }, value] of values.entries()) {
      if (side === USER) name = value;
      else yield { user, name, ...value };
    }
  },
  output: 'csv',
});
