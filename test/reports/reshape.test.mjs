// Pivots, unpivots and descriptions against arrays.
import tap from 'tap';
import { from, Monitor, read } from 'spillway';
import { cases } from '../support/cases.mjs';
import { folderWith } from '../support/command.mjs';
import { groupsOf, orderBy } from '../support/oracle.mjs';
import { property, randomSource } from '../support/property.mjs';
import { aggregate, AGGREGATES, checkFrontEnds, orderOf, salesOf, SETTINGS, valuesIn } from './support.mjs';

const folder = folderWith(tap);
const nameIn = (spec) => spec.split(':')[0];

property(tap, 'a pivot has the cells of a group', { runs: 30, threaded: 5, ...SETTINGS }, (given) => {
  const random = randomSource(given.seed);
  const rows = salesOf(random, given.count);
  const by = random.pick([undefined, ['k'], ['id:desc'], ['k', 'at']]);
  const on = random.pick(['t', 'g:desc', 't:nullsfirst']);
  const specs = random.list(random.pick([1, 1, 3]), () => random.pick(AGGREGATES));
  const values = groupsOf(rows, orderBy([on])).map(([row]) => row[nameIn(on)]);
  const cellsOf = (group, value) => {
    const own = group.filter((row) => row[nameIn(on)] === value);
    return specs.map((spec, i) => [
      (value || '(empty)') + (specs.length > 1 ? `_a${i}` : ''),
      aggregate(own, ...spec.split(':')),
    ]);
  };
  const agg = specs.map((spec, i) => `a${i}=${spec}`);
  return checkFrontEnds(folder, rows, given, {
    args: ['pivot', ...(by ? ['--by', by.join()] : []), '--on', on, '--agg', agg.join()],
    chain: (source) => source.pivot({ by, on, agg }),
    expected: groupsOf(rows, orderBy(by ?? [])).map((group) =>
      Object.fromEntries([
        ...(by ?? []).map(nameIn).map((name) => [name, group[0][name]]),
        ...values.flatMap((value) => cellsOf(group, value)),
      ]),
    ),
  });
});

property(
  tap,
  'an unpivot has each cell that is not empty',
  { runs: 12, threaded: 2, ...SETTINGS },
  (given) => {
    const random = randomSource(given.seed);
    const rows = salesOf(random, given.count);
    const names = Object.keys(rows[0]);
    const kept = random.pick([['id'], ['id', 'g', 'at', 't']]);
    const spread = names.filter((name) => !kept.includes(name));
    const [flag, listed] = random.pick([
      ['keep', kept],
      ['columns', spread],
    ]);
    return checkFrontEnds(folder, rows, given, {
      args: ['unpivot', `--${flag}`, listed.join()],
      chain: (source) => source.unpivot({ [flag]: listed }),
      expected: rows.flatMap((row) =>
        spread
          .filter((name) => row[name])
          .map((name) => ({
            ...Object.fromEntries(kept.map((own) => [own, row[own]])),
            name,
            value: row[name],
          })),
      ),
    });
  },
);

property(tap, 'a description is exact', { runs: 20, threaded: 5, ...SETTINGS }, (given) => {
  const rows = salesOf(randomSource(given.seed), given.count);
  const expected = Object.keys(rows[0]).map((column) => {
    const values = valuesIn(rows, column);
    const of = (verb) => aggregate(rows, verb, column);
    const [mean, median] = ['mean', 'median'].map((verb) => (/^(id|k|n)$/.test(column) ? of(verb) : ''));
    const [top] = groupsOf(values, orderOf(column)).reduce((a, b) => (b.length > a.length ? b : a));
    return {
      column,
      count: of('count'),
      empty: `${rows.length - values.length}`,
      distinct: of('distinct'),
      min: of('min'),
      max: of('max'),
      mean,
      median,
      top,
    };
  });
  return checkFrontEnds(folder, rows, given, {
    args: ['describe', '--drop', 'type'],
    chain: (source) => source.describe().drop('type'),
    expected,
  });
});

const HEADER = 'column,type,count,empty,distinct,min,max,mean,median,top\n';

cases('descriptions', [
  [
    'describe',
    'ok,zip,cost,day,none\ntrue,02134,$5,13/01/2026,\nFALSE,10001,$10,02/02/2026,\nTRUE,02134,NA,NA,\ntrue,9,$6,02/02/2026,\n',
    `${HEADER}ok,bool,4,0,2,false,true,0.75,1,true\nzip,text,4,0,3,9,10001,,,02134\ncost,text,3,1,3,$5,$10,7,6,$5\nday,date,3,1,2,13/01/2026,02/02/2026,,,02/02/2026\nnone,text,0,4,0,,,,,\n`,
  ],
  [
    'describe',
    'day,x\n01/02/2026,a\n02/01/2026,a\n',
    `${HEADER}day,text,2,0,2,,,,,01/02/2026\nx,text,2,0,1,a,a,,,a\n`,
  ],
  ['describe --select column,mean,top', 'k;n\na;1,50\nb;2\n', 'column;mean;top\nk;;a\nn;1,75;1,5\n'],
  [
    'describe --to csv',
    '{"a":{"b":1.0,"c":[1]},"m":1,"s":"2"}\n{"a":{"b":1},"m":"x","s":"10","z":null}\n',
    `${HEADER}a.b,num,2,0,1,1,1,1,1,1\na.c,json,1,1,1,,,,,[1]\nm,json,2,0,2,1,x,,,1\ns,text,2,0,2,2,10,,,2\nz,json,0,2,0,,,,,\n`,
  ],
  ['describe', 'a,b\n', `${HEADER}a,text,0,0,0,,,,,\nb,text,0,0,0,,,,,\n`],
  ['describe --select column,type', 'a,a,\nx,1,2\n', 'column,type\na,text\na_2,num\n3,num\n'],
]);

cases('pivots', [
  ['pivot --by k --on v:bin=0.5', 'k;v\na;1,75\na;-2,25\n', 'k;-2,5;1,5\na;1;1\n'],
  [
    'pivot --by k --on d:quarter',
    'k,d\na,2026-05-01\nb,2025-12-31\nb,\n',
    'k,2025-Q4,2026-Q2,(empty)\na,0,1,0\nb,1,0,1\n',
  ],
  [
    'pivot --by k --on c --agg list:n',
    '{"k":1,"c":"k","n":1}\n{"k":2,"c":10,"n":2}\n{"k":2,"c":9,"n":3}\n',
    '{"k":1,"9":[],"10":[],"k_2":[1]}\n{"k":2,"9":[3],"10":[2],"k_2":[]}\n',
    /mixes numbers and text/,
  ],
  ['pivot --by k:nocase --on c:nocase', 'k,c\na,x\nA,Y\nb,X\n', 'k,x,Y\na,1,1\nb,1,0\n'],
  ['pivot --by k:locale --on c:locale:desc --locale de', 'k,c\nb,ä\nä,b\nä,ä\n', 'k,b,ä\nä,1,1\nb,0,1\n'],
  [
    [
      'pivot',
      '--by',
      'k',
      '--on',
      'y',
      '--agg',
      'sum:n',
      'in',
      'then',
      'cat',
      '--set',
      'up=row[2026]-row[2025]',
      '--drop',
      '20*',
    ],
    { in: 'k,y,n\na,2025,1\na,2026,3\n' },
    'k,up\na,2\n',
  ],
  ['pivot --by k --on y', 'k,y\n', 'k\n'],
  ['pivot --by k', 'k,y\n', /pivot needs one key in --on/],
  [
    'unpivot --columns y* --into year,n',
    'k,y1,y2\na,1.50,NA\nb,"1,320.5",2\n',
    'k,year,n\na,y1,1.50\nb,y1,"1,320.5"\nb,y2,2\n',
  ],
  [
    'unpivot --keep k --to ndjson',
    'k,n,t\na,1,007\n',
    '{"k":"a","name":"n","value":1}\n{"k":"a","name":"t","value":"007"}\n',
  ],
  ['unpivot --keep name', 'name,n\na,1\n', /two columns would be named "name"/],
  ['unpivot --keep kk', 'k,n\na,1\n', /no column "kk"/],
]);

tap.test('too many columns are refused long before the input ends', async (t) => {
  function* endless() {
    for (let i = 0; ; i++) yield { k: i % 7, c: i };
  }
  await t.rejects(from(endless(), { memory: '2M' }).pivot({ by: 'k', on: 'c' }).toArray(), {
    code: 'ERR_SPILLWAY_LIMIT',
    message: /more than 16384 columns/,
  });
});

tap.test('members that few records have are described in time with their values', async (t) => {
  const records = Array.from({ length: 1500 }, (_, n) => ({ id: n, m: { [`k${n % 500}`]: n } }));
  const json = Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const monitor = new Monitor();
  const found = await read(json, { format: 'ndjson', memory: '64K', monitor }).describe().toArray();
  t.strictSame(
    found.map(({ column, count, empty, median }) => [column, count, empty, median]),
    [['id', 1500, 0, 749.5], ...Array.from({ length: 500 }, (_, k) => [`m.k${k}`, 3, 1497, k + 500])],
  );
  t.ok(monitor.counters.spilledBytes < 100 * json.length, `${monitor.counters.spilledBytes} bytes spilled`);
});

tap.test('5,000 columns are described', async (t) => {
  const lineOf = (cell) => `${Array.from({ length: 5000 }, (_, i) => cell(i))}\n`;
  const csv = lineOf((i) => `c${i}`) + lineOf((i) => i) + lineOf((i) => i + 1);
  const rows = await read(Buffer.from(csv), { format: 'csv', memory: '16M' }).describe().toArray();
  t.strictSame(
    rows.map(({ median }) => median),
    Array.from({ length: 5000 }, (_, i) => i + 0.5),
  );
});
