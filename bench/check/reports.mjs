// What a right report of the csv workload holds, as ./expected.mjs says it, and without quotes.
import { cents, groupsOf, sumOf } from './expected.mjs';
import * as orders from './orders.mjs';
import { Fingerprint } from './scan.mjs';

const compare = (a, b) => (a > b) - (a < b);
const NAMES = ['id', 'user', 'ts', 'city', 'path', 'amount'];

export async function runningByUser(input) {
  const lines = new Fingerprint();
  for (const [, events] of await groupsOf(input, 'user', (event) => event)) {
    let sum = 0;
    events.sort((a, b) => a.ts - b.ts);
    events.forEach((event, i) =>
      lines.add([...Object.values(event), events[i - 1]?.amount, (sum += cents(event)) / 100].join()),
    );
  }
  const key = (line) => line.split(',', 3);
  const order = { key, compare: (a, b) => compare(a[1], b[1]) || a[2] - b[2] };
  return { header: `${NAMES},lag_amount,sum_amount_running`, lines, order };
}

export async function citiesByUser(input) {
  const users = await groupsOf(input, 'user', (event) => [event.city, cents(event)]);
  const cities = [...new Set([...users.values()].flat().map(([city]) => city))].sort(compare);
  const lines = new Fingerprint();
  for (const [user, sales] of users) {
    const amountsIn = (city) => sales.filter(([own]) => own === city).map(([, amount]) => amount);
    lines.add([user, ...cities.map(amountsIn).map((own) => (own.length > 0 ? sumOf(own) / 100 : ''))].join());
  }
  return { header: `user,${cities}`, lines, order: orders.firstField(',') };
}

/** A mean of doubles differs in its last digits. */
export const withShortMean = (line) =>
  line.replace(/\d+\.\d{4,}/g, (mean) => Number(Number(mean).toPrecision(10)));

export async function figures(input) {
  const events = [...(await groupsOf(input, 'city', (event) => event)).values()].flat();
  const lines = new Fingerprint();
  for (const name of NAMES) {
    const values = events.map((event) => event[name]).sort(compare);
    const { length } = values;
    let [distinct, top, topTimes] = [0, undefined, 0];
    for (let start = 0, end = 0; start < length; start = end, distinct++) {
      while (values[end] === values[start]) end++;
      if (end - start > topTimes) [top, topTimes] = [values[start], end - start];
    }
    const isNumber = typeof top === 'number';
    const middle =
      isNumber && Math.round(100 * values[(length - 1) >> 1]) + Math.round(100 * values[length >> 1]);
    const averages = isNumber ? [sumOf(values) / length, middle / 200] : ['', ''];
    lines.add(
      withShortMean(
        [
          name,
          isNumber ? 'num' : 'text',
          length,
          0,
          distinct,
          values[0],
          values.at(-1),
          ...averages,
          top,
        ].join(),
      ),
    );
  }
  const order = { key: (line) => NAMES.indexOf(line.split(',')[0]), compare };
  return { header: 'column,type,count,empty,distinct,min,max,mean,median,top', lines, order };
}
