// A task's pipes to its executor.

import { ioError } from '../../base/errors.js';
import { writeFully } from '../../base/files.js';
import { fileSource, STDIN } from '../../io/file-source.js';
import { MESSAGE_HEADER, Tag } from './protocol.js';

/** Standard output is the job's to print on. */
const TO_EXECUTOR = 3;

const WATCH_MS = 500;

/** An executor that is killed cannot stop its task, which may by then be using neither pipe. */
export function endWithExecutor(): void {
  const executor = process.ppid;
  setInterval(() => process.ppid === executor || process.kill(process.pid, 'SIGKILL'), WATCH_MS).unref();
}

export function send(tag: Tag, bytes: Uint8Array): void {
  const header = Buffer.alloc(MESSAGE_HEADER, tag);
  header.writeUInt32BE(bytes.length, 1);
  writeFully(TO_EXECUTOR, Buffer.concat([header, bytes]));
}

export function sendJson(tag: Tag, value: unknown): void {
  send(tag, Buffer.from(JSON.stringify(value)));
}

/** The bytes of each message before the End. */
export async function* received(): AsyncGenerator<Buffer> {
  const source = fileSource(STDIN);
  async function take(size: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(size);
    for (let at = 0, count; at < size; at += count) {
      count = await source.read(bytes.subarray(at));
      if (count === 0) throw ioError("read the task's input", new Error('the executor has gone'));
    }
    return bytes;
  }
  for (let header; (header = await take(MESSAGE_HEADER))[0] !== Tag.End;)
    yield await take(header.readUInt32BE(1));
}
