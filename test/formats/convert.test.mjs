// Any format in, any format out.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import tap from 'tap';
import { formatStream } from 'spillway';
import { cases } from '../support/cases.mjs';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { inProcess } from '../support/internals.mjs';
import { orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collectText } from '../support/streams.mjs';
import { budgets, csvRow, READERS, WRITERS } from '../support/tables.mjs';

const TEXT = [
  'a',
  'B',
  'é',
  '北',
  '😀',
  '\ud7ff',
  ' ',
  ',',
  ';',
  '\t',
  '"',
  '\n',
  '\r',
  '\\',
  '\x01',
  '0',
  '=',
  'a run of some length',
];
const NUMBERS = ['0', '-0.0', '12', '49.90', '1e-30', '9007199254740993', '0.1000000000000000000001'];
const COLUMNS = ['id', 'some "text"', 'n'];
const FORMATS = ['csv', 'tsv', 'ndjson', 'json'];

/** Numbers are their digits. CSV cannot tell an empty text from none, so there is only null. */
function rowsOf(random, count) {
  const orNull = (value) => (random.below(6) === 0 ? null : value);
  return random.list(count, (i) => ({
    id: `${i}`,
    'some "text"': orNull(`x${random.text(5, TEXT)}`),
    n: orNull(random.pick(NUMBERS)),
  }));
}

function fileOf(rows, format) {
  if (format.endsWith('sv')) {
    const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((name) => row[name] ?? ''))];
    return lines.map((cells) => `${csvRow(cells, format === 'csv' ? ',' : '\t')}\n`).join('');
  }
  return WRITERS[format](rows).replace(/("(?:id|n)": ?)"([^"]*)"/g, '$1$2');
}

function rowsIn(text, format) {
  if (format.endsWith('json'))
    return READERS[format](text.replace(/("(?:id|n)": ?)([-\d][-\d.e]*)/g, '$1"$2"'));
  const options = {
    columns: true,
    delimiter: format === 'csv' ? ',' : '\t',
    relax_quotes: true,
    record_delimiter: '\n',
  };
  return parse(text, { ...options, cast: (cell) => cell || null });
}

const cwd = folderWith(tap);

for (const from of FORMATS) {
  for (const to of FORMATS) {
    property(
      tap,
      `${from} to ${to} and back keeps every row`,
      {
        runs: 3,
        threaded: 1,
        seed: fc.nat(),
        count: fc.constantFrom(1, 30, 3000),
        memory: budgets,
        sorts: fc.boolean(),
      },
      async ({ seed, count, memory, sorts, parallel = 1 }) => {
        const rows = rowsOf(randomSource(seed), count);
        const convert = (command, input, text, output) =>
          inProcess(
            cwd,
            [...command, '--quote', '"', '--to', output, '-S', memory, '--parallel', `${parallel}`],
            input,
            text,
          );
        const there = await convert(
          sorts ? ['sort', '--by', 'n:num:desc'] : ['cat'],
          from,
          fileOf(rows, from),
          to,
        );
        const expected = sorts ? rows.toSorted(orderBy(['n:num:desc'])) : rows;
        assert.deepEqual(rowsIn(there, to), expected);
        const back = await convert(['cat'], to, there, from);
        assert.deepEqual(rowsIn(back, from), expected);
        // The oracle reads a number and its digits in quotes as the same.
        assert.doesNotMatch(from.endsWith('json') ? back : '', /"(?:id|n)": ?"/);
      },
    );
  }
}

const many = (count, line) => line.repeat(count);

cases('CSV columns have the types that their first rows show', [
  [
    'cat --to ndjson',
    'a,b,c,d\n007,1.50,,x\n1,-2e3\n',
    '{"a":"007","b":1.50,"c":null,"d":"x"}\n{"a":"1","b":-2e3,"c":null,"d":null}\n',
  ],
  ['cat --to ndjson', 'a;b\n1,50;2.5\n1,234;3\n', '{"a":1.50,"b":2.5}\n{"a":1.234,"b":3}\n'],
  ['cat --to ndjson', 'a;b\n1.234;x\n', '{"a":"1.234","b":"x"}\n'],
  ['cat --to ndjson --limit 1', `a\n${many(5000, '1\n')}x\n`, '{"a":"1"}\n'],
  [
    'cat --to ndjson --types a:num,b:text,c:date --date-format dmy',
    'a,b,c\n"1,234.5",1,1/2/2026\n+03,2,1/2/2026 10:30+02\n',
    '{"a":1234.5,"b":"1","c":"2026-02-01"}\n{"a":3,"b":"2","c":"2026-02-01T08:30:00Z"}\n',
  ],
  ['cat --to ndjson --types x:num', 'a\n1\n', /no column "x"/],
  ['cat --to ndjson', 'a,a,\n1,2,\n3,4,5\n', '{"a":1,"a_2":2}\n{"a":3,"a_2":4,"3":5}\n'],
  ['cat --to ndjson in', { in: Buffer.from('a\né\n', 'latin1') }, /in:2: .*not valid UTF-8.*--encoding/],
  ['cat --to ndjson a b', { a: 'n\n1\n', b: 'n\nx\n' }, '{"n":"1"}\n{"n":"x"}\n'],
  [
    'group --by y --agg first:n,count:z --to ndjson',
    'y,n,z\n2026,1.0,NA\n2026,2,1\n',
    '{"y":2026,"first_n":1.0,"count_z":1}\n',
  ],
  [
    'join --on k --how full --to ndjson a b',
    { a: 'k,n\n1,2\n', b: 'k,n\n1,x\n3,y\n' },
    '{"k":1,"n":2,"n_right":"x"}\n{"k":3,"n":null,"n_right":"y"}\n',
  ],
  ['join --on k --types n:num a b', { a: '{"k":1}\n', b: 'k,n,m\n1,2,3\n' }, '{"k":1,"n":2,"m":3}\n'],
]);

cases('columns are selected, and JSON has one for each member', [
  [
    'cat --to csv',
    '[\n{"a": {\n "b": "x y"}},\n{"c":true,"a":"\\u00e9"}]',
    'a,c\n"{""b"":""x y""}",\né,true\n',
  ],
  ['cat --to csv --limit 1', '{"a":1}\n{"b":1}\nbroken\n', 'a\n1\n'],
  ['cat --to csv', '{"a":1}\n[1]\n', /in:2: .*not a JSON object/],
  ['cat --to csv', '{"a":null}\n{"a":" "}\n', 'a\n""\n" "\n'],
  [
    'cat --select id=u.id,t.0',
    '{"u":{"id":1},"t":["a"]}\n{}\n',
    '{"id":1,"t.0":"a"}\n{"id":null,"t.0":null}\n',
  ],
  ['sort --by a --select x', '{"a":1}\n', /no record has the field "x"/],
  ['cat --select B,x=a', 'a;b\r\n1;"2"\r\n', 'b;x\r\n2;1\r\n'],
  ['cat --select a,a', 'a\n1\n', /two columns would be named "a"/],
  ['sort --by a --select a', 'a,b\n1,2,3\n', /in:2: .*more cells/],
  ['group --by a --select n=count', 'a\nx\nx\n', 'n\n2\n'],
  ['join --on k --select v_right,k a b', { a: 'k,v\n1,a\n', b: '{"k":1,"v":[2]}\n' }, 'v_right,k\n[2],1\n'],
  ['cat --escape-formulas', 'a,b\n=1,-2\n', "a,b\n'=1,-2\n"],
  ['cat --to json', '', '[]\n'],
  ['cat --format lines --to csv', 'a\n', /lines have no columns/],
  ['group --agg count,sum:a', 'a\n', 'count,sum_a\n0,\n'],
  ['group in.ndjson', { 'in.ndjson': '' }, '{"count":0}\n'],
]);

tap.test('a table is aligned, and shows control characters as text', async (t) => {
  const items = [
    { name: '北京', n: 5, note: 'a\tb\x1b[0m' },
    { name: 'e\u0301', n: -10.25, note: null },
  ];
  const table = 'name       n  note\n北京       5  a\\tb\\u001b[0m\ne\u0301     -10.25\n';
  t.equal(await collectText(items, formatStream('table')), table);
  t.equal((await spillway('cat --to table', { stdin: WRITERS.ndjson(items) })).stdout, table);
  const { stdout } = await spillway('cat --to table', { stdin: `a,b\n${many(1000, 'x,y\n')}longer,y\n` });
  t.equal(stdout, `a  b\n${many(1000, 'x  y\n')}longer  y\n`);
});

tap.test("the output's name decides where the input's format would be wrong under it", async (t) => {
  const cwd = folderWith(t, { 'in.csv': 'a;b\n1;x\n', 'in.ndjson': '{"a":1}\n' });
  for (const [args, output, expected] of [
    ['cat in.csv', 'o.csv', 'a;b\n1;x\n'],
    ['cat in.csv', 'o.TSV', 'a\tb\n1\tx\n'],
    ['cat in.csv', 'o.json', '[\n{"a":1,"b":"x"}\n]\n'],
    ['cat in.csv --to csv', 'o.json', 'a,b\n1,x\n'],
    ['cat in.ndjson', 'o.json', '{"a":1}\n'],
    ['sort --by a in.ndjson', 'o.csv', 'a\n1\n'],
    ['sort in.ndjson', 'o.csv', '{"a":1}\n'],
  ]) {
    await spillway(`${args} -o ${output}`, { cwd });
    t.equal(readFileSync(join(cwd, output), 'utf8'), expected, `${args} ${output}`);
  }
});

tap.test('JSON from a pipe finds its last column without holding its rows', async (t) => {
  const stdin = `${many(30_000, '{"a":"some text"}\n')}{"b":1}\n`;
  const { stdout, stderr } = await spillway('cat --to csv -S 1M --stats', { stdin });
  t.ok(stdout === `a,b\n${many(30_000, 'some text,\n')},1\n` && JSON.parse(stderr).spills > 10);
});

tap.test('cat passes rows on as they come, and stops reading at its limit', async (t) => {
  const slowInput = `< <(echo '{"a":1}'; echo '{"a":2}'; exec sleep 20 2>&-)`;
  const { stdout } = await shell(`spillway cat --limit 2 --to json ${slowInput}; echo $SECONDS`);
  t.match(stdout, /^\[\n{"a":1},\n{"a":2}\n]\n1?\d\n$/);
});

tap.test('jobs and formatStream convert and select', async (t) => {
  const job = "export default { input: 'csv', output: 'ndjson', map: (row, emit) => emit(row) };";
  const cwd = folderWith(t, { 'job.mjs': job, in: `n,k\n${many(999, '1,NA\nn,k\n')}2.5,x\n` });
  const { stdout, stderr } = await spillway(
    'run job.mjs in --split-size 1K --null NA --types k:text --to json --select k,m=n',
    { cwd },
  );
  t.strictSame(JSON.parse(stdout), [...Array(999).fill({ k: null, m: 1 }), { k: 'x', m: 2.5 }]);
  t.match(stderr, /^[^\n]*repeat the header[^\n]*\n$/);
  t.equal(
    await collectText([{ u: { id: 1 }, a: 2 }], formatStream('csv', { select: 'a,7=u.id' })),
    'a,7\n2,1\n',
  );
  await t.rejects(
    collectText([{ a: 1 }], formatStream('csv', { select: 'b' })),
    /no item has the member "b"/,
  );
});
