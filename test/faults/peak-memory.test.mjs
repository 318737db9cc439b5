// Inputs whose shape, not their size, could take memory. A small heap makes V8 fail where the code holds too much.
import tap from 'tap';
import { folderWith, shell } from '../support/command.mjs';

const inSmallHeap = (script, cwd) => shell(script, { cwd, env: { NODE_OPTIONS: '--max-old-space-size=48' } });
const listOf = (length, make) => Array.from({ length }, (_, i) => make(i));

tap.test('many files', async (t) => {
  const cwd = folderWith(t, Object.fromEntries(listOf(20_000, (i) => [`in/${i}.csv`, `k,n\na,${i % 2}\n`])));
  t.has(await inSmallHeap('spillway group -S 32M --by k --agg sum:n in', cwd), {
    stdout: 'k,sum_n\na,10000\n',
    stderr: '',
  });
});

tap.test('a table of long cells', async (t) => {
  const cwd = folderWith(t, {
    'in.csv': `k,text\n${listOf(100, (i) => `${i},${'x'.repeat(1e6)}\n`).join('')}`,
  });
  t.has(await inSmallHeap('spillway cat -S 32M --to table in.csv | wc -l', cwd), {
    stdout: '101\n',
    stderr: '',
  });
});

tap.test('a diff of sparse records', async (t) => {
  const records = listOf(5000, (i) => `{"c${i}":1}\n`);
  const cwd = folderWith(t, {
    'a.ndjson': records.join(''),
    'b.ndjson': records.with(7, '{"c7":2}\n').join(''),
  });
  t.has(await inSmallHeap('spillway diff -S 32M a.ndjson b.ndjson | wc -l', cwd), {
    stdout: '2\n',
    stderr: '',
  });
});
