// A workload is a file type and `line(random, row, rows)`, which makes one line.

export const USERS = 200_000;
const CITIES = ['Oslo', 'São Paulo', '北京', 'Lagos', 'Washington, D.C.', 'Kraków', 'Lima', 'Pune'];
const PLANS = ['free', 'team', 'enterprise'];
const KEY = { length: 10, first: '#', span: 92 };
const SHARED_PREFIX = 'prefix/'.repeat(147).slice(0, 1024);
const MEGABYTE = 1e6;

const randomKey = (random, length = KEY.length) => random.text(length, KEY.first, KEY.span);

/** 100 bytes with the newline, after the Sort Benchmark: key, row number, filler. */
function record(key, random, row) {
  return `${key}  ${row.toString(16).padStart(32, '0')}  ${random.text(1, 'A', 6).repeat(53)}`;
}

/** The key that lies `fraction` of the way through all keys. A double holds seven exact digits. */
function keyAt(fraction, random) {
  let key = '';
  for (let rest = Math.floor(fraction * KEY.span ** 7); key.length < 7; rest = Math.floor(rest / KEY.span)) {
    key = String.fromCharCode(KEY.first.charCodeAt(0) + (rest % KEY.span)) + key;
  }
  return key + randomKey(random, KEY.length - key.length);
}

const oneOf16Keys = (random) => random.text(1, 'a', 16).repeat(KEY.length);

function event(random, id) {
  return {
    id,
    user: `u${random.below(USERS)}`,
    ts: 1.7e12 + random.below(3e10),
    city: random.pick(CITIES),
    path: `/${random.word()}/${random.word()}`,
    amount: random.below(1e6) / 100,
  };
}

function csvEvent(random, row) {
  const { id, user, ts, city, path, amount } = event(random, row);
  return `${id},${user},${ts},${city.includes(',') ? `"${city}"` : city},${path},${amount}`;
}

/** A stride coprime with USERS visits every user once, out of order. */
const csvUser = (random, row) => `u${(row * 7919) % USERS},${random.word()},${random.pick(PLANS)}`;

const csvPrice = (random) => `u${random.below(USERS)},${1.7e12 + random.below(3e10)},${random.below(1e4)}`;

/** One row in a hundred has another amount. */
const editedEvent = (random, row) => csvEvent(random, row) + (row % 100 === 0 ? '1' : '');

const txt = (line) => ({ extension: 'txt', line });
const ndjson = (item) => ({ extension: 'ndjson', line: (...args) => JSON.stringify(item(...args)) });
const csv = (header, line) => ({ extension: 'csv', header, line });

export const workloads = {
  records: txt((random, row) => record(randomKey(random), random, row)),
  urls: txt(
    (random) =>
      `https://www.example.org/catalog/${random.word()}/${random.word()}?page=${random.below(1000)}`,
  ),
  pairs: txt((random) => `${random.below(1e6)}\t${random.below(1e9)}`),
  words: txt((random) => Array.from({ length: 12 }, () => random.word()).join(' ')),
  ndjson: ndjson(event),
  'ndjson-nulls': ndjson((random, id) => ({ ...event(random, id), city: null })),
  csv: csv('id,user,ts,city,path,amount', csvEvent),
  'csv-edited': csv('id,user,ts,city,path,amount', editedEvent),
  prices: csv('user,since,price', csvPrice),
  users: csv('user,name,plan', csvUser),

  'tiny-lines': txt((random) => randomKey(random, 9)),
  'huge-lines': txt((random) => randomKey(random).padEnd(MEGABYTE - 1, 'x')),
  'tiny-objects': ndjson((random) => ({ k: 100 + random.below(900) })),
  'huge-objects': ndjson((random, id) => ({ k: random.below(100), id, pad: 'x'.repeat(MEGABYTE) })),

  sorted: txt((random, row, rows) => record(keyAt(row / rows, random), random, row)),
  reversed: txt((random, row, rows) => record(keyAt((rows - 1 - row) / rows, random), random, row)),
  'all-equal': txt(() => 'x'.repeat(99)),
  'few-distinct': txt((random) => oneOf16Keys(random).padEnd(99, 'x')),
  'shared-prefix': txt((random, row) => SHARED_PREFIX + record(randomKey(random), random, row)),
  'equal-keys': txt((random, row) => record('x'.repeat(KEY.length), random, row)),
  'few-keys': txt((random, row) => record(oneOf16Keys(random), random, row)),
};
