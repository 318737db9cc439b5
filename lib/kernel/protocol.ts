// What the kernel and its wrapper agree on. Both TypeScript and AssemblyScript compile these files.

export * from './protocol/cells.js';
export * from './protocol/guess.js';
export * from './protocol/keys.js';
export * from './protocol/match.js';
export * from './protocol/reduce.js';
export * from './protocol/scan.js';
export * from './protocol/sort.js';
