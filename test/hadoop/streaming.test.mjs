import assert from 'node:assert/strict';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import tap from 'tap';
import { folderWith, spillway } from '../support/command.mjs';
import { property, randomSource } from '../support/property.mjs';
import { fixtureRows } from './support.mjs';

const SUM = `awk -F '\t' '$1 != key && NR > 1 { print key FS n; n = 0 } { key = $1; n += $2 } END { print key FS n }'`;
const WORDS = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`;

async function run(args, options) {
  const result = await spillway(['run', ...args], options);
  assert.equal(result.code, 0, result.stderr);
  return result;
}

const textOf = (lines) => lines.map((line) => `${line}\n`).join('');
const compare = (a, b) => (a < b ? -1 : Number(a > b));

/** As Latin-1, in which a string's order is that of its bytes. */
function partsIn(folder) {
  const names = readdirSync(folder).filter((name) => name.startsWith('part-'));
  return names.sort().map((name) => readFileSync(join(folder, name), 'latin1'));
}

/** What each reducer gets. `order` compares the fields of two keys. */
function shuffled(lines, { keyFields, partitionFields, partitions, order }) {
  const records = lines.map((line) => {
    const fields = line.split('\t');
    const key = fields.slice(0, keyFields);
    const hashed = Buffer.from(key.slice(0, partitionFields).join('\t'), 'latin1');
    const hash = new Int8Array(hashed).reduce((sum, byte) => (31 * sum + byte) | 0, partitionFields ? 0 : 1);
    const text = `${key.join('\t')}\t${fields.slice(keyFields).join('\t')}`;
    return { key, text, partition: (hash & 0x7fffffff) % partitions };
  });
  records.sort((a, b) => order(a.key, b.key) || compare(a.key.join('\t'), b.key.join('\t')));
  return Array.from({ length: partitions }, (_, i) =>
    textOf(records.filter(({ partition }) => partition === i).map(({ text }) => text)),
  );
}

const numberIn = (field = '') => Number(/^ *(-?\d+(?:\.\d*)?|-?\.\d+)/.exec(field)?.[1] ?? 0);
const ORDERS = [
  { specs: [], order: () => 0 },
  { specs: ['-k1,1r'], order: (a, b) => compare(b[0], a[0]) },
  { specs: ['-k1,1', '-k2,2nr'], order: (a, b) => compare(a[0], b[0]) || numberIn(b[1]) - numberIn(a[1]) },
  { specs: ['-k2'], order: (a, b) => compare(a.slice(1).join('\t'), b.slice(1).join('\t')) },
];
const PIECES = ['a', 'b', '\t', '\t', '\t', '1', '20', '-', '.', ' ', '\0', '\x01', '\r', '\xff'];

const RESOURCES = [[], ['-S', '64K'], ['-S', '256K', '--parallel', '2', '--split-size', '40K']];

for (const [i, { specs, order }] of ORDERS.entries()) {
  const name = `reducers get the bytes that the protocol says: ${[...specs, ...RESOURCES[i % 3]].join(' ')}`;
  property(tap, name, { runs: 1, seed: fc.noBias(fc.nat()) }, async ({ seed }) => {
    const random = randomSource(seed + i);
    const keyFields = random.pick(specs.join().includes('k2') ? [2, 3] : [1, 2]);
    const partitionFields = random.pick([undefined, 1, 2]);
    const partitions = random.pick([1, 3, 4]);
    const lines = [...random.list(8000, () => random.text(9, PIECES)), 'x'.repeat(70_000)];
    const cwd = folderWith(tap, { in: Buffer.from(lines.join('\n'), 'latin1') });
    const flags = ['--key-fields', keyFields, '--partitions', partitions, ...specs, ...RESOURCES[i % 3]];
    if (partitionFields) flags.push('--partition-fields', partitionFields);
    await run(['--mapper', 'cat', '--reducer', 'cat', ...flags, 'in', '-o', 'out'], { cwd });
    assert.deepEqual(
      partsIn(join(cwd, 'out')),
      shuffled(lines, { keyFields, partitionFields, partitions, order }),
    );
  });
}

tap.test("--partition-fields gives Hadoop's partitions", async (test) => {
  const cwd = folderWith(test);
  for (const fields of [1, 2]) {
    const rows = fixtureRows('key-fields.jsonl').filter((row) => row.fields === fields);
    const args = `--reducer cat --key-fields 4 --partition-fields ${fields} --partitions 7 -o out${fields}`;
    await run(args.split(' '), { cwd, stdin: textOf(rows.map(({ key }) => key)) });
    const parts = partsIn(join(cwd, `out${fields}`)).map((part) => `${Buffer.from(part, 'latin1')}`);
    test.strictSame(
      rows.map(({ key }) => parts.findIndex((part) => part.split('\n').includes(`${key}\t`))),
      rows.map(({ partitionOf7 }) => partitionOf7),
    );
  }
});

tap.test('a word count with a combiner, in total order', async (test) => {
  const random = randomSource(1);
  const words = random.list(20_000, () => `w${random.below(300)}`);
  const counts = new Map();
  for (const word of words.toSorted()) counts.set(word, (counts.get(word) ?? 0) + 1);
  const cwd = folderWith(test, { 'in/a': words.slice(0, 9000).join(' '), 'in/b': textOf(words.slice(9000)) });

  const programs = ['--mapper', WORDS, '--combiner', SUM, '--reducer', SUM];
  const flags = 'in -o out -S 64K --partitions 3 --total-order --stats'.split(' ');
  const { stderr } = await run([...programs, ...flags], { cwd });
  const parts = partsIn(join(cwd, 'out'));
  test.equal(parts.join(''), textOf([...counts].map((pair) => pair.join('\t'))));
  test.ok(parts.every((part) => part.length > 0));
  test.has(JSON.parse(stderr), { mapIn: 11_001, mapOut: 20_000, reduceIn: 600, groups: 300, reduceOut: 300 });
});

tap.test('without a reducer, the output is that of the mapper', async (test) => {
  const { stdout } = await run(['--mapper', 'tr a-z A-Z', '--reducer', 'NONE'], { stdin: 'b\r\n\na' });
  test.equal(stdout, 'B\r\n\nA\n');
});

tap.test('-t divides the fields', async (test) => {
  const args = '--reducer cat -t . --key-fields 2 -k2,2n'.split(' ');
  test.equal((await run(args, { stdin: 'a.10.x\tx\nb.9.y\nc\n' })).stdout, 'c.\nb.9.y\na.10.x\tx\n');
});

tap.test('counters add up, statuses are dropped, and the rest of stderr is passed on', async (test) => {
  const mapper = `while read -r line; do
    echo reporter:counter:Städte,seen,2 > /dev/stderr; echo reporter:status:busy >&2; echo "$line"
  done < /dev/stdin; echo note >&2; echo reporter:counter:malformed >&2`;
  const reducer = 'cat; printf reporter:counter:Städte,seen,-1 >&2';
  const { stderr } = await run(['--mapper', mapper, '--reducer', reducer, '--stats'], { stdin: 'a\nb\n' });
  const [note, malformed, stats] = stderr.split('\n');
  test.strictSame([note, malformed], ['note', 'reporter:counter:malformed']);
  test.strictSame(JSON.parse(stats).custom, { 'Städte.seen': 3 });
});

tap.test('a program is found in the working folder, and sees the configuration', async (test) => {
  const script = '#!/bin/sh\nsed "s/.*/$mapreduce_map_input_file $my_name/"\n';
  const cwd = folderWith(test, { 'mapper.sh': script, a: 'x\n', empty: '' });
  chmodSync(join(cwd, 'mapper.sh'), 0o755);
  const reducer = 'cut -f1; echo $mapreduce_task_partition of $mapreduce_job_reduces';
  const flags = ['--param', 'my.name=$x', '--partitions', '2', '--partition-fields', '1'];
  const { stdout } = await run(['--mapper', 'mapper.sh', '--reducer', reducer, ...flags, 'a', 'empty'], {
    cwd,
  });
  test.equal(stdout, 'a $x\n1 of 2\n');
});

tap.test('a script needs no run bit, and the PATH comes first', async (test) => {
  const cwd = folderWith(test, {
    'upper.sh': '#!/bin/sh\ntr a-z A-Z\n',
    'my mark.awk': '#!/usr/bin/awk -f\r\n{ print $0 "!" }\n',
    twice: 'sed p\n',
    cat: '#!/bin/sh\necho wrong\n',
    read: 'echo wrong\n',
  });
  const outputs = {
    'upper.sh': 'X\n',
    './upper.sh': 'X\n',
    "cat | twice|LC_ALL=C upper.sh | 'my mark.awk'": 'X!\nX!\n',
    'read a; echo "; upper.sh" upper.sh; wc -l <twice': '; upper.sh upper.sh\n1\n',
  };
  for (const [mapper, stdout] of Object.entries(outputs))
    test.equal(
      (await run(['--mapper', mapper], { cwd, stdin: 'x\n' })).stdout.replace(/^ +/m, ''),
      stdout,
      mapper,
    );
  test.equal(statSync(join(cwd, 'upper.sh')).mode & 0o111, 0);
});

tap.test("tasks have the variables of Hadoop's manual", async (test) => {
  const cwd = folderWith(test, { a: 'aa\nbb\n', 'tmp/.keep': '' });
  const common =
    '$mapreduce_task_partition $mapreduce_task_is_map $mapreduce_task_id $mapreduce_task_attempt_id $mapreduce_job_id';
  const mapper = `cat >>"$mapreduce_job_local_dir/seen"; echo ${common} $mapreduce_map_input_start+$mapreduce_map_input_length`;
  const reducer = `cut -f1; echo ${common}; test -f "$mapreduce_job_jar" && sort "$mapreduce_job_local_dir/seen" >"$mapreduce_task_output_dir/side"`;
  await run(
    ['--mapper', mapper, '--reducer', reducer, ...'a --split-size 3 --parallel 2 -T tmp -o out'.split(' ')],
    { cwd },
  );
  const part = readFileSync(join(cwd, 'out/part-r-00000'), 'utf8');
  test.strictSame(part.replaceAll(/local\d+_0001/.exec(part)[0], 'J').split('\n'), [
    '0 true task_J_m_000000 attempt_J_m_000000_0 job_J 0+3',
    '1 true task_J_m_000001 attempt_J_m_000001_0 job_J 3+3',
    '0 false task_J_r_000000 attempt_J_r_000000_0 job_J',
    '',
  ]);
  test.equal(readFileSync(join(cwd, 'out/side'), 'utf8'), 'aa\nbb\n');
  test.strictSame(readdirSync(join(cwd, 'tmp')), ['.keep']);
});

tap.test('a mapper gets text without its BOM and decompressed, or else the file is refused', async (test) => {
  const raw = 'BZh\n\0\nno line feed';
  const cwd = folderWith(test, {
    a: '\ufeffk\n\ufeffk\n',
    'b.deflate': deflateSync('\ufeffd\n'),
    'c.bz2': raw,
    'd.xz': raw,
  });
  test.has(await run(['--mapper', 'cat', 'a', 'b.deflate'], { cwd }), {
    stdout: 'k\n\ufeffk\nd\n',
    stderr: '',
  });
  for (const [name, stderr] of [
    ['c.bz2', /c\.bz2: .*bzip2 -dc/],
    ['d.xz', /d\.xz: .*xz -dc/],
  ])
    test.match(await spillway(['run', '--mapper', 'cat', name], { cwd }), { code: 2, stdout: /^$/, stderr });
});

tap.test('flags that cannot work are refused', async (test) => {
  const mistakes = {
    '--mapper cat -k1,1': /--key needs --reducer/,
    '--reducer cat -k2,2n': /beyond the key.*--key-fields 2/,
    '--reducer cat --partition-fields 1 --total-order': /--total-order/,
    '--mapper= --reducer cat': /--mapper needs a command/,
  };
  for (const [args, stderr] of Object.entries(mistakes))
    test.match(await spillway(`run ${args}`), { code: 2, stderr }, args);
});
