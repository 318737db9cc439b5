import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { from } from 'spillway';
import { folderWith, spillway } from '../support/command.mjs';

const FILES = { 'a.csv': 'k\n1\n' };

tap.test('a table is never written under the name of another format', async (t) => {
  const cwd = folderWith(t, FILES);
  for (const name of ['xlsb', 'XLS', 'html', 'xml', 'sqlite', 'arrow', 'avro', 'xml.gz'].map(
    (ending) => `out.${ending}`,
  )) {
    t.match(
      await spillway(`cat a.csv -o ${name}`, { cwd }),
      { code: 2, stderr: /cannot be written; .*\.csv/ },
      name,
    );
    await t.rejects(from([{ k: 1 }]).write(join(cwd, name)), { code: 'ERR_SPILLWAY_OPTION' });
  }
  t.has(await spillway('cat a.csv --rejects bad.xlsx', { cwd }), { code: 2 });
  t.strictSame(readdirSync(cwd), ['a.csv']);
  t.has(
    await spillway('cat a.csv --to csv -o out.xls', { cwd }),
    { code: 0 },
    'a format that is asked for wins',
  );
});

tap.test("lines stay as they are under any name but Parquet's or a workbook's", async (t) => {
  const cwd = folderWith(t, FILES);
  await spillway('sort a.csv -o out.md', { cwd });
  t.equal(readFileSync(join(cwd, 'out.md'), 'utf8'), '1\nk\n');
  for (const name of ['out.xlsx', 'out.parquet'])
    t.has(await spillway(`sort --format lines a.csv -o ${name}`, { cwd }), { code: 2 }, name);
});
