// The command on Windows. It uses Node's own runner, since tap's loaders are built for one platform.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

assert.equal(process.platform, 'win32');

const ROOT = join(import.meta.dirname, '../..');
const folder = fs.mkdtempSync(join(tmpdir(), 'spillway-'));
after(() => fs.rmSync(folder, { recursive: true, force: true }));

const write = (name, text) => fs.writeFileSync(join(folder, name), text);
const read = (name) => fs.readFileSync(join(folder, name), 'utf8');

function spillway(args, { flags = [], ...options } = {}) {
  const argv = [...flags, join(ROOT, 'dist/cli/bin.js'), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, argv, {
    cwd: folder,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    ...options,
  });
  assert.equal(status, 0, stderr);
  return { stdout, stderr };
}

const lines = Array.from({ length: 200_000 }, (_, i) => `${(i * 7919) % 200_000} é ${'-'.repeat(40)}\n`);

for (const parallel of ['1', '2']) {
  test(`a sort spills, in place, with --parallel ${parallel}`, () => {
    write('big.txt', lines.join(''));
    const { stderr } = spillway([
      'sort',
      'big.txt',
      '-o',
      'big.txt',
      '-S',
      '4M',
      '-T',
      '.',
      '--stats',
      '--parallel',
      parallel,
    ]);
    assert.ok(JSON.parse(stderr).spills > 1);
    assert.ok(read('big.txt') === lines.toSorted().join(''));
    assert.deepEqual(fs.readdirSync(folder), ['big.txt']);
  });
}

test('a split gives values that Windows reserves or confuses a file each', () => {
  const values = ['A', 'a', 'CON', 'nul.txt', 'a:b', 'a.', 'a ', '..'];
  spillway(['split', '--by', 'k,k', '-o', 'parts'], { input: `k\n${values.join('\n')}\n` });
  assert.equal(fs.readdirSync(join(folder, 'parts')).length, values.length);
  assert.deepEqual(spillway(['cat', 'parts']).stdout.split('\n').slice(1, -1).sort(), values.sort());
});

test('group and join keep CRLF, from files and through pipes', () => {
  write('cities.csv', 'city,country\r\nKöln,DE\r\n');
  const input = 'city,n\r\nKöln,1\r\nLima,2\r\nKöln,3\r\n';
  assert.equal(
    spillway(['group', '--by', 'city', '--agg', 'sum:n'], { input }).stdout,
    'city,sum_n\r\nKöln,4\r\nLima,2\r\n',
  );
  assert.equal(
    spillway(['join', '--on', 'city', '-', 'cities.csv'], { input }).stdout,
    'city,n,country\r\nKöln,1,DE\r\nKöln,3,DE\r\n',
  );
});

test('a job replaces its output, on threads, and from another drive', () => {
  const job = join(ROOT, 'examples/word-count-job.mjs');
  for (const words of ['a b\r\na\r\n', 'c\r\n']) {
    write('words.txt', words);
    // Wine has the project on Z: and the temp folder on C:.
    const paths = [join(folder, 'words.txt'), '-o', join(folder, 'counts')];
    spillway(['run', job, ...paths, '--overwrite', '--parallel', '2'], { cwd: ROOT });
  }
  assert.deepEqual(fs.readdirSync(join(folder, 'counts')).sort(), ['_SUCCESS', 'part-r-00000']);
  assert.equal(read('counts/part-r-00000'), 'c\t1\n');
});

test('a rename is tried again while a scanner holds the file', () => {
  write(
    'scanner.mjs',
    `import fs from 'node:fs';
    const { renameSync } = fs;
    const codes = ['EPERM', 'EBUSY', 'EACCES'];
    fs.renameSync = (...paths) => {
      if (codes.length > 0) throw Object.assign(new Error('held'), { code: codes.pop() });
      renameSync(...paths);
    };`,
  );
  const flags = ['--import', pathToFileURL(join(folder, 'scanner.mjs')).href];
  spillway(['sort', '-o', 'held.txt'], { input: 'b\na\n', flags });
  assert.equal(read('held.txt'), 'a\nb\n');
});
