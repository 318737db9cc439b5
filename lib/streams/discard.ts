import { Readable } from 'node:stream';
import { ReadableStream, WritableStream } from 'node:stream/web';
import { awaitedLater } from '../base/async.js';

/** Whether it is a request that a server of HTTP/1 or HTTP/2 has received. A client's response has no method. */
export function isRequest(given: unknown): given is Readable {
  return (
    given instanceof Readable && 'httpVersion' in given && typeof Reflect.get(given, 'method') === 'string'
  );
}

/** Releases what a stream or an iterator holds, such as a database's connection, when it will never be read or written. */
export function discard(given: unknown): void {
  const {
    fd,
    destroy,
    return: close,
  } = Object(given) as { fd?: number; destroy?(): void; return?(): unknown };
  // Standard output and standard error outlive any run.
  if (fd === 1 || fd === 2) return;
  // The handler still owes an answer, which many clients read only once they have sent all.
  if (isRequest(given)) return void given.on('data', () => {}).resume();
  // The run's own error is the one to report.
  void awaitedLater(
    (async () => {
      if (given instanceof ReadableStream) await given.cancel();
      else if (given instanceof WritableStream) await given.abort();
      else await (destroy ?? close)?.call(given);
    })(),
  );
}
