// The generated codecs against JSON.parse and JSON.stringify.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { formatStream, parseStream, read, sortStream } from 'spillway';
import tap from 'tap';
import { ROOT, run } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect, collectText, inChunks } from '../support/streams.mjs';

const NAMES = [
  ...['a', 'b', 'c', 'id', '', ' ', 'é', '北京', '😀', '0', '10', '1x', 'a.b', 'constructor', 'toString'],
  ...['__proto__', '"', '\\', '\n', '\u2028', '\ud800', '`${x}`', '*/', '"]);throw 1//', 'n'.repeat(300)],
];
const PIECES = [
  ...['a', 'word ', 'é', '北', '😀', '\ud83d', '\ude00', '"', '\\', '/', '\n', '\t', '\0', '\x1f', '\x7f'],
  ...[
    '\u0080',
    '\u07ff',
    '\u0800',
    '\ud7ff',
    '\ue000',
    '\ufffd',
    '\uffff',
    '\u2028',
    'long enough to be cut',
  ],
];
const NUMBERS = [
  ...['0', '-0', '-0.0', '0.0', '1.10', '1e3', '1E+2', '1e-7', '0.000001', '0.0000001', '-0.000001', '0.1'],
  ...['5e-324', '1.7976931348623157e308', '1e21', '999999999999999', '9007199254740991', '-9007199254740991'],
  ...['2147483647', '2147483648', '-2147483649', '999999999.999999', '1000000000.5', '0.30000000000000004'],
  ...['123456.7890123', '4.35', '1e-400'],
];

function numberText({ below, pick }) {
  const bits = new DataView(new ArrayBuffer(8));
  for (const at of [0, 4]) bits.setUint32(at, below(2 ** 32));
  const any = bits.getFloat64(0);
  return pick([
    pick(NUMBERS),
    String(below(1000) - 500),
    String(((below(2) ? 1 : -1) * below(10 ** (1 + below(9)))) / 10 ** below(10)),
    String(below(1e9) * 1e6 + below(1e6)),
    Number.isFinite(any) ? any.toExponential() : '1',
  ]);
}

function stringText({ below }, string) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return below(8) ? JSON.stringify(string) : `"${string.replace(/[^]/g, escaped)}"`;
}

function valueText(random, depth) {
  const { below, pick, list, text } = random;
  const kind = below(depth < 2 ? 12 : 10);
  if (kind < 4) return stringText(random, text(pick([2, 8, 100]), below(2) ? PIECES : PIECES.slice(0, 2)));
  if (kind < 8) return numberText(random);
  if (kind < 10) return pick(['null', 'true', 'false']);
  if (kind === 10) return `[${list(below(4), () => valueText(random, depth + 1))}]`;
  return objectText(
    random,
    list(below(4), () => pick(NAMES)),
    depth + 1,
  );
}

function objectText(random, names, depth) {
  const space = () => (random.below(10) ? '' : random.pick([' ', '\t', '  ']));
  const member = (name) =>
    `${space()}${stringText(random, name)}${space()}:${space()}${valueText(random, depth)}${space()}`;
  return `{${names.map(member)}${space()}}`;
}

/** Layouts come in runs, and each may have a name twice. */
function linesOf(seed, count) {
  const random = randomSource(seed);
  const { below, pick, list } = random;
  const layouts = list(1 + below(5), () => list(below(7), () => pick(below(3) ? NAMES.slice(0, 4) : NAMES)));
  let names = layouts[0];
  return list(count, () => objectText(random, (names = below(5) ? names : pick(layouts)), 0));
}

const ndjsonOf = (lines) => lines.map((line) => `${line}\n`).join('');
const printed = (values) => ndjsonOf(values.map((value) => JSON.stringify(value)));

/** Also in the order of their members. */
function assertSame(found, expected) {
  assert.deepEqual(found, expected);
  assert.equal(printed(found), printed(expected));
}

const cases = { runs: 30, seed: fc.integer(), count: fc.integer({ min: 1, max: 400 }) };

await property(tap, 'records are what JSON.parse gives', { ...cases, threaded: 5 }, async (given) => {
  const { seed, count, parallel } = given;
  const lines = linesOf(seed, count);
  const expected = lines.map((line) => JSON.parse(line));
  assertSame(await collect(inChunks(ndjsonOf(lines), [5000]), parseStream('ndjson')), expected);
  const array = Buffer.from(`[${lines.join(',\n')}]`);
  const iterated = [];
  for await (const row of read(array, { format: 'json', parallel })) iterated.push(row);
  assertSame(iterated, expected);
});

await property(tap, 'objects are written as JSON.stringify writes them', cases, async ({ seed, count }) => {
  const objects = linesOf(seed, count).map((line) => JSON.parse(line));
  objects.push({ a: undefined, b: () => 1, c: new Date(0), d: { toJSON: (name) => name }, e: Object(1) });
  objects.push({ toJSON: () => [1] }, { toJSON: 5 }, Object.create(null));
  assert.equal(await collectText(objects, formatStream('ndjson')), printed(objects));
});

await property(tap, 'objects come out of a sort as they went in', cases, async ({ seed, count }) => {
  const objects = linesOf(seed, count).map((line) => JSON.parse(line));
  assertSame(await collect(objects, sortStream({ by: () => 0, memory: '64K' })), objects);
});

await property(tap, 'a map keeps the values and the text of unchanged members', cases, async (given) => {
  const lines = linesOf(given.seed, given.count);
  const rows = read(Buffer.from(ndjsonOf(lines)), { format: 'ndjson' });
  const text = await collectText(rows.map((row) => ({ ...row, added: 0.1 + 0.2 })).stream());
  const written = text.split('\n').slice(0, -1);
  assert.deepEqual(
    written.map((line) => JSON.parse(line)),
    lines.map((line) => ({ ...JSON.parse(line), added: 0.1 + 0.2 })),
  );
});

tap.test('only a member that is unchanged keeps its digits', async (t) => {
  const rows = read(Buffer.from('{"a":1.10,"b":1.10,"c":1.0,"c":1,"d":"\\u00e9"}\n'.repeat(5)), {
    format: 'ndjson',
  });
  t.equal(
    await collectText(rows.map((row) => ({ ...row, b: row.b * 2 })).stream()),
    '{"a":1.10,"b":2.2,"c":1,"d":"\\u00e9"}\n'.repeat(5),
  );
});

tap.test('names that are data do not confuse the cache of shapes', async (t) => {
  const objects = Array.from({ length: 40_000 }, (_, i) => ({ id: i, [`k${i % 35_000}`]: i }));
  const stages = [parseStream('ndjson'), sortStream({ by: 'id' }), formatStream('ndjson')];
  t.ok((await collectText(inChunks(printed(objects)), ...stages)) === printed(objects));
});

const WITHOUT_GENERATION = `
  import { pipeline } from 'node:stream/promises';
  import * as s from 'spillway';
  const pairs = s.schema({ key: s.t.struct({ n: s.t.desc(s.t.int32) }), value: s.t.any });
  await pipeline(
    process.stdin,
    s.parseStream('csv'),
    s.mapStream(pairs, (row, emit) => emit({ n: Number(row.n) }, row)),
    s.spillSortStream(),
    s.mergeStream(),
    s.reduceStream(pairs, { init() {}, step: (_, row) => row, finish: (row) => row }),
    s.formatStream('ndjson'),
    s.parseStream('ndjson'),
    s.formatStream('ndjson'),
    process.stdout,
  );`;

tap.test('all works where code generation is forbidden', async (t) => {
  const numbers = Array.from({ length: 500 }, (_, i) => i);
  const node = [process.execPath, '--disallow-code-generation-from-strings'];
  const options = { stdin: `n,__proto__\n${numbers.map((n) => `${n},x\n`).join('')}`, cwd: ROOT };
  const { stdout } = await run([...node, '--input-type=module', '-e', WITHOUT_GENERATION], options);
  t.equal(stdout, ndjsonOf(numbers.toReversed().map((n) => `{"n":"${n}","__proto__":"x"}`)));
  const command = ['dist/cli/bin.js', 'cat', '--format', 'csv', '--where', 'n * 2 > 996'];
  t.equal((await run([...node, ...command], options)).stdout, 'n,__proto__\n499,x\n');
});

const KEEPING = `
  import { parseStream } from 'spillway';
  const [format, header, row] = JSON.parse(process.argv[1]);
  const parser = parseStream(format);
  const kept = [];
  let count = 0;
  parser.on('data', (item) => count++ % 1000 === 0 && kept.push(item));
  parser.on('end', () => (gc(), console.log(kept.length, process.memoryUsage().heapUsed)));
  parser.write(header);
  for (let i = 0; i < 300; i++) parser.write(row.repeat(1000));
  parser.end();`;

tap.test('a row that is kept does not keep its batch alive', async (t) => {
  const text = 'x'.repeat(100);
  for (const input of [
    ['lines', '', `${text}\n`],
    ['csv', 'a,b\n', `${text},1\n`],
    ['ndjson', '', `{"a":"${text}"}\n`],
  ]) {
    const argv = [
      process.execPath,
      '--expose-gc',
      '--input-type=module',
      '-e',
      KEEPING,
      JSON.stringify(input),
    ];
    const [kept, heap] = (await run(argv, { cwd: ROOT })).stdout.split(' ').map(Number);
    t.equal(kept, 300);
    // The input has 30 MB.
    t.ok(heap < 15e6, `${input[0]}: ${heap} bytes`);
  }
});
