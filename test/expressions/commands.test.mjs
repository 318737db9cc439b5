import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { folderWith, spillway } from '../support/command.mjs';
import { inProcess } from '../support/internals.mjs';

const folder = folderWith(tap);

const SALES = 'k,n\na,1\nb,5\na,4\n';
const out = async (args, stdin = SALES, cwd) => {
  const { stdout, stderr, code } = await spillway(args, { stdin, cwd });
  return code === 0 ? stdout : `${code} ${stderr}`;
};
const here = (args, input = SALES, extension = 'csv') => inProcess(folder, args, extension, input);

tap.test('records that are only filtered keep their bytes', async (t) => {
  t.equal(
    await here(['cat', '--where', 'n > 1.5', '--limit', '1'], 'k;n\r\nb;1,5\r\n"a";2,50\r\nc;3\r\n'),
    'k;n\r\n"a";2,50\r\n',
  );
  t.equal(await here(['sort', '--where', 'n > 1']), 'k,n\na,4\nb,5\n');
  t.equal(
    await here(
      ['cat', '--where', 'u.tags.some((t) => t == "x")'],
      '{ "u": {"tags": ["x"]} }\n{"u":{"tags":[]}}\n',
      'ndjson',
    ),
    '{ "u": {"tags": ["x"]} }\n',
  );
  t.equal(await here(['cat', '--no-header', '--where', 'row[2] > 1'], 'a,1\nb,2\n'), 'b,2\n');
});

tap.test('--set', async (t) => {
  const kinds = [
    's="007"',
    'b=n > 1',
    'o=({ n, k: [k] })',
    'd=new Date(0)',
    'e=NaN',
    'big=2n ** 64n',
    'k=k + k',
  ].flatMap((set) => ['--set', set]);
  const expected =
    '{"k":"aa","n":1,"s":"007","b":false,"o":{"n":1,"k":["a"]},"d":"1970-01-01T00:00:00.000Z","e":null,"big":18446744073709551616}\n';
  t.equal(await here(['cat', ...kinds, '--limit', '1', '--to', 'ndjson']), expected);
  const uneven = '{"b":1.0,"a":2}\n{"c":3}\n';
  t.equal(
    await here(['cat', '--set', 'z=a', '--set', 'b=7'], uneven, 'ndjson'),
    '{"b":7,"a":2,"z":2}\n{"c":3,"z":null,"b":7}\n',
  );
  t.equal(await here(['cat', '--set', 'z=a', '--to', 'csv'], uneven, 'ndjson'), 'b,a,c,z\n1.0,2,,2\n,,3,\n');
  t.equal(
    await here(
      ['group', '--set', 'half=n / 2', '--set', 'big=n > 2', '--by', 'big', '--agg', 'sum:half'],
      'k;n\na;1,5\nb;5\n',
    ),
    'big;sum_half\nfalse;0,75\ntrue;2,5\n',
  );
  t.equal(
    await here(['cat', '--set', 'n=n + 1', '--set', 'k=K + "!"'], 'K, N\na, 1\n'),
    'K,N,k\na,2,a!\n',
    'names match loosely',
  );
  t.equal(await here(['cat', '--set', 'x=1'], 'k\n'), 'k,x\n');
});

tap.test('columns shadow globals, and are never code', async (t) => {
  t.equal(
    await here(
      ['cat', '--where', 'Date > Math.abs(-1) && URL == "u" && row == 7'],
      'Date,URL,row\n2,u,7\n1,u,7\n',
    ),
    'Date,URL,row\n2,u,7\n',
  );
  t.equal(
    await here(
      ['cat', '--where', 'Date !== undefined && Number(n)'],
      '{"Date":1,"n":1}\n{"n":2}\n',
      'ndjson',
    ),
    '{"Date":1,"n":1}\n',
  );
  const pids = await here(
    ['cat', '--set', 'pid=process?.pid', '--select', 'pid'],
    '{"process":{"pid":7}}\n{}\n',
    'ndjson',
  );
  t.equal(pids, '{"pid":7}\n{"pid":null}\n');
  const hostile = '"){throw 1}(",__proto__,${x}\nprocess.exit(3),`,1\n';
  t.equal(
    await here(['cat', '--set', 'all=Object.values(row).join(" ")', '--select', 'all'], hostile),
    'all\nprocess.exit(3) ` 1\n',
  );
});

tap.test('a column is read only if the expression gets as far as its name', async (t) => {
  const input = 'k,n\na,1\nb,many\n';
  t.equal(await here(['group', '--where', 'k == "a" && n > 0', '--types', 'n:num'], input), 'count\n1\n');
  t.match(
    await out(['group', '--where', 'n > 5', '--types', 'n:num'], input),
    /^2 .*stdin:3: the field "n" holds "many"/,
  );
  t.match(
    await out(['cat', '--where', 'n > 5', '--to', 'tsv'], 'k,n\na,1\nb,1,9\n'),
    /^2 .*stdin:3: .*more cells/,
  );
});

tap.test('every command takes them', async (t) => {
  const job = "export default { input: 'INPUT', output: 'ndjson', map: (row, emit) => emit(row) };";
  const cwd = folderWith(t, {
    'a.csv': SALES,
    'b.csv': 'k,m\na,10\nb,1\n',
    'sorted.csv': 'k,n\na,2\nc,0\n',
    'long.csv': `k,n\n${'a,1\n'.repeat(300)}${'b,\n'.repeat(300)}c,2\n`,
    'long.ndjson': `${'{"k":1}\n'.repeat(300)}{"n":2}\n`,
    'csv.mjs': job.replace('INPUT', 'csv'),
    'ndjson.mjs': job.replace('INPUT', 'ndjson'),
  });
  const splits = ['--split-size', '500', '--parallel', '2'];
  const results = await Promise.all(
    [
      ['join', '--on', 'k', '--where', 'm > n', '--set', 'x=m * n', 'a.csv', 'b.csv'],
      ['sort', '-m', '--by', 'k', '--where', 'k != "a" || n < 3', 'a.csv', 'sorted.csv'],
      ['sort', '-c', '--by', 'n', '--where', 'k == "a"', 'a.csv'],
      ['run', 'csv.mjs', '--where', 'n > 1', '--set', 'x=n + 1', ...splits, 'long.csv'],
      ['run', 'ndjson.mjs', '--where', 'n > 1', ...splits, 'long.ndjson'],
      ['run', 'ndjson.mjs', '--where', 'nn > 1', ...splits, 'long.ndjson'],
      ['join', '--on', 'k', '--where', 'm < 5 || k.x.y', '--rejects', 'bad', 'a.csv', 'b.csv'],
    ].map((args) => out(args, '', cwd)),
  );
  t.strictSame(results, [
    'k,n,m,x\na,1,10,10\na,4,10,40\n',
    'k,n\na,1\na,2\nb,5\nc,0\n',
    '',
    '{"k":"c","n":"2","x":3}\n',
    '{"n":2}\n',
    '2 spillway: no record has the field "nn"; check its spelling and letter case\n',
    'k,n,m\nb,5,1\n',
  ]);
  t.equal(readFileSync(join(cwd, 'bad'), 'utf8'), 'a,1,10\na,4,10\n');
});

tap.test('mistakes are named', async (t) => {
  const cases = [
    [
      ['--where', 'n > > 1'],
      /^2 spillway: --where: unexpected token at character 5; .*\n {2}n > > 1\n {6}\^\n$/,
    ],
    [['--where', 'n > 1 and k'], /character 7; JavaScript has &&/],
    [['--set', 'x=1); (2'], /--set: unexpected token at character 4/],
    [['--where', 'k = "a"'], /k is assigned to .*compare with ==/],
    [['--where', 'n == 010'], /010 starts with a zero/],
    [['--where', '(async () => k.a.b)()'], /^2 spillway: stdin:2: .*must not be async.*\n$/],
    [['--set', 'n'], /NAME=EXPRESSION/],
    [['--where', 'false && nn'], /no column "nn"; the columns are "k", "n"/],
    [['--where', 'nn > 1'], /no record has the field "nn"/, '{"n":1}\n'],
    [['--where', '(r) => r.n'], /stdin:2: .*gives a function/],
    [['--set', 'x=new Map()'], /stdin:2: --set 'x=new Map\(\)' failed: its result must be/],
    [
      ['--where', 'k.trim()'],
      /^2 spillway: stdin:3: --where 'k.trim\(\)' failed: .*write \?\..*--rejects\n$/,
      'k,n\na,1\n,2\n',
    ],
    [['--where', 'k == "é"'], /stdin:2: .*not valid UTF-8/, Buffer.from('k,n\né,1\n', 'latin1')],
    [['--where', 'n', '--format', 'lines'], /lines have no columns/],
  ];
  const results = await Promise.all(cases.map(([args, , input]) => out(['cat', ...args], input)));
  cases.forEach(([, words], i) => t.match(results[i], words));

  const cwd = folderWith(t);
  const stdin = 'k,n\r\n,1\r\n"b",x\r\nc,2\r\n';
  t.equal(
    await out(['group', '--where', 'k.trim()', '--agg', 'sum:n', '--rejects', 'bad'], stdin, cwd),
    'sum_n\r\n2\r\n',
  );
  t.equal(readFileSync(join(cwd, 'bad'), 'utf8'), ',1\r\n"b",x\r\n');
});

tap.test('strings of JSON give the same rows from a pipe as from a file, or an error', async (t) => {
  const ndjson = (values) => values.map((a) => `${JSON.stringify({ a })}\n`).join('');
  const args = ['cat', '--format', 'ndjson', '--where', 'a > 100'];
  const late = /:2: the field "a" has decimal commas, so its "1.234" could mean two numbers; say which/;
  for (const [values, kept, error] of [
    [['1.234', '12,50'], ['1.234'], late],
    [['12,50', '1.234'], ['1.234'], late],
    [['1,234', '12,50'], [], /:1: the field "a" holds "1,234", which could mean two numbers/],
  ]) {
    t.equal(await here(args, ndjson(values), 'ndjson'), ndjson(kept));
    t.match(await out(args, ndjson(values)), error);
    t.equal(await out([...args, '--decimal', 'comma'], ndjson(values)), ndjson(kept));
  }
  for (const values of [
    ['1.234', '200.5'],
    ['12,50', '200,5'],
    ['1.5', '1.234', '200,5'],
  ])
    t.equal(await out(args, ndjson(values)), await here(args, ndjson(values), 'ndjson'));
  t.equal(await out([...args, '--limit', '1'], ndjson(['200,5', '1.234'])), ndjson(['200,5']));
});
