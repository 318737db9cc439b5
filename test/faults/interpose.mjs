import fs from 'node:fs';
import { promisify } from 'node:util';

const CALLS = ['open', 'close', 'read', 'write', 'fsync', 'rename', 'stat', 'fstat', 'fchmod', 'realpath'];

/** Calls `before(name, args)` ahead of each file system call. What it throws is that call's error. */
export function interpose(before) {
  for (const name of CALLS) {
    const [sync, async] = [fs[`${name}Sync`], fs[name]];
    fs[`${name}Sync`] = (...args) => (before(name, args, sync), sync(...args));
    if (async[promisify.custom]) continue;
    fs[name] = (...args) => {
      try {
        before(name, args, sync);
      } catch (error) {
        return process.nextTick(args.at(-1), error);
      }
      async(...args);
    };
    for (const symbol of Object.getOwnPropertySymbols(async)) fs[name][symbol] = async[symbol];
  }
}

/** Gives a function that runs some work while its `nth` call, counting from 0, fails. That gives the call's name, if the work made so many. */
export function failingCalls() {
  let [callsLeft, failed] = [Infinity];
  interpose((call, [first], real) => {
    // Reports go there.
    if (first === 1 || first === 2 || callsLeft-- !== 0) return;
    failed = call;
    // A descriptor is gone even when closing it fails.
    if (call === 'close') real(first);
    throw Object.assign(new Error('injected'), { code: 'EIO', errno: -5 });
  });
  return async (nth, work) => {
    [callsLeft, failed] = [nth, undefined];
    await work().finally(() => (callsLeft = Infinity));
    return failed;
  };
}
