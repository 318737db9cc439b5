// Gives the kernel what several kinds of task have in common.

import { QUOTE } from '../base/bytes.js';
import type { Exports } from './exports.js';
import { Quoting, Syntax } from './protocol.js';
import type { Dialect, Formatting, Output, Reduction } from './tasks.js';

export const MAX_COUNT = 2 ** 32 - 1;

export function quotingOf({
  quoting = Quoting.Always,
  quote = QUOTE,
  backslash = false,
}: Dialect): [Quoting, number, boolean] {
  return [quoting, quote, backslash];
}

export function setOutput(kernel: Exports, { layout, separator }: Output): void {
  const packed = separator ? Buffer.from(separator.padEnd(8), 'latin1').readBigUInt64LE() : 0n;
  kernel.setLayout(layout, packed, separator.length);
}

export function setReduction(kernel: Exports, reduction: Reduction | undefined): void {
  const { limbs = 0, names = 0, candidates = 0 } = reduction?.summary ?? {};
  const { count = 0, unique = false } = reduction?.top ?? {};
  kernel.setSummaryLayout(limbs, names, candidates);
  kernel.setTop(Math.min(count, MAX_COUNT), unique);
}

/** It takes `formattingSize` bytes from `at` on. */
export function setFormatting(
  kernel: Exports,
  memory: WebAssembly.Memory,
  formatting: Formatting | undefined,
  at: number,
): void {
  if (!formatting) return kernel.setFormatting(Syntax.Cells, 0, 0, 0, 0, false, false);
  const {
    dialect,
    escapeFormulas = false,
    allowsBlankRows = false,
    endsWithCr = false,
    columns,
    columnCount,
    positions,
  } = formatting;
  new Uint8Array(memory.buffer).set(columns, at);
  const slots = positions === undefined ? 0 : at + columns.length;
  kernel.setFormatting(
    dialect.syntax,
    at,
    columnCount,
    slots,
    positions ?? 0,
    endsWithCr,
    formatting.continuesRow ?? false,
  );
  kernel.setCsvFormatting(dialect.delimiter, ...quotingOf(dialect), escapeFormulas, allowsBlankRows);
}
