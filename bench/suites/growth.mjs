import { sortedBy } from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import { megabytes, ratio, rssVerdict, spillwayOf, table, verdict } from '../report/markdown.mjs';
import { perByteTable } from '../report/per-byte.mjs';
import { spillway } from '../tools.mjs';
import * as limits from './limits.mjs';

// Peak RSS varies a little between runs; within this factor it counts as the same.
const SAME_RSS = 1.1;

const records = (name, input) => ({
  name,
  inputs: [{ workload: 'records', ...input }],
  expect: sortedBy(orders.wholeLine),
  tools: [spillway(['sort'])],
});

export const cases = [
  records('records-1x', { rows: 5e6 }),
  { ...records('records-10x', { rows: 50e6, temporary: true }), baseline: 'records-1x', slowdown: 1.3 },
];

export function report(measured) {
  return [perByteTable(measured), table(['Peak RSS at 10×', 'Target', 'Verdict'], rssRows(measured))];
}

function rssRows(measured) {
  if (measured.length < cases.length) return [];
  const [small, large] = measured.map((each) => spillwayOf(each).rss);
  const growth = large / small;
  return [
    [`${ratio(growth)} that at 1×`, `at most ${ratio(SAME_RSS)}`, verdict(growth, growth <= SAME_RSS)],
    [
      `${megabytes(large)} MB`,
      `at most ${megabytes(limits.BYTE_PATH)} MB`,
      rssVerdict(large, limits.BYTE_PATH),
    ],
  ];
}
