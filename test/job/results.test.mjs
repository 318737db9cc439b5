import assert from 'node:assert/strict';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import tap from 'tap';
import { defineJob, Monitor, runJob, schema, t as types } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { compareText, groupsOf } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { example, filesIn, jobFile, outputOf, streamOf, textIn, traceInput } from './support.mjs';

const byName = (a, b) => compareText(a.name, b.name);
const parsed = (text) => text.split('\n').slice(0, -1).map(JSON.parse);

function traceInMemory(files, combines) {
  const rows = files.flatMap(({ path, rows }) =>
    rows.map((row) => ({ ...row, value: `${path}:${row.line}:${row.note}` })),
  );
  return groupsOf(rows, byName).map((group) => ({
    name: group[0].name,
    seen: groupsOf(group, (a, b) => b.rank - a.rank).flatMap((equals) => {
      const values = equals.map(({ value }) => value);
      return (combines ? [values.join('|')] : values).map((value) => [equals[0].rank, value]);
    }),
  }));
}

property(
  tap,
  'a job equals its in-memory version, at every budget and thread count',
  {
    runs: 7,
    seed: fc.nat(),
    counts: fc.array(fc.constantFrom(0, 1, 300, 2500), { minLength: 1, maxLength: 3 }),
    combines: fc.boolean(),
    partitions: fc.constantFrom(1, 3, 20),
    totalOrder: fc.boolean(),
    splitSize: fc.constantFrom('8K', '40K', '16M'),
    resources: fc.record({
      memory: fc.constantFrom('64K', '8M'),
      parallel: fc.constantFrom(2, 3),
      compress: fc.boolean(),
    }),
  },
  async ({ seed, counts, combines, resources, ...options }) => {
    const random = randomSource(seed);
    const inputs = counts.map((count, i) => ({
      ...traceInput(random, count),
      name: `in/${i}.csv${i === 1 ? '.gz' : ''}`,
    }));
    const folder = folderWith(
      tap,
      Object.fromEntries(inputs.map(({ name, csv }) => [name, name.endsWith('gz') ? gzipSync(csv) : csv])),
    );
    const expected = traceInMemory(
      inputs.map(({ name, rows }) => ({ path: join(folder, name), rows })),
      combines,
    );
    const job = jobFile(combines ? 'trace-combined' : 'trace');
    const common = { ...options, input: join(folder, 'in') };

    const counters = await runJob(job, { ...common, output: join(folder, 'one') });
    const groups = parsed(textIn(join(folder, 'one')));
    assert.deepEqual(groups.map(({ name, seen }) => ({ name, seen })).sort(byName), expected);
    const inOrder = options.totalOrder ? byName : (a, b) => a.partition - b.partition || byName(a, b);
    assert.deepEqual(groups, groups.toSorted(inOrder));
    assert.equal(Object.keys(filesIn(join(folder, 'one'))).length, options.partitions + 1);
    assert.equal(counters.custom.names ?? 0, expected.length);

    assert.equal(await outputOf(job, { ...common, memory: '64K' }), textIn(join(folder, 'one')));
    const threaded = await runJob(job, { ...common, ...resources, output: join(folder, 'many') });
    assert.deepEqual(filesIn(join(folder, 'many')), filesIn(join(folder, 'one')));
    for (const name of ['bytesRead', 'mapIn', 'mapOut', 'reduceIn', 'reduceOut', 'groups', 'custom'])
      assert.deepEqual(threaded[name], counters[name], name);
  },
);

const numbered = (count, make) => Array.from({ length: count }, (_, i) => `${make(i)}\n`).join('');

tap.test('a total order is balanced, even for sorted input that can be read only once', async (t) => {
  const output = join(folderWith(t), 'out');
  const input = streamOf(numbered(60000, (i) => 100000 + i));
  await runJob(example('word-count'), { input, output, partitions: 6, totalOrder: true });
  const sizes = Object.values(filesIn(output))
    .slice(1)
    .map((part) => part.split('\n').length - 1);
  t.ok(
    sizes.every((size) => Math.abs(size - 10000) < 1000),
    sizes.join(),
  );
  t.ok(textIn(output) === numbered(60000, (i) => `${100000 + i}\t1`));
});

tap.test('workers write a stream in order, and read one', async (t) => {
  const text = numbered(20000, (i) => `word${i % 5000} ${i}`);
  const input = join(folderWith(t, { 'in.txt': text }), 'in.txt');
  const threads = { parallel: 3, splitSize: '20K', memory: '64K' };
  const expected = text
    .split('\n')
    .flatMap((line, i) => (line.includes('7') ? `${input}:${i + 1}:${line}\n` : []));
  t.ok(
    (await outputOf(example('grep'), { input, params: { pattern: '7' }, ...threads })) === expected.join(''),
  );
  const counts = await outputOf(example('word-count'), { input, partitions: 9 });
  t.ok(
    (await outputOf(example('word-count'), { input: streamOf(text), partitions: 9, ...threads })) === counts,
  );
});

tap.test('CSV has a header in each part, but only one in a stream', async (t) => {
  const clicks = [
    ['bob', 5000, '/c'],
    ['ann', 30, '/b'],
    ['bob', 10, '/'],
    ['ann', 20, '/a,b'],
  ];
  const folder = folderWith(t, {
    in: numbered(4, (i) =>
      JSON.stringify({ user: clicks[i][0], ts: clicks[i][1] * 1000, path: clicks[i][2] }),
    ),
  });
  const options = { input: join(folder, 'in'), partitions: 2, totalOrder: true };
  const at = (ts) => new Date(ts * 1000).toISOString();
  const header = 'user,start,end,clicks,landing\n';
  const ann = `ann,${at(20)},${at(30)},2,"/a,b"\n`;
  const bob = `bob,${at(10)},${at(10)},1,/\nbob,${at(5000)},${at(5000)},1,/c\n`;
  t.equal(await outputOf(example('sessions'), { ...options, parallel: 2 }), header + ann + bob);
  await runJob(example('sessions'), { ...options, output: join(folder, 'out') });
  t.strictSame(filesIn(join(folder, 'out')), {
    _SUCCESS: '',
    'part-r-00000': header + ann,
    'part-r-00001': header + bob,
  });
});

tap.test('a map-only job writes a part for each split, and its folder is input for the next', async (t) => {
  const folder = folderWith(t, {
    'in/b': '3\n',
    'in/a/x': '1\n2\n',
    'in/_log': 'no\n',
    'in/.hidden': 'no\n',
  });
  const row = {};
  const map = (line, emit) => [0, 1].forEach((copy) => emit(Object.assign(row, { line, copy })));
  await runJob({ map, output: 'ndjson' }, { input: join(folder, 'in'), output: join(folder, 'out') });
  t.strictSame(Object.keys(filesIn(join(folder, 'out'))), ['_SUCCESS', 'part-m-00000', 'part-m-00001']);
  const next = { input: 'ndjson', map: async ({ line, copy }, emit) => emit(line, copy) };
  t.equal(await outputOf(next, { input: join(folder, 'out') }), '1\t0\n1\t1\n2\t0\n2\t1\n3\t0\n3\t1\n');
});

tap.test('setup and cleanup surround each task, and may emit', async (t) => {
  let lines;
  const job = defineJob({
    schema: schema({ key: types.text, value: types.int32 }),
    async setup({ phase, partition, emit }) {
      lines = 0;
      if (phase === 'reduce') emit(`begin ${partition}`);
    },
    map: () => void lines++,
    partitioner: () => 1,
    reduce: { init: () => [], step: (all, n) => [...all, n], finish: (all, key) => `${key} ${all}` },
    cleanup: ({ phase, file, params, emit }) => (phase === 'map' ? emit(file, lines) : emit(params.last)),
  });
  const monitor = new Monitor();
  const input = [streamOf('a\nb\n'), streamOf(), streamOf('c\n')];
  t.equal(
    await outputOf(job, { input, partitions: 2, params: { last: 'end' }, monitor }),
    'begin 0\nend\nbegin 1\ninput 2,0,1\nend\n',
  );
  t.has(monitor.counters, { mapIn: 3, mapOut: 3, reduceOut: 5 });
});

tap.test('a key class orders and partitions on workers as it does here', async (t) => {
  const source = `import { schema, t } from 'spillway';
    class Down {
      constructor(n) { this.n = n; }
      write(out) { out.writeInt(this.n); }
      readFields(input) { this.n = input.readInt(); }
      compareTo(other) { return other.n - this.n; }
    }
    export default {
      schema: schema({ key: t.writable(Down) }),
      map: (line, emit) => emit(new Down(Number(line))),
      *reduce({ n }) { yield n; },
    };`;
  const folder = folderWith(t, { 'job.mjs': source, in: numbered(3000, (i) => (i * 7) % 1000) });
  const [job, options] = [
    join(folder, 'job.mjs'),
    { input: join(folder, 'in'), partitions: 4, splitSize: '2K' },
  ];
  t.equal(
    await outputOf(job, { ...options, totalOrder: true, parallel: 2 }),
    numbered(1000, (i) => 999 - i),
  );
  await t.rejects(outputOf(job, options), { code: 'ERR_SPILLWAY_OPTION', message: /hashCode/ });
});

tap.test('rejected records, warnings and progress reach the monitor in order', async (t) => {
  const csv = `A title\n\nname,rank,note\n${numbered(3000, (i) => (i % 500 ? `61,1,${i}` : `61,1,${i},extra`))}`;
  const input = join(folderWith(t, { 'in.csv': csv }), 'in.csv');
  for (const parallel of [1, 2]) {
    const [rejected, warnings, ends] = [[], [], {}];
    const monitor = new Monitor({
      onReject: ({ record, error }) => rejected.push(`${error.line} ${record}`),
      onWarning: ({ code }) => warnings.push(code),
      onProgress: ({ phase, done }) => (ends[phase] = done),
    });
    await outputOf(jobFile('trace'), { input, splitSize: '3K', parallel, monitor });
    t.equal(
      rejected.join(''),
      numbered(6, (i) => `${4 + 500 * i} 61,1,${500 * i},extra`),
    );
    t.strictSame([warnings, Object.keys(ends)], [['TITLE_ROWS'], ['sort', 'output']]);
    t.has(monitor.counters, { rejected: 6, mapIn: 2994, bytesRead: csv.length });
    t.ok(ends.sort > 0.99 * csv.length && ends.output > 0);
  }
});

tap.test('a job or an option that cannot work is refused before anything is read', async (t) => {
  const map = () => {};
  const keyed = { map, schema: schema({ key: types.text }), *reduce() {} };
  const refusals = [
    [{ map, reducer: map }, {}, /no member "reducer"/],
    [{ map, reduce: map }, {}, /needs a schema/],
    [{ map, combine: map }, {}, /add reduce, or remove combine/],
    [{ map, input: 'xml' }, {}, /format must be one of/],
    [{ map }, { partitions: 2 }, /without reduce has no partitions/],
    [{ ...keyed, partitioner: map }, { partitions: 2, totalOrder: true }, /chooses the partitions itself/],
    [keyed, { params: { n: 1 } }, /params\.n must be a string/],
    [keyed, { input: 7 }, /an input must be a path or a stream/],
    [keyed, { master: 'local' }, /add engine: 'spark'/],
  ];
  for (const [job, options, message] of refusals)
    await t.rejects(outputOf(job, options), { code: 'ERR_SPILLWAY_OPTION', message });
});
