import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import tap from 'tap';
import { mergeSortedText, Monitor, sortTextStream } from 'spillway';
import { orderBy, selected } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collectText, inChunks } from '../support/streams.mjs';
import { budgets, COLUMNS, csvRow, keySpecs, rowCounts, selections, tableOf } from '../support/tables.mjs';

const settings = {
  runs: 60,
  threaded: 8,
  seed: fc.nat(),
  count: rowCounts,
  by: fc.oneof({ arbitrary: keySpecs, weight: 6 }, fc.constant(['word:locale:desc', 'amount:num'])),
  memory: budgets,
  selection: selections,
  ending: fc.constantFrom('\n', '\r\n'),
};

function sorted(text, { by, memory, parallel, selection }, options) {
  const locale = by[0].includes('locale') ? 'sv' : undefined;
  return collectText(
    inChunks(text, [1, 2, 3000]),
    sortTextStream({ by, memory, parallel, locale, ...selection, ...options }),
  );
}

property(
  tap,
  'CSV rows leave as they came, in order',
  { ...settings, delimiter: fc.constantFrom(',', ';', '\t', '|') },
  async (options) => {
    const { seed, count, by, selection, delimiter, ending } = options;
    const random = randomSource(seed);
    const header = ['id', ...Object.keys(COLUMNS)].join(delimiter);
    const rows = tableOf(random, count).map((row) =>
      csvRow(Object.values(row), delimiter, random.below(4) === 0),
    );
    const text = [header, ...rows].join(ending) + random.pick(['', ending]);
    const records = parse(text, { columns: true, delimiter, relax_quotes: true, record_delimiter: ending });
    const expected = [header, ...selected(records, orderBy(by), selection).map(({ id }) => rows[id])];
    assert.equal(
      await sorted(text, options, { decimal: 'point' }),
      expected.join(ending) + (text === header ? '\n' : ending),
    );
  },
);

property(
  tap,
  'JSON records leave as they came, in order',
  { ...settings, isArray: fc.boolean() },
  async (options) => {
    const { seed, count, by, selection, ending, isArray } = options;
    const random = randomSource(seed);
    const escaped = (text) =>
      JSON.stringify(text).replace(/[aé😀]/gu, (found) =>
        random.pick([
          found,
          found.replace(/./g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
        ]),
      );
    const spelled = (cell) =>
      cell === ''
        ? random.pick(['""', 'null'])
        : `${Number(cell)}` === cell && random.below(2)
          ? cell
          : escaped(cell);
    const member = ([name, cell]) => `${escaped(name)}${random.pick([':', ' : '])}${spelled(cell)}`;
    const records = tableOf(random, count).map(
      (row) =>
        `{"decoy":{"word":"\\"}","amount":[1]}, "row":{${Object.entries(row)
          .map(member)
          .sort(() => random.below(3) - 1)}}}`,
    );
    const fileOf = (list) =>
      isArray ? `[${list.join(',')}]\n` : list.map((record) => record + ending).join('');
    const rows = records.map((record) => JSON.parse(record).row);
    const expected = selected(rows, orderBy(by), selection).map(({ id }) => records[id]);
    assert.equal(
      await sorted(fileOf(records), { ...options, by: by.map((spec) => `row.${spec}`) }),
      fileOf(expected),
    );
  },
);

const sortText = (text, by, options) => collectText([text], sortTextStream({ by, ...options }));

/** Checks that the cells, given in reverse, come out in this order. */
async function inOrder(test, by, cells, options) {
  const fileOf = (list) => `k;n\n${list.map((cell) => `${cell};1\n`).join('')}`;
  test.equal(
    await sortText(fileOf(cells.toReversed()), by, options),
    fileOf(cells),
    `${by} ${JSON.stringify(options) ?? ''}`,
  );
}

tap.test('numbers as people spell them', async (test) => {
  await inOrder(test, 'k', ['-1e3', '2', '010', '10', '9007199254740992', '9007199254740993', 'A', 'a']);
  await inOrder(test, 'k:num', ['-1,5', '9,75', '10,5', '1.234,5', '12 345', '1.234.567', '1e30']);
  await inOrder(test, 'k:num', ['(1.234,5)', '−20', '3-', '4.990E+01', '5,000e1']);
  await inOrder(test, 'k:num', ['2', '1,234', '1,234.5'], { decimal: 'point' });
  await inOrder(test, 'k:num', ['1,234', '2', '1.234'], { decimal: 'comma' });
  await test.rejects(sortText('k\n2\n"1,234"\n', 'k:num'), {
    line: 3,
    message: /"1,234".*two numbers.*decimal: 'point'/,
  });
  await test.rejects(sortText('k\n1\n12abc\n', 'k:num'), { line: 3, message: /"k" holds "12abc"/ });
});

property(
  tap,
  'numbers of either sign and any magnitude sort by value',
  { runs: 12, seed: fc.nat(), type: fc.constantFrom('', ':num'), descending: fc.boolean() },
  async ({ seed, type, descending }) => {
    const random = randomSource(seed);
    const rows = random.list(1000, () => {
      const digits = `${random.pick(['', '-'])}${1 + random.below(9)}${random.text(40, [...'0079'])}1`;
      const exponent = random.below(800) - 400;
      return { k: `${digits}e${exponent}`, scaled: BigInt(digits) * 10n ** BigInt(exponent + 400) };
    });
    const fileOf = (list) => `k\n${list.map(({ k }) => `${k}\n`).join('')}`;
    const ascending = (a, b) => (a.scaled > b.scaled) - (a.scaled < b.scaled);
    assert.equal(
      await sortText(fileOf(rows), `k${type}${descending ? ':desc' : ''}`),
      fileOf(rows.toSorted((a, b) => (descending ? ascending(b, a) : ascending(a, b)))),
    );
  },
);

tap.test('the other values of a column settle a doubtful decimal mark, or contradict it', async (test) => {
  test.equal(await sortText('k\tn\n1.234\n20,50\n', 'k:num'), 'k\tn\n20,50\n1.234\n');
  test.equal(await sortText('k;n\n1,234\n5.5\n', 'k:num'), 'k;n\n5.5\n1,234\n');
  await test.rejects(sortText('k\tn\n1.234\n2.500,50\n0.5\n', 'k:num'), {
    line: 2,
    message: /two numbers.* at line 3; .*decimal: 'point'/,
  });
  await test.rejects(
    sortText('k\n1,234\n', 'k:num'),
    /two numbers/,
    'one column is not a file with semicolons',
  );
});

tap.test('a collator never merges bytes that it cannot read', async (test) => {
  await test.rejects(sortText(Buffer.from('k\na\nMüller\nMöller\n', 'latin1'), 'k:locale'), {
    line: 3,
    message: /encoding: '/,
  });
});

tap.test('titles and data are not taken for the header', async (test) => {
  test.equal(await sortText('k,North\n\nk,n\nz,1\na,2\n', 'k'), 'k,North\n\nk,n\na,2\nz,1\n');
  await test.rejects(sortText('id,field\n3,age\n2,email\n1,zip\n', 'email'), /no column "email"/);
});

tap.test('dates as people spell them', async (test) => {
  await inOrder(test, 'k:date', [
    '1969-12-31',
    '2024-01-01T01:00:00+02:00',
    '2024-01-01 00:00',
    '2024-01-01T00:00:00.001Z',
    '2024/01/02',
    '20240103',
    '4 Jan 2024',
    'January 5, 2024',
  ]);
  await inOrder(test, 'k:date', ['04/03/2024', '3/4/2024'], { dateFormat: 'DD/MM/YYYY' });
  await inOrder(test, 'k:date', ['03/04/24 11:00 AM', '03/04/24 01:00 PM'], {
    dateFormat: '%m/%d/%y %I:%M %p',
  });
  await test.rejects(sortText('k\n03/04/2024\n', 'k:date'), /dateFormat: 'dmy'/);
  await test.rejects(
    sortText('k\n13/01/2026\n', 'k:date', { dateFormat: 'mdy' }),
    /as the dateFormat option spells it/,
  );
  await test.rejects(sortText('k\n2023-02-29\n', 'k:date'), /is not a date/);
});

tap.test('text orders', async (test) => {
  await inOrder(test, 'k:text', ['10', '9', 'Z', 'a', '\uffff', '😀']);
  await inOrder(test, 'k:natural', ['file2', 'file10', 'file10a', 'g']);
  await inOrder(test, 'k:nocase', ['a', 'B', 'éa', 'Éb']);
  await inOrder(test, 'k:locale', ['a', 'z', 'ö'], { locale: 'sv' });
});

tap.test('what stands above the rows stays there', async (test) => {
  const monitor = new Monitor();
  test.equal(
    await sortText('\ufeffReport\n\n"K ",n\r\nb,1\r\n\r\n,\r\na"x,2\r\nc', 'k', { monitor }),
    '\ufeffReport\n\n"K ",n\r\na"x,2\r\nb,1\r\nc\r\n',
  );
  test.equal(monitor.counters.emptyRows, 2);
  test.equal(await sortText('b,2\nc\na,1\n', '2', { header: false }), 'a,1\nb,2\nc\n');
  test.equal(await sortText('k,K\n1,2\n2,1\n', 'K'), 'k,K\n2,1\n1,2\n');
});

tap.test('a member with a dot wins over the path, and a nested one is not the key', async (test) => {
  const [first, second] = ['{"a":{"b":9},"a.b":1}\n', '{"x":{"a.b":0},"a":{"b":2}}\n'];
  test.equal(await sortText(second + first, 'a.b'), first + second);
  test.equal(await sortText('[\n  {"t":[2]},\n  {"t":[1]}\n]\n', 't.0'), '[\n  {"t":[1]},\n  {"t":[2]}\n]\n');
  test.equal(await sortText('{"k":1.0e1}\n{"k":"10"}\n{"k":10}\n', 'k', { unique: true }), '{"k":1.0e1}\n');
});

tap.test('bad input names its line and its cause', async (test) => {
  const rows = 'a,"x\ny"\n'.repeat(5000);
  await test.rejects(sortText(`k,v\n${rows}b,"open\n`, 'k', { memory: '64K', name: 'a.csv' }), {
    message: /^a\.csv:10002: a quote is not closed/,
  });
  await test.rejects(sortText('{"k":1}\n{"k":2,"v":[1,]}\n', 'k'), { line: 2, message: /invalid JSON/ });
  await test.rejects(sortText('city,n\nx,1\n', 'cty'), /no column "cty"; the columns are "city", "n"/);
  await test.rejects(sortText('{"k":1}\n', 'key'), /no record has the field "key"/);
  await test.rejects(sortText('Ab,aB\n1,2\n', 'ab'), /could be column 1/);
});

tap.test('a key that mixes numbers and text gets one warning', async (test) => {
  const warnings = [];
  await sortText('k\n1\n2\nn/a\n3\nx\n', 'k', {
    monitor: new Monitor({ onWarning: (warning) => warnings.push(warning) }),
  });
  test.match(warnings, { length: 1, 0: { code: 'MIXED_KEY', message: /^line 4: / } });
});

tap.test('sorted streams merge, and disorder is refused', async (test) => {
  const merged = (inputs) =>
    collectText(
      mergeSortedText(
        inputs.map((text) => [text]),
        { by: 'k' },
      ),
    );
  test.equal(await merged(['', 'k,v\n1,a\n3,a\n', 'k,v\n1,b\n2,b']), 'k,v\n1,a\n1,b\n2,b\n3,a\n');
  await test.rejects(merged(['k\n1\n', 'k\n2\n1\n']), {
    code: 'ERR_SPILLWAY_UNSORTED',
    file: 'input 2',
    line: 3,
  });
});

tap.test('mm is minutes after an hour, and the month elsewhere', async (test) => {
  const cases = {
    'YYYY-MM-DD_HH-mm-ss': ['2026-01-01_10-09-00', '2026-03-01_10-05-00', '2026-03-01_10-45-00'],
    yyyymmddHHmm: ['202601011059', '202602011001'],
    'dd.mm.yyyy hh.mm': ['02.01.2026 10.30', '01.03.2026 10.02'],
  };
  for (const [dateFormat, dates] of Object.entries(cases)) {
    const fileOf = (list) => `d\n${list.join('\n')}\n`;
    const sort = sortTextStream({ by: 'd:date', dateFormat });
    test.equal(await collectText([fileOf(dates.toReversed())], sort), fileOf(dates), dateFormat);
  }
});

tap.test('the only time in hour 24 is the end of the day', async (test) => {
  test.equal(
    await sortText('d\n2026-03-02T00:00:01\n2026-03-01T24:00\n', 'd:date'),
    'd\n2026-03-01T24:00\n2026-03-02T00:00:01\n',
  );
  for (const time of ['24:30', '24:00:01', '24:00:00.1'])
    await test.rejects(sortText(`d\n2026-03-01T${time}\n`, 'd:date'), /is not a date/, time);
});

tap.test('UTF-16 is read in the byte order of its BOM', async (test) => {
  const littleEndian = Buffer.from('\ufeffb\né\na\n', 'utf16le');
  for (const bytes of [littleEndian, Buffer.from(littleEndian).swap16()])
    for (const encoding of ['utf-16', 'utf-16le', 'utf-16be'])
      test.equal(await collectText(inChunks(bytes, [1]), sortTextStream({ encoding })), 'a\nb\né\n');
});
