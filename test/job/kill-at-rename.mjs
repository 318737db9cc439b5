// Preloaded: kills this process before its rename number $RENAME.
import { interpose } from '../faults/interpose.mjs';

let renames = 0;
interpose((name) => {
  if (name === 'rename' && ++renames === Number(process.env.RENAME)) process.kill(process.pid, 'SIGKILL');
});
