import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { Fingerprint, scan } from './scan.mjs';

/**
 * Throws unless `output` is what `expected` describes. A tool may be `stable`, which is then
 * checked too, and may bring `normalize(line)` if it spells the same values another way.
 */
export async function verify(output, expected, { stable = false, normalize = (line) => line }) {
  const { key, compare, arrival } = expected.order;
  const lines = new Fingerprint();
  let previous;

  const header = await scan(output, expected.header !== undefined, (written) => {
    const line = normalize(written);
    const current = key(line);
    lines.add(line);
    const sign = lines.count === 1 ? -1 : compare(previous, current);
    if (sign > 0) throw new Error(`record ${lines.count} is out of order`);
    if (sign === 0 && stable && arrival && arrival(previous) > arrival(current)) {
      throw new Error(`record ${lines.count} is out of arrival order among equal keys`);
    }
    previous = current;
  });

  if (header && normalize(header) !== expected.header)
    throw new Error(`the header is ${header}, not ${expected.header}`);
  if (lines.count !== expected.lines.count) {
    throw new Error(`there are ${lines.count} records, not ${expected.lines.count}`);
  }
  if (lines.sum !== expected.lines.sum) throw new Error('the records are not the expected ones');
}

export async function digest(file) {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(file, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest('hex');
}
