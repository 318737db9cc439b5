// What a plan gives its users beside the laws: several steps in one command, its own description, and no needless wait.
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import tap from 'tap';
import { from, groupStream, read, sortStream } from 'spillway';
import { BIN, folderWith, spillway, start } from '../support/command.mjs';

const cwd = folderWith(tap, {
  'sales.csv': 'city,amount,day\nOslo,1.10,2026-03-01\nLima,7,2026-02-01\nOslo,2,2026-01-15\n',
  'cities.ndjson': '{"city":"Oslo","big":true}\n{"city":"Lima","big":false}\n',
  'job.mjs': `export default {
    input: 'lines',
    map: (line, emit) => emit({ n: line === 'none' ? null : Number(line) }),
    output: 'parquet',
  };`,
  'a.txt': 'none\n',
  'b.txt': '1\n',
  'c.txt': '2.5\n',
});
const at = (name) => join(cwd, name);
const output = async (args) => (await spillway(args, { cwd })).stdout;
const typesOf = async (rows) => (await rows.schema()).map(({ name, type }) => `${name}:${type}`).join();

tap.test('then joins steps', async (t) => {
  t.equal(
    await output('group --by city --agg n=count sales.csv then sort --by n:desc --limit 1'),
    'city,n\nOslo,2\n',
  );
  t.equal(
    await output('cat --limit 2 sales.csv then group --agg sum:amount then cat --to ndjson'),
    '{"sum_amount":8.1}\n',
  );
  t.equal(
    await output('cat --limit 1 sales.csv then join --on city cities.ndjson --select city,big'),
    'city,big\nOslo,true\n',
  );
  for (const [args, advice] of [
    ['cat --to json sales.csv then sort --by city', /--to belongs to the last step/],
    ['cat sales.csv then sort --by city --skip 1', /--skip belongs to the step that names the file/],
    ['cat sales.csv then sort --by city sales.csv', /takes the rows of the step before/],
    ['split --by city -o x sales.csv then cat', /must be the last step/],
  ])
    t.match(await spillway(args, { cwd }), { code: 2, stderr: advice }, args);
});

tap.test('explain shows the plan after its rewrites, and writes nothing else', async (t) => {
  const columns = '[city:text, amount:num, day:date]';
  t.equal(
    await output(
      'sort --by amount sales.csv then cat --select city then cat --limit 2 --explain -o never.csv',
    ),
    `read sales.csv as csv  ${columns}\nsort by amount limit 2  ${columns}\nselect city  [city:text]\n`,
  );
  t.notOk(readdirSync(cwd).includes('never.csv'));
  const mapped = from([1]).map(() => t.fail('a callback ran'));
  t.equal(await mapped.take(5).take(3).explain(), 'from objects  [...]\nmap  [...]\nlimit 3  [...]\n');
});

tap.test('schema gives the types as the types option names them', async (t) => {
  const sales = read(at('sales.csv'), { types: ['amount:decimal(9,2)', 'day:date'] });
  t.equal(await typesOf(sales), 'city:text,amount:decimal(9,2),day:date');
  t.equal(
    await typesOf(sales.group({ by: 'day', agg: ['count', 'max:amount'] })),
    'day:date,count:int64,max_amount:decimal(9,2)',
  );
  t.equal(await typesOf(from([{ a: 1n, b: true }, { c: [] }])), 'a:int64,b:bool,c:json');
});

tap.test('CSV that is joined to JSON has its types', async (t) => {
  t.equal(
    await output('join --on city cities.ndjson sales.csv --select city,amount then cat --limit 2'),
    '{"city":"Lima","amount":7}\n{"city":"Oslo","amount":1.10}\n',
  );
});

tap.test("an object's Date keeps its type through every step", async (t) => {
  const items = [1, 2].map((a) => ({ a, d: new Date(a * 1e12) }));
  for (const [name, step] of Object.entries({
    sort: (rows) => rows.sort({ by: 'a' }),
    join: (rows) => rows.join(items, { on: 'a' }).sort({ by: 'a' }),
    'max of a join': (rows) => rows.join(items, { on: 'a' }).group({ agg: { d: 'max:d_right' } }),
    'max of a group': (rows) => rows.group({ by: 'a', agg: { e: 'first:d' } }).group({ agg: { d: 'max:e' } }),
  })) {
    const bytes = await buffer(step(from(items)).select('d').stream({ format: 'parquet' }));
    t.equal(await typesOf(read(bytes)), 'd:timestamp', name);
  }
});

tap.test('an empty result has the header that its steps give it', async (t) => {
  t.equal(await text(from([]).select('a', 'b').stream({ format: 'csv' })), 'a,b\n');
});

tap.test('the helpers take the options of the chain', async (t) => {
  const rows = Readable.from([{ k: 'a' }, { k: 'B' }, { k: 'b' }])
    .compose(groupStream({ by: ({ k }) => k.toLowerCase(), agg: { n: 'count' } }))
    .compose(sortStream({ by: ({ n }) => -n }));
  t.strictSame(await rows.toArray(), [
    { key: 'b', n: 2 },
    { key: 'a', n: 1 },
  ]);
});

tap.test('all Parquet parts of a job have one schema', async (t) => {
  t.has(await spillway('run job.mjs a.txt b.txt c.txt -o parts', { cwd }), { code: 0 });
  const parts = readdirSync(at('parts')).filter((name) => name.endsWith('.parquet'));
  t.strictSame(
    await Promise.all(parts.map((name) => typesOf(read(at(`parts/${name}`))))),
    Array(3).fill('n:float64'),
  );
});

tap.test('cat gives a row of a slow pipe before the next comes', async (t) => {
  for (const [args, input, expected] of [
    ['--format csv', 'a,b\n1,2\n', 'a,b\n1,2\n'],
    ['--format ndjson --set b=a+1', '{"a":1}\n', '{"a":1,"b":2}\n'],
    ['--format ndjson --where a>0', '{"a":1}\n', '{"a":1}\n'],
  ]) {
    const { child, result } = start([process.execPath, BIN, 'cat', ...args.split(' ')], { stdin: null });
    let seen = '';
    child.stdout.on('data', (bytes) => (seen += bytes));
    child.stdin.write(input);
    while (seen.length < expected.length) await once(child.stdout, 'readable');
    child.stdin.end();
    t.has(await result, { code: 0, stdout: expected }, args);
  }
});
