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
