// Usage: node spillway-chain.mjs INPUT
import { desc, read } from '../../dist/index.js';

await read(process.argv[2], { memory: '64M', parallel: 2 })
  .filter((event) => event.amount > 100)
  .sort({ by: ['user', desc((event) => event.ts)] })
  .write(process.stdout);
