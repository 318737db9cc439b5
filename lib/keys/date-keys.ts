// The keys of dates, as kernel/protocol/keys.ts lays them out under `DATE_KEY_SIZE`.

import type { Bytes } from '../base/bytes.js';

function secondsAt({ view }: Bytes, start: number): number {
  return (view.getUint32(start) - 2 ** 31) * 2 ** 32 + view.getUint32(start + 4);
}

/** Has the sign of `later - earlier - seconds`. */
export function compareDateKeys(
  later: Bytes,
  laterStart: number,
  earlier: Bytes,
  earlierStart: number,
  seconds: number,
): number {
  return (
    secondsAt(later, laterStart) - secondsAt(earlier, earlierStart) - seconds ||
    later.view.getUint32(laterStart + 8) - earlier.view.getUint32(earlierStart + 8)
  );
}
