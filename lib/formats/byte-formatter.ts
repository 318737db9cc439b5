// For the formats whose items are written one at a time, with no help from the kernel.

import { ByteWriter, cloneBytes } from '../base/bytes.js';
import { FORMATTED_AT_ONCE, type Formatter } from './format.js';

/** `write` learns whether its item is the first, and `ending` whether there was none. An item that fails leaves no bytes. */
export function byteFormatter(
  write: (item: unknown, out: ByteWriter, isFirst: boolean) => void,
  ending: (isEmpty: boolean) => string = () => '',
): Formatter {
  const out = new ByteWriter();
  const flush = (): Buffer => cloneBytes(out.take());
  let isEmpty = true;
  return {
    format(item) {
      const start = out.length;
      try {
        write(item, out, isEmpty);
      } catch (error) {
        out.length = start;
        throw error;
      }
      isEmpty = false;
      return out.length >= FORMATTED_AT_ONCE ? flush() : '';
    },
    flush,
    end: () => (out.utf8(ending(isEmpty)), flush()),
  };
}
