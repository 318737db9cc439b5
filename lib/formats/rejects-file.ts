// The `rejects` option of a chain: a line of NDJSON for each bad record. The file is written as the run goes, and is
// not staged, since a load that is killed has stored rows too.

import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { ByteWriter } from '../base/bytes.js';
import { ioError, message, option, optionError, show, withoutStack, worded } from '../base/errors.js';
import type { Explain, RejectSink } from '../base/monitor.js';
import { KiB } from '../base/options.js';
import { readFully, writeFully } from '../base/system.js';
import { TempFile } from '../engine/temp-file.js';
import { type Fingerprint, sampledHash } from '../io/fingerprint.js';
import type { ByteSource } from '../io/source.js';
import { stringifyJson } from '../types/json.js';

const BUFFERED_BYTES = 64 * KiB;
const SAMPLES = 2;

export function jsonOf(item: unknown): string {
  try {
    return stringifyJson(item ?? null);
  } catch {
    // A reject must not be lost because JSON cannot hold its row.
    return JSON.stringify(show(item));
  }
}

function lineOf(record: Buffer, explain: Explain, item: unknown): string {
  const { problem, details } = withoutStack(() => explain(record)).facts;
  const { file = null, line = details.item ?? null } = details;
  const text = record.length > 0 ? JSON.stringify(record.toString().replace(/\r?\n$|\r$/, '')) : jsonOf(item);
  const bytes = isUtf8(record) ? '' : `,"base64":"${record.toString('base64')}"`;
  return `${JSON.stringify({ file, line, error: worded(problem) }).slice(0, -1)},"record":${text}${bytes}}\n`;
}

export class RejectsFile implements RejectSink {
  readonly wantsErrors = true;
  /** In bytes, with those that are buffered. */
  size = 0;
  readonly #path: string;
  readonly #tmpDir: string;
  readonly #buffered = new ByteWriter();
  #fd: number | undefined;
  /** Until `release`, rejects wait in a temp file. A cursor does not count those. */
  #holds = true;
  #held: TempFile | undefined;
  #stored: Fingerprint | undefined;

  constructor(path: string, tmpDir = tmpdir()) {
    this.#path = path;
    this.#tmpDir = tmpDir;
  }

  /** Empties the file, or cuts it back to what it was at a cursor. */
  open(inputs: ByteSource[], kept: Fingerprint | undefined): void {
    const path = this.#path;
    this.#attempt(() => {
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      const isSame = ({ file }: ByteSource): boolean =>
        !!file && file.stamp.inode === stats?.ino && fs.statSync(file.path).dev === stats.dev;
      const input = inputs.find(isSame);
      if (input)
        throw optionError(
          message`${option('rejects')} would replace the input ${input.name!}; give it a file of its own`,
        );
      if (kept && (!stats || sampledHash(path, kept.size, SAMPLES) !== kept.hash))
        throw optionError(
          `${path} no longer has the rejects from before the cursor; put it back, or start again without after`,
        );
      this.#fd = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT);
      if (stats?.isFile()) fs.ftruncateSync(this.#fd, kept?.size ?? 0);
    });
    this.size = kept?.size ?? 0;
  }

  add(record: Buffer, explain: Explain, item: unknown): void {
    const line = Buffer.from(lineOf(record, explain, item));
    if (this.#holds) (this.#held ??= new TempFile(this.#tmpDir)).append(line);
    else this.#append(line);
  }

  /** What is rejected during `report` is written now, and does not wait for `release`. */
  inTurn(report: () => void): void {
    const holds = this.#holds;
    this.#holds = false;
    try {
      report();
    } finally {
      this.#holds = holds;
    }
  }

  drained(): void {
    const lines = this.#buffered.take();
    if (lines.length === 0) return;
    this.#attempt(() => writeFully(this.#fd!, lines, this.#isRegular() ? this.size - lines.length : null));
  }

  release(): void {
    const held = this.#held;
    [this.#holds, this.#held] = [false, undefined];
    if (!held) return;
    try {
      const piece = Buffer.allocUnsafe(BUFFERED_BYTES);
      for (let at = 0; at < held.size; at += piece.length)
        this.#append(
          piece.subarray(
            0,
            this.#attempt(() => readFully(held.fd, piece, at)),
          ),
        );
    } finally {
      held.closeNow();
    }
  }

  /** For a cursor. The bytes reach the disk first, since the cursor may outlive the machine's cache. */
  fingerprint(size: number): Fingerprint | undefined {
    if (size === 0 || (this.#fd !== undefined && !this.#isRegular())) return undefined;
    if (this.#stored?.size === size) return this.#stored;
    this.drained();
    if (this.#fd !== undefined) this.#attempt(() => fs.fdatasyncSync(this.#fd!));
    return (this.#stored = { size, hash: sampledHash(this.#path, size, SAMPLES) });
  }

  /** A run that failed before it could open the file leaves that as it was. */
  close(): void {
    const fd = this.#fd;
    try {
      if (fd === undefined) return;
      this.release();
      this.drained();
    } finally {
      this.#held?.closeNow();
      this.#fd = undefined;
      if (fd !== undefined) this.#attempt(() => fs.closeSync(fd));
    }
  }

  #append(lines: Buffer): void {
    this.#buffered.append(lines);
    this.size += lines.length;
    if (this.#buffered.length >= BUFFERED_BYTES) this.drained();
  }

  #isRegular(): boolean {
    return this.#attempt(() => fs.fstatSync(this.#fd!).isFile());
  }

  #attempt<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (cause) {
      throw ioError(`write ${this.#path}`, cause);
    }
  }
}
