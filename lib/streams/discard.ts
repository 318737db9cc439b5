import { ReadableStream, WritableStream } from 'node:stream/web';
import { awaitedLater } from '../base/async.js';

/** Releases what a stream or an iterator holds, such as a database's connection, when it will never be read or written. */
export function discard(given: unknown): void {
  const {
    fd,
    destroy,
    return: close,
  } = Object(given) as { fd?: number; destroy?(): void; return?(): unknown };
  // Standard output and standard error outlive any run.
  if (fd === 1 || fd === 2) return;
  // The run's own error is the one to report.
  void awaitedLater(
    (async () => {
      if (given instanceof ReadableStream) await given.cancel();
      else if (given instanceof WritableStream) await given.abort();
      else await (destroy ?? close)?.call(given);
    })(),
  );
}
