// The scanners that go by the structure of a block, or by a layout, against those that read each record with care.
import assert from 'node:assert/strict';
import tap from 'tap';
import { scanSpan } from '../../dist/cells/scanner.js';
import { Kernel } from '../../dist/kernel/kernel.js';
import { KeyType, Payload, Quoting, Syntax } from '../../dist/kernel/protocol.js';
import { randomSource, SCALE } from '../support/property.mjs';

const kernel = new Kernel(1, false, 1 << 20);

/** Everything that a scan tells. */
async function scan(plan, input, capacity) {
  const told = { frames: '', problems: '', observations: new Map(), lines: 0, emptyRows: 0 };
  let [records, fastRecords] = [0, 0];
  for await (const result of scanSpan(kernel, { plan, input, capacity })) {
    for (const name of ['frames', 'problems'])
      told[name] += kernel.heap.slice(result[name]).toString('latin1');
    for (const name of ['lines', 'emptyRows']) told[name] += result[name];
    for (const { field, observation, recordStart } of result.observations)
      if (!told.observations.has(`${field} ${observation}`))
        told.observations.set(`${field} ${observation}`, recordStart);
    records += result.records;
    fastRecords += result.fastRecords;
    if (!plan.skipsBadRecords && told.problems) break;
  }
  return { told, records, fastRecords };
}

/** Gives the share of the cases in which the fast scanner took most records, but not all. */
async function compare(runs, caseOf) {
  let mixed = 0;
  for (let seed = 0; seed < runs * SCALE; seed++) {
    const random = randomSource(seed);
    const [own, text] = caseOf(random);
    const plan = { terminator: 10, maxRecordSize: 1e6, skipsBadRecords: random.below(8) > 0, ...own };
    // What follows the input must not matter.
    const region = kernel.store(Buffer.from(`${text}${'",\n}'.repeat(20)}`));
    const input = { start: region.start, end: region.start + Buffer.byteLength(text) };
    const capacity = random.pick([2000, 1 << 20]);
    const [fast, careful] = [
      await scan(plan, input, capacity),
      await scan({ ...plan, isCareful: true }, input, capacity),
    ];
    kernel.heap.free(region);
    assert.deepEqual(fast.told, careful.told, `seed ${seed}`);
    assert.equal(careful.fastRecords, 0);
    mixed += Number(fast.fastRecords > fast.records / 2 && fast.fastRecords < fast.records);
  }
  return mixed / (runs * SCALE);
}

function damaged({ below, pick }, text, pieces) {
  for (let edits = pick([0, 1, 3, 30]); edits > 0; edits--) {
    // Half of the edits fall at the edge of a step of 64 bytes.
    const at = below(2) ? below(text.length) : Math.max(0, 64 * below(text.length / 64) + below(3) - 1);
    text = text.slice(0, at) + pick(pieces) + text.slice(at + below(2));
  }
  return text;
}

tap.test('blocks of CSV', async (t) => {
  const share = await compare(800, (random) => {
    const { below, pick, list, text } = random;
    const [delimiter, quote, ending] = [
      pick([',', ',', '\t']),
      pick(['"', '"', "'"]),
      pick(['\n', '\r\n', '\r\r\n']),
    ];
    const width = pick([1, 2, 5, 5, 70, 4000]);
    const plain = () => text(pick([0, 3, 3, 3, 90]) / (width > 100 ? 30 : 1), ['a', '7', ' ']);
    const quoted = () => quote + text(6, ['b', delimiter, quote + quote, pick(['c', '\n'])]) + quote;
    const row = () =>
      list(below(20) ? width : below(width + 3), () => (below(6) ? plain() : quoted())).join(delimiter);
    const rows = list(Math.ceil(pick([3, 100, 3000]) / width), () =>
      below(60) ? row() : pick(['', '#a"b', '#', 'h,h']),
    );
    const field = () => ({ type: KeyType.Text, flags: 0, column: below(width + 1) });
    const payload = pick([Payload.None, Payload.Record, Payload.Cells, Payload.Verbatim]);
    const plan = {
      syntax: Syntax.Csv,
      delimiter: delimiter.charCodeAt(0),
      quote: quote.charCodeAt(0),
      quoting: pick([Quoting.Always, Quoting.Always, Quoting.Guessed, Quoting.None]),
      width: payload === Payload.Verbatim || below(4) ? width : undefined,
      padded: !below(6),
      backslash: !below(6),
      comment: pick([undefined, '#']),
      header: pick([undefined, 'h,h']),
      keys: list(below(3), field),
      values: list(below(2), field),
      payload,
    };
    const pieces = [quote, quote, quote + quote, delimiter, '\n', '\r', '\\', ' ', ''];
    return [plan, `${damaged(random, rows.join(ending), pieces)}\n`];
  });
  t.ok(share > 0.1, `the scanners took turns in ${share} of the cases`);
});

tap.test('layouts of JSON', async (t) => {
  const NAMES = ['a', 'b', 'a.b', '\\u0061', '0'];
  const SCALARS = [
    '1',
    '-2.5e3',
    '"x"',
    '""',
    '"\\n\\u00e9"',
    'null',
    'true',
    '"a longer string, with } and ]"',
  ];
  const share = await compare(800, (random) => {
    const { below, pick, list } = random;
    const gap = pick(['', '', ' ']);
    /** Gives a maker of values that mostly have one shape. */
    function shapeOf(depth) {
      const kind = depth === 0 ? below(9) : depth < 3 ? below(30) : 30;
      if (kind > 8) return () => pick(below(40) ? SCALARS : ['{"b":7}', '[8]', '{}']);
      const members = list(below(5), () => [kind === 0 ? '' : `"${pick(NAMES)}":${gap}`, shapeOf(depth + 1)]);
      const [open, close] = kind === 0 ? '[]' : '{}';
      return () => open + members.map(([name, value]) => name + value()).join(`,${gap}`) + close;
    }
    const shapes = [shapeOf(0), shapeOf(0)];
    const records = list(pick([3, 60]), () => shapes[Number(!below(15))]());
    const field = () => ({
      type: KeyType.Text,
      flags: 0,
      path: pick(['a', 'b', 'a.b', 'a.b.b', 'b.0', '0', 'a.a']),
    });
    const isArray = !below(4);
    const plan = {
      syntax: isArray ? Syntax.JsonArray : Syntax.Ndjson,
      delimiter: 0,
      keys: list(below(2), field),
      values: list(below(4), field),
      payload: Payload.Record,
    };
    // A broken array ends a scan, so the damage leaves its brackets and quotes alone.
    if (isArray)
      return [plan, `[${records.map((record) => record.replace(below(20) ? '!' : '1', '01')).join(',\n')}]`];
    return [
      plan,
      `${damaged(random, records.join('\n'), ['"', ',', '}', ' ', '\\', '0', '\n', '\t', ''])}\n`,
    ];
  });
  t.ok(share > 0.1, `the scanners took turns in ${share} of the cases`);
});
