// Usage: node floor.mjs INPUT
// The least that a sort on disk must do, on one thread: reads the input, writes it to a temp file,
// reads that, and writes it to stdout.
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const piece = Buffer.allocUnsafeSlow(512 * 1024);

function copy(from, to) {
  for (let at = 0, count; (count = fs.readSync(from, piece, 0, piece.length, at)) > 0; at += count)
    fs.writeFileSync(to, piece.subarray(0, count));
}

const path = join(tmpdir(), `floor-${process.pid}`);
const spill = fs.openSync(path, 'wx+');
fs.unlinkSync(path);
copy(fs.openSync(process.argv[2]), spill);
copy(spill, 1);
