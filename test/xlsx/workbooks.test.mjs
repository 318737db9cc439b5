import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import tap from 'tap';
import { formatStream, from, Monitor, parseStream, read, runJob, SpillwayError } from 'spillway';
import { footerOf, typesOf } from '../parquet/support.mjs';
import { cases } from '../support/cases.mjs';
import { folderWith, spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { partsOf, rowsXml, unzip, workbook, zip } from './support.mjs';

const quiet = () => ({ monitor: new Monitor() });
const sheet = (...rows) => workbook({ S: rowsXml(rows) });
const valueOf = async (xml, options) =>
  (
    await read(
      workbook(
        {
          S: rowsXml([
            ['k', 'v'],
            ['x', { xml }],
          ]),
        },
        options,
      ),
      quiet(),
    ).toArray()
  )[0].v;
const written = (rows, options) => buffer(rows.stream({ format: 'xlsx', ...options }));

tap.test('each kind of cell', async (t) => {
  const strings = [
    '<r><t>a </t></r><r><rPr><b/></rPr><t>b</t></r><rPh><t>x</t></rPh>',
    '<t>1_x000D_2_x005F_x0041_</t>',
  ];
  for (const [xml, value] of [
    ['<c t="s"><v>0</v></c>', 'a b'],
    ['<c t="s"><v>1</v></c>', '1\r2_x0041_'],
    ['<x:c r="B2" t="inlineStr"><x:is><x:t><![CDATA[é<]]></x:t></x:is></x:c>', 'é<'],
    ['<c><f>1+0.1</f><v>1.1000000000000001</v></c>', 1.1],
    ['<c><v>1E-3</v></c>', 0.001],
    ['<c><v>9007199254740993</v></c>', 9007199254740993n],
    ['<c t="str"><f>"a"</f><v>007</v></c>', '007'],
    ['<c t="str"><v></v></c>', null],
    ['<c t="b"><v>0</v></c>', false],
    ['<c t="e"><v>#DIV/0!</v></c>', null],
    ['<c t="d"><v>2026-03-01T10:00:00</v></c>', '2026-03-01T10:00:00'],
    ['<c s="1"/>', null],
  ])
    t.strictSame(await valueOf(xml, { strings }), value, xml);
});

tap.test('a date is known by its format', async (t) => {
  for (const [format, serial, value, is1904] of [
    [14, 46_082, '2026-03-01'],
    [14, 44_620, '2026-03-01', true],
    [14, 46_082.5, '2026-03-01T12:00:00'],
    [14, 59, '1900-02-28'],
    [14, 61, '1900-03-01'],
    [14, -1, -1],
    [22, 46_082.999_999_999_9, '2026-03-02T00:00:00'],
    [21, 0.500_001_5, '12:00:00.130'],
    ['[h]:mm', 1.5, '36:00:00'],
    ['[$-F800]dddd\\,\\ mmmm', 46_082, '2026-03-01'],
    ['mm:ss', 0.25, '06:00:00'],
    ['0.0 "days"', 3, 3],
    ['[Red]0.00\\m;[$USD-409]0E+0', 3, 3],
  ])
    t.strictSame(
      await valueOf(`<c s="1"><v>${serial}</v></c>`, { formats: [format], is1904 }),
      value,
      `${format}`,
    );
});

const TABLE = [
  ['city', 'n'],
  ['Oslo', 2],
  ['Lima', 10],
];
const CSV = 'city,n\nOslo,2\nLima,10\n';
const BOOK = workbook(
  { Old: rowsXml([['a'], [1]]), Empty: '', 2026: rowsXml(TABLE), More: rowsXml([['b'], [2]]) },
  { hidden: ['Old'] },
);
const one = (bytes) => ({ 'a.xlsx': bytes });
const withPart = (path, change) => {
  const parts = partsOf({ S: rowsXml(TABLE) });
  return one(zip({ ...parts, [path]: change(parts[path]) }));
};

cases('sheets, titles and mistakes', [
  [
    'cat --to csv a.xlsx',
    one(BOOK),
    CSV,
    /the sheet "2026" is read, and not "Old", "More"; pick one with --sheet/,
  ],
  ['cat --to csv --sheet more a.xlsx', one(BOOK), 'b\n2\n'],
  ['cat --to csv --sheet 2026 a.xlsx', one(BOOK), CSV],
  ['cat --to csv --sheet 2 a.xlsx', one(BOOK), 'a\n1\n'],
  ['cat --sheet x a.xlsx', one(BOOK), /there is no sheet "x"; the sheets are "2026", "Old"/],
  [
    'cat --to csv a.xlsx',
    one(sheet(['Report'], [], ...TABLE.map((row) => [null, ...row]), [])),
    CSV,
    /a.xlsx:S!3: this is taken as the header/,
  ],
  ['cat --to csv --no-header --skip 1 a.xlsx', one(sheet(...TABLE)), 'Oslo,2\nLima,10\n'],
  ['cat --to ndjson a.xlsx', one(sheet(['x', 1.5], ['y', 2.5])), /reads as data and not as a header/],
  [
    'sort --by n:desc --to ndjson a.xlsx',
    one(sheet(['k', 'n'], ['a', 2], ['b', 10])),
    '{"k":"b","n":10}\n{"k":"a","n":2}\n',
  ],
  [
    'cat --to ndjson a.xlsx',
    one(sheet(['k', 'v'], ['a', 1], ['b', '1'], ['c', true])),
    '{"k":"a","v":1}\n{"k":"b","v":"1"}\n{"k":"c","v":true}\n',
  ],
  [
    'group --agg sum:n a.xlsx',
    one(sheet(...TABLE, ['Rome', 'soon'])),
    /a.xlsx:S!B4: the field "n" holds "soon"/,
  ],
  [
    'cat --to csv --union --with-file f a.xlsx b.xlsx',
    { ...one(sheet(...TABLE.slice(0, 2))), 'b.xlsx': sheet(['N', 'x'], [1, 'y']) },
    'city,n,f,x\nOslo,2,a.xlsx,\n,1,b.xlsx,y\n',
  ],
  [
    'cat a.xlsx b.xlsx',
    { ...one(sheet(...TABLE)), 'b.xlsx': sheet(['n', 'x'], [1, 'y']) },
    /b.xlsx: its columns differ/,
  ],
  [
    'cat --to csv a.xlsx',
    one(sheet(['k', 'n'], ['a', { xml: '<c><f>1+1</f><v/></c>' }])),
    'k,n\na,\n',
    /S!B2: this formula was never calculated/,
  ],
  [
    'cat --to csv a.xlsx',
    withPart('xl/sheet0.xml', (xml) => xml.replace('</sheetData>', '<row r="1048576"/>$&<x:row>1</x:row>')),
    CSV,
  ],
  ['cat a.xlsx', one(Buffer.from(CSV)), /not a workbook; if it is text/],
  [
    'cat a.xls',
    { 'a.xls': Buffer.from('d0cf11e0a1b11ae1', 'hex') },
    /old .xls workbook, or an encrypted one/,
  ],
  ['cat a.xlsb', { 'a.xlsb': zip({ 'xl/workbook.bin': '' }) }, /an .xlsb workbook; save it as .xlsx/],
  ['cat a.xlsx', one(zip({ 'a.csv': CSV })), /a zip archive, but no workbook/],
  ['cat a.xlsx', withPart('xl/sheet0.xml', (xml) => `<!DOCTYPE a [<!ENTITY e "x">]>${xml}`), /has a DOCTYPE/],
  [
    'cat a.xlsx',
    withPart('xl/strings.xml', () => `<sst>${'<si/>'.repeat(8e6)}</sst>`),
    /unpacks to more than 250 times/,
  ],
  [
    'cat a.xlsx',
    withPart('xl/sheet0.xml', () => `<a><!--${'x'.repeat(5e6)}--></a>`),
    /more than 4M in one element/,
  ],
  ['cat a.xlsx', withPart('xl/sheet0.xml', () => '<a>'.repeat(200)), /nested more than 100 deep/],
  ['cat a.csv -o a.xlsx --sheet a/b', { 'a.csv': CSV }, /--sheet must have 1 to 31 characters/],
  [
    'cat a.csv -o a.xlsx',
    { 'a.csv': `k,v\na,${'x'.repeat(32_768)}\n` },
    /a.csv:2: the column "v" has a text of more than the 32767/,
  ],
]);

tap.test(
  'a long sheet streams, with its strings in the temp folder, and a late cell keeps its type',
  async (t) => {
    const random = randomSource(1);
    const strings = random.list(3000, (i) => `${i}é`.repeat(i === 2000 ? 2000 : 1 + random.below(9)));
    const picks = random.list(30_000, (i) => (i < 3000 ? i : random.below(3000)));
    const rows = picks.map((pick, i) => [{ xml: `<c t="s"><v>${pick}</v></c>` }, i === 29_999 ? 'late' : i]);
    const file = (more) =>
      workbook(
        { S: rowsXml([['s', 'n'], ...rows, ...more]) },
        { strings: strings.map((each) => `<t>${each}</t>`) },
      );
    const got = await read(file([]), { memory: '64K' }).toArray();
    assert.deepEqual(
      got,
      picks.map((pick, i) => ({ s: strings[pick], n: rows[i][1] })),
    );
    const wider = file([['a', 1, 'stray']]);
    t.equal((await read(wider).take(5).toArray()).length, 5);
    await t.rejects(read(wider, { name: 'x' }).toArray(), {
      message: /^x:S!C30002: this cell holds "stray", but lies outside/,
    });
  },
);

tap.test('any damaged byte gives the same rows or an error of ours', async (t) => {
  const [random, file] = [randomSource(2), sheet(...TABLE)];
  let errors = 0;
  for (let i = 0; i < 150; i++) {
    const damaged = Buffer.from(file);
    damaged[random.below(file.length)] ^= 1 << random.below(8);
    await read(damaged, { format: 'xlsx', name: 'x' })
      .toArray()
      .then(
        (rows) =>
          assert.deepEqual(rows, [
            { city: 'Oslo', n: 2 },
            { city: 'Lima', n: 10 },
          ]),
        (error) => (errors++, assert.ok(error instanceof SpillwayError && error.file === 'x', error)),
      );
  }
  t.ok(errors > 50, `${errors} were refused`);
});

const piece = fc.constantFrom(
  'a',
  ' ',
  '\r',
  '\n',
  '\0',
  '<',
  '&',
  '"',
  '=',
  '_x0041',
  '_',
  'é',
  '😀',
  '\uffff',
  '1',
);
const value = fc.oneof(
  fc.string({ unit: piece, minLength: 1 }),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((x) => x + 0),
  fc.integer(),
  fc.boolean(),
  fc.constant(null),
);

property(
  tap,
  'what is written comes back, through streams too',
  { runs: 40, rows: fc.array(fc.record({ 'a<': value, b: value }), { minLength: 1 }) },
  async ({ rows }) => {
    const bytes = await buffer(Readable.from(rows).pipe(formatStream('xlsx')));
    const got = await Readable.from([bytes])
      .pipe(parseStream('xlsx', { header: true, columns: ['a<', 'b'] }))
      .toArray();
    assert.deepEqual(
      got,
      rows.map((row) => ({ ...row })),
    );
  },
);

tap.test('written cells have types and formats, under a bold and frozen header', async (t) => {
  const csv =
    'text,long,big,day,at,old\n=1+1,1711095797456,9007199254740993,2026-03-01,2026-03-01 12:00:00,1850-01-01\n';
  const bytes = await written(read(Buffer.from(csv), { format: 'csv' }), { sheet: 'A & B' });
  const { 'xl/worksheets/sheet1.xml': xml, 'xl/workbook.xml': book } = await unzip(bytes);
  const cells = Array.from(xml.matchAll(/<c r="[A-F]2"(.*?)<\/c>/g), ([, cell]) =>
    cell.replace(/<[^>]*>/g, ''),
  );
  t.strictSame(cells, [
    ' t="inlineStr">=1+1',
    ' s="2">1711095797456',
    ' t="inlineStr">9007199254740993',
    ' s="3">46082',
    ' s="4">46082.5',
    ' t="inlineStr">1850-01-01',
  ]);
  t.match(xml, /state="frozen".*<col min="5" max="5" width="21".*<c r="A1" s="1"/);
  t.match(book, 'name="A &amp; B"');
  t.ok(bytes.equals(await written(read(bytes))), 'a copy is the same');
  t.has(typesOf(await buffer(read(bytes).stream({ format: 'parquet' }))), {
    long: 'INT64',
    day: 'DATE',
    at: 'MICROS',
  });
});

tap.test('more rows than a sheet holds are refused, and the file stays', async (t) => {
  const cwd = folderWith(t, { 'a.csv': `n\n${'1\n'.repeat(2 ** 20)}`, 'a.xlsx': 'old' });
  t.match(await spillway('cat a.csv -o a.xlsx', { cwd }), {
    code: 2,
    stderr: /a.csv:1048577: a sheet holds 1048576 rows/,
  });
  t.equal(readFileSync(join(cwd, 'a.xlsx'), 'utf8'), 'old');
});

tap.test('a job and a split read and write workbooks', async (t) => {
  const cwd = folderWith(t, one(sheet(...TABLE)));
  const job = { input: 'xlsx', output: 'xlsx', map: ({ city, n }, emit) => emit({ city, twice: 2 * n }) };
  await runJob(job, { input: join(cwd, 'a.xlsx'), output: join(cwd, 'out') });
  t.strictSame(await read(join(cwd, 'out')).toArray(), [
    { city: 'Oslo', twice: 4 },
    { city: 'Lima', twice: 20 },
  ]);
  await from([{ k: 'a', n: 1 }]).split(join(cwd, 'parts'), { by: 'k', format: 'xlsx' });
  t.strictSame(await read(join(cwd, 'parts/a.xlsx')).toArray(), [{ k: 'a', n: 1 }]);
});

tap.test(
  'a column of local times stays a timestamp in Parquet, in UTC once a callback gives instants',
  async (t) => {
    const csv = read(Buffer.from('at\n2026-01-02T03:04:05\n'), { format: 'csv' });
    const bytes = await written(csv);
    const typeAfter = async (change) =>
      footerOf(await written(read(bytes).map(change), { format: 'parquet' })).schema[1].logical_type;
    t.has(await typeAfter((row) => row), { type: 'TIMESTAMP', isAdjustedToUTC: false });
    t.has(await typeAfter(() => ({ at: new Date(0) })), { type: 'TIMESTAMP', isAdjustedToUTC: true });
  },
);
