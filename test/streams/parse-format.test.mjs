import assert from 'node:assert/strict';
import { once } from 'node:events';
import fc from 'fast-check';
import tap from 'tap';
import { formatStream, Monitor, parseStream } from 'spillway';
import { property, randomSource } from '../support/property.mjs';
import { collect, collectText, inChunks } from '../support/streams.mjs';
import { READERS, rowCounts, tableOf, WRITERS } from '../support/tables.mjs';

const chunkSizes = fc.constantFrom([1, 2, 3, 500], [7, 4000], [1 << 20]);
const parsed = (content, format, options, sizes) =>
  collect(inChunks(content, sizes), parseStream(format, options));
const formatted = (items, format, options) => collectText(items, formatStream(format, options));

property(
  tap,
  'tables are read and written as the oracles do',
  {
    runs: 40,
    seed: fc.nat(),
    count: rowCounts,
    format: fc.constantFrom('csv', 'ndjson', 'json'),
    sizes: chunkSizes,
  },
  async ({ seed, count, format, sizes }) => {
    const rows = tableOf(randomSource(seed), count);
    assert.deepEqual(
      await parsed(WRITERS[format](rows, Object.keys(rows[0] ?? { id: 0 })), format, {}, sizes),
      rows,
    );
    assert.deepEqual(READERS[format](await formatted(rows, format)), rows);
  },
);

property(
  tap,
  'any JSON value comes back',
  {
    runs: 60,
    items: fc.array(fc.jsonValue({ stringUnit: 'binary' }).map((value) => [value])),
    format: fc.constantFrom('ndjson', 'json'),
    sizes: chunkSizes,
  },
  async ({ items, format, sizes }) => {
    const text = await formatted(items, format);
    assert.equal(await formatted(await parsed(text, format, {}, sizes), format), text);
    assert.deepEqual(READERS[format](text), JSON.parse(JSON.stringify(items)));
  },
);

tap.test('lines', async (test) => {
  test.strictSame(await parsed('\ufeffa\r\n\né😀\nlast', 'lines', {}, [1]), ['a', '', 'é😀', 'last']);
  test.strictSame(await parsed(Buffer.of(0xff, 13, 10, 0), 'lines', { buffers: true }), [
    Buffer.of(0xff, 13),
    Buffer.of(0),
  ]);
  test.equal(await formatted(['a', 1, Buffer.from('b')], 'lines'), 'a\n1\nb\n');
});

tap.test('integers beyond 2^53 are exact both ways', async (test) => {
  const text =
    '{"id":9007199254740993,"small":9007199254740991,"text":"9007199254740993","__proto__":[-18446744073709551616]}\n';
  const [item] = await parsed(text, 'ndjson');
  test.has(item, { id: 9007199254740993n, small: 9007199254740991, text: '9007199254740993' });
  test.equal(await formatted([item], 'ndjson'), text);
  test.strictSame(await parsed(`[${text}]`, 'json'), [item]);
});

tap.test('CSV as people save it', async (test) => {
  const expected = [
    { a: '1', b: 'x' },
    { a: '2', b: '' },
  ];
  for (const text of ['a;b\r\n1;x\r\n;\r\n2\r\n', '\ufeffReport\n\na\tb\n1\tx\n2\t', 'a|b\r1|"x"\r2|\r'])
    test.strictSame(await parsed(text, 'csv'), expected);
  test.strictSame(await parsed('1\t2\n3\n', 'tsv', { header: false }), [['1', '2'], ['3']]);
  test.strictSame(await parsed(Buffer.from('a\né\n', 'latin1'), 'csv', { encoding: 'windows-1252' }), [
    { a: 'é' },
  ]);
  test.ok(Object.hasOwn((await parsed('__proto__,b\n1,2\n', 'csv'))[0], '__proto__'));
});

tap.test('no row is lost to the search for the header', async (test) => {
  for (const line of ['a,b,c\n', 'a;b;c\n', `${'a,'.repeat(9000)}\n`]) {
    const text = line.repeat(100);
    test.strictSame(await parsed(`id,text\n1,"${text}"\n2,short\n`, 'csv'), [
      { id: '1', text },
      { id: '2', text: 'short' },
    ]);
  }
  test.equal((await parsed('name,,\na,1,2\nb,3,4\nc,5,6\n', 'csv')).length, 3);
  test.strictSame(await parsed('1,2\n', 'csv', { header: false, columns: ['a', 'b'] }), [{ a: '1', b: '2' }]);
});

tap.test('escapeFormulas keeps text text, and numbers numbers', async (test) => {
  const rows = [['=1+1', '-5', '@a', '+x', 'a;=b']];
  test.equal(await formatted(rows, 'csv', { escapeFormulas: true }), `'=1+1,-5,'@a,'+x,"a;=b"\n`);
});

tap.test('bad input is an error with its line, or is rejected', async (test) => {
  const cases = [
    ['lines', Buffer.from('a\n\xff\nb\n', 'latin1'), /not valid UTF-8/],
    ['ndjson', '1\nnull\n2\n', /bare null/],
    ['ndjson', '1\n{"a":}\n2\n', /invalid JSON/],
    ['ndjson', `1\n${'['.repeat(2000)}${']'.repeat(2000)}\n2\n`, /nested more than 1000/],
    ['json', '[1,\n{"a":},\n2]', /invalid JSON/],
    ['csv', 'a,b\n1,2,3\n4,5\n6,7\n8,9\n', /more cells/],
  ];
  for (const [format, content, message] of cases) {
    await test.rejects(parsed(content, format, { name: 'in' }), { file: 'in', line: 2, message });
    const lines = [];
    const items = await parsed(content, format, {
      monitor: new Monitor({ onReject: ({ error }) => lines.push(error.line) }),
    });
    test.strictSame([lines, items.length], [[2], format === 'csv' ? 3 : 2]);
  }
  await test.rejects(parsed('[1,2', 'json'), /not closed/);
});

tap.test('an item that its format cannot hold is an error', async (test) => {
  const cases = [
    ['lines', ['a\nb']],
    ['lines', [{}]],
    ['ndjson', [{ a: NaN }]],
    ['json', [new Map()]],
    ['csv', [{ a: 1 }, { a: 1, b: 2 }]],
  ];
  for (const [format, items] of cases)
    await test.rejects(formatted(items, format), { code: 'ERR_SPILLWAY_TYPE', message: /^item \d/ });
});

tap.test('a slow stream is not held back', async (test) => {
  const parser = parseStream('ndjson');
  const formatter = parser.pipe(formatStream('ndjson'));
  for (const line of ['{"a":1}\n', `"${'a'.repeat(300_000)}"\n`]) {
    for (const chunk of inChunks(line)) parser.write(chunk);
    test.ok(`${await once(formatter, 'data')}` === line);
  }
  parser.end();
});
