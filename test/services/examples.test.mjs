// The examples of docs/etl.md as a user runs them: compiled under strict, with the packed tarball, against real servers.
import { once } from 'node:events';
import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import tap from 'tap';
import { read } from 'spillway';
import { folderWith, ROOT, run, start } from '../support/command.mjs';
import { randomSource, SEED } from '../support/property.mjs';
import { startPostgres } from './postgres.mjs';

tap.setTimeout(600_000);

const EXAMPLES = ['load-postgres', 'export-parquet', 'copy-postgres', 'sort-service'];
const LIBRARIES =
  'zod pg pg-cursor pg-copy-streams p-limit typescript @types/node @types/pg @types/pg-cursor @types/pg-copy-streams';

const random = randomSource(SEED);
const cwd = folderWith(tap, { 'package.json': '{}', 'tmp/.keep': '' });
const { db, env } = await startPostgres(tap);
const example = (name, ...args) =>
  start([process.execPath, `${name}.mjs`, ...args], { cwd, env: { ...env, TMPDIR: join(cwd, 'tmp') } });
const rowsOf = async (query) => (await db.query({ text: query, rowMode: 'array' })).rows;

tap.test('they compile under strict against the tarball', async (t) => {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const libraries = LIBRARIES.split(' ').map(
    (name) => `'${name}@${dependencies[name] ?? devDependencies[name]}'`,
  );
  for (const name of EXAMPLES) cpSync(join(ROOT, `examples/${name}.mts`), join(cwd, `${name}.mts`));
  const script = `npm pack --silent --ignore-scripts "$ROOT" && npm install --no-audit --no-fund ./spillway-*.tgz ${libraries.join(' ')} &&
    npx tsc --strict --module nodenext --target es2022 --types node *.mts`;
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const result = await run(['bash', '-ec', script], { cwd, env: { ROOT, NODE_EXTRA_CA_CERTS } });
  t.equal(result.code, 0, 'installed and compiled', result);
});

const orders = [];
const badLines = [];
let line = 2;

function moreOrders(count) {
  return Array.from({ length: count }, () => {
    const id = line;
    const order = [
      `${id}`,
      `${id % 1000}`.padStart(5, '0'),
      `${id % 500}.50`,
      `2026-0${1 + (id % 3)}-15`,
      random.pick([null, 'a "b",\nc']),
    ];
    const cells = [...order.slice(0, 4), order[4] ? '"a ""b"",\nc"' : ''];
    const fault = random.below(150);
    if (fault === 0) cells[1] = 'none';
    if (fault === 1) cells.push('extra');
    if (fault > 1) orders.push(order);
    else badLines.push(line);
    line += order[4] ? 2 : 1;
    return `${cells.join()}\n`;
  }).join('');
}

tap.test('a load that is killed at random points has each row and each reject once', async (t) => {
  const stored = () => rowsOf('SELECT id, zip, amount, day::text, note FROM orders ORDER BY id');
  const count = () =>
    rowsOf('SELECT count(*)::int FROM orders').then(
      ([[rows]]) => rows,
      () => 0,
    );
  const dead = async () =>
    (await read(join(cwd, 'vendor.csv.dead.ndjson')).toArray()).map((reject) => reject.line);
  writeFileSync(join(cwd, 'vendor.csv'), `id,zip,amount,day,note\n${moreOrders(120_000)}`);

  let kills = 0;
  for (let code; code !== 0;) {
    const target = (await count()) + random.below(8000);
    const { child, result } = example('load-postgres', 'vendor.csv', '200');
    while (child.exitCode === null && (await count()) < target) await setTimeout(2);
    await setTimeout(random.below(10));
    child.kill('SIGKILL');
    ({ code } = await result);
    if (child.signalCode) kills++;
    else t.has(await result, { code: 0, stderr: '' });
    if (code > 0 && !child.signalCode) return;
  }
  t.ok(kills >= 5, `${kills} kills`);
  t.equal(JSON.stringify(await stored()), JSON.stringify(orders));
  t.strictSame(await dead(), badLines);

  const { length } = orders;
  appendFileSync(join(cwd, 'vendor.csv'), moreOrders(1000));
  t.match((await example('load-postgres', 'vendor.csv').result).stdout, `${orders.length - length} loaded`);
  t.equal(JSON.stringify(await stored()), JSON.stringify(orders));
  t.strictSame(await dead(), badLines);
});

tap.test('an export from a cursor to partitioned Parquet', async (t) => {
  t.has(await example('export-parquet', 'out').result, { code: 0, stdout: `${orders.length} exported\n` });
  t.strictSame(readdirSync(join(cwd, 'out')), [
    'day_month=2026-01',
    'day_month=2026-02',
    'day_month=2026-03',
  ]);
  const exported = read(join(cwd, 'out')).drop('day_month');
  t.strictSame(
    (await exported.schema()).map(({ type }) => type),
    ['int64', 'text', 'decimal(12,2)', 'date', 'text'],
  );
  const rows = await exported.sort({ by: 'id' }).toArray();
  t.equal(
    JSON.stringify(
      rows.map(({ id, zip, amount, day, note }) => [`${id}`, zip, amount.toFixed(2), day, note]),
    ),
    JSON.stringify(orders),
  );
});

tap.test('COPY tells an empty string from null, and loads all or nothing', async (t) => {
  const names = ['', null, 'a,"b"\n', '\\.', '\\N', ' ', 'é😀'];
  const changes = names.flatMap((name, id) => [
    { id, version: 2, name },
    { id, version: 1, name: 'old' },
  ]);
  const lines = changes.map((change) => `${JSON.stringify(change)}\n`).join('');
  writeFileSync(join(cwd, 'bad.ndjson'), `${lines}{"id":\n`);
  t.match(await example('copy-postgres', 'bad.ndjson').result, { code: 1, stderr: /bad\.ndjson:15: / });
  t.strictSame(await rowsOf('SELECT name FROM users'), []);
  writeFileSync(join(cwd, 'good.ndjson'), lines);
  t.has(await example('copy-postgres', 'good.ndjson').result, {
    code: 0,
    stdout: `${names.length} copied\n`,
  });
  t.strictSame((await rowsOf('SELECT name FROM users ORDER BY id')).flat(), names);
});

tap.test('the service answers every upload that stays, whatever the others do', async (t) => {
  const { child, result } = example('sort-service', '0');
  t.teardown(() => child.kill());
  const port = Number(await once(child.stdout, 'data'));
  const post = (query) =>
    request({ host: '127.0.0.1', port, method: 'POST', path: `/?${query}`, agent: false });
  const numbers = Array.from({ length: 600_000 }, (_, i) => `${i},some text that makes the upload large\n`);
  const [sorted, reversed] = [numbers, numbers.toReversed()].map((rows) => `n,text\n${rows.join('')}`);

  async function upload(query, body) {
    const [response] = await once(post(query).setHeader('connection', 'keep-alive').end(body), 'response');
    return [response.statusCode, await text(response)];
  }
  async function drop(isAnswered) {
    const client = post('by=n').on('error', () => {});
    if (isAnswered) await once(client.end(reversed), 'response');
    else client.write(reversed.slice(0, random.below(reversed.length)));
    await setTimeout(random.below(100));
    client.destroy();
  }

  const [early, late, wrong, good] = await Promise.all([
    upload('by=n:num', reversed.replace('\n5', '\nx5')),
    upload('by=n:num', `${reversed}x,y\n`),
    upload('by=n:nonsense', reversed),
    upload('by=n', reversed),
    ...Array.from({ length: 12 }, (_, i) => drop(i % 4 === 0)),
  ]);
  t.match(early, [400, /^upload:2: /]);
  t.match(late, [400, /^upload:600002: /]);
  t.match(wrong, [400, /nonsense/]);
  t.ok(good[0] === 200 && good[1] === sorted);
  // Both of the limit's places are free again.
  const again = await Promise.all([upload('by=n', reversed), upload('by=n', 'n\n2\n1\n')]);
  t.strictSame(
    again.map(([status]) => status),
    [200, 200],
  );
  child.kill();
  t.equal((await result).stderr, '');
});
