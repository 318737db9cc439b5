// What an expression means where JavaScript would answer by accident.
import { cases } from '../support/cases.mjs';

/** The values of `v` in the rows that stay. */
const where = (expression, input, kept, ...more) => [
  ['cat', '--where', expression, '--select', 'v', '--to', 'csv', ...more],
  input,
  typeof kept === 'string' ? `v\n${[...kept].map((v) => `${v}\n`).join('')}` : kept,
];
/** The results, as JSON. */
const set = (expression, input, results, ...more) => [
  ['cat', '--set', `x=${expression}`, '--select', 'x', '--to', 'ndjson', ...more],
  input,
  Array.isArray(results) ? results.map((x) => `${JSON.stringify({ x })}\n`).join('') : results,
];

const DAYS = 'd,e,v\n31/12/2025,2026-01-01,1\n02/01/2026,2026-01-01,2\n,2026-01-01,3\n';
const NIGHT = 't,v\n2026-02-28T23:30:00Z,1\n2026-02-28T22:30:00Z,2\n';
const OSLO = ['--tz', 'Europe/Oslo'];

cases('dates compare by instant', [
  where('d > e', DAYS, '2'),
  where('new Date(d) > new Date(e)', DAYS, '2'),
  where('d < "2026"', DAYS, '1'),
  where('["2025-12-31"].includes(d)', DAYS, '1'),
  where('d > "soon"', DAYS, /"soon" is compared with a date/),
  where('d > "2026-01-01"', 'd,v\n01/02/2026,1\n', /in:2: .*--date-format.*d:text/),
  where('new Date(d) > new Date(0)', 'd,v\n01/02/2026,1\n', /in:2: .*--date-format/),
  where('d > "2026-01-15"', 'd,v\n01/02/2026,1\n', '1', '--date-format', 'dmy'),
  where('d > "2026-01-01"', 'd,v\nunknown,2\n2026-02-01,1\n', /in:2: .*"unknown", which is not a date/),
  where('t >= "2026-03"', NIGHT, ''),
  where('t >= "2026-03"', NIGHT, '1', ...OSLO),
  where('t >= new Date("2026-03-01")', NIGHT, '1', ...OSLO),
  where('t >= new Date(2026, 2, 1)', NIGHT, '1', '--types', 't:date', ...OSLO),
  where('a.t < b', '{"a":{"t":"2026-03-01T10:00+02:00"},"b":"2026-03-01T09:00Z","v":1}\n', '1'),
  set(
    '[t.getMonth(), t.getHours(), t.toDateString()]',
    NIGHT,
    [
      [2, 0, 'Sun Mar 01 2026'],
      [1, 23, 'Sat Feb 28 2026'],
    ],
    '--types',
    't:date',
    ...OSLO,
  ),
  set('d.getDate()', 'd\n2026-03-01\n', [1], '--types', 'd:date', '--tz', 'America/New_York'),
  set(
    'new Date(new Date(t).setHours(12))',
    NIGHT,
    ['2026-03-01T11:30:00.000Z', '2026-02-28T11:30:00.000Z'],
    ...OSLO,
  ),
  set('new Date(t)', 't\n2026-03-01 10:00\n', ['2026-03-01T09:00:00.000Z'], ...OSLO),
]);

cases(
  "a time without a zone does not follow the machine's",
  [set('[new Date(t), new Date(t).getHours()]', 't\n2026-03-01 10:00\n', [['2026-03-01T10:00:00.000Z', 10]])],
  { env: { TZ: 'Asia/Tokyo' } },
);

const NAMES = 'a,b,n,v\nAnn,Lee,1,1\nBo,,,2\n,,3,3\n';

cases('empty values', [
  where('b == ""', NAMES, '23'),
  where('b !== "" && b != null', NAMES, '1'),
  where('b === null', NAMES, '23'),
  where('n != "NA"', 'n,v\n1,1\nNA,2\n', '1'),
  where('u.n < 3', '{"u":{"n":null},"v":1}\n{"u":{"n":2},"v":2}\n', '2'),
  set('a + " " + b', NAMES, ['Ann Lee', 'Bo ', ' ']),
  set('`${a}/${n * 2}`', NAMES, ['Ann/2', 'Bo/', '/6']),
  set('a + b', NAMES, ['AnnLee', 'Bo', null]),
  set('n + 1', NAMES, [2, null, 4]),
  set('String(b)', NAMES, ['Lee', '', '']),
  set('b ?? ""', NAMES, ['Lee', '', '']),
]);

const NEARLY = `n,m,v\n${'1,2,1\n'.repeat(9)}x,2,2\n`;

cases('numbers, booleans and text', [
  where('["1", "3"].includes(n)', NAMES, '13'),
  where('[1234567890123456789].includes(n)', 'n,v\n1234567890123456789,1\n1234567890123456768,2\n', '1'),
  where('n == 1', NEARLY, '111111111'),
  where('n != 1', NEARLY, '2'),
  where('zip == 2134', 'zip,v\n02134,1\n10001,2\n', '1'),
  where('n > 9', '{"n":"10","v":1}\n{"n":"NA","v":2}\n{"n":"9","v":3}\n', '1'),
  where('n > 1', 'n,v\n"1,234",1\n', /in:2: .*two numbers.*--decimal/),
  where('n == "1,234"', 'n,v\n"1,234",1\n', '1'),
  where('n < "9"', 'n,v\n10,1\n', '1', '--types', 'n:text'),
  where('ok', 'ok,v\nTRUE,1\nFalse,2\nNA,3\n', '1'),
  where('!ok', '{"ok":"false","v":1}\n{"ok":true,"v":2}\n', '1'),
  where('ok', 'ok,v\nyes,1\nno,2\n', /--types ok:bool/),
  set('n * 2', 'n\nx\n1\n', /in:2: .*"x", which is not a number/),
  set('n + m', NEARLY, /"n" is text.*--types n:num or --types n:text/),
  set('n + "!"', NEARLY, [...Array(9).fill('1!'), 'x!']),
  set('zip + 1', 'zip\n02134\n', /--types zip:num/),
  set('n + 1', '{"n":"5"}\n', /in:1: .*--types n:num/),
  set('[p + q, p * 2, Math.round(p), Number(q), "at " + p]', 'p,q\n"$1,200.50",$1\n', [
    [1201.5, 2401, 1201, 1, 'at $1,200.50'],
  ]),
]);

cases('what JavaScript would misread is refused, with what to write', [
  where('n.length == 1', NAMES, /"n" is a number.*--types n:text/),
  where('n.startsWith("1")', NAMES, /--types n:text/),
  where('n.length == 1', '{"n":1,"v":1}\n', /in:1: .*no length.*--types n:text/),
  where('n.toFixed(1) == "1.0"', 'n,v\n1,1\n', '1'),
  where('a in ["Ann"]', NAMES, /\.includes\(x\)/),
  where('round(n) > 1', NAMES, /no function round.*Math\.round/),
  where('a.os == "x"', 'a.os,v\nx,1\n', /row\["a\.os"\]/),
  where('u.nmae == "x"', '{"u":{"name":"x"},"v":1}\n', /no record has the field "u\.nmae"/),
  where(
    'u?.name.length == 1 && u.tags.map((t) => t.x).length',
    '{"u":{"name":"x","tags":[{}]},"v":1}\n',
    '1',
  ),
  [['group', '--by', 'a', '--where', 'count > 1'], NAMES, /"count".*then cat --where/],
  [['group', '--agg', 'total=sum:n', '--where', 'total > 1'], '{"n":1}\n', /"total".*then cat --where/],
]);

const PRICES = 'p,q,v\n$9.50,$1.00,1\n"$1,234",,2\n';
const EUROPEAN = 'Date,v\n31/12/2025,1\n01/02/2026,2\n';

cases('a column keeps its meaning within an expression', [
  set('(p ?? 0) + (q ?? 0)', PRICES, [10.5, 1234]),
  where('(p || 0) > 100', PRICES, '2'),
  set('(n ?? 0) + 1', NEARLY, /--types n:num/),
  where('(n ?? "-") == "-"', NAMES, '2'),
  where('new Set(["1"]).has(n) || ["3"].indexOf(n) == 0', NAMES, '13'),
  where('/^[a-z]+$/i.test(b)', NAMES, '1'),
  set('[(n * 2).toFixed(1), { twice: n * 2 }]', 'n,v\n,1\n1,2\n', [
    [null, { twice: null }],
    ['2.0', { twice: 2 }],
  ]),
  set('new Date(d).toISOString()', 'd,v\n,1\n', [null]),
  set('new Date(Date.trim()).getMonth()', EUROPEAN, [11, 1]),
  where('Date > new globalThis.Date("2026-01-15")', EUROPEAN, '2'),
  where('Date.getMonth() > 0', EUROPEAN, /new Date\(\), or give --types Date:date/),
  set('Date - 1', EUROPEAN, /in:2: .*is a date, but is used as a number/),
  [
    ['join', '--on', 'v', '--where', 'Date == Date_right', 'a', 'b'],
    { a: EUROPEAN, b: 'Date,v\n12/31/2025,1\n01/02/2026,2\n' },
    'Date,v,Date_right\n31/12/2025,1,12/31/2025\n',
  ],
  [
    ['join', '--on', 'v', '--where', 'Date > "2026-01-15"', 'a', 'b'],
    { a: '{"v":1}\n{"v":2}\n', b: EUROPEAN },
    '{"v":2,"Date":"01/02/2026"}\n',
  ],
]);

cases('strings of JSON mean what they do in a key', [
  where('d > "2026-01-01"', '{"d":"12/31/2025","v":1}\n{"d":"01/02/2026","v":2}\n', '2'),
  where('u.n > 100', '{"u":{"n":"1.234"},"v":1}\n{"u":{"n":"12,50"},"v":2}\n', '1'),
  set('a + b', '{"a":"$9.50","b":"$1"}\n', [10.5]),
  set('zip + 1', '{"zip":"02134"}\n', /--types zip:num/),
  set('u.age + 1', '{"u":{"age":"30"}}\n', [31], '--types', 'u.age:num'),
]);

cases(
  "a named day is that day in any machine's zone",
  [set('d.getDate()', 'd\n2026-03-01\n', [1], '--types', 'd:date')],
  {
    env: { TZ: 'America/New_York' },
  },
);
