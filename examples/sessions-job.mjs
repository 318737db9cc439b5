// A secondary sort: each user's clicks reach the reducer in order of time, and are cut into sessions.
// spillway run sessions-job.mjs --param minutes=30 data/clicks.ndjson
import { defineJob, schema, t } from 'spillway';

export default defineJob({
  input: 'ndjson',
  schema: schema({ key: t.struct({ user: t.text, ts: t.date }), value: t.text, groupBy: ['user'] }),
  map: ({ user, ts, path }, emit) => emit({ user, ts: new Date(ts) }, path),
  async *reduce({ user }, paths, { params }) {
    const gap = Number(params.minutes ?? 30) * 60_000;
    let session;
    for await (const [{ ts }, path] of paths.entries()) {
      if (session && ts - session.end > gap) {
        yield session;
        session = undefined;
      }
      session ??= { user, start: ts, end: ts, clicks: 0, landing: path };
      session.end = ts;
      session.clicks++;
    }
    yield session;
  },
  output: 'csv',
});
