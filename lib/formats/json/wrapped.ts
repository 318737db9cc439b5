// Records that are an array within a JSON document. stream-json follows the document around that array,
// and the array's own bytes are passed on for the kernel to check.

import { StringDecoder } from 'node:string_decoder';
import type { Token } from 'stream-json/core/parser.js';
import { LF, QUOTE } from '../../base/bytes.js';
import {
  type ErrorDetails,
  inputError,
  type Message,
  message,
  option,
  show,
  type SpillwayError,
} from '../../base/errors.js';
import type { ByteSource } from '../../io/source.js';
import { MAX_JSON_DEPTH } from '../../kernel/protocol.js';
import { listColumns } from '../../keys/key-spec.js';

const [BACKSLASH, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('\\[]{}');
const LISTED_ARRAYS = 8;

/** Where in a document its text has got to. */
class DocumentPath {
  /** The paths of the first arrays that lie in no other. */
  readonly arrays = new Set<string>();
  /** The name or the position of the current member of each open object or array. */
  readonly #steps: (string | number)[] = [];
  readonly #decoder = new StringDecoder();
  readonly #tokenize: (text: string) => unknown;

  private constructor(tokenize: (text: string) => unknown) {
    this.#tokenize = tokenize;
  }

  static async create(): Promise<DocumentPath> {
    // Loaded only now, since most input has no need of it.
    const { jsonParser } = await import('stream-json/core/parser.js');
    return new DocumentPath(
      jsonParser({
        jsonStreaming: true,
        packStrings: false,
        packNumbers: false,
        streamKeys: false,
        maxDepth: MAX_JSON_DEPTH,
      }),
    );
  }

  get isWithinDocument(): boolean {
    return this.#steps.length > 0;
  }

  /** Gives the path of the array that the bytes end by opening, if they do. Throws if they are not JSON. */
  advance(bytes: Buffer): string | undefined {
    const steps = this.#steps;
    const { values = [] } = Object(this.#tokenize(this.#decoder.write(bytes))) as { values?: Token[] };
    let opened: string | undefined;
    for (const token of values) {
      const last = steps.at(-1);
      if (typeof last === 'number' && /^start|Value$/.test(token.name)) steps[steps.length - 1] = last + 1;
      opened = token.name === 'startArray' ? steps.join('.') : undefined;
      if (opened && this.arrays.size < LISTED_ARRAYS && steps.every((step) => typeof step === 'string'))
        this.arrays.add(opened);
      if (token.name === 'keyValue') steps[steps.length - 1] = token.value;
      else if (token.name === 'startObject' || token.name === 'startArray')
        steps.push(opened === undefined ? '' : -1);
      else if (token.name === 'endObject' || token.name === 'endArray') steps.pop();
    }
    return opened;
  }
}

/** Finds the end of an array by its brackets alone. */
class ArrayEnd {
  #depth = 1;
  #inString = false;
  /** 1 if the last piece ended with a backslash. */
  #escaped = 0;

  /** The position of the closing bracket, or the length if it is yet to come. */
  find(bytes: Buffer, start: number): number {
    let at = start + this.#escaped;
    let inString = this.#inString;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) inString = !inString;
      else if (inString) at += Number(byte === BACKSLASH);
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) this.#depth++;
      else if ((byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) && --this.#depth === 0) return at;
    }
    this.#inString = inString;
    this.#escaped = at - bytes.length;
    return bytes.length;
  }
}

function recordsAdvice(arrays: Set<string>): Message {
  const [first] = arrays;
  return message`if an array in it holds the records, name that with ${option('records', first)}; the arrays seen are ${listColumns([...arrays])}`;
}

/** What the start of some text shows: whether it is JSON so far, and advice if that has arrays in it. */
export async function inspectDocument(start: Buffer): Promise<{ isValid: boolean; advice?: Message }> {
  const path = await DocumentPath.create();
  try {
    path.advance(start);
  } catch {
    return { isValid: false };
  }
  return { isValid: true, advice: path.arrays.size > 0 ? recordsAdvice(path.arrays) : undefined };
}

/**
 * One array of the elements at `wanted` in each of the source's documents, such as the pages of an API.
 * The line breaks of all else stay as white space, so that every record is on the line where it was.
 */
export async function* recordsAt(
  source: ByteSource,
  wanted: string,
  line: number,
): AsyncGenerator<Buffer | string> {
  const path = await DocumentPath.create();
  let array: ArrayEnd | undefined;
  let [isFound, hasElements, startsArray] = [false, false, false];
  const lineBreaksIn = (bytes: Buffer): string => {
    let count = 0;
    for (let at = 0; (at = bytes.indexOf(LF, at) + 1) > 0;) count++;
    line += count;
    return '\n'.repeat(count);
  };
  const failure = (problem: string, details: ErrorDetails): SpillwayError =>
    inputError(problem, { file: source.name, line, ...details });

  for await (const piece of source.pieces()) {
    for (let at = 0, end; at < piece.length; at = end) {
      if (array) {
        end = array.find(piece, at);
        const elements = piece.subarray(at, end);
        if (startsArray && elements.some((byte) => byte > 0x20)) {
          if (hasElements) yield ',';
          [hasElements, startsArray] = [true, false];
        }
        lineBreaksIn(elements);
        yield elements;
        if (end < piece.length) array = undefined;
        continue;
      }
      end = piece.indexOf(OPEN_ARRAY, at) + 1 || piece.length;
      try {
        if (path.advance(piece.subarray(at, end)) === wanted) [array, startsArray] = [new ArrayEnd(), true];
      } catch (cause) {
        throw failure('invalid JSON here or soon after, outside the records', {
          cause,
          advice: 'correct it',
        });
      }
      yield lineBreaksIn(piece.subarray(at, end));
      if (array && !isFound) yield '[';
      isFound ||= array !== undefined;
    }
  }
  if (path.isWithinDocument)
    throw failure('the JSON is not closed', { advice: 'the file may have been cut short' });
  if (isFound) return yield ']';
  const advice =
    path.arrays.size > 0
      ? recordsAdvice(path.arrays)
      : message`if the file itself holds the records, leave out ${option('records')}`;
  throw failure(`there is no array at ${show(wanted)}`, { line: undefined, advice });
}
