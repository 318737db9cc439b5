// The edges of the rules in docs/types.md.
import tap from 'tap';
import { from, read } from 'spillway';
import { cases } from '../support/cases.mjs';
import { csvRow } from '../support/tables.mjs';

const column = (...cells) => `v,w\n${cells.map((cell) => `${csvRow([cell])},x\n`).join('')}`;
const strings = (...cells) => cells.map((v) => `${JSON.stringify({ v, w: 'x' })}\n`).join('');
const nine = (last) => ['1', '2', '3', '4', '5', '6', '7', '8', '10', last];

tap.test('the type of a column', async (t) => {
  const columns = {
    text: [
      ['007', '12'],
      ['12E3', '5'],
      ['+4722000000', '+4722000001'],
      ['555 123 456'],
      ['192.168.100.200'],
      ['1,234', '12'],
      ['1,5', '1.5'],
      ['NA'],
      ['Infinity', '1'],
      ['yes', 'no'],
      ['$1', '€2'],
      ['2026-03', '2026-04'],
      ['2026-123'],
      ['20260301-0001'],
      ['01/02/2026'],
      ['31/12/2025', '12/31/2025'],
      ['31/12/25'],
      ['2026-02-30'],
    ],
    num: [
      ['+5', '6'],
      ['+1.5'],
      ['1.5E3', '2E-3', '3e3'],
      ['1 234,5', '2 000'],
      ['1,234', '1,234.5'],
      ['1.234'],
      ['1,234', '1,234,567'],
      ['1.234.567', '0,5'],
      ['20260301'],
    ],
    date: [
      ['2026-03-01', '1 Mar 2026'],
      ['01/02/2026', '13/02/2026'],
    ],
    timestamp: [['2026-03-01', '2026-03-01 10:00'], ['12/31/2025 5:00 PM']],
  };
  for (const [type, all] of Object.entries(columns))
    for (const cells of all)
      t.equal((await read(Buffer.from(column(...cells))).schema())[0].type, type, cells.join(' '));
});

cases('order', [
  [
    'sort --by v:desc',
    column(...nine('few')),
    column('10', '8', '7', '6', '5', '4', '3', '2', '1', 'few'),
    /in:11: .*"few"/,
  ],
  ['sort --by v', column('10001', '02134', '9'), column('9', '02134', '10001')],
  ['sort --by v', column('1,234', '5'), /in:2: .*two numbers.*--decimal/],
  ['group --by v', column('1,234', '5', '1,234'), 'v,count\n5,1\n"1,234",2\n'],
  ['sort --by v', column('31/12/2025', '12/31/2025'), /--date-format.*v:text/],
  ['sort --by v --rejects bad', column('1-Mar-26'), /--date-format/],
  ['sort --by v:text', column('02/01/2026', '01/02/2026'), column('01/02/2026', '02/01/2026')],
  ['sort --by v --date-format mdy', column('02/01/2026', '01/02/2027'), column('02/01/2026', '01/02/2027')],
  ['group --agg max:v --rejects bad', column('01/02/2026'), /--date-format.*v:text/],
  ['group --by v', column('01/02/2026'), 'v,count\n01/02/2026,1\n'],
  ['group --by v:month', column('01/02/2026', '13/02/2026'), 'v,count\n2026-02,2\n'],
  ['cat --types v:date', column('01/02/2026', '13/02/2026'), column('2026-02-01', '2026-02-13')],
  [
    'group --by v',
    column('2026-03-01T10:00Z', '2026-03-01T10:00:00Z'),
    'v,count\n2026-03-01T10:00Z,1\n2026-03-01T10:00:00Z,1\n',
  ],
  ['sort --by v', strings('01/15/2026', '12/31/2025'), strings('12/31/2025', '01/15/2026')],
  ['sort --by v --where true', strings('$10', 'NA', '$9'), strings('$9', '$10', 'NA')],
  [
    'group --agg max:v,min:ok,mean:ok',
    '{"v":"9 Jan 2026","ok":true}\n{"v":"2025-01-01","ok":false}\n',
    '{"max_v":"9 Jan 2026","min_ok":false,"mean_ok":0.5}\n',
  ],
  [
    'sort --by x --set x=v.slice(1) --select v',
    column('a01/15/2026', 'b12/31/2025'),
    'v\nb12/31/2025\na01/15/2026\n',
  ],
  [
    'join --asof d a b',
    { a: 'd\n01/02/2026\n31/12/2025\n', b: 'd,r\n2026-01-01,1\n' },
    'd,d_right,r\n01/02/2026,2026-01-01,1\n',
  ],
]);

tap.test('the strings of objects are guessed for their order', async (t) => {
  function* reused(row = {}) {
    for (row.d of ['01/15/2026', '12/31/2025', '02/01/2026']) yield row;
  }
  const sorted = await from(reused()).sort({ by: 'd' }).toArray();
  t.strictSame(sorted, [{ d: '12/31/2025' }, { d: '01/15/2026' }, { d: '02/01/2026' }]);
});

cases('null words and amounts', [
  [
    'group --agg count:v,distinct:v,first:v,list:v,median:v',
    column('NA', '1', '-', '3'),
    'count_v,distinct_v,first_v,list_v,median_v\n2,2,1,"[1,3]",2\n',
  ],
  ['group --agg count:v', column('NA', 'NO'), 'count_v\n2\n'],
  ['group --agg count:v,sum:v', column('NA'), 'count_v,sum_v\n1,\n'],
  ['group --by v', column('NA', '1', ''), 'v,count\n1,1\nNA,2\n'],
  ['cat --types v:num', column('$1,200.50', 'NA', '5%'), column('1200.5', '', '5')],
  ['group --agg sum:v', column('$1', '€2'), /in:3: .*"€2".* the sign \$/],
  ['group --union --agg sum:v a b', { a: 'k,v\na,2\n', b: 'k;v\nb;1,234\nc;0,5\n' }, 'sum_v\n"3,734"\n'],
  ['group --union --agg sum:v a b', { a: 'k,v\na,0.5\n', b: 'k;v\nb;1,234\n' }, /b:2: .*two numbers/],
  ['group --agg sum:v', column('1', 'true'), /in:3: .*not a number/],
  ['cat --to ndjson', column('#VALUE!', '#REF!', '1'), strings(null, null, 1), /in:2: #VALUE!/],
  ['join --on v a b', { a: column('NA', '1'), b: 'v,r\nNA,a\n1,b\n' }, 'v,w,r\n1,x,b\n'],
  ['join --on v --keep-order a b', { a: column('NA', '1'), b: 'v,r\nNA,a\n1,b\nx,c\n' }, 'v,w,r\n1,x,b\n'],
  ['join --on v a b', { a: column('NA', 'NO'), b: 'v,r\nNA,a\n' }, 'v,w,r\nNA,x,a\n'],
  ['diff --on v a b', { a: column('NA', '-', '1'), b: column('1', '-', 'NA') }, '_diff,_changed,v,w\n'],
]);

cases('the first row', [
  ['group', '2026-03-01,Oslo\n2026-03-02,Lima\n', /in:1: .*--no-header, or --header/],
  ['cat --to ndjson', 'x,1.5\n', /--no-header/],
  ['cat', '0.5,1\n0.25,2\n', '0.5,1\n0.25,2\n'],
  ['cat --to ndjson', 'a;1,5\nb;2,5\n', /--no-header/],
  ['group', 'a,$1.50\nb,$2.50\n', /--no-header/],
  ['group --header', '0.5,1\n0.25,2\n', 'count\n1\n'],
  ['group --agg sum:0.5', '0.5,1\n0.25,2\n', 'sum_0.5\n0.25\n'],
  ['group', 'city,2025,2026\nOslo,1,2\n', 'count\n1\n'],
  ['group', 'size,0.5\n1,0.25\n', 'count\n1\n'],
  ['group', 'city,2026-03-01\nOslo,3\n', 'count\n1\n'],
  ['group --by a', '```csv\na,b\nx,1\n```\n', 'a,count\nx,1\n'],
  ['cat --to csv', 'a,a,a_2\n1,2,3\n', 'a,a_3,a_2\n1,2,3\n'],
  ['cat --where a_2>a --select a_2', 'a,a\n1,2\n', 'a_2\n2\n', /"a" is the first .*"a_2"/],
  ['cat --no-header --set b=row[1] --to csv', 'x\n', '1,b\nx,x\n'],
  ['group --no-header --by 1 --to csv', 'x\n', 'x,1\n'],
  ['diff --to ndjson a b', { a: 'n\n1\n', b: Buffer.from('n,W\xe4hrung\n2,EUR\n', 'latin1') }, /--encoding/],
  ['cat in -o out.parquet', { in: Buffer.from('W\xe4hrung\nEUR\n', 'latin1') }, /in:1: .*--encoding/],
]);

const PYTHON = '{"a": NaN, "b": [-Infinity, "NaN"]}\n{"a": Infinity}\n{"a": 1}\n';
const JQ = '{\n  "a": 2,\n  "b": [\n    {\n      "c": "x }"\n    }\n  ]\n}\n{\n  "a": 1\n}\n';

cases('JSON as Python and jq write it', [
  ['cat --to ndjson', PYTHON, '{"a":null,"b":["-Infinity","NaN"]}\n{"a":"Infinity"}\n{"a":1}\n'],
  ['sort --by a', PYTHON, `${PYTHON.trim().split('\n').reverse().join('\n')}\n`],
  ['cat --where row.a>5 --select a', PYTHON, '{"a":"Infinity"}\n'],
  ['cat --to csv', '{"a":NaNa}\n', /in:1: invalid JSON/],
  ['sort --by a', JQ, '{"a":1}\n{"a":2,"b":[{"c":"x }"}]}\n'],
  ['group --agg sum:a', `${JQ}{\n  "a": "x"\n}\n`, /in:12: .*"x"/],
  ['cat --to csv', `${JQ}{\n  "a": 1 2\n}\n`, /in:12: invalid JSON/],
  ['cat --to csv', '{\n  "a": 1\n}\n', 'a\n1\n'],
  ['cat --to csv', '{\n  "data": [{ "a": 1 }]\n}\n', /--records data.*--format ndjson/],
  [
    'cat --select u.nmae --limit 1 -o out',
    '{"u":{"name":1}}\n{"u":{}}\n',
    /no record has the field "u\.nmae"/,
  ],
]);

tap.test('NaN and Infinity reach JavaScript', async (t) => {
  t.strictSame(await read(Buffer.from(PYTHON)).toArray(), [
    { a: null, b: [-Infinity, 'NaN'] },
    { a: Infinity },
    { a: 1 },
  ]);
});

cases('--explain shows what was guessed', [
  [
    'cat --explain',
    'n;d;p;z;e\n1,5;31.12.2025;5 €;007;\nNA;1.1.2026;6 €;1;\n',
    'read in as csv  [n:num (decimal comma; null words), d:date (dmy), p:text (amounts), z:text (looks like codes), e:text (no value yet)]\n',
  ],
]);
