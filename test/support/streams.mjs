import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { releasingAll } from './internals.mjs';

/** All that comes out of the stages, for these items or chunks. */
export async function collect(input, ...stages) {
  const output = [];
  await releasingAll(() =>
    pipeline(Readable.from(input), ...stages, async (chunks) => {
      for await (const chunk of chunks) output.push(chunk);
    }),
  );
  return output;
}

export const collectBytes = async (input, ...stages) => Buffer.concat(await collect(input, ...stages));

export const collectText = async (input, ...stages) => `${await collectBytes(input, ...stages)}`;

/** The bytes, cut into chunks whose sizes cycle through `sizes`. */
export function* inChunks(content, sizes = [65536]) {
  const bytes = Buffer.from(content);
  for (let at = 0, i = 0; at < bytes.length; i++) yield bytes.subarray(at, (at += sizes[i % sizes.length]));
}
