import { PassThrough, type Readable } from 'node:stream';
import { type Deferred, deferred } from '../base/async.js';
import type { PartitionedStep } from './reduce.js';
import type { Step } from './stage.js';

/** One partition's outputs. Read it to its end, or destroy it, to get to the next. */
export interface PartitionOutput extends Readable {
  readonly partition: number;
}

/** Gives each partition's outputs a stream of their own, and passes on the streams. */
export function partitionStreams<Out>(next: Step<PartitionOutput>): PartitionedStep<Out> {
  const open = new Set<PassThrough>();
  let current: PassThrough;
  let room: Deferred<void> | undefined;

  return {
    beginPartition(partition) {
      current?.end();
      const stream = (current = new PassThrough({ objectMode: true, highWaterMark: 4 }));
      const wake = (): void => void (stream === current && room?.resolve());
      open.add(stream);
      stream.on('drain', wake);
      stream.on('close', () => open.delete(stream) && wake());
      stream.on('error', (error) => next.abort(error));
      return next.push(Object.assign(stream, { partition }));
    },
    push: (output) => (current.destroyed || current.write(output) ? undefined : (room = deferred()).promise),
    end() {
      current?.end();
      return next.end();
    },
    abort(reason) {
      room?.reject(reason);
      for (const stream of open) stream.destroy(reason as Error);
      next.abort(reason);
    },
  };
}
