// A secondary sort: each user's clicks reach the reducer in order of time, and are cut into sessions.
// Input lines look like {"user":"ann","ts":1700000000,"path":"/"}, with ts in seconds.
// spillway run sessions-job.mjs --param gap=1800 clicks.ndjson
import { defineJob, schema, t } from 'spillway';

export default defineJob({
  input: 'ndjson',
  schema: schema({ key: t.struct({ user: t.text, ts: t.float64 }), value: t.text, groupBy: ['user'] }),
  map: ({ user, ts, path }, emit) => emit({ user, ts }, path),
  async *reduce({ user }, paths, { params }) {
    const gap = Number(params.gap ?? 1800);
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
