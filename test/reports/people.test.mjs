// What is written for people: tables on a terminal, the other layouts, pointers and completions.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import stringWidth from 'string-width';
import tap from 'tap';
import { formatStream } from 'spillway';
import { cases } from '../support/cases.mjs';
import { BIN, folderWith, ROOT, run, shell, spillway, start } from '../support/command.mjs';
import { collectText } from '../support/streams.mjs';

const cwd = folderWith(tap, {
  'wide.csv': `name,n,note\n山田👨‍👩‍👧,1234.56789,${'漢字'.repeat(50)}\n,-2,"a\n\x1b[2Jb"\n`,
  'sizes.csv': `v,note\nword,${'x'.repeat(40)}\n1.2345678e-12,y\n987654321012,z\n${'1'.repeat(80)},w\n`,
  'bars.csv': `name,n\n${'x'.repeat(40)},2\n,1\n`,
  'titled.csv': 'Sales\n\nk;n\na;1\nb;NA\n',
  'arrays.ndjson': '[1,2]\n',
});

/** In the script, `spillway` is the command, and all output goes to a terminal. */
const terminalOf = (columns, script, env) =>
  start(
    ['script', '-qec', `stty cols ${columns}; spillway() { "$NODE" "$BIN" "$@"; }; ${script}`, '/dev/null'],
    {
      cwd,
      env: { NODE: process.execPath, BIN, SHELL: 'bash', TERM: 'xterm', NO_COLOR: '1', ...env },
      stdin: null,
    },
  );
const shown = async (...given) => (await terminalOf(...given).result).stdout.replaceAll('\r\n', '\n');

tap.test('a table fits its terminal, and says what it cut', async (t) => {
  t.equal(
    await shown(50, 'spillway cat wide.csv'),
    `name             n  note
──────  ──────────  ──────────────────────────────
山田👨‍👩‍👧  1234.56789  漢字漢字漢字漢字漢字漢字漢字…
·               -2  a\\n\\u001b[2Jb
1 cell cut short
For all of it, give --to vertical or --to csv
`,
  );
  for (const columns of [16, 22, 200]) {
    const text = await shown(columns, 'spillway cat wide.csv');
    t.ok(
      text.split('\n').every((line) => stringWidth(line) <= columns),
      `${columns} columns`,
    );
    t.match(text, columns === 16 ? /1234\.56….*1 more column/s : /note/);
  }
  t.match(await shown(50, 'spillway cat wide.csv', { NO_COLOR: '' }), '\x1b[1mname');
});

tap.test('a number that is cut still shows its size, also among text', async (t) => {
  t.match(await shown(24, 'spillway cat sizes.csv'), /^1\.23456…e-12 .*\n987654321012 /m);
});

tap.test('bars fit the terminal as a table does', async (t) => {
  t.equal(
    await shown(48, 'spillway cat --to bars bars.csv'),
    `name                               n
─────────────────────────────────  ─
${'x'.repeat(32)}…  2  ${'█'.repeat(10)}
·                                  1  ${'█'.repeat(5)}
1 cell cut short
For all of it, give --to vertical or --to csv
`,
  );
});

tap.test('lines, bare values and a format that was asked for stay as they are', async (t) => {
  const script =
    'spillway sort --format lines arrays.ndjson; spillway cat arrays.ndjson; spillway cat --select n --to csv wide.csv';
  t.equal(await shown(80, script), '[1,2]\n[1,2]\nn\n1234.56789\n-2\n');
});

tap.test('describe says how it read the file', async (t) => {
  t.match(
    await shown(80, 'spillway describe titled.csv'),
    /csv, divided by semicolons, 2 rows, 2 columns\n1 line skipped above the header: Sales\nnull words such as NA are empty in n\n\ncolumn /,
  );
  const picture = await run([process.execPath, join(ROOT, 'docs/describe.mjs')]);
  t.equal(
    picture.stdout,
    readFileSync(join(ROOT, 'docs/describe.svg'), 'utf8'),
    "the README's picture is current",
  );
});

tap.test('the rows of a slow pipe show as they come', async (t) => {
  const { child, result } = terminalOf(
    80,
    `stty -echo; (echo '{"a":1}'; read; echo '{"b":2}') | spillway cat`,
  );
  for (let text = ''; !text.includes('1\r\n');) text += (await once(child.stdout, 'data'))[0];
  child.stdin.write('\n');
  t.equal((await result).stdout.replaceAll('\r', ''), 'a\n─\n1\n\na  b\n─  ─\n·  2\n');
});

cases('layouts', [
  [
    'cat --to markdown',
    'a_b,n\n"*x*|<i>\n[y](http://z) _w_ \\ 10:15:30",1\n',
    '| a_b                                                |   n |\n| -------------------------------------------------- | --: |\n| \\*x\\*\\|\\<i\\><br>\\[y\\](http\\://z) \\_w\\_ \\\\ 10:15:30 |   1 |\n',
  ],
  ['cat --to markdown --no-header', 'a,b\n', '| 1   | 2   |\n| --- | --- |\n| a   | b   |\n'],
  ['cat --to vertical', '{"名":1,"long":[1]}\n{"long":null}\n', '名    1\nlong  [1]\n\n名\nlong\n'],
  [
    'cat --to bars',
    'k;n\na;1,5\nb;-0,5\nc;NA\n',
    `k     n\na   1,5  ${' '.repeat(10)}${'█'.repeat(30)}\nb  -0,5  ${'░'.repeat(10)}\nc\n`,
  ],
  ['cat --to bars', 'n,k\n1,a\n', /the last column, "k", holds "a", but a bar needs a number/],
  ['head', '', /unknown command "head"; for that, use: spillway cat --limit/],
  ['cat in then uniq', { in: 'a\n' }, /for that, use: spillway sort --by KEY -u/],
  ['completion csh', {}, /takes bash, zsh or fish/],
]);

tap.test('formatStream has the layouts too', async (t) => {
  t.equal(await collectText([{ a: 1 }], formatStream('markdown')), '|   a |\n| --: |\n|   1 |\n');
  t.equal(await collectText([{ a: 1 }], formatStream('bars')), `a\n1  ${'█'.repeat(40)}\n`);
});

tap.test('each pointer is a command that runs', async (t) => {
  const { POINTERS } = await import('../../dist/cli/pointers.js');
  const cwd = folderWith(t, {
    FILE: 'KEY,NAME,OLD,amount,PATH\na,b,c,1,[]\n',
    OLD: 'KEY\na\n',
    NEW: 'KEY\na\n',
  });
  t.has(
    await shell(['set -e', ...POINTERS.map(([, instead]) => `spillway ${instead}`)].join('\n'), { cwd }),
    { code: 0, stderr: '' },
  );
});

tap.test('bash completes commands, flags and their values, also after then', async (t) => {
  const offered = async (...words) => {
    const script = `source <(spillway completion bash); COMP_WORDS=(spillway ${words.join(' ')}); COMP_CWORD=${words.length}; _spillway; echo \${COMPREPLY[*]}`;
    return (await shell(script)).stdout.trim();
  };
  t.strictSame(
    await Promise.all([
      offered('d'),
      offered('cat', 'a', 'then', 'window', '--ke'),
      offered('run', '--to', 'm'),
      offered('cat', 'a'),
    ]),
    ['diff describe', '--keep-order --keep-repeated-header', 'markdown', ''],
  );
  for (const name of ['zsh', 'fish']) t.match((await spillway(`completion ${name}`)).stdout, /keep-order/);
});
