// Cuts each user's clicks into sessions. The key is the user and the time, but the group is the user
// alone, so the reducer meets the clicks in order and holds only one session at a time.
// Usage: node examples/sessions.mjs < CLICKS.ndjson
import { pipeline } from 'node:stream/promises';
import {
  formatStream,
  mapStream,
  mergeStream,
  parseStream,
  reduceStream,
  schema,
  spillSortStream,
  t,
} from 'spillway';

const GAP_MS = 30 * 60_000;

const clicks = schema({ key: t.struct({ user: t.text, ts: t.date }), value: t.text, groupBy: ['user'] });

async function* sessions({ user }, paths) {
  let session;
  for await (const [{ ts }, path] of paths.entries()) {
    if (session && ts - session.end > GAP_MS) {
      yield session;
      session = undefined;
    }
    session ??= { user, start: ts, end: ts, landing: path, clicks: 0 };
    session.end = ts;
    session.clicks++;
  }
  yield session;
}

await pipeline(
  process.stdin,
  parseStream('ndjson'),
  mapStream(clicks, ({ user, ts, path }, emit) => emit({ user, ts: new Date(ts) }, path)),
  spillSortStream({ memory: '64M' }),
  mergeStream(),
  reduceStream(clicks, sessions),
  formatStream('ndjson'),
  process.stdout,
);
