// Files as people save them.
import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import tap from 'tap';
import { groupStream, Monitor, parseStream, sortTextStream } from 'spillway';
import { folderWith, shell, spillway } from '../support/command.mjs';
import { notLinux } from '../support/leaks.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect, collectText, inChunks } from '../support/streams.mjs';

async function parsed(text, format, options, sizes = [1, 7]) {
  const warnings = [];
  const monitor = new Monitor({
    onWarning: ({ code, message }) => warnings.push(`${code} ${parseInt(message.slice(5))}`),
  });
  return {
    items: await collect(inChunks(text, sizes), parseStream(format, { ...options, monitor })),
    warnings,
  };
}

property(
  tap,
  'a database dump is read, and written back as it was',
  { runs: 20, seed: fc.nat(), quote: fc.constantFrom('none', "'") },
  async ({ seed, quote }) => {
    const random = randomSource(seed);
    const cell = () => random.text(4, ['a', 'N', 't', '\\', '\t', '\n', '\r', '"', "'", '#']);
    const rows = random.list(400, (i) => ({ k: `${i}`, a: cell(), b: cell() }));
    const escapes = {
      '\t': ['\\t', '\\\t'],
      '\n': ['\\n', '\\\n'],
      '\r': ['\\r'],
      '\\': ['\\\\'],
      "'": ["\\'"],
    };
    const spelled = (text) => {
      const escaped = text.replace(/[\t\n\r\\']/g, (special) => random.pick(escapes[special]));
      return text === '' ? '\\N' : quote !== 'none' && random.below(3) === 0 ? `'${escaped}'` : escaped;
    };
    const lines = rows.map(
      (row) => `${Object.values(row).map(spelled).join('\t')}\n${random.pick(['', "# it's\\\n"])}`,
    );
    const options = { quote, backslash: true, comment: '#' };
    const text = `k\ta\tb\n${lines.join('')}`;
    assert.deepEqual((await parsed(text, 'tsv', options, [1, 300])).items, rows);
    const sorted = await collectText([text], sortTextStream({ ...options, by: 'k:desc', memory: '64K' }));
    assert.deepEqual((await parsed(sorted, 'tsv', options, [5000])).items, rows.toReversed());
  },
);

tap.test("a dump's nulls and empty strings stay apart in rows that are written anew", async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'k,v\n1,\n2,\\N\n3\n' });
  const results = [
    ['cat --select v,k', 'v,k\n,1\n\\N,2\n\\N,3\n'],
    ['cat --set n=k', 'k,v,n\n1,,1\n2,\\N,2\n3,\\N,3\n'],
    ['join --on k a.csv', 'k,v,v_right\n1,,\n2,\\N,\\N\n3,\\N,\\N\n'],
    ['window --agg row_number', 'k,v,row_number\n1,,1\n2,\\N,2\n3,\\N,3\n'],
  ];
  for (const [args, stdout] of results)
    t.has(await spillway(`${args} --backslash a.csv`, { cwd }), { stdout }, args);
});

property(
  tap,
  "TSV's quotes are judged the same however it is cut",
  { runs: 40, seed: fc.nat() },
  async ({ seed }) => {
    const random = randomSource(seed);
    const line = () =>
      random
        .list(random.pick([2, 2, 2, 1]), () => random.pick(['a', 'b', 'c', 'd', '"e', 'f"', '"g"', '""']))
        .join('\t');
    const text = `x\ty\n${'1\t2\n'.repeat(70)}${random.list(60, line).join('\n')}\n`;
    const options = { delimiter: '\t', header: true };
    const outcome = (sizes) => parsed(text, 'tsv', options, sizes).catch((error) => error.message);
    assert.deepEqual(await outcome([1, 3]), await outcome([65536]));
  },
);

tap.test('a quote in TSV is text unless it quotes well', async (t) => {
  for (const [rows, texts, warnings, options] of [
    ['1\t"a\n2\tb\n3\tc"\n', ['"a', 'b', 'c"'], ['GUESSED_QUOTE 2']],
    ['1\t"a\n2\tb\n3\tc"\n', ['a\n2\tb\n3\tc'], [], { quote: '"' }],
    ['1\t"a\n2\tb"\n', ['a\n2\tb'], ['GUESSED_QUOTE 2']],
    ['1\t"a\nb\nc\nd"\n', ['a\nb\nc\nd'], []],
    ['1\t"a" b\n2\t"c""d"\n', ['"a" b', 'c"d'], []],
    ['1\t"a\n2\t"b\n', ['"a', '"b'], ['GUESSED_QUOTE 2']],
  ]) {
    const result = await parsed(`id\tt\n${rows}`, 'tsv', options);
    t.strictSame(
      [result.items.map((item) => item.t), result.warnings],
      [texts, warnings],
      JSON.stringify(rows),
    );
  }
});

tap.test('what stands around the records is left out', async (t) => {
  const items = [{ a: '1', b: '' }];
  for (const [text, format, options] of [
    ['a,b\r\r\n1,\r\r\n', 'csv'],
    ['\ufeffsep=:\r\na:b\r\n1:', 'csv'],
    ['"\n,,,\na,b\n1,NA\n', 'csv', { skip: 2, nulls: 'NA,-' }],
    [`${'// "x\n\n'.repeat(80)}a,b\n// 2,"\n1,\n//`, 'csv', { comment: '//' }],
    ['# x\r# y\ra,b\r1,\r', 'csv', { comment: '#' }],
    ["a,b\n'1',''\n", 'csv', { quote: "'" }],
    ['a,b\n1,\n\ufeffa,b\r\n', 'csv'],
    ['# x\n{"a":"1","b":""}\n# y\n', 'ndjson', { comment: '#' }],
    [
      '{"x":["]"],"d":{"r":[]}}\n{"d":{"y":"\\"[","r":[{"a":"1","b":""}],"z":[1]}}',
      'json',
      { records: 'd.r' },
    ],
  ])
    t.strictSame((await parsed(text, format, options)).items, items, JSON.stringify(text.slice(-30)));
  t.strictSame((await parsed('x\n#a\nb#\n#\nc', 'lines', { skip: 1, comment: '#' }, [99])).items, [
    'b#',
    'c',
  ]);
  t.equal((await parsed('a,b\na,b\n', 'csv', { keepRepeatedHeader: true })).items.length, 1);
  const titled = 'x\n# y\nk,n\nb,1\n# z\na,2\n';
  t.equal(
    await collectText([titled], sortTextStream({ by: 'k', skip: 1, comment: '#' })),
    'x\n# y\nk,n\na,2\nb,1\n',
  );
});

tap.test('records in a document keep their lines, and the advice names their array', async (t) => {
  const page = '{\n"tags": [],\n"data": {"rows": [\n{"k": 1},\n{"k": "x"}\n]}}\n';
  const sorted = (text, options) => collectText([text], sortTextStream({ by: 'k:num', ...options }));
  await t.rejects(sorted(page, { records: 'data.rows' }), { line: 5, field: 'k', value: 'x' });
  await t.rejects(sorted(page.slice(0, -3), { records: 'data.rows', by: 'k' }), /not closed/);
  await t.rejects(
    sorted(page.replace('"data"', 'data'), { records: 'data.rows' }),
    /invalid JSON.*outside the records/,
  );
  const advice = /^(?!.*invalid).*records: 'tags'.*"tags", "data\.rows"/;
  for (const [text, options] of [
    [page],
    [page, { format: 'json' }],
    [page.replaceAll('\n', '')],
    [page, { records: 'rows' }],
  ])
    await t.rejects(sorted(text, options), { message: advice });
});

tap.test('null words are empty in keys and aggregates, and stay in records', async (t) => {
  const nulls = ['NA', '-999'];
  t.equal(
    await collectText(['n\nNA\n2\n-999\n1\n'], sortTextStream({ by: 'n:num', nulls })),
    'n\n1\n2\nNA\n-999\n',
  );
  const items = [{ k: 'NA', n: 1 }, { n: -999 }, { k: '', n: 'NA' }];
  const expected = [{ k: null, count_n: 1, mean_n: 1 }];
  t.strictSame(await collect(items, groupStream({ by: 'k', agg: 'count:n,mean:n', nulls })), expected);
  const stdin = items.map((item) => JSON.stringify(item)).join('\n');
  t.strictSame(
    [JSON.parse((await spillway('group --by k --agg count:n,mean:n --null NA,-999', { stdin })).stdout)],
    expected,
  );
  t.equal((await spillway('cat --to csv --null NA --null -999', { stdin })).stdout, 'k,n\n,1\n"",\n"",\n');
});

tap.test('parseStream gives types, and does not wait when there is nothing to find out', async (t) => {
  const { items } = await parsed('a,b,c,d\n007,9007199254740993,2026-03-01,1\n,1.5,,\n', 'csv', {
    types: 'c:date,d:text',
  });
  t.strictSame(items, [
    { a: '007', b: 9007199254740993n, c: new Date('2026-03-01'), d: '1' },
    { a: null, b: 1.5, c: null, d: null },
  ]);
  for (const [options, first] of [
    [{ header: true }, { a: '1', b: '2' }],
    [
      { skip: 0, types: 'a:num,b:text' },
      { a: 1, b: '2' },
    ],
    [{ header: false }, ['a', 'b']],
  ]) {
    const input = new PassThrough();
    const rows = input.pipe(parseStream('csv', { delimiter: ',', ...options }))[Symbol.asyncIterator]();
    input.write('a,b\n1,2\n');
    t.strictSame((await rows.next()).value, first);
    await rows.return();
  }
});

tap.test('the types of dates agree with Date', async (t) => {
  const random = randomSource(1);
  const dates = random.list(
    2000,
    () =>
      new Date(random.pick([1, -1]) * random.below(2 ** 26) * random.below(random.pick([2 ** 16, 2 ** 26]))),
  );
  const { items } = await parsed(
    `d\n${dates.map((date) => date.toISOString()).join('\n')}`,
    'csv',
    { types: 'd:date' },
    [65536],
  );
  t.strictSame(
    items.map(({ d }) => d.getTime()),
    dates.map((date) => date.getTime()),
  );
});

tap.test('files with different columns', async (t) => {
  const cwd = folderWith(t, {
    'in/a.csv': 'k,n\r\n"b",1\r\n',
    'in/b.csv': 'N,k\r\n2,"a,"\r\n',
    'in/_SUCCESS': 'x',
    'c.csv': 'm;k\n3;c\n',
    'd.csv': 'k,m\n',
  });
  const result = (args) => spillway(args, { cwd });
  t.has(await result('sort --by k in'), { stdout: 'k,n\r\n"a,",2\r\n"b",1\r\n', stderr: '' });
  t.match(await result('cat in d.csv'), {
    code: 2,
    stderr: /d\.csv: .*in\/a\.csv: it has "m", and lacks "n".*--union/,
  });
  t.has(await result('sort --by m,k --union in c.csv'), { stdout: 'k,n,m\r\nc,,3\r\n"a,",2,\r\nb,1,\r\n' });
  t.has(await result('group --agg sum:m,sum:n --union --to ndjson in c.csv'), {
    stdout: '{"sum_m":3,"sum_n":3}\n',
  });
  t.has(await result('join --on k --how left in d.csv'), { stdout: 'k,n,m\r\n"a,",2,\r\n"b",1,\r\n' });
});

tap.test('warnings come once, and only where they apply', async (t) => {
  const warned = async (args, stdin) =>
    (await spillway(args, { stdin, cwd: folderWith(t, { r: 'k\n1\nx\n' }) })).stderr;
  t.match(
    await warned('sort --by k', 'k,n\na,1\nb,1\rc,2\nd,1,2\n'),
    /^[^\n]*stdin:3: .*more cells.*bare CR.*\n$/,
  );
  t.match(await warned('cat', 'k,n\nk,n\nk,n\n'), /^[^\n]*stdin:2: .*--keep-repeated-header\n$/);
  t.equal(await warned('cat --keep-repeated-header', 'k,n\nk,n\n'), '');
  t.equal(await warned('join --on k - r', 'k\n1\nx\n'), '');
});

tap.test('a person who sorts CSV as lines gets a hint', { skip: notLinux }, async (t) => {
  const cwd = folderWith(t, { 'a.csv': 'k\n' });
  t.match((await shell("script -qec \"'$0' '$BIN' sort a.csv\" /dev/null", { cwd })).stdout, /hint: .*--by/);
  t.equal((await spillway('sort a.csv', { cwd })).stderr, '');
});

tap.test("a flag may be any prefix that fits no other, and in sort GNU's come first", async (t) => {
  const job = 'export default { map: (line, emit) => emit(line) };';
  const cwd = folderWith(t, { in: '10\n9\n9\n', 'job.mjs': job });
  t.equal((await spillway('sort --nu --uni in', { cwd })).stdout, '9\n10\n');
  t.match((await spillway('run job.mjs --to in', { cwd })).stderr, /--to must be/);
  t.match((await spillway('run job.mjs --par 1 in', { cwd })).stderr, /--par could be --.* or --/);
  t.equal((await spillway('group --no-h --a count -t , in', { cwd })).stdout, '3\n');
});

tap.test('an error far down a file has its line', async (t) => {
  const text = `n\n${'1\n'.repeat(400_000)}x\n`;
  await t.rejects(collect([text], sortTextStream({ by: 'n:num' })), { line: 400_002 });
});

tap.test('a file under the wrong name is read as what it is, and a remark is named', async (t) => {
  const cwd = folderWith(t, {
    'commas.tsv': 'a,b\n1,2\n',
    'single.tsv': 'name\nDoe, J\nRoe, K\n',
    'array.ndjson': '[\n {"a": 1,\n  "b": 2}\n]\n',
    'remark.ndjson': '// x\n{"a":1}\n',
  });
  const converted = (name) => spillway(`cat --to ndjson ${name}`, { cwd });
  for (const name of ['commas.tsv', 'array.ndjson'])
    t.equal((await converted(name)).stdout, '{"a":1,"b":2}\n', name);
  t.equal((await converted('single.tsv')).stdout, '{"name":"Doe, J"}\n{"name":"Roe, K"}\n');
  t.match((await converted('remark.ndjson')).stderr, /:1: .*--comment \/\//);
});

tap.test('extra cells are bad input in every command, unless they are empty', async (t) => {
  const cwd = folderWith(t, {
    'bad.csv': 'k,n\nb,1\na,2,3\n',
    'padded.csv': 'k,n\nb,1,,\na,2,""\n',
    'keys.csv': 'k\na\n',
  });
  for (const command of [
    'sort --by k',
    'sort --by k --to ndjson',
    'group --by k',
    'cat --where true',
    'join --on k --how semi - keys.csv <',
    'join --on k --how anti - keys.csv <',
  ]) {
    const result = (file) => shell(`spillway ${command} ${file}`, { cwd });
    t.match(await result('bad.csv'), { code: 2, stderr: /:3: .*more cells/ }, command);
    t.has(await result('padded.csv'), { code: 0, stderr: '' }, command);
  }
});
