// A PostgreSQL of the test's own, on loopback. Its programs come from the PATH, or from where Debian puts them.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import pg from 'pg';
import { globSync } from 'tinyglobby';

const NOBODY = 65534;

function programFolder() {
  const candidates = [
    ...process.env.PATH.split(delimiter).map((folder) => join(folder, 'initdb')),
    ...globSync('*/bin/initdb', { cwd: '/usr/lib/postgresql', absolute: true }),
  ];
  const initdb = candidates.find(existsSync);
  if (!initdb)
    throw new Error(
      "these tests need PostgreSQL's initdb and postgres; install them, and put them on the PATH",
    );
  return dirname(initdb);
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Gives a client, and the variables by which another process connects. */
export async function startPostgres(t) {
  const [programs, data, port] = [
    programFolder(),
    mkdtempSync(join(tmpdir(), 'spillway-pg-')),
    await freePort(),
  ];
  // PostgreSQL refuses to run as root.
  const owner = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (owner.uid) chownSync(data, NOBODY, NOBODY);
  const options = { ...owner, cwd: data, env: { LC_ALL: 'C' } };
  execFileSync(
    join(programs, 'initdb'),
    ['-D', data, '-U', 'test', '-A', 'trust', '-E', 'UTF8', '--no-sync'],
    options,
  );
  const server = spawn(
    join(programs, 'postgres'),
    ['-D', data, '-h', '127.0.0.1', '-p', port, '-k', '', '-F'],
    { ...options, stdio: 'ignore' },
  );
  const exited = once(server, 'exit');
  let db;
  t.teardown(async () => {
    await db?.end();
    server.kill('SIGINT');
    await exited;
    rmSync(data, { recursive: true });
  });
  while (!db) {
    const client = new pg.Client({ host: '127.0.0.1', port, user: 'test', database: 'postgres' });
    db = await client.connect().then(
      () => client,
      (error) => (server.exitCode === null ? setTimeout(50) : Promise.reject(error)),
    );
  }
  return { db, env: { PGHOST: '127.0.0.1', PGPORT: port, PGUSER: 'test', PGDATABASE: 'postgres' } };
}
