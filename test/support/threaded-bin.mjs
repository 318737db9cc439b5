// The command, with threads for the smallest input. A last line on stderr says how many tasks they ran.
import { onThreads, releasingAll, runCommand } from './internals.mjs';

console.error(await onThreads(() => releasingAll(() => runCommand(process.argv.slice(2)))));
