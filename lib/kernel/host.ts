// What the kernel asks of JavaScript: Unicode case, floating point, and taking notes.

import { isUtf8 } from 'node:buffer';
import { ByteWriter } from '../base/bytes.js';
import type { Problem, Sighting } from './protocol.js';

/** A record that was not framed. Positions are addresses in the kernel's memory. */
export interface ProblemNote {
  problem: Problem;
  /** The position of the field in the plan, or -1 if the record as a whole is at fault. */
  field: number;
  recordStart: number;
  recordEnd: number;
  /** Where the start of the field's value is kept, in `ProblemLog.values`. */
  valueStart: number;
  valueEnd: number;
}

/** A scan's problems. Every record may have one, so they are packed: arrays pass between threads in one copy. */
export interface ProblemLog {
  /** The members of each `ProblemNote` in turn. */
  notes: Int32Array;
  values: Uint8Array;
}

const NOTE_WORDS = 6;

export function problemCount({ notes }: ProblemLog): number {
  return notes.length / NOTE_WORDS;
}

export function problemAt({ notes }: ProblemLog, index: number): ProblemNote {
  const at = index * NOTE_WORDS;
  return {
    problem: notes[at],
    field: notes[at + 1],
    recordStart: notes[at + 2] >>> 0,
    recordEnd: notes[at + 3] >>> 0,
    valueStart: notes[at + 4],
    valueEnd: notes[at + 5],
  };
}

export function valueAtFault({ values }: ProblemLog, { valueStart, valueEnd }: ProblemNote): string {
  return Buffer.from(values.subarray(valueStart, valueEnd)).toString();
}

export interface SightingNote {
  sighting: Sighting;
  field: number;
  recordStart: number;
}

const NOTED_VALUE_BYTES = 400;
const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([+-]?\d+))?/i;
const INFINITE = /^([+-]?)inf/i;

function parseDouble(text: string): number {
  const hex = HEXADECIMAL.exec(text);
  if (hex) {
    const [, sign, whole, fraction, exponent = '0'] = hex;
    const digits = parseInt(sign + whole + fraction, 16);
    return digits && digits * 2 ** (Number(exponent) - 4 * fraction.length);
  }
  const infinite = INFINITE.exec(text);
  return Number(infinite ? `${infinite[1]}Infinity` : DECIMAL.exec(text)?.[0]);
}

/** Lower case spells a sigma by its place in the word, so the two spellings are made one. */
function foldCase(text: string): string {
  return text.toLowerCase().replaceAll('ς', 'σ');
}

export class Host {
  sightings: SightingNote[] = [];
  readonly imports: Record<string, (...args: number[]) => unknown>;
  #notes: number[] = [];
  #values = new ByteWriter();

  constructor(memory: WebAssembly.Memory) {
    let bytes = Buffer.from(memory.buffer);
    const slice = (start: number, end: number): Buffer =>
      Buffer.from(memory.buffer, start >>> 0, (end - start) >>> 0);
    this.imports = {
      reportProblem: (problem, field, recordStart, recordEnd, valueStart, valueEnd) => {
        const from = valueStart >>> 0;
        const to = Math.min(valueEnd >>> 0, from + NOTED_VALUE_BYTES);
        if (to > bytes.length) bytes = Buffer.from(memory.buffer);
        const kept = this.#values.length;
        this.#values.append(bytes, from, to);
        this.#notes.push(problem, field, recordStart, recordEnd, kept, this.#values.length);
      },
      reportSighting: (sighting, field, recordStart) => {
        this.sightings.push({ sighting, field, recordStart: recordStart >>> 0 });
      },
      foldCase: (start, end, out) => {
        const text = slice(start, end);
        // Bytes that are not UTF-8 stay as they are, or different keys would become one.
        const folded = isUtf8(text)
          ? Buffer.from(foldCase(text.toString()))
          : Buffer.from(text.toString('latin1').replace(/[A-Z]+/g, foldCase), 'latin1');
        return out + folded.copy(slice(out, out + folded.length));
      },
      parseDouble: (start, end) => parseDouble(slice(start, end).toString('latin1')),
    };
  }

  takeProblems(): ProblemLog {
    const log = { notes: new Int32Array(this.#notes), values: new Uint8Array(this.#values.take()) };
    this.#notes = [];
    return log;
  }
}
