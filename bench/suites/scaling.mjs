// What bounds the speed on many cores, which a machine with few can measure too: the serial time, and how evenly
// eight threads share the rest.
import { fixed, megabytes, ratio, seconds, spillwayOf, table } from '../report/markdown.mjs';
import { spillway } from '../tools.mjs';
import * as groups from './groups.mjs';
import * as speed from './speed.mjs';

const THREADS = 8;
const NAMES = ['records', 'urls', 'pairs', 'csv', 'convert', 'group', 'medians'];

export const cases = [...speed.cases, ...groups.cases]
  .filter(({ name }) => NAMES.includes(name))
  .map(({ name, inputs, expect, tools: [own] }) => ({
    ...{ name: `${name}-${THREADS}`, inputs, expect },
    tools: [{ ...own, ...spillway(own.args, THREADS, '256M') }],
  }));

/** Over one core, by Amdahl's law. It takes the calling thread and the writer to overlap with nothing. */
function speedUp({ share, writerShare, imbalance }, cores) {
  const serial = share + writerShare;
  return 1 / (serial + ((1 - serial) * imbalance) / cores);
}

export function report(measured) {
  const header = ['Case', 'CPU, s', 'Peak RSS, MB', 'Calling thread, %', 'Writer, %', 'Busiest worker'];
  const rows = measured.map((each) => {
    const own = spillwayOf(each);
    return [
      ...[
        each.name,
        seconds(own.cpu),
        megabytes(own.rss),
        fixed(100 * own.share, 0),
        fixed(100 * own.writerShare, 0),
      ],
      ...[own.imbalance, speedUp(own, 8), speedUp(own, 16)].map(ratio),
    ];
  });
  return [table([...header, 'Projected, 8 cores', '16 cores'], rows)];
}
