import { sortedBy } from '../check/expected.mjs';
import * as orders from '../check/orders.mjs';
import { perByteTable } from '../report/per-byte.mjs';
import { spillway } from '../tools.mjs';

const ROWS = 3e6;
// As many bytes as the others, at 1,124 a line instead of 100.
const PREFIXED_ROWS = Math.round((ROWS * 100) / 1124);

const byLine = (name, workload = name, rows = ROWS) => ({
  name,
  inputs: [{ workload, rows }],
  expect: sortedBy(orders.wholeLine),
  tools: [spillway(['sort'])],
});

// Equal keys on lines that differ: the cases in which an unstable sort would show.
const byKey = (name, workload = name) => ({
  ...byLine(name, workload),
  expect: sortedBy(orders.recordKey),
  tools: [spillway(['sort', '-s', '-k1,1'])],
});

export const cases = [
  byLine('random', 'records'),
  { ...byLine('sorted'), baseline: 'random', slowdown: 0.7 },
  { ...byLine('reversed'), baseline: 'random', slowdown: 2 },
  { ...byLine('all-equal'), baseline: 'random', slowdown: 2 },
  { ...byLine('few-distinct'), baseline: 'random', slowdown: 2 },
  { ...byLine('shared-prefix', 'shared-prefix', PREFIXED_ROWS), baseline: 'random', slowdown: 2 },
  byKey('random-keys', 'records'),
  { ...byKey('equal-keys'), baseline: 'random-keys', slowdown: 2 },
  { ...byKey('few-keys'), baseline: 'random-keys', slowdown: 2 },
];

export const report = (measured) => [perByteTable(measured)];
