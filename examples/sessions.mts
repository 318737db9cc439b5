// sessions.mjs as a chain: cuts each user's clicks into sessions, and holds only one session at a time.
// Usage: node examples/sessions.mts < CLICKS.ndjson
// Before Node 22.18, compile it first, or run it with a loader such as tsx.
import { read } from 'spillway';

const GAP_MS = 30 * 60_000;

interface Click {
  user: string;
  ts: string;
  path: string;
}

interface Session {
  user: string;
  start: Date;
  end: Date;
  landing: string;
  clicks: number;
}

async function* sessionsOf(clicks: AsyncIterable<Click>): AsyncGenerator<Session> {
  let session: Session | undefined;
  for await (const { user, ts, path } of clicks) {
    const time = new Date(ts);
    if (session && time.getTime() - session.end.getTime() > GAP_MS) {
      yield session;
      session = undefined;
    }
    session ??= { user, start: time, end: time, landing: path, clicks: 0 };
    session.end = time;
    session.clicks++;
  }
  if (session) yield session;
}

await read<Click>(process.stdin, { memory: '64M' })
  .groups({ by: 'user', orderBy: 'ts:date' })
  .flatMap(([, clicks]) => sessionsOf(clicks))
  .write(process.stdout);
