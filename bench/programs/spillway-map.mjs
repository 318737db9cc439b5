// Usage: node spillway-map.mjs KEEP_ONE_IN|none INPUT
import { read } from '../../dist/index.js';
import { withNetAndTop } from './items.mjs';

const [keepOneIn, input] = process.argv.slice(2);
const every = Number(keepOneIn);
const kept = [];

await read(input, { memory: '64M', parallel: 2 })
  .map(keepOneIn === 'none' ? withNetAndTop : (r) => (r.id % every === 0 && kept.push(r), withNetAndTop(r)))
  .write(process.stdout);
