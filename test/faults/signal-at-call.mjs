// Preloaded: sends this process the signal $SIGNAL before I/O call number $CALL, or before the rename.
import { interpose } from './interpose.mjs';

let calls = 0;
interpose((name, [path]) => {
  // Counting starts with the output, since some versions of Node load modules by the same calls.
  if (calls === 0 && !`${path}`.includes('spillway-partial')) return;
  if ([`${++calls}`, name].includes(process.env.CALL)) process.kill(process.pid, process.env.SIGNAL);
});
if (!process.env.CALL) process.on('exit', () => console.log(calls));
