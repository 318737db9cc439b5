// Cursors are stored data. Those in cursors.json must work in every release, so add to that file and never change it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tap from 'tap';
import { read } from 'spillway';
import { z } from 'zod';
import { folderWith } from '../support/command.mjs';

const large = `n\n${Array.from({ length: 200_000 }, (_, n) => `${n}\n`).join('')}`;
const folder = folderWith(tap, {
  'a.csv':
    'n;price;day;ok;note\n1;1,5;31/01/2026;true;NA\n;;;;;bad\n2;NA;01/02/2026;false;x\n3;2,25;02/02/2026;true;y\n',
  'b.ndjson': '{"n":2,"tags":["p","q"]}\n{"n":3,"tags":["r"]}\n',
  'large.csv': large,
});
// A reject names its file, and a cursor has a hash of the rejects.
process.chdir(folder);
tap.teardown(() => process.chdir(import.meta.dirname));
const [a, b, rejects] = ['a.csv', 'b.ndjson', 'dead.ndjson'];

const CHAINS = {
  'guessed types and rejects': (options) => read(a, { ...options, rejects }),
  'sampled hashes': (options) => read('large.csv', options).filter(({ n }) => n % 60_000 === 0),
  'a second file, within a flatMap': (options) =>
    read([b, b], options)
      .flatMap(({ tags }) => tags.concat(tags))
      .batch(4),
  'steps on columns': (options) =>
    read(a, { ...options, rejects, delimiter: ';', schema: z.object({ n: z.string(), ok: z.string() }) })
      .set({ one: () => 1 })
      .rename({ id: 'n' })
      .drop('ok')
      .select('id', 'first=one'),
  'steps that block': (options) =>
    read(b, options)
      .join(read(b).sort({ shuffle: true, seed: 1 }), { on: 'n', how: 'left' })
      .diff(read(b).take(0), { on: 'n' })
      .flatMap((row) => [row, { n: -row.n }])
      .group({ by: 'n', agg: 'rows=count' })
      .sort({ by: 'n:num:desc', limit: 9 })
      .groups({ by: 'n' })
      .map(([{ n }]) => n),
};

const PATH = join(import.meta.dirname, 'cursors.json');
for (const { chain, cursor, rejects: dead, rest } of JSON.parse(readFileSync(PATH, 'utf8'))) {
  tap.test(`${cursor.split('.')[0]}: ${chain}`, async (t) => {
    writeFileSync(rejects, `${dead}beyond the cursor\n`);
    t.strictSame(await CHAINS[chain]({ after: cursor }).toArray(), rest);
    if (dead) t.equal(readFileSync(rejects, 'utf8'), dead);
  });
}
