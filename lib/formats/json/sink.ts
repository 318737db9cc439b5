// Writes JSON: records as they came, or objects that the kernel formats.

import { type Latin1, LF, NO_BYTES } from '../../base/bytes.js';
import { rowInCell } from '../../cells/made.js';
import type { RowInfo, RowForm, RowSink } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { Payload, Syntax } from '../../kernel/protocol.js';
import { packColumns, type OutputColumn, type Formatting } from '../../kernel/tasks.js';
import { memberNames } from '../../types/names.js';
import { positionsOf, type Schema } from '../../types/schema.js';
import type { SinkContext } from '../format.js';
import { type Framing, recordWriter, TextWriter } from '../text/writer.js';

/** The kernel writes separators of up to eight bytes, one of them the comma. */
const MAX_INDENT = 7;

/** The three bytes that the kernel makes of an escape such as \ud800, which are not UTF-8. */
const LONE_SURROGATE = /\xed[\xa0-\xbf][\x80-\xbf]/g;

function memberLabel(name: Latin1): Buffer {
  const escaped = (bytes: string): string =>
    `\\u${(0xd000 | ((bytes.charCodeAt(1) & 0x3f) << 6) | (bytes.charCodeAt(2) & 0x3f)).toString(16)}`;
  return Buffer.from(`${JSON.stringify(name).replace(LONE_SURROGATE, escaped)}:`, 'latin1');
}

export function jsonFormatting({ columns, open }: Schema): Formatting {
  const dialect = { syntax: Syntax.Ndjson, terminator: LF, delimiter: 0 };
  const members = memberNames(columns).map(({ member, position, optional }) => ({
    position,
    optional,
    label: memberLabel(member),
  }));
  const positions = positionsOf(columns);
  if (!open) return { dialect, ...packColumns(members), positions };
  const byPosition = Array.from({ length: positions }, (_, position): OutputColumn => ({ position }));
  for (const member of members) byPosition[member.position] = member;
  return { dialect, ...packColumns(byPosition) };
}

function arrayFraming({ source, like, isAskedFor }: SinkContext): Framing {
  const { lineEnding = '\n', indent: own = '\n', bom = NO_BYTES } = like ?? {};
  const indent = own.length <= MAX_INDENT ? own : lineEnding;
  return {
    top: [bom, Buffer.from(`[${indent}`)],
    separator: `,${indent}`,
    bottom: `${indent.includes('\n') ? lineEnding : ''}]${lineEnding}`,
    empty: source || isAskedFor ? [bom, Buffer.from(`[]${lineEnding}`)] : [],
  };
}

export function jsonSink(context: SinkContext, format: 'json' | 'ndjson'): RowSink {
  const { source, like } = context;
  const isFromJson = source?.format.endsWith('json') ?? false;
  const form: RowForm = {
    payload: like ? Payload.Record : isFromJson ? Payload.Compact : Payload.Cells,
    casts: () => true,
    needsUtf8: !like,
  };
  return {
    form,
    takesNewColumns: true,
    formattingOf: jsonFormatting,
    formFor: ({ holdsObjects, keepsRecords }) =>
      holdsObjects && keepsRecords ? [{ payload: Payload.Compact }] : undefined,
    open(schema) {
      if (like && !schema && format === 'ndjson') return recordWriter(context, like);
      const framing =
        format === 'json'
          ? arrayFraming(context)
          : { top: like ? [like.bom] : [], separator: like?.lineEnding ?? '\n' };
      return new TextWriter(context, { ...framing, formatting: schema && jsonFormatting(schema) });
    },
  };
}

/** For a format whose records are no text: a bad row is set aside as a line of JSON. */
export function rejectedAsJson({ kernel }: Workspace, schema: Schema): RowInfo['asRejected'] {
  return (record) => {
    const text = kernel.formattedText(rowInCell(record), jsonFormatting(schema), '\n');
    // Only the mark of a JSON null puts a line feed within a row.
    return { record: Buffer.from(text.toString().replaceAll('\nnull', 'null')) };
  };
}
