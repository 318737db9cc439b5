import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { parseStream, sortTextStream } from 'spillway';
import { folderWith, ROOT, run, shell, spillwayAlone } from '../support/command.mjs';
import { notLinux } from '../support/leaks.mjs';
import { collect } from '../support/streams.mjs';
import { folderFor, leftIn, table } from './fixture.mjs';

if (notLinux) tap.plan(0, notLinux);
tap.jobs = 2;

tap.test('64 descriptors are enough for thousands of runs or inputs', async (t) => {
  const numbers = Array.from({ length: 2000 }, (_, i) => i);
  const cwd = folderWith(t, Object.fromEntries(numbers.map((i) => [`part${i}`, `${i}\n${i + 2000}\n`])));
  t.has(await shell('ulimit -n 64; spillway sort -mn part* | cmp - <(seq 0 3999)', { cwd }), {
    code: 0,
    stderr: '',
  });
  const { code, stderr } = await shell(
    'ulimit -n 64; seq 250000 -1 1 | sed "s/$/ $(printf %0300d 0)/" | spillway sort -n -S 64K --stats | cut -d" " -f1 | cmp - <(seq 250000)',
  );
  t.ok(code === 0 && JSON.parse(stderr).spills > 1000, stderr);
});

tap.test('under ulimit -v the command works, and the library names its flag', async (t) => {
  t.has(
    await shell('ulimit -v 4000000; seq 1500000 -1 1 | spillway sort -n --parallel 8 | cmp - <(seq 1500000)'),
    { code: 0, stderr: '' },
  );
  const script = `require('spillway').sortTextStream().on('error', (error) => console.log(error.message)).end('b\\na').pipe(process.stdout)`;
  const library = (flags) =>
    shell(`ulimit -v 4000000; "$0" ${flags} -e "$SCRIPT"`, { cwd: ROOT, env: { SCRIPT: script } });
  t.match((await library('')).stdout, /--disable-wasm-trap-handler|^a\nb\n$/);
  t.equal((await library('--disable-wasm-trap-handler')).stdout, 'a\nb\n');
});

tap.test('200 sorts at once, and 10,000 in a row', async (t) => {
  const { stdout, stderr } = await run([process.execPath, join(import.meta.dirname, 'many-sorts.mjs')]);
  const { wrong, growth } = JSON.parse(stdout || stderr);
  t.equal(wrong, 0);
  t.ok(growth < 40 * 2 ** 20, `memory grew by ${growth} bytes`);
});

tap.test('many processes share a temp folder', async (t) => {
  const cwd = folderFor(t, table(5000));
  const results = await Promise.all(
    [1, 2, 3, 4, 5, 6].map(() => spillwayAlone('sort -S 64K -T tmp in.csv', { cwd })),
  );
  const expected = `${table(5000).trimEnd().split('\n').sort().join('\n')}\n`;
  t.ok(results.every(({ stdout }) => stdout === expected));
  t.strictSame(leftIn(cwd), []);
});

tap.test('a record past the limits is refused before the input ends', async (t) => {
  function* endless(start, rest) {
    for (yield start; ;) yield rest.repeat(10_000);
  }
  const cases = [
    ['lines', 'a\nb\n', 'x', /longer than 1M/],
    ['csv', 'k\n1\n"', '2\n', /longer than 1M; look for an unclosed quote/],
    ['json', '[{"k":1},\n{"k":2},\n{"k":"', 'x', /longer than 1M/],
    [
      'ndjson',
      `{"k":1}\n{"k":2}\n${'['.repeat(1001)}${']'.repeat(1001)}\n`,
      '{"k":3}\n',
      /nested more than 1000/,
    ],
  ];
  for (const [format, start, rest, message] of cases) {
    const [by, options] = [format === 'lines' ? undefined : 'k', { maxRecord: '1M', name: 'in' }];
    for (const stage of [sortTextStream({ format, by, ...options }), parseStream(format, options)]) {
      await t.rejects(
        collect(endless(start, rest), stage),
        { code: 'ERR_SPILLWAY_LIMIT', file: 'in', line: 3, message },
        format,
      );
    }
  }
});

tap.test('-o does what a shell user expects', async (t) => {
  const cwd = folderWith(t, { in: 'b\na\n', target: 'old' });
  chmodSync(join(cwd, 'target'), 0o640);
  symlinkSync('target', join(cwd, 'link'));
  symlinkSync('new', join(cwd, 'dangling'));
  const script = `spillway sort in -o link; umask 027; spillway sort in -o dangling
    echo first >log; spillway sort in -o /dev/stdout >>log; cat log
    mkfifo fifo; spillway sort in -o fifo & cat fifo; wait; test -p fifo`;
  t.has(await shell(script, { cwd }), { code: 0, stdout: 'first\na\nb\na\nb\n', stderr: '' });
  for (const link of ['link', 'dangling'].map((name) => join(cwd, name))) {
    t.strictSame(
      [lstatSync(link).isSymbolicLink(), statSync(link).mode & 0o777, readFileSync(link, 'utf8')],
      [true, 0o640, 'a\nb\n'],
    );
  }
});

tap.test('the library loads and runs with 64 descriptors', { skip: notLinux }, async (t) => {
  const script = `import('spillway').then(({ read }) => read('examples/data/sales.csv').group().write(process.stdout))`;
  t.has(await shell('ulimit -n 64; "$0" -e "$SCRIPT"', { cwd: ROOT, env: { SCRIPT: script } }), {
    stdout: 'count\n6\n',
    stderr: '',
  });
});
