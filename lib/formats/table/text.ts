// Text as a terminal shows it.

import { loadStringWidth } from '#string-width';

export const GAP = '  ';
export const ELLIPSIS = '…';

const NUMBER = /^[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?$/i;
const ASCII = /^[ -~]*$/;
const ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** No character that anyone writes has more code units for each of its cells. Measuring takes quadratic time. */
const UNITS_PER_CELL = 8;

// These are made when they are needed, since Node would build their tables at the start of every command.
let control: RegExp | undefined;
let stringWidth: ((text: string) => number) | undefined;
let segmenter: Intl.Segmenter | undefined;

export function isNumber(text: string): boolean {
  return NUMBER.test(text);
}

/** Without what would move the cursor, start an escape sequence, or turn the direction of text around. */
export function escaped(text: string): string {
  if (ASCII.test(text)) return text;
  control ??= new RegExp(String.raw`[\p{Cc}\p{Bidi_Control}\u2028\u2029]`, 'gu');
  return text.replace(
    control,
    (found) => ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** In cells of a terminal, but at most `limit`. */
export function widthOf(text: string, limit: number): number {
  if (ASCII.test(text) || text.length > UNITS_PER_CELL * limit) return Math.min(text.length, limit);
  return Math.min((stringWidth ??= loadStringWidth())(text), limit);
}

/** The text if it fits, and else its start and an ellipsis. */
export function cut(text: string, width: number): string {
  if (widthOf(text, width + 1) <= width) return text;
  if (ASCII.test(text)) return text.slice(0, width - 1) + ELLIPSIS;
  let [start, left] = ['', width - 1];
  for (const { segment } of (segmenter ??= new Intl.Segmenter()).segment(
    text.slice(0, UNITS_PER_CELL * width),
  )) {
    if ((left -= widthOf(segment, width)) < 0) break;
    start += segment;
  }
  return start + ELLIPSIS;
}

/** Longer text runs over. */
export function padded(text: string, width: number, isRightAligned = false): string {
  const padding = ' '.repeat(width - widthOf(text, width));
  return isRightAligned ? padding + text : text + padding;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
