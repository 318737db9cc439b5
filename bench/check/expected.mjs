// Each function works out from the input alone what a right output holds: its header, its lines
// as a multiset, and their order.
import * as orders from './orders.mjs';
import { Fingerprint, scan } from './scan.mjs';

export function sortedBy(order) {
  return async (input) => {
    const lines = new Fingerprint();
    const header = await scan(input, input.endsWith('.csv'), (line) => lines.add(line));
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

export async function totalsByUser(input) {
  const totals = new Map();
  await scan(input, true, (line) => {
    const fields = line.split(',');
    const total = totals.get(fields[1]) ?? { count: 0, cents: 0 };
    total.count++;
    total.cents += Math.round(fields.at(-1) * 100);
    totals.set(fields[1], total);
  });

  const lines = new Fingerprint();
  for (const [user, { count, cents }] of totals) lines.add(`${user},${count},${cents / 100}`);
  return { header: 'user,count,sum_amount', lines, order: orders.firstField(',') };
}

export async function joinedOnUser(events, users) {
  const afterKey = (line) => line.slice(line.indexOf(','));
  const details = new Map();
  const right = await scan(users, true, (line) => details.set(line.split(',', 1)[0], afterKey(line)));

  const lines = new Fingerprint();
  const left = await scan(events, true, (line) => {
    const match = details.get(line.split(',', 2)[1]);
    if (match) lines.add(line + match);
  });
  return { header: left + afterKey(right), lines, order: orders.csvUserThenId };
}

/** Ids ascend in the input. ClickHouse keeps no order unless it is asked to, so only a stable tool's is checked. */
export async function asNdjson(input) {
  const lines = new Fingerprint();
  await scan(input, true, (line) => {
    const [, id, user, ts, city, path, amount] = /^(\d+),(\w+),(\d+),"?(.*?)"?,([^,]*),([^,]*)$/.exec(line);
    lines.add(JSON.stringify({ id: +id, user, ts: +ts, city, path, amount: +amount }));
  });
  return {
    lines,
    order: { key: (line) => parseInt(line.slice('{"id":'.length)), compare: () => 0, arrival: (id) => id },
  };
}
