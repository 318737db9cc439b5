// A program's stderr: `reporter:` lines are for us, and all else is passed on.

import { KiB } from '../../base/options.js';
import { Descriptor } from '../../io/descriptor.js';
import type { Context } from '../../streams/context.js';

const COUNTER = /^reporter:counter:\s*([^,]*),([^,]*),([-+]?\d{1,19})\s*$/;
const STATUS = 'reporter:status:';

/** The start of a longer line is passed on without waiting for its end. */
const LONGEST_HELD = 64 * KiB;

async function passOn(text: string): Promise<void> {
  try {
    if (text) await Descriptor.standard(2).write(Buffer.from(text, 'latin1'));
  } catch {
    // There is nowhere left to report it.
  }
}

/** A counter is named `GROUP.NAME`. A reporter line that is malformed is passed on, so that it is seen. */
export async function serveReporter(stderr: AsyncIterable<Buffer>, count: Context['count']): Promise<void> {
  function unserved(line: string): string {
    const counter = COUNTER.exec(line);
    if (counter) count(Buffer.from(`${counter[1]}.${counter[2]}`, 'latin1').toString(), Number(counter[3]));
    return counter || line.startsWith(STATUS) ? '' : `${line}\n`;
  }

  // Latin-1 keeps every byte, wherever a chunk ends.
  let rest = '';
  for await (const chunk of stderr) {
    const lines = (rest + chunk.toString('latin1')).split('\n');
    rest = lines.pop()!;
    await passOn(lines.map(unserved).join(''));
    if (rest.length <= LONGEST_HELD) continue;
    await passOn(rest);
    rest = '';
  }
  if (rest) await passOn(unserved(rest));
}
