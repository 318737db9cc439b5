// Frames and cells as JavaScript reads and writes them. protocol/ has their layout.

import { ByteReader, ByteWriter, decodeLatin1, type Latin1 } from '../base/bytes.js';
import {
  CELL_HEADER,
  CELL_KIND_BITS,
  CellKind,
  FRAME_HEADER,
  NOTE_HEADER,
  POSITION_SIZE,
  Problem,
} from './protocol.js';
import type { Span } from './tasks.js';

export interface Cell {
  kind: CellKind;
  bytes: Latin1;
}

export const MISSING: Cell = { kind: CellKind.Missing, bytes: '' };

export function frameSize(view: DataView, frame: number): number {
  return FRAME_HEADER + view.getUint32(frame, true) + view.getUint32(frame + 4, true);
}

/** Walks the frames of a buffer. `at` is free to move within the current one. */
export class FrameReader extends ByteReader {
  start = 0;
  keyStart = 0;
  valueStart = 0;
  end = 0;

  /** Moves to the next frame, and says whether there is one. */
  next(): boolean {
    if (this.end >= this.bytes.length) return false;
    this.seek(this.end);
    return true;
  }

  /** Moves to the frame at `start`. */
  seek(start: number): this {
    this.start = start;
    this.keyStart = this.start + FRAME_HEADER;
    this.valueStart = this.keyStart + this.view.getUint32(this.start, true);
    this.end = this.valueStart + this.view.getUint32(this.start + 4, true);
    return this;
  }

  /** Makes the first bytes of the value part of the key, in place. */
  extendKey(count: number): void {
    this.valueStart += count;
    this.view.setUint32(this.start, this.valueStart - this.keyStart, true);
    this.view.setUint32(this.start + 4, this.end - this.valueStart, true);
  }

  /** Where the frame's record lies in the kernel's memory, if the scan `locates`. */
  recordSpan(): Span {
    return {
      start: this.view.getUint32(this.keyStart, true),
      end: this.view.getUint32(this.keyStart + 4, true),
    };
  }

  /** Moves to a position, for a decoder to read from. */
  from(at: number): this {
    this.at = at;
    return this;
  }
}

export class FrameWriter extends ByteWriter {
  count = 0;
  largestFrame = 0;
  #start = 0;
  #valueStart = 0;

  beginKey(): void {
    this.#start = this.advance(FRAME_HEADER);
  }

  beginValue(): void {
    this.#valueStart = this.length;
  }

  /** Begins a frame that has the key of another. */
  beginValueAfter(frame: FrameReader): void {
    this.beginKey();
    this.appendFrom(frame, frame.keyStart, frame.valueStart);
    this.beginValue();
  }

  endFrame(): void {
    this.view.setUint32(this.#start, this.#valueStart - this.#start - FRAME_HEADER, true);
    this.view.setUint32(this.#start + 4, this.length - this.#valueStart, true);
    this.#counted(this.length - this.#start);
  }

  /** Drops a frame that was begun. */
  cancelFrame(): void {
    this.length = this.#start;
  }

  copyFrame(frame: FrameReader): void {
    this.appendFrom(frame, frame.start, frame.end);
    this.#counted(frame.end - frame.start);
  }

  copyFrames(frames: Buffer): void {
    this.append(frames);
    for (const frame = new FrameReader(frames); frame.next();) this.#counted(frame.end - frame.start);
  }

  /** Returns what `endCell` takes, once the cell's bytes are written. */
  beginCell(): number {
    return this.advance(CELL_HEADER);
  }

  endCell(start: number, kind: CellKind): void {
    this.view.setUint32(start, ((this.length - start - CELL_HEADER) << CELL_KIND_BITS) | kind, true);
  }

  cell({ kind, bytes }: Cell): void {
    const start = this.beginCell();
    this.latin1(bytes);
    this.endCell(start, kind);
  }

  /** Copies the cell that a reader is at. */
  copyCell(cell: CellReader): void {
    this.appendFrom(cell, cell.cellStart - CELL_HEADER, cell.cellEnd);
  }

  /** Says which position the next cell has and, for rows whose cells are named, which name. */
  position(position: number, name?: Latin1): void {
    const start = this.advance(CELL_HEADER + POSITION_SIZE);
    this.view.setUint32(start + CELL_HEADER, position, true);
    if (name) this.latin1(name);
    this.endCell(start, CellKind.Position);
  }

  clear(): void {
    this.length = this.count = this.largestFrame = 0;
  }

  override take(): Buffer {
    const written = this.written();
    this.clear();
    return written;
  }

  #counted(size: number): void {
    this.count++;
    if (size > this.largestFrame) this.largestFrame = size;
  }
}

/** Walks the cells in the values of frames. */
export class CellReader extends FrameReader {
  cellKind = 0 as CellKind;
  cellStart = 0;
  cellEnd = 0;
  /** Of the cell that `nextValue` found. */
  position = -1;

  override seek(start: number): this {
    super.seek(start);
    this.cellEnd = this.valueStart;
    this.position = -1;
    return this;
  }

  nextCell(): boolean {
    if (this.cellEnd >= this.end) return false;
    const header = this.view.getUint32(this.cellEnd, true);
    this.cellKind = header & ((1 << CELL_KIND_BITS) - 1);
    this.cellStart = this.cellEnd + CELL_HEADER;
    this.cellEnd = this.cellStart + (header >>> CELL_KIND_BITS);
    return true;
  }

  /** Moves to the cell at `start`, which may lie in the frame's key. */
  seekCell(start: number): this {
    this.cellEnd = start;
    this.nextCell();
    return this;
  }

  /** As `nextCell`, but it follows each `Position`, and stops only at values. */
  nextValue(): boolean {
    for (this.position++; this.nextCell(); this.position = this.view.getUint32(this.cellStart, true))
      if (this.cellKind !== CellKind.Position) return true;
    return false;
  }

  /** Whether it is a `CellKind.Original` that its cast could not read. */
  get isInvalid(): boolean {
    return this.cellKind === CellKind.Original && this.bytes[this.cellStart] !== Problem.None;
  }

  /**
   * Makes a `CellKind.Original` look like its cast cell or, if `asText` or if it has none, like its text. Gives the end
   * of the whole, which `cellEnd` must be again before the next cell is asked for.
   */
  unwrap(asText = false): number {
    const end = this.cellEnd;
    const { isInvalid } = this;
    this.cellEnd = this.cellStart + 1;
    if (!isInvalid) this.nextCell();
    if (isInvalid || asText)
      [this.cellKind, this.cellStart, this.cellEnd] = [CellKind.Text, this.cellEnd, end];
    return end;
  }

  cellText(): string {
    return this.text(this.cellStart, this.cellEnd);
  }

  cell(): Cell {
    return { kind: this.cellKind, bytes: this.cellBytes() };
  }

  holds(text: Latin1): boolean {
    const { bytes, cellStart } = this;
    let i = 0;
    while (i < text.length && bytes[cellStart + i] === text.charCodeAt(i)) i++;
    return i === text.length && cellStart + i === this.cellEnd;
  }

  cellBytes(): Latin1 {
    return decodeLatin1(this.bytes, this.cellStart, this.cellEnd);
  }
}

/** Walks a scan's notes of the records that it did not frame. */
export class ProblemReader {
  problem = Problem.None;
  /** The position of the field in the plan, or -1 if the record as a whole is at fault. */
  field = -1;
  recordStart = 0;
  recordEnd = 0;
  readonly #notes: ByteReader;
  #valueStart = 0;

  constructor(notes: Buffer) {
    this.#notes = new ByteReader(notes);
  }

  next(): boolean {
    const { bytes, view, at } = this.#notes;
    if (at === bytes.length) return false;
    this.problem = view.getInt32(at, true);
    this.field = view.getInt32(at + 4, true);
    this.recordStart = view.getUint32(at + 8, true);
    this.recordEnd = view.getUint32(at + 12, true);
    this.#valueStart = at + NOTE_HEADER;
    this.#notes.at = this.#valueStart + view.getUint32(at + 16, true);
    return true;
  }

  value(): string {
    return this.#notes.text(this.#valueStart, this.#notes.at);
  }
}
