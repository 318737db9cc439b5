// The kernel's scanners on damaged input, against JSON.parse and csv-parse.
import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import tap from 'tap';
import { Monitor, parseStream, sortTextStream } from 'spillway';
import { orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect, collectBytes, collectText, inChunks } from '../support/streams.mjs';

const JSON_PIECES = [
  ...'{}[]",:\\ \t\r0-+.eEu\x01é',
  'true',
  'null',
  '"k":',
  '\\u00e9',
  '\\"',
  '1'.repeat(17),
  'x'.repeat(17),
];
const RECORDS = [
  '{"k":"a\\n\\u00e9","v":[1,-2.5e3,{"k":null}],"w":true}',
  '{"v":{},"k":10}',
  '[{"k":1},"x",[]]',
  `{"pad":"${'y'.repeat(30)}","k":"b"}`,
];

function damaged({ below, pick }, text, pieces) {
  for (let edits = below(3); edits > 0; edits--) {
    const at = below(text.length + 1);
    text = text.slice(0, at) + pick(['', pick(pieces)]) + text.slice(at + pick([0, 1, 1, 40]));
  }
  return text;
}

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function rejecting() {
  const rejected = [];
  return [rejected, new Monitor({ onReject: ({ record }) => rejected.push(record) })];
}

const seed = fc.nat();

property(
  tap,
  'NDJSON is accepted exactly when JSON.parse accepts it',
  { runs: 40, seed },
  async ({ seed }) => {
    const random = randomSource(seed);
    const lines = [
      '{"k":0}',
      ...random.list(800, () => damaged(random, random.pick(RECORDS), JSON_PIECES)),
    ].filter((line) => line.trim());
    const values = new Map(lines.map((line) => [line, attempt(() => [JSON.parse(line)])]));
    const keyOf = (line) => values.get(line)[0]?.k;
    const isGood = (line) =>
      values.has(line) && values.get(line) && (keyOf(line) === null || typeof keyOf(line) !== 'object');
    // The oracle would round a long number.
    const isPlain = (line) =>
      !isGood(line) ||
      typeof keyOf(line) !== 'number' ||
      (Math.abs(keyOf(line)) < 1e15 && !/\d{16}|e-?\d{3}/i.test(line));
    const input = lines.filter(isPlain);
    const [rejected, monitor] = rejecting();
    const output = await collectText(
      inChunks(`${input.join('\n')}\n`, [999]),
      sortTextStream({ by: 'k:text', format: 'ndjson', memory: '64K', monitor }),
    );
    assert.deepEqual(
      rejected.map(String),
      input.filter((line) => !isGood(line)).map((line) => `${line}\n`),
    );
    assert.deepEqual(output.split('\n').slice(0, -1), input.filter(isGood).sort(orderBy(['k:text'], keyOf)));
  },
);

property(
  tap,
  'a JSON array is accepted exactly when JSON.parse accepts it',
  { runs: 1500, seed },
  async ({ seed }) => {
    const random = randomSource(seed);
    const text = damaged(
      random,
      `[${random.list(random.below(4), () => random.pick(RECORDS)).join(', ')}]`,
      JSON_PIECES.slice(0, -2),
    );
    const expected = attempt(() => JSON.parse(text));
    const actual = await collect(inChunks(text, [1 + random.below(50)]), parseStream('json')).catch((error) =>
      assert.equal(error.code, 'ERR_SPILLWAY_INPUT'),
    );
    if (Array.isArray(expected) && !expected.includes(null)) assert.deepEqual(actual, expected);
    else assert.deepEqual(actual, text.trim() === '' ? [] : undefined);
  },
);

property(tap, 'well-formed CSV is read as csv-parse reads it', { runs: 1500, seed }, async ({ seed }) => {
  const random = randomSource(seed);
  const text = damaged(random, `a,"b ""c""",\n"d,\ne",${'f'.repeat(20)},""\n`.repeat(2), [
    ...'",\n é',
    '""',
    '","',
  ]);
  const expected = attempt(() =>
    parse(text, { relax_column_count: true }).filter((row) => row.some((cell) => cell !== '')),
  );
  const actual = await collect(
    inChunks(text, [1 + random.below(50)]),
    parseStream('csv', { header: false, delimiter: ',' }),
  ).catch((error) => assert.equal(error.code, 'ERR_SPILLWAY_INPUT'));
  const filled = (rows) => rows.filter((row) => row.join('').trim() !== '');
  if (expected) assert.deepEqual(filled(actual), filled(expected));
});

const NOISE = [
  ...'",;\r\n\t \0\x01\xff\xc3-+.:/eTZ019',
  '2024-01-',
  'Jan',
  '1e999999999999',
  '9'.repeat(70),
  'Infinity',
  '(',
  ')',
  '\xe2\x88\x92',
];
const keyType = fc.constantFrom('', ':num', ':date', ':text', ':nocase', ':natural');

property(
  tap,
  'no noise traps the kernel, or loses or invents a byte',
  { runs: 150, seed, types: fc.tuple(keyType, keyType) },
  async ({ seed, types }) => {
    const random = randomSource(seed);
    const text = `a,b\n${'1,2\n'.repeat(70)}${random.list(600, () => `${random.text(12, NOISE)}\n`).join('')}`;
    const [rejected, monitor] = rejecting();
    const output = await collectBytes(
      [Buffer.from(text, 'latin1')],
      sortTextStream({
        by: [`a${types[0]}`, `b${types[1]}:desc`],
        delimiter: ',',
        decimal: random.pick(['point', 'comma']),
        memory: '64K',
        monitor,
      }),
    );
    // Empty rows are skipped.
    const linesOf = (content) =>
      content
        .split('\n')
        .filter((line) => /[^, \t\r]/.test(line))
        .sort();
    assert.deepEqual(linesOf(Buffer.concat([output, ...rejected]).toString('latin1')), linesOf(text));
  },
);
