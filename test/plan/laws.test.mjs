// The four laws of docs/types.md: random steps over random tables, through every front end, format and type, against
// the same steps on arrays.
import assert from 'node:assert/strict';
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import tap from 'tap';
import { formatStream, from, groupStream, joinStream, parseStream, read, sortStream } from 'spillway';
import { folderWith } from '../support/command.mjs';
import { releasingAll, runCommand } from '../support/internals.mjs';
import { compareText, groupsOf } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { collect, collectText } from '../support/streams.mjs';
import { FILES, KEYS, objectsOf, plainRows, tableOf, TYPES, typesFor } from './typed-tables.mjs';

const folder = folderWith(tap);
const NAMES = Object.keys(TYPES);
const FORMATS = Object.keys(FILES);
let files = 0;

/** The rows in one format, as each front end takes them. */
function inputOf(rows, format, random, memory) {
  const types = typesFor(Object.keys(rows[0]));
  if (format === 'objects')
    return { chain: () => from(objectsOf(rows), { memory }), stream: () => Readable.from(objectsOf(rows)) };
  const path = join(folder, `${++files}.${format}`);
  const isTyped = format === 'parquet';
  writeFileSync(path, FILES[format](rows, random));
  return {
    args: [path, ...(isTyped ? [] : ['--types', types.join()])],
    chain: () => read(path, { memory, types: isTyped ? undefined : types }),
    stream: () => createReadStream(path).compose(parseStream(format, { types })),
  };
}

const sign = (a, b) => (typeof a === 'string' ? compareText(a, b) : (a > b) - (a < b));
const orderOf =
  (name, direction = 1) =>
  ({ [name]: a }, { [name]: b }) =>
    a === null || b === null ? (a === null) - (b === null) : direction * sign(a, b);
const present = (rows, name) => rows.map((row) => row[name]).filter((value) => value !== null);

/**
 * Each gives one step for a command, a chain, a stream and an array. Strings of objects have no type, so `key` names
 * it where a front end would not know it.
 */
const STEPS = {
  where({ pick }) {
    const [expression, test, plain] = pick([
      ['ok', ({ ok }) => ok, ({ ok }) => ok],
      ['price > 1.1', ({ price }) => price > 1.1, ({ price }) => price > 110],
      ['id > 2n ** 62n + 9n', ({ id }) => id > 2n ** 62n + 9n, ({ id }) => id > 2n ** 62n + 9n],
    ]);
    return {
      args: ['cat', '--where', expression],
      chain: (rows) => rows.filter(test),
      stream: (rows) => rows.filter(test),
      plain: (rows) => rows.filter(plain),
    };
  },
  limit({ pick }) {
    const count = pick([7, 250]);
    return {
      args: ['cat', '--limit', `${count}`],
      chain: (rows) => rows.take(count),
      stream: (rows) =>
        Readable.from(
          (async function* () {
            yield* (await collect(rows)).slice(0, count);
          })(),
        ),
      plain: (rows) => rows.slice(0, count),
    };
  },
  sort({ pick }, key) {
    const [first, second, direction] = [pick(KEYS), pick(KEYS), pick([1, -1])];
    const by = (isStream) => [key(first, isStream) + (direction < 0 ? ':desc' : ''), key(second, isStream)];
    return {
      args: ['sort', '--by', by().join()],
      chain: (rows) => rows.sort({ by: by() }),
      stream: (rows) => rows.compose(sortStream({ by: by(true) })),
      plain: (rows) => rows.toSorted((a, b) => orderOf(first, direction)(a, b) || orderOf(second)(a, b)),
    };
  },
  // Each column keeps its name and its type, so any step may follow.
  group({ pick }, key) {
    const by = pick(KEYS);
    const verbs = NAMES.filter((name) => name !== by).map((name) => [
      name,
      pick(name === 'tags' ? ['first'] : ['min', 'max', 'first', ...(name === 'price' ? ['sum'] : [])]),
    ]);
    const options = (isStream) => ({
      by: key(by, isStream),
      agg: verbs.map(([name, verb]) => `${name}=${verb}:${/^m/.test(verb) ? key(name, isStream) : name}`),
    });
    const RESULTS = {
      min: (values) => values.toSorted(sign)[0],
      max: (values) => values.toSorted(sign).at(-1),
      first: (values) => values[0],
      sum: (values) => (values.length > 0 ? values.reduce((sum, value) => sum + value) : null),
    };
    return {
      args: ['group', '--by', options().by, '--agg', options().agg.join()],
      chain: (rows) => rows.group(options()),
      stream: (rows) => rows.compose(groupStream(options(true))),
      plain: (rows) =>
        groupsOf(rows, orderOf(by)).map((group) => ({
          [by]: group[0][by],
          ...Object.fromEntries(
            verbs.map(([name, verb]) => [name, RESULTS[verb](present(group, name)) ?? null]),
          ),
        })),
    };
  },
  join(random, key) {
    const [on, how] = [random.pick(KEYS), random.pick(['semi', 'anti'])];
    const others = tableOf(random, [on, 'tags'], 12);
    const right = inputOf(others, random.pick(FORMATS), random);
    return {
      args: ['join', '--on', key(on), '--how', how, '--keep-order', ...right.args],
      chain: (rows) => rows.join(right.chain(), { on: key(on), how, keepOrder: true }),
      stream: (rows) => rows.compose(joinStream(right.stream(), { on: key(on, true), how, keepOrder: true })),
      plain: (rows) => rows.filter((row) => present(others, on).includes(row[on]) === (how === 'semi')),
    };
  },
};

const IDLE_STEPS = [
  (rows) => rows.filter(() => true),
  (rows) => rows.map((row) => row),
  (rows) => rows.map((row) => ({ ...row })),
  (rows) => rows.flatMap(async (row) => [row]),
];

async function commandOutput(steps, ...more) {
  const output = join(folder, 'output');
  await runCommand([...steps.flatMap((args) => ['then', ...args]).slice(1), ...more, '-o', output]);
  assert.equal(process.exitCode, 0);
  return readFileSync(output);
}

function caseOf({ seed, count, format, steps, memory }) {
  const random = randomSource(seed);
  const rows = tableOf(random, NAMES, count);
  const key = (name, isStream) =>
    name === 'code' && (isStream || format === 'objects') ? 'code:text' : name;
  return {
    random,
    rows,
    input: inputOf(rows, format, random, memory),
    steps: steps.map((name) => STEPS[name](random, key)),
  };
}

const settings = {
  seed: fc.nat(),
  count: fc.constantFrom(1, 30, 400),
  format: fc.constantFrom(...FORMATS, 'objects'),
  steps: fc.array(fc.constantFrom(...Object.keys(STEPS)), { maxLength: 3 }),
  memory: fc.constantFrom('300K', '16M'),
};

property(
  tap,
  'every front end and format gives the rows of the plain steps',
  { runs: 120, threaded: 10, ...settings },
  async (given) => {
    const { rows, input, steps } = caseOf(given);
    const through = (end, first) => steps.reduce((each, step) => step[end](each), first);
    const outputs = {
      chain: () => text(through('chain', input.chain()).stream({ format: 'csv' })),
      stream: () => collectText(through('stream', input.stream()), formatStream('csv')),
      command:
        input.args &&
        (() =>
          commandOutput(
            [['cat', ...input.args], ...steps.map(({ args }) => args)],
            '--to',
            'csv',
            '-S',
            given.memory,
          )),
    };
    const expected = through('plain', rows);
    for (const [end, output] of Object.entries(outputs))
      if (output)
        assert.deepEqual({ end, rows: plainRows(await releasingAll(output)) }, { end, rows: expected });
  },
);

property(
  tap,
  'a step that changes nothing changes no byte',
  { runs: 120, threaded: 10, ...settings, to: fc.constantFrom('csv', 'ndjson', 'parquet') },
  async ({ to, ...given }) => {
    const { random, input, steps } = caseOf(given);
    // Rows that are written anew have their named columns in plain form.
    const anew = NAMES.toReversed();
    const chain = [...steps.map((step) => step.chain), (rows) => rows.select(...anew)];
    const at = random.below(steps.length + 1);
    async function written(all) {
      const bytes = await buffer(
        all.reduce((rows, step) => step(rows), input.chain()).stream({ format: to }),
      );
      if (to !== 'parquet') return `${bytes}`;
      // The bytes of Parquet depend on where its row groups end.
      const rows = await text(read(bytes).stream({ format: 'ndjson' }));
      return rows && [await read(bytes).schema(), rows];
    }
    assert.deepEqual(await written(chain.toSpliced(at, 0, random.pick(IDLE_STEPS))), await written(chain));
    if (!input.args || to === 'parquet') return;
    const args = [
      ['cat', ...input.args],
      ...steps.map((step) => step.args),
      ['cat', '--select', anew.join()],
    ];
    assert.equal(
      `${await commandOutput(args.toSpliced(at + 1, 0, ['cat', '--where', 'true']), '--to', to)}`,
      `${await commandOutput(args, '--to', to)}`,
    );
  },
);

property(
  tap,
  'a member that keeps its name and its value keeps its text, also where no type is named',
  { runs: 40, ...settings, format: fc.constantFrom('csv', 'tsv', 'ndjson') },
  async ({ format, ...given }) => {
    const { random, rows } = caseOf({ ...given, format, steps: [] });
    const [idle, by] = [random.pick(IDLE_STEPS), random.pick(KEYS)];
    const bytes = Buffer.from(
      FILES[format](
        rows.map((row) => ({ ...row, tags: null })),
        random,
      ),
    );
    const sorted = (step) =>
      text(
        step(read(bytes, { format, memory: given.memory }))
          .sort({ by })
          .stream(),
      );
    // A cell that is written anew may get quotes that it did not have.
    const cellsOf = (output) =>
      format === 'ndjson'
        ? output
        : parse(output, { delimiter: format === 'csv' ? ',' : '\t', relax_quotes: true });
    assert.deepEqual(cellsOf(await sorted(idle)), cellsOf(await sorted((same) => same)));
  },
);

property(
  tap,
  'a table equals its copy in any format',
  { runs: 60, ...settings, other: settings.format, isKeyed: fc.boolean() },
  async ({ other, isKeyed, ...given }) => {
    const { random, rows } = caseOf({ ...given, steps: [] });
    const on = random.pick(KEYS);
    // CSV cannot store a list.
    const table = groupsOf(rows, orderOf(on)).map(([row]) => ({ ...row, tags: null }));
    const [left, right] = [given.format, other].map((format) => inputOf(table, format, random, given.memory));
    assert.deepEqual(
      await left
        .chain()
        .diff(right.chain(), isKeyed ? { on } : {})
        .toArray(),
      [],
    );
    const joined = await left.chain().join(right.chain(), { on }).toArray();
    assert.equal(joined.length, present(table, on).length);
  },
);
