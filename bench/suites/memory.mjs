import { sortedBy } from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import { megabytes, rssVerdict, spillwayOf, table, wallTime } from '../report/markdown.mjs';
import { spillway, spillwayLibrary } from '../tools.mjs';
import * as limits from './limits.mjs';

const bytePath = (workload, about, rows, threads = 2) => ({
  name: workload,
  about,
  inputs: [{ workload, rows }],
  expect: sortedBy(orders.wholeLine),
  tools: [spillway(['sort'], threads)],
  rssLimit: threads <= 2 ? limits.BYTE_PATH : NaN,
});

const objectPath = (workload, about, rows) => ({
  name: workload,
  about,
  inputs: [{ workload, rows }],
  expect: sortedBy(orders.objectKey),
  tools: [spillwayLibrary('spillway-objects.mjs', 'k')],
  rssLimit: limits.OBJECT_PATH,
});

export const cases = [
  bytePath('tiny-lines', '10-byte lines', 20e6),
  bytePath('huge-lines', '1 MB lines', 500),
  objectPath('tiny-objects', '10-byte objects', 10e6),
  objectPath('huge-objects', '1 MB objects', 500),
  ...[1, 2, 3, 4].map((threads) => ({
    ...bytePath('records', `100-byte lines, --parallel ${threads}`, 5e6, threads),
    name: `parallel-${threads}`,
  })),
];

export function report(measured) {
  const rows = measured.map((each) => {
    const { about, bytes, rssLimit } = each;
    const own = spillwayOf(each);
    return [
      about,
      megabytes(bytes),
      wallTime(own),
      megabytes(own.rss),
      megabytes(rssLimit),
      rssVerdict(own.rss, rssLimit),
    ];
  });
  return [table(['Records', 'Input, MB', 'Wall, s', 'Peak RSS, MB', 'Limit, MB', 'Verdict'], rows)];
}
