// Preloaded: does $CHANGE to in.csv once some of it has been read.
import fs from 'node:fs';
import { interpose } from './interpose.mjs';

const CHANGES = {
  truncate: () => fs.truncateSync('in.csv', 400_000),
  rewrite: () => fs.writeFileSync('in.csv', 'z\n'.repeat(500_000)),
  replace: () => (fs.copyFileSync('small.csv', 'new.csv'), fs.renameSync('new.csv', 'in.csv')),
};

const { ino } = fs.statSync('in.csv');
let reads = 0;
interpose((name, [fd, , , , position]) => {
  if (name === 'read' && position === null && fs.fstatSync(fd).ino === ino && ++reads === 2)
    CHANGES[process.env.CHANGE]();
});
