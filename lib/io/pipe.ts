import type { SocketConstructorOpts } from 'node:net';
import { type Deferred, deferred } from '../base/async.js';
import { copyBytes, NO_BYTES } from '../base/bytes.js';
import { KiB } from '../base/options.js';
import type { ByteSupply } from './source.js';

/** What a pipe holds. */
const PIECE_SIZE = 64 * KiB;

/**
 * Reads a pipe or a socket through the event loop. A plain read cannot be cancelled, so a process that
 * had failed would live on until the other end wrote again.
 */
export async function pipeSupply(fd: number): Promise<ByteSupply> {
  const { Socket } = await import('node:net');
  const buffer = Buffer.allocUnsafe(PIECE_SIZE);
  let rest = NO_BYTES;
  /** Settles with the next piece, which is empty at the end. */
  let next: Deferred<Buffer> = deferred();
  const callback = (count: number): boolean => {
    next.resolve(buffer.subarray(0, count));
    // Pauses, since the buffer is in use until the piece has been read.
    return false;
  };
  const socket = new Socket({ fd, writable: false, onread: { buffer, callback } } as SocketConstructorOpts);
  socket.on('end', () => next.resolve(NO_BYTES)).on('error', (error) => next.reject(error));
  socket.on('close', () => next.reject(new Error('it was closed')));
  return {
    async read(target) {
      if (rest.length === 0) {
        socket.resume();
        rest = await next.promise;
        next = deferred();
      }
      const count = copyBytes(rest.subarray(0, target.length), target, 0);
      rest = rest.subarray(count);
      return count;
    },
    close: () => void socket.destroy(),
  };
}
