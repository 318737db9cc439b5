// The scan tries some comparisons itself. Both it and the compiled expression must agree with a plain version, on every type.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import tap from 'tap';
import { folderWith } from '../support/command.mjs';
import { inProcess } from '../support/internals.mjs';
import { property, randomSource } from '../support/property.mjs';
import { budgets, csvRow } from '../support/tables.mjs';

const folder = folderWith(tap);
const at = (text) => Date.parse(text);
const quoted = (text) => JSON.stringify(text);

/** Each kind of column has cells and literals, both as their text and the value that it stands for. */
const KINDS = {
  number: {
    isJson: true,
    cells: ['0', '-0', '5', '-5', '5.0', '0.1', '4.999999999999999999', '5e0', '123456.789'].map((text) => [
      text,
      Number(text),
    ]),
    literals: [
      ['5', 5],
      ['-5', -5],
      ['0', 0],
      ['0.1', 0.1],
      ['"5"', 5],
      ['"5.00"', 5],
      ['123456.789', 123456.789],
    ],
  },
  comma: {
    cells: [
      ['0,5', 0.5],
      ['1.234', 1234],
      ['1.234,5', 1234.5],
      ['-7,25', -7.25],
      ['5', 5],
    ],
    literals: [
      ['5', 5],
      ['1234', 1234],
      ['1.234', 1.234],
      ['"0,5"', 0.5],
      ['-7.25', -7.25],
    ],
  },
  id: {
    isJson: true,
    cells: ['1234567890123456789', '1234567890123456768', '7', '-9007199254740993'].map((text) => [
      text,
      BigInt(text),
    ]),
    literals: [
      ['1234567890123456789', 1234567890123456789n],
      ['"1234567890123456768"', 1234567890123456768n],
      ['7', 7],
      ['-9007199254740993', -9007199254740993n],
    ],
  },
  amount: {
    cells: [
      ['$10.50', 10.5],
      ['$9', 9],
      ['-$1,200.00', -1200],
    ],
    literals: [
      ['10.5', 10.5],
      ['9', 9],
      ['"$9.00"', 9],
    ],
  },
  bool: {
    isJson: true,
    cells: [
      ['true', 1],
      ['false', 0],
    ],
    literals: [
      ['true', 1],
      ['false', 0],
      ['"TRUE"', 1],
      ['"false"', 0],
    ],
    isUnordered: true,
  },
  instant: {
    isString: true,
    cells: [
      '2026-03-01T09:00:00Z',
      '2026-03-01T10:00:00+02:00',
      '2026-03-01T08:00:00.250Z',
      '2025-12-31T23:00:00Z',
    ].map((text) => [text, at(text)]),
    literals: [
      ['"2026-03-01T08:00"', at('2026-03-01T08:00Z')],
      ['"1 Mar 2026 10:00 +01:00"', at('2026-03-01T09:00Z')],
      ['new Date("2026-01-01")', at('2026-01-01')],
    ],
  },
  american: {
    cells: [
      ['12/31/2025', at('2025-12-31')],
      ['1/2/2026', at('2026-01-02')],
      ['03/01/2026', at('2026-03-01')],
    ],
    literals: [
      ['"2026-01-02"', at('2026-01-02')],
      ['"2026-03"', at('2026-03-01')],
      ['"12/31/2025"', at('2025-12-31')],
    ],
  },
  word: {
    isString: true,
    hasNoNullWords: true,
    cells: ['a', 'ab', 'A', 'é', 'a,b', '5x', 'NA'].map((text) => [text, text]),
    literals: ['a', 'ab', 'é', '5x', 'NA'].map((text) => [quoted(text), text]),
  },
};
const NAMED = { number: 'num', id: 'int64', bool: 'bool', instant: 'timestamp', word: 'text' };

const TESTS = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '==': (a, b) => a >= b && a <= b,
  '===': (a, b) => a >= b && a <= b,
  '!=': (a, b) => !(a >= b && a <= b),
  '!==': (a, b) => !(a >= b && a <= b),
};

property(
  tap,
  '--where keeps the rows that a plain comparison of the values keeps',
  {
    runs: 150,
    threaded: 5,
    seed: fc.nat(),
    format: fc.constantFrom('csv', 'csv', 'ndjson'),
    memory: budgets,
  },
  async ({ seed, format, memory, parallel = 1 }) => {
    const { pick, list, below } = randomSource(seed);
    const names = Object.keys(KINDS).filter(
      (name) => format === 'csv' || KINDS[name].isJson || KINDS[name].isString,
    );
    const emptyOf = (name) => [
      format === 'csv' && !KINDS[name].hasNoNullWords ? pick(['', 'NA', '-']) : '',
      undefined,
    ];
    // The first rows have every cell, so that they settle each notation.
    const cellOf = (name, id) =>
      KINDS[name].cells[id] ?? (below(5) ? pick(KINDS[name].cells) : emptyOf(name));
    const rows = list(pick([30, 600]), (id) =>
      Object.fromEntries(names.map((name) => [name, cellOf(name, id)])),
    );
    const member = (name, [text]) =>
      `,"${name}":${text === '' ? 'null' : KINDS[name].isJson ? text : quoted(text)}`;
    const lines =
      format === 'csv'
        ? [['n', ...names], ...rows.map((row, id) => [`${id}`, ...names.map((name) => row[name][0])])].map(
            (cells) => csvRow(cells),
          )
        : rows.map((row, id) => `{"n":${id}${names.map((name) => member(name, row[name])).join('')}}`);

    const comparisons = list(1 + below(3), () => {
      const name = pick(names);
      const [literal, value] = pick(KINDS[name].literals);
      const operator = pick(Object.keys(TESTS).slice(KINDS[name].isUnordered ? 4 : 0));
      const holds = (row) => TESTS[operator](row[name][1], value);
      return { text: `${pick([name, `row.${name}`])} ${operator} ${literal}`, holds };
    });
    const [joint, method] = pick([
      [' && ', 'every'],
      [' && ', 'every'],
      [' || ', 'some'],
    ]);
    const where = comparisons.map(({ text }) => text).join(joint);
    const expected = rows.flatMap((row, id) =>
      comparisons[method](({ holds }) => holds(row)) ? `${id}\n` : [],
    );
    const named = names
      .filter((name) => NAMED[name] && below(3) === 0)
      .flatMap((name) => ['--types', `${name}:${NAMED[name]}`]);
    const args = ['--select', 'n', '--to', 'csv', '-S', memory, '--parallel', `${parallel}`, ...named];
    // A first operand that is no comparison leaves all of them to JavaScript.
    for (const text of [where, `!0 && (${where})`]) {
      const output = await inProcess(
        folder,
        ['cat', '--where', text, ...args],
        format,
        `${lines.join('\n')}\n`,
      );
      assert.equal(output, `n\n${expected.join('')}`, `${text} ${named.join(' ')}`);
    }
  },
);
