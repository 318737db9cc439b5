// A differential test against GNU sort.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import tap from 'tap';
import { sortTextStream } from 'spillway';
import { ENV, spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collectBytes, inChunks } from '../support/streams.mjs';

const gnu = (args, input) => spawnSync('sort', args, { input, env: ENV, maxBuffer: 1 << 26 });
if (!`${gnu(['--version']).stdout}`.includes('GNU coreutils')) tap.plan(0, 'GNU sort is not installed');

// No piece makes a number that a double cannot hold, or a NaN, where GNU sort's own order is not consistent.
const PIECES = [
  ' ',
  ' ',
  '\t',
  ':',
  ':',
  '-',
  '.',
  '0',
  '1',
  '25',
  '007',
  'K',
  'M',
  'a',
  'B',
  'z',
  'jan',
  'FEB',
  '~',
  '+',
  ',',
  '.tar',
  '\x01',
  '\xe9',
  '\xff',
  '\r',
  '\0',
  'inf',
];

function linesOf(seed, count, zero) {
  const random = randomSource(seed);
  const pieces = PIECES.map((piece) => (zero && piece === '\0' ? '\n' : piece));
  const text = random.list(count, () => random.text(6, pieces)).join(zero ? '\0' : '\n');
  return Buffer.from(text, 'latin1');
}

const letters = fc
  .tuple(fc.constantFrom('', '', 'n', 'g', 'h', 'M', 'V', 'd', 'i', 'di', 'dV'), fc.subarray(['b', 'f', 'r']))
  .map((parts) => parts.flat().join(''));
const position = (least) =>
  fc
    .tuple(fc.integer({ min: 1, max: 3 }), fc.option(fc.integer({ min: least, max: 3 }), { freq: 2 }))
    .map(([field, character]) => (character === null ? `${field}` : `${field}.${character}`));
const key = fc
  .tuple(position(1), letters, fc.option(position(0)), fc.constantFrom('', 'b'))
  .map(([start, own, end, blank]) => `${start}${own}${end ? `,${end}${blank}` : ''}`);

const settings = {
  seed: fc.nat(),
  count: fc.constantFrom(0, 200, 200, 6000),
  keys: fc.array(key, { maxLength: 2 }),
  delimiter: fc.constantFrom(undefined, ':', ' '),
  flags: fc.subarray(['r', 's', 'u', 'z']),
};

const argsOf = ({ keys, delimiter, flags }) => [
  ...keys.map((each) => `-k${each}`),
  ...(delimiter ? ['-t', delimiter] : []),
  ...flags.map((flag) => `-${flag}`),
];

property(
  tap,
  'sortTextStream gives the same bytes',
  { runs: 250, threaded: 12, ...settings },
  async (options) => {
    const [reverse, stable, unique, zeroTerminated] = [...'rsuz'].map((flag) => options.flags.includes(flag));
    const input = linesOf(options.seed, options.count, zeroTerminated);
    const { keys, delimiter, parallel } = options;
    const sort = sortTextStream({
      keys,
      delimiter,
      parallel,
      reverse,
      stable,
      unique,
      zeroTerminated,
      memory: '64K',
    });
    assert.equal(
      (await collectBytes(inChunks(input, [1, 900]), sort)).toString('latin1'),
      gnu(argsOf(options), input).stdout.toString('latin1'),
    );
  },
);

property(
  tap,
  'the command gives the same bytes and exit codes',
  { runs: 16, ...settings, letters },
  async (options) => {
    const args = [...argsOf(options), ...[...options.letters].map((letter) => `-${letter}`)];
    const stdin = linesOf(options.seed, options.count, options.flags.includes('z'));
    const sorted = gnu(args, stdin).stdout;
    const checked = options.seed % 2 ? stdin : sorted;
    const [sort, check] = await Promise.all([
      spillway(['sort', '-S64K', ...args], { stdin }),
      spillway(['sort', '-C', ...args], { stdin: checked }),
    ]);
    assert.equal(sort.bytes.toString('latin1'), sorted.toString('latin1'));
    assert.equal(check.code, gnu(['-C', ...args], checked).status);
  },
);

property(
  tap,
  'long decimals that differ late sort as there',
  { runs: 10, seed: fc.nat() },
  async ({ seed }) => {
    const random = randomSource(seed);
    const digits = (longest) => '7'.repeat(random.below(longest)) + random.text(3, [...'0079']);
    const lines = random.list(2000, () => `${random.pick(['', '-'])}${digits(36)}.${digits(36)}`);
    const input = Buffer.from(lines.join('\n'));
    for (const key of ['1n', '1nr']) {
      const sort = sortTextStream({ keys: [key], stable: true });
      assert.equal(`${await collectBytes([input], sort)}`, `${gnu(['-s', `-k${key}`], input).stdout}`);
    }
  },
);

property(
  tap,
  'whole numbers sort among their other spellings, in lines and in columns',
  { runs: 10, seed: fc.nat() },
  async ({ seed }) => {
    const { list, pick, text } = randomSource(seed);
    const whole = () => pick([...'19']) + text(18, [...'0009']);
    const spellings = [(n) => n, (n) => n, (n) => `${n}.0`, (n) => `${n}.5`, (n) => `-${n}`];
    const input = Buffer.from(list(2000, (i) => `${pick(spellings)(whole())},${i}\n`).join(''));
    for (const [key, by] of [
      ['1,1n', '1:num'],
      ['1,1nr', '1:num:desc'],
    ]) {
      const expected = `${gnu(['-s', '-t,', `-k${key}`], input).stdout}`;
      for (const options of [
        { keys: [key], stable: true },
        { by, format: 'csv', header: false },
      ])
        assert.equal(
          `${await collectBytes([input], sortTextStream({ delimiter: ',', ...options }))}`,
          expected,
        );
    }
  },
);

tap.test('decimals with a hundred zeros on either side of the point sort as there', async (test) => {
  const lines = Array.from({ length: 120 }, (_, count) => '0'.repeat(count))
    .flatMap((zeros) => [`1${zeros}`, `75${zeros}`, `0.${zeros}1`, `0.${zeros}75`])
    .flatMap((number) => [number, `-${number}`]);
  const input = Buffer.from(lines.join('\n'));
  for (const key of ['1n', '1nr', '1h']) {
    const sorted = await collectBytes([input], sortTextStream({ keys: [key] }));
    test.equal(`${sorted}`, `${gnu([`-k${key}`], input).stdout}`, key);
  }
});
