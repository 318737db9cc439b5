import { once } from 'node:events';
import { createReadStream, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable, Transform, Writable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import tap from 'tap';
import {
  desc,
  formatStream,
  from,
  mapStream,
  mergeStream,
  Monitor,
  parseStream,
  read,
  reduceStream,
  schema,
  spillSortStream,
  t as types,
} from 'spillway';
import { folderWith } from '../support/command.mjs';
import { collect } from '../support/streams.mjs';

const file = (name, content, options) => read(Buffer.from(content), { name, ...options });
const csv = (content, options) => file('a.csv', content, options);
const written = (rows, options) => buffer(rows.stream(options)).then(String);

tap.test('records that are only filtered and sorted keep their bytes', async (t) => {
  const steps = (rows) =>
    rows
      .filter(({ n }) => n > 1)
      .sort({ by: desc(({ n }) => n) })
      .filter(async () => true)
      .sort({ by: 'k:nocase' })
      .take(5);
  t.equal(
    await written(steps(csv('\ufeffk;n\r\n"a";2,50\r\nb;1\r\nA;7\r\n'))),
    '\ufeffk;n\r\nA;7\r\n"a";2,50\r\n',
  );
  const [first, second] = ['{ "k": "\\u0062", "n": 2.50 }', '{"n":1e3,"k":"a","id":12345678901234567890}'];
  t.equal(
    await written(steps(file('a.ndjson', `${first}\n${second}`)), { format: 'ndjson' }),
    `${second}\n${first}\n`,
  );
  t.equal(await written(steps(file('a.json', `[${first},${second}]`))), `[${second},${first}]\n`);
  const lines = file('a.txt', '9\r\n\n10\r\nskip\n', { format: 'lines' });
  t.equal(await written(lines.filter((line) => line !== 'skip').sort()), '\n10\r\n9\r\n');
  const reordered = read([Buffer.from('k,n\n"a",2\n'), Buffer.from('n,k\n3,"b,c"\n')]);
  t.equal(await written(steps(reordered)), 'k,n\n"a",2\n"b,c",3\n');
});

tap.test('CSV gives typed objects, and a named type is checked only when its member is read', async (t) => {
  const input = 'zip,n,late,at\n007,1.5,NA,2026-03-01\n100,,3,\n';
  t.strictSame(await csv(input, { types: 'at:date' }).toArray(), [
    { zip: '007', n: 1.5, late: null, at: new Date('2026-03-01') },
    { zip: '100', n: null, late: 3, at: null },
  ]);
  const rows = csv(input);
  t.strictSame(
    await rows
      .sort({ by: 'zip:desc' })
      .map(({ zip }) => zip)
      .toArray(),
    ['100', '007'],
  );
  t.strictSame(await rows.join(csv('zip,x\n007,1\n'), { on: 'zip' }).select('x', 'zip').toArray(), [
    { x: 1, zip: '007' },
  ]);

  const long = `k,n\n${'a,1\n'.repeat(1000)}b,x\n`;
  const types = 'n:num';
  t.equal(
    (
      await csv(long, { types })
        .filter((row) => row.k === 'a' && row.n > 0)
        .toArray()
    ).length,
    1000,
  );
  await t.rejects(
    csv(long, { types })
      .sort({ by: 'k:desc' })
      .map(({ n }) => n)
      .toArray(),
    { line: 1002, field: 'n', value: 'x' },
  );
  for (const step of [
    (all) => all,
    (all) => all.map(({ n }) => n),
    (all) => all.sort({ by: ({ n }) => n }),
    (all) => all.map((row) => row).sort({ by: 'k' }),
  ]) {
    const rejected = [];
    const monitor = new Monitor({
      onReject: ({ record, error }) => rejected.push(`${error.line} ${record}`),
    });
    t.strictSame(
      [(await step(csv(long, { types, monitor })).toArray()).length, rejected],
      [1000, ['1002 b,x\n']],
    );
  }
});

tap.test('sums keep their digits from step to step, and absent members stay absent', async (t) => {
  const sums = csv('k;n\na;9007199254740993,1\na;0,2\n').group({ by: 'k', agg: 'n=sum:n' }).sort({ by: 'n' });
  t.equal(await written(sums), 'k;n\na;9007199254740993,3\n');
  const left = file('a.ndjson', '{"k":1,"u":{"id":"b"},"x":null}\n{"k":2,"u":{"id":"a\\n"}}\n');
  t.strictSame(await left.join(csv('k,n\n1,5\n'), { on: 'k', how: 'left' }).sort({ by: 'u.id' }).toArray(), [
    { k: 2, u: { id: 'a\n' }, n: null },
    { k: 1, u: { id: 'b' }, x: null, n: 5 },
  ]);
});

tap.test('the values of a key function order as their type does', async (t) => {
  const orders = [
    ['10', '9', 'a', ''],
    [-Infinity, 9, 10n, 10.5, NaN],
    [false, true, undefined],
    [new Date(-1e14), new Date(5), new Date(NaN)],
  ];
  for (const values of orders) {
    const numbers = values.map((_, i) => i);
    for (const rows of [from(numbers.toReversed()), file('a.ndjson', numbers.toReversed().join('\n'))]) {
      t.strictSame(await rows.sort({ by: (i) => values[i] }).toArray(), numbers);
      t.strictSame(await rows.sort({ by: desc((i) => values[i]) }).toArray(), [
        ...numbers.slice(0, -1).reverse(),
        numbers.at(-1),
      ]);
    }
  }
  await t.rejects(
    csv('k\na\n')
      .sort({ by: (row) => [row.k] })
      .toArray(),
    /a\.csv:2: key must be a string, a number/,
  );
  await t.rejects(
    from([1])
      .sort({ by: async () => 1 })
      .toArray(),
    /must not be async/,
  );
  const emails = from([{ email: 'A@x' }]).join([{ email: 'a@X' }, { email: 'b' }], {
    on: ({ email }) => email.toLowerCase(),
    how: 'full',
  });
  t.strictSame(await emails.toArray(), [
    { email: 'A@x', email_right: 'a@X' },
    { email: null, email_right: 'b' },
  ]);
});

tap.test('keys are read by the options of the files, or of their step', async (t) => {
  const input = 'at,name\n02.01.2026 23:30,z\n01.02.2026 10:00,ö\n';
  const dates = csv(input, { dateFormat: 'dmy', locale: 'de' });
  for (const rows of [dates, dates.map((row) => row)]) {
    t.strictSame(
      await rows
        .sort({ by: 'at:date', dateFormat: 'mdy' })
        .map(({ name }) => name)
        .toArray(),
      ['ö', 'z'],
    );
    t.strictSame(
      await rows
        .sort({ by: 'name:locale' })
        .sort({ by: () => 0 })
        .map(({ name }) => name)
        .toArray(),
      ['ö', 'z'],
    );
    t.strictSame(
      await rows
        .groups({ by: 'at:month' })
        .map(([key]) => key)
        .toArray(),
      [{ at: '2026-01' }, { at: '2026-02' }],
    );
    t.strictSame(
      await rows
        .group({ by: 'at:day', agg: { n: 'count' } })
        .take(1)
        .toArray(),
      [{ at: '2026-01-02', n: 1 }],
    );
  }
});

tap.test('a class comes back as itself', async (t) => {
  const urls = from(['b://2', 'a://1', 'b://1'].map((href) => new URL(href)));
  const hooks = { encode: (url) => url.href, decode: (href) => new URL(href) };
  t.strictSame(
    await urls
      .sort({ by: ['host', desc((url) => url.protocol)], ...hooks })
      .map((url) => url instanceof URL && url.href)
      .toArray(),
    ['b://1', 'a://1', 'b://2'],
  );
  const hosts = { init: () => '', step: (all, url) => all + url.host };
  t.strictSame(await urls.group({ by: 'protocol', agg: { hosts }, ...hooks }).toArray(), [
    { protocol: 'a:', hosts: '1' },
    { protocol: 'b:', hosts: '21' },
  ]);
  await t.rejects(urls.sort({ by: 'host' }).toArray(), /item 1: row must be plain data.*URL/);
});

tap.test('without keys, all rows are one group, also if there are none', async (t) => {
  const product = { init: () => 1, step: (all, { n }) => all * n };
  t.strictSame(
    await csv('n\n2\n3\n')
      .group({ agg: { product, rows: 'count' } })
      .toArray(),
    [{ product: 6, rows: 2 }],
  );
  t.strictSame(
    await from([])
      .group({ agg: { product, rows: 'count' } })
      .toArray(),
    [{ product: 1, rows: 0 }],
  );
  t.strictSame(await from([]).group().toArray(), [{ count: 0 }]);
});

tap.test("a group's rows last until the next group", async (t) => {
  const groups = from([{ k: 1 }, { k: 2 }]).groups({ by: 'k' });
  const [[key, rows]] = await groups.toArray();
  t.strictSame(key, { k: 1 });
  await t.rejects(from(rows).toArray(), /only until the next group/);
  await t.rejects(
    groups.map(async ([, own]) => [await from(own).toArray(), await from(own).toArray()]).toArray(),
    /only once/,
  );
});

tap.test("a callback's error names its record, and has its stack", async (t) => {
  const cause = {};
  function explode({ k }) {
    if (k === 'b') throw (cause.error = new RangeError('no b'));
    return [];
  }
  const rows = csv('k,n\n"a\na",1\n\nb,2\n');
  const sorted = rows.sort({ by: 'k:desc' });
  for (const chain of [
    rows.filter(explode).sort({ by: 'k' }),
    rows.map(async (row) => explode(row), { concurrency: 2 }),
    rows.sort({ by: (row) => explode(row).length }),
    sorted.flatMap(function* (row) {
      yield explode(row);
    }),
    sorted
      .map((row) => ({ ...row }))
      .sort({ by: 'n' })
      .map(explode),
    rows.group({ by: 'k', agg: { x: { init: () => 0, step: (_, row) => explode(row) } } }),
    rows.join(csv('n,m\n2,2\n'), { on: 'n' }).filter(explode),
  ]) {
    const error = await written(chain).catch((thrown) => thrown);
    t.match(error, {
      code: 'ERR_SPILLWAY_CALLBACK',
      file: 'a.csv',
      line: 5,
      message: /^a\.csv:5: .* failed: no b$/,
      stack: /^.*\n +at explode /,
    });
    t.equal(error.cause, cause.error);
  }
  await t.rejects(
    from([{}, { k: 'b' }])
      .map(explode)
      .toArray(),
    { message: /^item 2: map failed/ },
  );
  await t.rejects(
    sorted.group({ agg: 'sum:k' }).toArray(),
    { line: 5, field: 'k' },
    'as has a bad value after a sort',
  );
});

tap.test('take reads and calls no more than it needs', async (t) => {
  let calls = 0;
  const bad = file('a.ndjson', '1\n2\n3\n4\nnot JSON\n');
  t.equal(await written(bad.filter((n) => (calls++, n !== 2)).take(2)), '1\n3\n');
  t.equal(calls, 3);
  t.strictSame(await bad.take(4).toArray(), [1, 2, 3, 4]);
  async function* stalls() {
    yield* [1, 2];
    await new Promise(() => {});
  }
  t.strictSame(
    await from(stalls())
      .map(async (n) => n, { concurrency: 4 })
      .take(2)
      .toArray(),
    [1, 2],
  );
});

tap.test('a slow reader holds the source back, and leaving ends it', async (t) => {
  for (const start of [
    (rows) => rows[Symbol.asyncIterator](),
    (rows) => rows.stream()[Symbol.asyncIterator](),
  ]) {
    for (const open of [
      (lines) => from(lines).map(JSON.parse),
      (lines) => read(lines, { format: 'ndjson' }),
    ]) {
      const source = { given: 0, isOpen: true };
      async function* endless() {
        try {
          for (;;) yield (source.given++, `"${'x'.repeat(1000)}"\n`);
        } finally {
          source.isOpen = false;
        }
      }
      const reader = start(open(endless()).filter(() => true));
      await reader.next();
      await setTimeout(50);
      t.ok(source.given < 500, `${source.given} rows were read`);
      await reader.return();
      await setTimeout(5);
      t.equal(source.isOpen, false);
    }
  }
});

tap.test('rows from a slow source are written as they come', async (t) => {
  const [input, output] = [new PassThrough({ objectMode: true }), new PassThrough()];
  const done = from(input).write(output);
  input.write({ n: 1 });
  t.equal(`${(await output[Symbol.asyncIterator]().next()).value}`, '{"n":1}\n');
  input.end();
  t.match(await done, { records: 1 });
});

tap.test('outputs', async (t) => {
  const folder = folderWith(t, {
    'in/a.csv': 'k;n\nb;1,5\n',
    'in/b.csv': 'k;n\nk;n\na;2\n',
    'old.csv': 'old',
  });
  const rows = read(join(folder, 'in'), { monitor: new Monitor() });
  t.match(await rows.sort({ by: 'k' }).sort({ by: 'n:num:desc' }).write(join(folder, 'out.ndjson.gz')), {
    records: 2,
  });
  t.equal(
    `${gunzipSync(readFileSync(join(folder, 'out.ndjson.gz')))}`,
    '{"k":"a","n":2}\n{"k":"b","n":1.5}\n',
  );
  await t.rejects(rows.map(({ k }) => k.x.y).write(join(folder, 'old.csv')), /map failed/);
  t.strictSame([readFileSync(join(folder, 'old.csv'), 'utf8'), readdirSync(folder).length], ['old', 3]);

  t.equal(
    await written(rows.map(({ n }) => ({ half: n / 2 }))),
    'half\n0,75\n1\n',
    "objects get the input's dialect",
  );
  const mixed = from([{ a: '=1' }, { b: [1], a: new Date(0) }]);
  t.equal(
    await written(mixed, { format: 'csv', escapeFormulas: true }),
    "a,b\n'=1,\n1970-01-01T00:00:00.000Z,[1]\n",
  );
  t.equal(await written(rows.map(({ k }) => k)), 'b\na\n');
  t.equal(await written(rows.map(Object.values), { format: 'tsv' }), 'b\t1,5\na\t2\n');
  t.equal(await written(from([]), { format: 'json' }), '[]\n');
  await t.rejects(written(rows.map(() => ({ f() {} }))), /a\.csv:2: row\.f must be a JSON value/);

  const web = new TransformStream();
  const [copied] = await Promise.all([
    text(web.readable),
    read(new Blob(['k\na\n']).stream()).write(web.writable),
  ]);
  t.equal(copied, 'k\na\n');
  const full = new Writable({ write: (_bytes, _encoding, done) => done(new Error('full')) });
  await t.rejects(rows.write(full), /full/);
  await t.rejects(read(createReadStream(join(folder, 'none'))).toArray(), { code: 'ENOENT' });
});

tap.test('a short stream is left to end, so that its pipeline succeeds', async (t) => {
  async function* late() {
    yield '{"n":1}\n{"n":2}\n';
    await setTimeout(30);
    yield '{"n":3}';
  }
  for (const first of [(rows) => rows.take(1), (rows) => rows.filter(() => true).take(1)])
    t.strictSame(
      await pipeline(late, new PassThrough(), (bytes) => first(read(bytes, { format: 'ndjson' })).toArray()),
      [{ n: 1 }],
    );
});

tap.test('chains and pipelines', async (t) => {
  const counts = schema({ key: types.text, value: types.any() });
  const words = csv('k\nb\na\nb\n').through(
    mapStream(counts, ({ k }, emit) => emit(k, 1)),
    spillSortStream(),
    mergeStream(),
    reduceStream(counts, { init: () => 0, step: (a, b) => a + b, finish: (n, k) => ({ k, n }) }),
  );
  t.equal((await collect(words.sort({ by: 'n:desc' }), formatStream('csv'))).join(''), 'k,n\nb,2\na,1\n');
  await t.rejects(words.toArray(), /can be used only once/);
  t.strictSame(
    await pipeline(Readable.from(['k\nb\na\n']), parseStream('csv'), (items) =>
      from(items).sort({ by: 'k' }).toArray(),
    ),
    [{ k: 'a' }, { k: 'b' }],
  );
  const single = from([1].values());
  await single.toArray();
  await t.rejects(single.toArray(), /only once/);
  await t.rejects(
    collect(
      [{ k: 'a' }, { k: 7 }],
      mapStream(counts, ({ k }, emit) => emit(k, 1)),
    ),
    /key must be .*emitted for item 2, \{ k: 7 \}/,
  );
});

tap.test('the sorts of a chain share its budget', async (t) => {
  const rows = read(Buffer.from(`k\n${'x'.repeat(99).concat('\n').repeat(4000)}`), { memory: '4M' });
  const spills = async (chain) => (await chain.write(new PassThrough().resume())).spills;
  t.equal(await spills(rows.sort({ by: 'k' })), 0);
  t.ok((await spills(Array.from({ length: 6 }).reduce((chain) => chain.sort({ by: 'k' }), rows))) > 0);
});

tap.test('mistakes are thrown at the call', async (t) => {
  const rows = from([]);
  for (const [mistake, words] of [
    [() => read('a.csv', { null: 'NA' }), /read has no option "null"; did you mean nulls/],
    [() => from([], { memmory: 1 }), /did you mean memory/],
    [() => rows.map(Number, { concurency: 2 }), /did you mean concurrency/],
    [() => rows.group({ aggs: 'count' }), /did you mean agg/],
    [() => rows.groups({ by: 'k', orderby: 'n' }), /did you mean orderBy/],
    [() => rows.join([], { on: 'k', type: 'left' }), /no option "type"; check its spelling/],
    [() => rows.stream({ to: 'csv' }), /no option "to"/],
    [() => rows.sort('k'), /takes an object of options, as in \{ by/],
    [() => rows.sort({ by: (a, b) => a - b }), /not a comparator/],
    [() => rows.sort({ by: [7] }), /by takes names, functions/],
    [() => rows.sort({ by: 'k', per: 'n' }), /needs the limit option/],
    [() => rows.group({ agg: { n: { step() {} } } }), /init, step, finish/],
    [() => rows.group({ by: 'k', agg: { k: 'count' } }), /two columns would be named "k"/],
    [() => read([{ k: 1 }]), /for objects, use from/],
    [() => from('a.csv'), /for a file, use read/],
    [() => desc('k'), /"k:desc"/],
    [() => rows.take(-1), /whole number/],
  ])
    t.throws(mistake, { code: 'ERR_SPILLWAY_OPTION', message: words });
});

tap.test('after a join, each column is read as its own file spells it', async (t) => {
  const left = csv('k;a;at\n1;1.250;02.01.2026\n', { decimal: 'comma', dateFormat: 'dmy' });
  const right = csv('k,b,on\n1,1.250,02/01/2026\n', { dateFormat: 'mdy', types: 'b:num' });
  for (const rows of [left.join(right, { on: 'k' }), right.join(left, { on: 'k' }).sort({ by: 'k' })]) {
    t.strictSame(
      await rows.group({ by: 'on:day', agg: 'c=median:b,a=sum:a,d=sum:b,e=median:a,b=max:b' }).toArray(),
      [{ on: '2026-02-01', c: 1.25, a: 1250, d: 1.25, e: 1250, b: 1.25 }],
    );
    t.equal(await written(rows.select('b').take(1), { format: 'ndjson' }), '{"b":1.250}\n');
    await t.rejects(rows.sort({ by: 'at:date,on:date' }).toArray(), /different formats or zones/);
  }
  const keys = file('a.ndjson', '{"k":1}\n').join(csv('k,n\n2,3\n'), { on: 'k', how: 'right' });
  t.strictSame(await keys.toArray(), [{ k: 2, n: 3 }]);
});

tap.test('a bad row is set aside alone, and counts in no group', async (t) => {
  const monitor = new Monitor({ onReject() {} });
  const rows = csv('k,a\n1,x\n1,1\n1,2\n2,x\n3,5\n', { types: 'a:num', monitor });
  const count = { init: () => 0, step: (all) => all + 1 };
  const expected = [
    { k: 1, sum: 3, count: 2 },
    { k: 3, sum: 5, count: 1 },
  ];
  t.strictSame(await rows.group({ by: 'k', agg: { sum: 'sum:a', count } }).toArray(), expected);
  const summed = rows.groups({ by: 'k' }).map(async ([key, own]) => {
    const values = await from(own)
      .map(({ a }) => a)
      .toArray();
    return { ...key, sum: values.reduce((a, b) => a + b), count: values.length };
  });
  t.strictSame(await summed.toArray(), expected);
  t.equal(
    await written(rows.map((row) => ({ row })).take(2), { format: 'ndjson' }),
    '{"row":{"k":1,"a":1}}\n',
  );
  t.equal(monitor.counters.rejected, 5);
  await t.rejects(
    from([{ a: 'x' }], { monitor })
      .group({ agg: { sum: 'sum:a', count } })
      .toArray(),
    /item 1: .*is not a number; [^,]*, give nulls: 'x'$/,
  );

  function* reused(row = {}) {
    for (row.a = 0; row.a < 3; row.a++) yield row;
  }
  t.strictSame(
    await from(reused())
      .group({ agg: { sum: 'sum:a', count } })
      .toArray(),
    [{ sum: 3, count: 3 }],
  );
});

tap.test('what would be written wrongly is an error, and a doubt is a warning', async (t) => {
  await t.rejects(written(from([{ k: 1 }]).groups({ by: 'k' })), /GroupRows/);
  await t.rejects(written(from([{ k: 1 }]).map(() => {})), /item 1: a row is undefined/);
  await t.rejects(
    from([{ k: 1 }])
      .select('kk')
      .toArray(),
    /no item has the member "kk"/,
  );
  t.strictSame(
    await from([{ a: 1 }, { b: 1 }])
      .take(1)
      .select('b')
      .toArray(),
    [{ b: null }],
  );
  t.strictSame(await csv('Amount \n1\n').select('amount').toArray(), [{ amount: 1 }]);
  const [[warning]] = await Promise.all([once(process, 'warning'), csv('n\n1\n#REF!\n').toArray()]);
  t.match(warning, { code: 'SPILLWAY_SHEET_ERROR', message: /a\.csv:3: #REF!/ });
});

tap.test('a Transform may end early, and an abort does not wait for a sink to end', async (t) => {
  const first = new Transform({
    objectMode: true,
    transform(row, _, done) {
      this.push(row === 1 ? row : null);
      if (row === 1) done();
    },
  });
  t.strictSame(await from([1, 2, 3]).through(first).toArray(), [1]);
  const controller = new AbortController();
  const sink = new Writable({ write: (_bytes, _encoding, done) => done(), final: () => controller.abort() });
  await t.rejects(from([1], { signal: controller.signal }).write(sink), { name: 'AbortError' });
});
