// Folders between Spark and Spillway. These also run on the oldest Spark that is supported.
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import tap from 'tap';
import { LISTED, LISTING } from '../job/support.mjs';
import { folderWith, shell, spillway } from '../support/command.mjs';

const env = { LC_ALL: process.env.LC_ALL };

const SORT = `import { schema, t } from 'spillway';
  export default { schema: schema({ key: t.text }), map: (line, emit) => emit(line), *reduce(line) { yield line; } };`;

tap.test("Spark's driver lists a folder as a local run does", async (t) => {
  const cwd = folderWith(t, { ...LISTING, 'hidden/_rows': 'x\n', 'job.mjs': SORT });
  // Only the driver can list a URI.
  const mount = `spark.hadoop.fs.viewfs.mounttable.test.link./data=${pathToFileURL(cwd)}`;
  const spark = `--engine spark --master ${process.env.SPARK_MASTER} --conf ${mount} --partitions 1`;
  const run = (input) =>
    spillway(`run job.mjs viewfs://test/data/${input} -o ${input}-out ${spark}`, { cwd, env });
  t.has(await run('lake'), { code: 0, stderr: '' });
  t.strictSame(fs.readFileSync(join(cwd, 'lake-out/part-r-00000'), 'utf8').split('\n'), [...LISTED, '']);
  t.match(await run('hidden'), { code: 2, stderr: /hidden: .*start with _ or \./ });
});

tap.test('Spark reads a split with Hive names', async (t) => {
  const cities = ['São Paulo', '北京', 'a/b=c%41', 'lima', 'Lima', '__empty__', null];
  const rows = cities.map((city, id) => ({ id, city }));
  const cwd = folderWith(t, { 'a.ndjson': rows.map((row) => JSON.stringify(row)).join('\n') });
  const select = `SELECT to_json(struct(int(id) id, city), map('ignoreNullFields', 'false'))`;
  const { stdout } = await shell(
    `spillway split --by city --hive --to parquet -o lake a.ndjson
    "$SPARK_HOME/bin/spark-sql" --master local -S -c spark.sql.catalogImplementation=in-memory -e "$QUERY"`,
    { cwd, env: { ...env, QUERY: `${select} FROM parquet.\`${cwd}/lake\` ORDER BY id` } },
  );
  t.strictSame(stdout.match(/^\{.*/gm).map(JSON.parse), rows);
});
