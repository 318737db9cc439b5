// Calls that look right and are not.
import tap from 'tap';
import * as spillway from 'spillway';
import { collect, collectText } from '../support/streams.mjs';

const { formatStream, groupStream, joinStream, Monitor, parseStream, sortStream, t } = spillway;

const pairs = spillway.schema({ key: t.text });
const job = { map() {} };
const discard = () => formatStream('lines').resume();

const CALLS = [
  ['concurency', 'concurrency', (options) => spillway.mapStream(pairs, () => {}, options)],
  ['partition', 'partitions', spillway.partitionStream],
  ['ranges', 'range', (more) => spillway.partitionStream({ partitioner: { range: [], ...more } })],
  ['combiner', 'combine', spillway.spillSortStream],
  ['fanin', 'fanIn', spillway.mergeStream],
  ['per_partition', 'perPartition', (options) => spillway.reduceStream(pairs, function* () {}, options)],
  ['headers', 'header', (options) => parseStream('csv', options)],
  ['colums', 'columns', (options) => formatStream('csv', options)],
  ['uniq', 'unique', sortStream],
  ['reversed', 'reverse', (options) => spillway.mergeSorted([], options)],
  ['aggs', 'agg', groupStream],
  ['tempDir', 'tmpDir', (options) => joinStream([], { on: 'k', ...options })],
  ['key', 'keys', spillway.sortTextStream],
  ['limits', 'limit', (options) => spillway.mergeSortedText([], options)],
  ['groupby', 'groupBy', (options) => spillway.schema({ key: t.text, ...options })],
  ['onRejected', 'onReject', (options) => new Monitor(options)],
  ['delimeter', 'delimiter', (inputOptions) => spillway.defineJob({ ...job, inputOptions })],
  ['escapeFormula', 'escapeFormulas', (outputOptions) => spillway.defineJob({ ...job, outputOptions })],
  ['overWrite', 'overwrite', (options) => spillway.runJob(job, { input: [], output: discard(), ...options })],
];

tap.test('an unknown option is an error, which suggests a name only if it is near', async (test) => {
  for (const [wrong, right, call] of CALLS) {
    await call({ [wrong]: undefined });
    const code = 'ERR_SPILLWAY_OPTION';
    await test.rejects(async () => call({ [wrong]: 1 }), {
      code,
      message: `"${wrong}"; did you mean ${right}?`,
    });
    await test.rejects(async () => call({ xyzzy: 1 }), { code, message: '"xyzzy"; check its spelling' });
  }
  test.throws(() => spillway.defineJob({ ...job, reducer() {} }), /no member "reducer"/);
});

tap.test(
  'an object whose data a copy would lose is an error that names its class and field',
  async (test) => {
    const url = new URL('http://a/b');
    const hidden = new (class Secret {
      #value = 1;
      get value() {
        return this.#value;
      }
    })();
    await test.rejects(
      collect([{ id: 1, at: { url } }], sortStream({ by: 'id' })),
      /item 1: row\.at\.url .*URL/,
    );
    await test.rejects(collect([{ id: 1, hidden }], joinStream([], { on: 'id' })), /hidden .*Secret/);
    for (const format of ['ndjson', 'csv'])
      await test.rejects(collect([{ hidden }], formatStream(format)), /hidden .*Secret/, format);
    const empty = [{ id: 1, a: {}, b: [], c: new Map() }];
    test.strictSame(await collect(empty, sortStream({ by: 'id' })), empty);
  },
);

tap.test('JSON is written as JSON.stringify would, also beside a null', async (test) => {
  const item = { a: Object('hi'), b: Object(3), c: null, d: Object(false), e: new URL('http://a/'), f: {} };
  test.equal(await collectText([item], formatStream('ndjson')), `${JSON.stringify(item)}\n`);
});

tap.test('bytes in place of records name the missing stage', async (test) => {
  const bytes = [Buffer.from('k\na\n')];
  for (const [input, stage] of [
    [bytes, groupStream({ agg: 'count' })],
    [bytes, sortStream({ by: 'k' })],
    [bytes, joinStream([], { on: 'k' })],
    [[{ k: 1 }], joinStream(bytes, { on: 'k' })],
  ])
    await test.rejects(collect(input, stage), { code: 'ERR_SPILLWAY_USAGE', message: /parseStream/ });
  test.strictSame(await collect(bytes, sortStream({ compare: Buffer.compare })), bytes);
});

tap.test('a rejection can be copied, and keeps its error after the run', async (test) => {
  const rejections = [];
  const monitor = new Monitor({ onReject: (rejection) => rejections.push(rejection) });
  await collect(
    [`n\n${'x\n1\n'.repeat(3000)}"y"\n`],
    spillway.sortTextStream({ by: 'n:num', memory: '64K', monitor }),
  );
  await collect(['n\n'.repeat(9000)], spillway.sortTextStream());
  const { record, error } = { ...rejections.at(-1) };
  test.match([rejections.length, `${record}`, error], [3001, '"y"\n', { line: 6002, message: /holds "y"/ }]);
});
