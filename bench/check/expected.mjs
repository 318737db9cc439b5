// Each function works out from the input alone what a right output holds: its header, its lines
// as a multiset, and their order.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { lengthOfCells, weightOf, withNetAndTop } from '../programs/items.mjs';
import * as orders from './orders.mjs';
import { Fingerprint, scan } from './scan.mjs';

export function sortedBy(order, isKept = () => true) {
  return async (input) => {
    const lines = new Fingerprint();
    const header = await scan(input, input.endsWith('.csv'), (line) => isKept(line) && lines.add(line));
    return { header, lines, order };
  };
}

export async function wordCounts(input) {
  const counts = new Map();
  await scan(input, false, (line) => {
    for (const word of line.split(' ')) counts.set(word, (counts.get(word) ?? 0) + 1);
  });

  const lines = new Fingerprint();
  for (const [word, count] of counts) lines.add(`${word}\t${count}`);
  return { lines, order: orders.firstField('\t') };
}

function csvEvent(line) {
  const [, id, user, ts, city, path, amount] = /^(\d+),(\w+),(\d+),"?(.*?)"?,([^,]*),([^,]*)$/.exec(line);
  return { id: +id, user, ts: +ts, city, path, amount: +amount };
}

/** The events of CSV or NDJSON by the value of a field, each as `pick` gives it. */
export async function groupsOf(input, field, pick) {
  const isCsv = input.endsWith('.csv');
  const groups = new Map();
  await scan(input, isCsv, (line) => {
    const event = isCsv ? csvEvent(line) : JSON.parse(line);
    if (!groups.has(event[field])) groups.set(event[field], []);
    groups.get(event[field]).push(pick(event));
  });
  return groups;
}

export const cents = ({ amount }) => Math.round(amount * 100);
export const sumOf = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** This and the next two expect CSV without its quotes. */
export const totalsBy = (field) => async (input) => {
  const isCsv = input.endsWith('.csv');
  const lines = new Fingerprint();
  for (const [key, amounts] of await groupsOf(input, field, cents)) {
    const row = { [field]: key, count: amounts.length, sum_amount: sumOf(amounts) / 100 };
    lines.add(isCsv ? Object.values(row).join() : JSON.stringify(row));
  }
  const order = field === 'id' ? orders.leadingNumber : orders.firstField(isCsv ? ',' : '",');
  return { header: isCsv ? `${field},count,sum_amount` : undefined, lines, order };
};

export async function mediansByUser(input) {
  const lines = new Fingerprint();
  for (const [user, events] of await groupsOf(input, 'user', (event) => [cents(event), event.path])) {
    const amounts = events.map(([amount]) => amount).sort((a, b) => a - b);
    const median = (amounts[(amounts.length - 1) >> 1] + amounts[amounts.length >> 1]) / 200;
    lines.add(`${user},${median},${new Set(events.map(([, path]) => path)).size}`);
  }
  return { header: 'user,median_amount,distinct_path', lines, order: orders.firstField(',') };
}

export async function topByUser(input) {
  const lines = new Fingerprint();
  for (const events of (await groupsOf(input, 'user', (event) => event)).values())
    for (const event of events.sort((a, b) => b.amount - a.amount).slice(0, 3))
      lines.add(Object.values(event).join());
  return { header: 'id,user,ts,city,path,amount', lines, order: orders.csvUserThenGreatestAmount };
}

export async function delaysByCarrier(input) {
  const stored = readFileSync(input);
  const [names, ...rows] = `${input.endsWith('.gz') ? gunzipSync(stored) : stored}`
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  const [carrier, delay] = ['carrier', 'dep_delay'].map((name) => names.indexOf(name));
  const lines = new Fingerprint();
  for (const name of new Set(rows.map((row) => row[carrier]))) {
    const delays = rows.filter((row) => row[carrier] === name).map((row) => Number(row[delay]) || 0);
    lines.add(`${name},${delays.length},${sumOf(delays)}`);
  }
  return { header: 'carrier,count,sum_dep_delay', lines, order: orders.firstField(',') };
}

export const joinedOnUser = (order) => async (events, users) => {
  const afterKey = (line) => line.slice(line.indexOf(','));
  const details = new Map();
  const right = await scan(users, true, (line) => details.set(line.split(',', 1)[0], afterKey(line)));

  const lines = new Fingerprint();
  const left = await scan(events, true, (line) => {
    const match = details.get(line.split(',', 2)[1]);
    if (match) lines.add(line + match);
  });
  return { header: left + afterKey(right), lines, order };
};

export async function latestPrices(events, prices) {
  const byUser = new Map();
  await scan(prices, true, (line) => {
    const [user, since, price] = line.split(',');
    byUser.set(
      user,
      [...(byUser.get(user) ?? []), [Number(since), price]].sort(([a], [b]) => a - b),
    );
  });

  const lines = new Fingerprint();
  const left = await scan(events, true, (line) => {
    const { user, ts } = csvEvent(line);
    const latest = byUser.get(user)?.findLast(([since]) => since <= ts);
    if (latest) lines.add(`${line},${latest}`);
  });
  return { header: `${left},since,price`, lines, order: orders.csvUserThenTime };
}

/** For two files with the same ids, line by line. */
export async function changedRows(old, current) {
  const rows = [];
  const header = await scan(old, true, (line) => rows.push(line));
  const lines = new Fingerprint();
  let i = 0;
  await scan(current, true, (line) => {
    const before = rows[i++];
    if (line !== before) for (const row of [`removed,,${before}`, `added,,${line}`]) lines.add(row);
  });
  return { header: `_diff,_changed,${header}`, lines, order: orders.idIfStable };
}

export async function asNdjson(input) {
  const lines = new Fingerprint();
  await scan(input, true, (line) => lines.add(JSON.stringify(csvEvent(line))));
  return { lines, order: orders.idIfStable };
}

export async function largeInOslo(input) {
  const lines = new Fingerprint();
  const arrivals = new Map();
  await scan(input, true, (line) => {
    const { id, user, city, amount } = csvEvent(line);
    if (amount <= 5000 || city !== 'Oslo') return;
    lines.add(`${user},${amount}`);
    // Of lines that are alike, the check cannot tell which is which.
    arrivals.set(`${user},${amount}`, arrivals.has(`${user},${amount}`) ? NaN : id);
  });
  return {
    header: 'user,amount',
    lines,
    order: { key: (line) => arrivals.get(line), compare: (a, b) => a - b || 0 },
  };
}

/** CSV is expected without its quotes. */
export async function netsAndTops(input) {
  const isCsv = input.endsWith('.csv');
  const lines = new Fingerprint();
  const header = await scan(input, isCsv, (line) => {
    const event = withNetAndTop(isCsv ? csvEvent(line) : JSON.parse(line));
    lines.add(isCsv ? Object.values(event).join() : JSON.stringify(event));
  });
  return { header: header && `${header},net,top`, lines, order: orders.idIfStable };
}

export async function rowsAndCharacters(input) {
  let [rows, length] = [0, 0];
  await scan(input, true, (line) => {
    const cells = Object.entries(csvEvent(Buffer.from(line, 'latin1').toString()));
    length += lengthOfCells(Object.fromEntries(cells.map(([name, value]) => [name, String(value)])));
    rows++;
  });
  const lines = new Fingerprint();
  lines.add(`${rows} rows, ${length} characters`);
  return { lines, order: orders.wholeLine };
}

export async function rowsAndWeight(input) {
  let [rows, weight] = [0, 0];
  await scan(input, true, (line) => {
    const { id, ts, amount, ...texts } = csvEvent(Buffer.from(line, 'latin1').toString());
    weight += weightOf({ ...texts, id: Number(id), ts: Number(ts), amount: Number(amount) });
    rows++;
  });
  const lines = new Fingerprint();
  lines.add(`${rows} rows, weighing ${weight}`);
  return { lines, order: orders.wholeLine };
}
