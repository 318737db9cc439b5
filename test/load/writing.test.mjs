// The options for writing, and paths that are globs.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { parquetReadObjects } from 'hyparquet';
import tap from 'tap';
import { formatStream, from, read } from 'spillway';
import { folderWith, ROOT, spillway } from '../support/command.mjs';
import { collectText } from '../support/streams.mjs';

const cwd = folderWith(tap, {
  'a.csv': 'id,note\n1,=1+1\n2,\n',
  'bom.csv': '\ufeffid,note\n1,=1+1\n',
  'de.csv': 'p;day\n1.234,5;31/01/2026\n',
  'a.ndjson': '{"id":"1","note":""}\n{"id":"2","note":null}\n',
  'logs/y=1/a.csv': 'n\n1\n',
  'logs/y=2/a.csv': 'n\n2\n',
  'logs/y=2/b.txt': 'n\n3\n',
  'odd/[a].csv': 'n\n4\n',
  'odd/a.csv': 'n\n5\n',
});
const at = (name) => join(cwd, name);
const written = async (rows, options) => `${await buffer(rows.stream(options))}`;
const command = async (args) => (await spillway(args, { cwd })).stdout;

tap.test('delimiter, header and bom', async (t) => {
  const rows = read(at('a.csv'));
  t.equal(await written(rows, { delimiter: ';' }), 'id;note\n1;=1+1\n2;\n');
  t.equal(await written(rows, { header: false }), '1,=1+1\n2,\n');
  t.equal(
    await written(read(at('a.csv'), { header: false, skip: 1 }), { header: true }),
    '1,2\n1,=1+1\n2,\n',
  );
  t.equal(await written(rows, { bom: true }), "\ufeffid,note\n1,'=1+1\n2,\n");
  t.equal(await written(rows, { bom: true, escapeFormulas: false }), '\ufeffid,note\n1,=1+1\n2,\n');
  t.equal(await written(read(at('bom.csv'))), '\ufeffid,note\n1,=1+1\n');
  t.equal(await written(read(at('bom.csv')), { bom: false }), 'id,note\n1,=1+1\n');
  await t.rejects(written(rows, { format: 'ndjson', delimiter: ';' }), /only CSV and TSV/);

  const forExcel = "\ufeffid;note\n1;'=1+1\n2;\n";
  t.equal(await command('cat --bom --output-delimiter ; a.csv'), forExcel);
  t.equal(await command('sort --by id --bom --output-delimiter ; a.csv'), forExcel);
  t.equal(
    await collectText(await rows.toArray(), formatStream('csv', { bom: true, delimiter: ';' })),
    forExcel,
  );
  await rows.split(at('parts'), { by: 'id', bom: true, delimiter: ';' });
  await command('split --by id --bom --output-delimiter ; -o parts2 a.csv');
  for (const parts of ['parts', 'parts2'])
    t.equal(readFileSync(at(`${parts}/2.csv`), 'utf8'), '\ufeffid;note\n2;\n');
  const job = join(ROOT, 'examples/sessions-job.mjs');
  t.match(
    await command(
      `run ${job} --partitions 3 --to csv --bom --output-delimiter ; ${join(ROOT, 'examples/data/clicks.ndjson')}`,
    ),
    /^\ufeffuser;[^\ufeff]+$/,
  );
});

tap.test('an empty string is quoted, and null is not', async (t) => {
  const objects = await read(at('a.ndjson')).toArray();
  await from(objects).write(at('a.parquet'));
  const expected = 'id,note\n1,""\n2,\n';
  for (const rows of [
    read(at('a.ndjson')),
    read(at('a.parquet')),
    from(objects),
    from(objects).sort({ by: 'id' }),
  ])
    t.equal(await written(rows, { format: 'csv' }), expected);
  t.equal(await collectText(objects, formatStream('csv')), expected);
  t.equal(await written(from(objects), { format: 'tsv' }), 'id\tnote\n1\t\n2\t\n');
  t.equal(await written(from(objects).select('note'), { format: 'csv', header: false }), '""\n\n');
});

tap.test('types', async (t) => {
  const typesOf = async (rows, types) => {
    await rows.write(at('typed.parquet'), { types });
    return (await read(at('typed.parquet')).schema()).map(({ type }) => type).join();
  };
  for (const rows of [
    read(at('a.csv')),
    read(at('a.ndjson')),
    from([{ id: '1', note: null }]),
    read(at('a.csv')).sort({ by: 'id' }),
  ]) {
    t.equal(await typesOf(rows, 'id:int32,*:text'), 'int32,text');
    t.match(await written(rows, { types: 'id:decimal(4,2)', format: 'ndjson' }), /^{"id":1(\.00)?,/);
  }
  t.equal(
    await written(read(at('de.csv')), { types: 'p:num,day:date', format: 'ndjson' }),
    '{"p":1234.5,"day":"2026-01-31"}\n',
  );
  await t.rejects(written(read(at('a.csv')), { types: 'note:num' }), { line: 2, field: 'note' });
  await t.rejects(written(read(at('a.csv')), { types: 'nope:num' }), /no column "nope"/);
});

tap.test('a Buffer is binary in Parquet', async (t) => {
  const values = [
    null,
    Buffer.from([255, 0, 92]),
    Buffer.from('\\x41 é'),
    Buffer.from('2026-01-01'),
    Buffer.alloc(0),
  ];
  const objects = from(values.map((bytes, n) => ({ n, bytes })));
  for (const rows of [objects, objects.sort({ by: 'n' }), objects.select('bytes')]) {
    const file = new Uint8Array(await buffer(rows.stream({ format: 'parquet' }))).buffer;
    const back = await parquetReadObjects({ file, utf8: false });
    t.strictSame(
      back.map(({ bytes }) => bytes && Buffer.from(bytes)),
      values,
    );
  }
});

tap.test('globs', async (t) => {
  const numbersIn = async (path) => (await read(at(path), { format: 'csv' }).toArray()).map(({ n }) => n);
  t.strictSame(await read(at('logs/*/*.csv')).toArray(), [
    { n: 1, y: 1 },
    { n: 2, y: 2 },
  ]);
  t.strictSame(await numbersIn('logs/**'), [1, 2, 3], 'a folder and its files are read once');
  t.strictSame(await numbersIn('logs/y={2,3}'), [2, 3]);
  t.strictSame(await numbersIn('odd/[a].csv'), [4], 'a file of that name comes first');
  await t.rejects(numbersIn('logs/*.json'), { code: 'ERR_SPILLWAY_IO', message: /none matches/ });
  t.equal(await command('cat --select n logs/**/*.csv'), 'n\n1\n2\n');
  t.equal(
    await command(`run ${join(ROOT, 'examples/word-count-job.mjs')} logs/*/a.csv`),
    '1\t1\n2\t1\nn\t2\n',
  );
});

tap.test('a handler can answer an upload that has failed', async (t) => {
  const HANDLERS = {
    '/write': (req, res) => read(req, { format: 'csv' }).sort({ by: 'n:num' }).write(res),
    '/load': (req) => read(req, { format: 'csv', types: 'n:num' }).forEach(() => {}),
    '/option': (req, res) => read(req, { format: 'csv' }).sort({ bi: 'n' }).write(res),
  };
  const server = createServer(async (req, res) => {
    try {
      await HANDLERS[req.url](req, res);
    } catch (error) {
      res.writeHead(400).end(error.code);
    }
  }).listen(0, '127.0.0.1');
  t.teardown(() => server.close().closeAllConnections());
  await once(server, 'listening');
  for (const path of Object.keys(HANDLERS)) {
    const client = request({ host: '127.0.0.1', port: server.address().port, method: 'POST', path });
    // The client sends more than the sockets hold.
    const [[response]] = await Promise.all([
      once(client, 'response'),
      once(client.end(`n\nx\n${'1\n'.repeat(2e7)}`), 'finish'),
    ]);
    t.match([response.statusCode, await text(response)], [400, 'ERR_SPILLWAY_'], path);
  }
});
