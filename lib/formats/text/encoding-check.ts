import { isUtf8 } from 'node:buffer';
import { type ErrorDetails, placeOf } from '../../base/errors.js';
import type { Workspace } from '../../engine/workspace.js';
import { KeyType } from '../../kernel/protocol.js';
import type { ScanPlan, Span } from '../../kernel/tasks.js';
import { notUtf8 } from './problems.js';

/**
 * Bytes that are not UTF-8 mostly pass through unharmed. But a collator would take different ones for
 * the same, and in a join they may fail to match the other side's.
 */
export function encodingCheck(
  { kernel, monitor }: Workspace,
  { keys, tags, terminator }: ScanPlan,
): (text: Span, placeAt: (address: number) => ErrorDetails) => void {
  const collates = keys.some(({ type }) => type === KeyType.Locale);
  let checks = collates || tags !== undefined;
  return (text, placeAt) => {
    const bytes = kernel.heap.slice(text);
    if (!checks || isUtf8(bytes)) return;
    let start = 0;
    for (let end; (end = bytes.indexOf(terminator, start)) >= 0 && isUtf8(bytes.subarray(start, end));)
      start = end + 1;
    const place = placeAt(text.start + start);
    if (collates) throw notUtf8(place);
    checks = false;
    monitor.warn(
      'NOT_UTF8',
      `${placeOf(place)}the text is not UTF-8, so its keys may not match; name its encoding with --encoding`,
    );
  };
}
