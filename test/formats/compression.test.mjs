import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as zlib from 'node:zlib';
import tap from 'tap';
import { read } from 'spillway';
import { folderWith, ROOT, run, shell, spillway } from '../support/command.mjs';
import { notLinux } from '../support/leaks.mjs';
import { randomSource } from '../support/property.mjs';

const EXTENSIONS = ['gz', 'deflate', 'br', 'zst'];
const random = randomSource(1);
const text = `k\n${random.list(400_000, (i) => `${i * 7919}\n`).join('')}`;
const DAMAGED = { code: 2, stderr: /^spillway: .*a\.csv\.\w+: cannot be read as .*\n$/ };

tap.test('every compression is written and read, also joined end to end', async (t) => {
  const cwd = folderWith(t, { in: text });
  const inflate = { gz: zlib.gunzipSync, deflate: zlib.inflateSync, br: zlib.brotliDecompressSync };
  for (const extension of EXTENSIONS) {
    const path = join(cwd, `a.csv.${extension}`);
    await spillway(['cat', 'in', '-o', path], { cwd });
    const bytes = readFileSync(path);
    t.ok(inflate[extension] ? `${inflate[extension](bytes)}` === text : bytes.readUInt32LE() === 0xfd2fb528);
    const cat = (content) => (writeFileSync(path, content), spillway(['cat', path]));
    t.ok((await cat(Buffer.concat([bytes, bytes]))).stdout === text + text, extension);
    for (const damaged of [bytes.subarray(0, -1), Buffer.from(bytes).fill(0xff, 4, 200), ''])
      t.match(await cat(damaged), DAMAGED);
  }
  t.match(await spillway('sort a.bz2', { cwd: folderWith(t, { 'a.bz2': '' }) }), {
    code: 2,
    stderr: /bzip2 -dc FILE \| spillway/,
  });
  t.match(await spillway('cat in -o a.xz', { cwd }), { code: 2, stderr: /\| xz > FILE/ });
});

tap.test('an output without rows is a valid file in every compression', async (t) => {
  const cwd = folderWith(t);
  for (const extension of EXTENSIONS)
    t.has(await shell(`spillway sort -o a.${extension} && spillway sort a.${extension}`, { cwd }), {
      code: 0,
      stdout: '',
      stderr: '',
    });
});

tap.test('no flipped bit in our zstd changes the text unseen', async (t) => {
  const path = join(folderWith(t), 'a.txt.zst');
  const lines = random.list(40, () => `${random.below(2 ** 30).toString(36)}`);
  await read(Buffer.from(`${lines.join('\n')}\n`), { format: 'lines' }).write(path);
  const bytes = readFileSync(path);
  const wrong = [];
  for (let at = 0; at < bytes.length; at++) {
    const damaged = Buffer.from(bytes);
    damaged[at] ^= 1 << random.below(8);
    writeFileSync(path, damaged);
    const result = await read(path, { format: 'lines' })
      .toArray()
      .catch(({ code }) => code);
    if (`${result}` !== `${lines}` && !/^ERR_SPILLWAY/.test(result)) wrong.push(at);
  }
  t.strictSame(wrong, []);
});

/** A frame with one raw block, as RFC 8878 lays it out. */
function frameWithWindow(log) {
  const content = Buffer.from('k\n1\n');
  return Buffer.from([
    0x28,
    0xb5,
    0x2f,
    0xfd,
    0,
    (log - 10) << 3,
    (content.length << 3) | 1,
    0,
    0,
    ...content,
  ]);
}

tap.test('a zstd window past the limit is named, and not called damage', async (t) => {
  const cwd = folderWith(t, { 'a.csv.zst': frameWithWindow(27), 'b.csv.zst': frameWithWindow(28) });
  t.has(await spillway('cat a.csv.zst', { cwd }), { code: 0, stdout: 'k\n1\n' });
  t.match(await spillway('cat b.csv.zst', { cwd }), {
    code: 2,
    stderr: /^(?!.*damaged).*window.*zstd -dc --long=31/,
  });
});

tap.test('reads of zstd that end early, or in damage, free their windows', async (t) => {
  // Forty windows of 128M are more than WebAssembly can address.
  const frame = frameWithWindow(27);
  const open = Buffer.from(frame);
  open[6] &= ~1;
  const rawBlock = Buffer.concat([Buffer.from([0, 0, 8]), Buffer.from('2\n'.repeat(32768))]);
  const cwd = folderWith(t, {
    'long.csv.zst': Buffer.concat([open, ...Array(64).fill(rawBlock), frame.subarray(6)]),
    'damaged.csv.zst': Buffer.concat([open, Buffer.from([7, 0, 0])]),
  });
  const script = `import { read } from 'spillway';
    for (let i = 0; i < 40; i++) {
      await read('${cwd}/long.csv.zst', { types: 'k:num' }).take(1).toArray();
      await read('${cwd}/damaged.csv.zst').toArray().catch(() => {});
    }
    console.log(await read('${cwd}/long.csv.zst', { types: 'k:num' }).take(1).toArray());`;
  t.has(await run([process.execPath, '--input-type=module', '-e', script], { cwd: ROOT }), {
    stdout: '[ { k: 1 } ]\n',
    stderr: '',
  });
});

tap.test('zstd works under ulimit -v', { skip: notLinux }, async (t) => {
  const script = 'ulimit -v 4000000; seq 3 | spillway sort -r -o a.zst && spillway cat a.zst';
  t.has(await shell(script, { cwd: folderWith(t) }), { stdout: '3\n2\n1\n', stderr: '' });
});
