// What the kernel asks of JavaScript: Unicode case, floating point, time zones, and taking notes.

import { shortestFloat, textOfNumber } from '../base/bytes.js';
import { isUtf8 } from 'node:buffer';
import { MAX_NOTED_VALUE, type Observation } from './protocol.js';
import { TimeZone } from './time-zone.js';

export interface ObservationNote {
  /** In a scan that guesses, a set of `Trait`s. */
  observation: Observation;
  field: number;
  recordStart: number;
  /** The start of the value. */
  value: string;
}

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
  observations: ObservationNote[] = [];
  readonly imports: Record<string, (...args: number[]) => unknown>;
  #zone: TimeZone | undefined;

  constructor(memory: WebAssembly.Memory) {
    const slice = (start: number, end: number): Buffer =>
      Buffer.from(memory.buffer, start >>> 0, (end - start) >>> 0);
    let bytes: Uint8Array = new Uint8Array(0);
    this.imports = {
      reportObservation: (observation, field, recordStart, start, end) => {
        const value = slice(start, end).toString('utf8', 0, MAX_NOTED_VALUE);
        this.observations.push({ observation, field, recordStart: recordStart >>> 0, value });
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
      putDouble: (out, value) => {
        const text = textOfNumber(value);
        if (bytes.length < (out >>> 0) + text.length) bytes = new Uint8Array(memory.buffer);
        for (let i = 0; i < text.length; i++) bytes[(out >>> 0) + i] = text.charCodeAt(i);
        return out + text.length;
      },
      shortestFloat,
      offsetAt: (instant) => this.#zone!.offsetAt(instant),
      offsetOfWallTime: (wallTime) => this.#zone!.offsetOfWallTime(wallTime),
    };
  }

  useTimeZone(name: string): void {
    if (name !== this.#zone?.name) this.#zone = new TimeZone(name);
  }
}
