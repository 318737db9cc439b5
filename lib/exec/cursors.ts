// Makes the cursors of one run, and checks the one that it starts from against its steps and its files.

import { CR, LF } from '../base/bytes.js';
import { type Message, message, optionError, SpillwayError, usageError } from '../base/errors.js';
import { shortHash } from '../base/system.js';
import type { TextStart } from '../engine/rows.js';
import { readAt, sampledHash } from '../io/fingerprint.js';
import type { ByteSource } from '../io/source.js';
import { type BoundRead, type BoundResume, inputsOf } from '../plan/bound.js';
import { type Cursor, type FileMark, formatCursor } from '../plan/cursor.js';
import { NEEDS_FILES } from '../plan/resume.js';
import type { Mark } from './marks.js';

/** Of one file, so that up to 1 MiB is hashed whole. Later files of a list have fewer, since there may be very many. */
const SAMPLES = 256;
const FEW_SAMPLES = 8;
const FIRST_FILES = 16;

const sizeOf = ({ file }: ByteSource): number => file!.stamp.size;

function changed(source: ByteSource | undefined, what: string): SpillwayError {
  const advice = 'put the file back as it was, or start again without after';
  return new SpillwayError('ERR_SPILLWAY_OPTION', `the cursor is ${what}`, { file: source?.name, advice });
}

export class Cursors {
  /** Why this run can have none, if it cannot. */
  readonly obstacle: Message | undefined;
  readonly #step: BoundResume;
  readonly #inputs: ByteSource[];
  /** Set if marks are places in its files. */
  readonly #read: BoundRead | undefined;
  /** By count: the hash of that many inputs. */
  readonly #hashes = [''];
  #marked: Omit<FileMark, 'isAtEnd'> | undefined;

  constructor(step: BoundResume, read: BoundRead | undefined) {
    this.#step = step;
    this.#inputs = inputsOf(step);
    this.#read = read;
    this.obstacle = step.obstacle ?? (this.#inputs.every(({ file }) => file) ? undefined : NEEDS_FILES);
  }

  /** Throws unless the run can go on from its cursor. Gives where its scan begins, if that is not at the top. */
  checkStart(): TextStart | undefined {
    const { after, signature } = this.#step;
    if (!after) return undefined;
    if (this.obstacle) throw optionError(message`this chain cannot go on after a cursor: ${this.obstacle}`);
    if (after.signature !== signature)
      throw optionError(
        'the cursor is of a chain with other steps or options; undo the change, or start again without after',
      );
    const { mark, files } = after;
    const inputs = this.#inputs;
    const source = inputs.at(mark?.input ?? 0);
    if (!mark !== !this.#read || !source || files !== this.#hashOfFirst(mark?.input ?? inputs.length))
      throw changed(inputs.length === 1 ? source : undefined, 'for other files, or they have changed since');
    if (!mark) return undefined;
    const mayGrow = mark.at !== undefined && source.canSeek;
    if (
      (!mayGrow && (mark.at || sizeOf(source) !== mark.size)) ||
      sampledHash(source.file!.path, mark.size, SAMPLES) !== mark.hash
    )
      throw changed(source, 'for another file, or this one has changed since');
    // A writer may have been in the middle of the last line.
    const seam = mark.isAtEnd ? readAt(source.file!.path, mark.size - 1, 2) : [];
    if (seam.length === 2 && !seam.some((byte) => byte === LF || byte === CR))
      throw changed(source, 'after a last line that was unfinished, and has grown since');
    return mark;
  }

  /** `rejected` is the size that the file of rejects had at the mark. */
  at({ anchor, count, digest, parts }: Mark, rejected: number): string {
    if (this.obstacle) throw usageError(message`this chain has no cursor: ${this.obstacle}`);
    const { signature, after, rejects } = this.#step;
    const file = anchor && this.#fileOf(anchor.input);
    const cursor: Cursor = {
      ...{ signature, count, digest, parts },
      files: this.#hashOfFirst(file?.input ?? this.#inputs.length),
      mark: file && {
        ...file,
        at: anchor.at,
        layout: anchor.layout,
        isAtEnd: !!anchor.at && count === anchor.last && anchor.end >= file.size,
      },
      rejects: rejects ? rejects.fingerprint(rejected) : after?.rejects,
      guesses: this.#read?.source.text?.guesses,
    };
    return formatCursor(cursor);
  }

  #fileOf(input: number): Omit<FileMark, 'isAtEnd'> {
    if (this.#marked?.input === input) return this.#marked;
    const source = this.#inputs[input];
    const size = sizeOf(source);
    return (this.#marked = { input, size, hash: sampledHash(source.file!.path, size, SAMPLES) });
  }

  #hashOfFirst(count: number): string {
    const hashes = this.#hashes;
    for (let i = hashes.length - 1; i < count; i++) {
      const source = this.#inputs[i];
      const own = sampledHash(source.file!.path, sizeOf(source), i < FIRST_FILES ? SAMPLES : FEW_SAMPLES);
      hashes.push(shortHash([`${hashes[i]} ${sizeOf(source)} ${own}`]));
    }
    return hashes[count];
  }
}
