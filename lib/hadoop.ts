// The public surface of `spillway/hadoop`. Whatever is exported here is kept for good.

export type { WritableType } from './keys/hadoop/define.js';
export * from './keys/hadoop/writables.js';
