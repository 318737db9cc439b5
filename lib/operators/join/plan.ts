import { NO_BYTES } from '../../base/bytes.js';
import type { Kernel } from '../../kernel/kernel.js';
import { Written } from '../../kernel/protocol.js';
import type { JoinKeys, JoinPlan } from '../../kernel/tasks.js';
import type { JoinLayout } from './joined-rows.js';
import type { Joining } from './joining.js';

export function keysOf({ time, tail }: Joining): JoinKeys {
  return { isAsOf: !!time, tail };
}

function writtenBy({ filters, keepsLeft }: Joining): number {
  if (filters) return keepsLeft ? Written.Unmatched : Written.Matched;
  return Written.Pairs | (keepsLeft ? Written.Unmatched : 0);
}

/** The join as the kernel takes it. The caller frees `noRight`. */
export function planOf(kernel: Kernel, joining: Joining, layout: JoinLayout | undefined): JoinPlan {
  return {
    ...keysOf(joining),
    written: writtenBy(joining),
    noRight: kernel.store(layout?.noRight ?? NO_BYTES),
    jointLength: layout?.joint.length ?? 0,
  };
}
