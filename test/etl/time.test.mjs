import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { groupStream, sortStream } from 'spillway';
import { spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect } from '../support/streams.mjs';

const DAY = 864e5;

/** Each with an instant at which its offset changed: by an hour, half an hour, a whole day, at midnight, or by seconds. */
const CHANGES = [
  ['Europe/Oslo', '2026-03-29T01:00Z'],
  ['Europe/Oslo', '2026-10-25T01:00Z'],
  ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
  ['Pacific/Apia', '2011-12-30T10:00Z'],
  ['America/Sao_Paulo', '2018-02-18T02:00Z'],
  ['Africa/Monrovia', '1972-01-07T00:44:30Z'],
  ['Asia/Kathmandu', '1985-12-31T18:30Z'],
  ['UTC', '1969-12-29T00:00Z'],
  ['America/St_Johns', '2021-01-03T03:30Z'],
];

const wallClock = (timeZone) => {
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  return (ms) => format.format(ms).replace(' ', 'T');
};

function weekOf(wall) {
  const day = new Date(wall.slice(0, 10));
  const thursday = new Date(+day + (3 - ((day.getUTCDay() + 6) % 7)) * DAY);
  const week = Math.floor((thursday - Date.UTC(thursday.getUTCFullYear())) / (7 * DAY)) + 1;
  return `${thursday.getUTCFullYear()}-W${`${week}`.padStart(2, '0')}`;
}

const BUCKETS = {
  year: (wall) => wall.slice(0, 4),
  month: (wall) => wall.slice(0, 7),
  week: weekOf,
  day: (wall) => wall.slice(0, 10),
  hour: (wall) => `${wall.slice(0, 13)}:00`,
  minute: (wall) => wall.slice(0, 16),
};

/** Each is a date format, and a spelling of an instant. */
const SPELLINGS = {
  iso: [undefined, (ms) => new Date(ms).toISOString()],
  object: [undefined, (ms) => new Date(ms)],
  wall: [undefined, (ms, wall) => wall(ms)],
  seconds: ['epoch', (ms) => ms / 1000],
  milliseconds: ['epoch-ms', (ms) => ms],
  nanoseconds: ['epoch-ns', (ms) => BigInt(ms) * 1_000_000n],
};

function instantsAround(seed, change) {
  const { list, below, pick } = randomSource(seed);
  return list(
    300,
    () => Date.parse(change) + Math.round((below(2001) - 1000) * pick([1.5, 7200, 864e3, 864e5])),
  );
}

property(
  tap,
  'time buckets are those of the wall clock',
  {
    runs: 80,
    threaded: 4,
    seed: fc.nat(),
    zone: fc.constantFrom(...CHANGES),
    bucket: fc.constantFrom(...Object.keys(BUCKETS)),
    spelling: fc.constantFrom(...Object.keys(SPELLINGS)),
  },
  async ({ seed, zone: [tz, change], bucket, spelling, parallel }) => {
    const wall = wallClock(tz);
    const instants = instantsAround(seed, change);
    const names = instants.map((ms) => BUCKETS[bucket](wall(ms))).sort();
    const [dateFormat, spell] = SPELLINGS[spelling];
    assert.deepEqual(
      await collect(
        instants.map((ms) => ({ t: spell(ms, wall) })),
        groupStream({ by: `t:${bucket}`, tz, dateFormat, parallel, memory: '64K' }),
      ),
      [...new Set(names)].map((t) => ({ t, count: names.lastIndexOf(t) - names.indexOf(t) + 1 })),
    );
  },
);

const run = async (args, stdin) => (await spillway(args, { stdin })).stdout;

tap.test('a time without a zone is in that of --tz', async (t) => {
  const stdin = 't\n2026-07-01 12:00\n2026-10-25 02:30\n2026-03-29 02:30\n2026-01-01\n2026-01-01T00:00Z\n';
  t.equal(
    await run('cat --to ndjson --types t:date --tz Europe/Oslo', stdin),
    [
      '2026-07-01T10:00:00Z',
      '2026-10-25T00:30:00Z',
      '2026-03-29T01:30:00Z',
      '2026-01-01',
      '2026-01-01T00:00:00Z',
    ]
      .map((time) => `{"t":"${time}"}\n`)
      .join(''),
  );
  const items = [{ t: '2026-07-01T11:00Z' }, { t: '2026-07-01T12:00' }];
  t.strictSame(await collect(items, sortStream({ by: 't:date', tz: 'Europe/Oslo' })), items.toReversed());
});

tap.test('buckets go with other keys, with distinct and with --per', async (t) => {
  const stdin = 'u,t\na,2026-03-01 10:00\na,1 Mar 2026\na,2025-12-31\nb,\n';
  t.equal(
    await run('group --by t:year:desc,t:week', stdin),
    't_year,t_week,count\n2026,2026-W09,2\n2025,2026-W01,1\n,,1\n',
  );
  t.equal(await run('group --by u --agg distinct:t:day', stdin), 'u,distinct_t\na,2\nb,0\n');
  t.equal(await run('sort --per t:day --limit 1', stdin), 'u,t\na,2025-12-31\na,2026-03-01 10:00\nb,\n');
  t.equal(
    await run('group --by t:year', 't\n-000001-06-01\n+012000-01-01\n'),
    't,count\n-000001,1\n+012000,1\n',
  );
});

tap.test('a field whose name ends like a bucket is still that field', async (t) => {
  t.equal(await run('group --by dc:year', 'dc:year\nlater\nlater\n'), 'dc:year,count\nlater,2\n');
  t.equal(
    await run('sort -r --by m.dc:year', '{"m":{"dc:year" :1}}\n{"m":{"dc:year":2}}\n'),
    '{"m":{"dc:year":2}}\n{"m":{"dc:year" :1}}\n',
  );
  t.strictSame(await collect([{ 'dc:day': 7 }], groupStream({ by: 'dc:day' })), [{ 'dc:day': 7, count: 1 }]);
});

tap.test('a count since 1970 gets advice', async (t) => {
  for (const [value, format] of [
    ['1772359200', 'epoch'],
    ['1772359200000', 'epoch-ms'],
  ])
    t.match(
      (await spillway('group --by t:day', { stdin: `t\n${value}\n` })).stderr,
      `give --date-format ${format},`,
    );
});
