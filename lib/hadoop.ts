// The public surface of `spillway/hadoop`. Whatever is exported here is kept for good.

export type { WritableType } from './types/hadoop/define.js';
export * from './types/hadoop/writables.js';
