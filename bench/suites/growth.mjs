import { sortedBy } from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import {
  fixed,
  megabytes,
  ratio,
  rssVerdict,
  spillwayOf,
  table,
  verdict,
  wallTime,
} from '../report/markdown.mjs';
import { floor, spillway } from '../tools.mjs';
import * as limits from './limits.mjs';

const MAX_GROWTH = 1.15;

const records = (name, input) => ({
  name,
  inputs: [{ workload: 'records', ...input }],
  expect: sortedBy(orders.wholeLine),
  tools: [spillway(['sort']), floor],
});

export const cases = [
  records('records-1x', { rows: 5e6 }),
  { ...records('records-10x', { rows: 50e6, temporary: true }), baseline: 'records-1x' },
];

const nsPerByte = ({ bytes, results }, i) => (results[i].wall * 1e9) / bytes;

export function report(measured) {
  const [small, large] = measured;
  const growth = (i) => nsPerByte(large, i) / nsPerByte(small, i);
  const rows = measured.flatMap((each) =>
    each.results.map((result, i) => [
      i === 0 ? megabytes(each.bytes) : '',
      result.label,
      wallTime(result),
      megabytes(result.rss),
      fixed(nsPerByte(each, i), 2),
      each === large ? ratio(growth(i)) : '',
    ]),
  );
  const times = table(['Input, MB', 'Tool', 'Wall, s', 'Peak RSS, MB', 'ns a byte', 'Growth'], rows);
  if (large?.results.length !== 2) return [times];
  const { rss } = spillwayOf(large);
  const targets = [
    [ratio(growth(0)), `at most ${ratio(MAX_GROWTH)}`, verdict(growth(0), growth(0) <= MAX_GROWTH)],
    [`${megabytes(rss)} MB`, `at most ${megabytes(limits.BYTE_PATH)} MB`, rssVerdict(rss, limits.BYTE_PATH)],
  ];
  return [times, table(['Spillway at 10×', 'Target', 'Verdict'], targets)];
}
