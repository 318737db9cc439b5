// The rows that one operator feeds to the next, as a source. Only here do they get keys, types and a spelling.

import {
  columnOfField,
  type FedBatch,
  type Feed,
  needsType,
  type RowBatch,
  type RowSource,
  type Scan,
  type ScanRequest,
  shapeOf,
  traceFields,
} from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import { Payload } from '../../kernel/protocol.js';
import {
  isNamed,
  type KeyOptions,
  type KeySpec,
  needsCollator,
  nullWordsOf,
  plainField,
  settleNames,
  type Spellings,
} from '../../keys/key-spec.js';
import { FieldStats } from '../field-stats.js';
import { maxRecordSize } from '../text/options.js';
import { JSON_LISTS, type TextSource } from '../text/source.js';
import { positionsOf } from '../text/writer.js';
import { cellPlan, type CellRows, type CellScan, scanCells } from './scan.js';

/** The field as it stands in the record. */
function unread(field: KeySpec): KeySpec {
  if (!isNamed(field)) return field;
  const { name, nullsFirst, isShown, isOptional, isMember, isNumbered, compute, asName } = field;
  const kept = { nullsFirst, isShown, isOptional, isMember, isNumbered, compute };
  return { ...plainField(name), ...kept, asName: asName && unread(asName) };
}

/** Reads the cells of `traceFields`, which follow `count` others in each frame's key. */
function tracedRows({ places }: Workspace, feed: Feed, frames: Buffer, count: number): CellRows {
  const frame = new CellReader(frames);
  function cellAt(offset: number, index: number): CellReader {
    frame.seek(offset).seekCell(frame.keyStart);
    while (index-- > 0) frame.nextCell();
    return frame;
  }
  return {
    frames,
    placeAt: (offset) => places.read(cellAt(offset, count)),
    rejectedAt: (offset) => feed.asRejected(cellAt(offset, count + 1)),
  };
}

function planOf(
  space: Workspace,
  feed: Feed,
  request: ScanRequest,
  spelled: Spellings,
): Omit<CellScan, 'stats'> {
  const { keys = [], fields = [], payload, typed, firstPosition = 0 } = request;
  const plan = cellPlan(space, request, spelled);
  const names = [...keys, ...fields].map(({ name }) => name);
  fields.forEach((field, i) => {
    if (needsType(field, request)) plan.values![i].columnType = columnOfField(feed, field)?.type?.();
  });
  const typedColumns = feed.table.columns.filter(({ name, type }) => type && typed?.(name));
  if (payload !== Payload.Cells || typedColumns.length === 0) return { plan, request, names };
  const columns = new Uint32Array(firstPosition + positionsOf(typedColumns));
  for (const { name, position, type } of typedColumns) {
    columns[firstPosition + position] = type!();
    names[keys.length + fields.length + firstPosition + position] = name;
  }
  return { plan: { ...plan, payload, columns }, request, names };
}

/** `text` is where the rows were read, and `options` are those of the step that reads them now. */
export function cellSource(
  space: Workspace,
  feed: Feed,
  text: TextSource,
  options: KeyOptions = {},
): RowSource {
  async function scan(request: ScanRequest): Promise<Scan> {
    const {
      keys = [],
      fields = [],
      payload,
      firstPosition,
      allowsExtraCells,
      eager,
      streams,
      capacity,
    } = request;
    const specs = [...keys, ...fields];
    const asked = specs.map(unread);
    const fed = await feed.read({
      ...{ payload, firstPosition, allowsExtraCells, eager, streams, capacity },
      fields: [...asked, ...traceFields(space.monitor)],
      needsUtf8: request.needsUtf8 || needsCollator(keys),
    });
    settleNames(specs, (name) => asked.some((field) => field.name === name));
    const stats = new FieldStats(specs, space.monitor, !request.keySuffixes);
    const { plan, names } = planOf(space, feed, request, text.spellings(undefined, options));
    plan.nullWords = nullWordsOf(options).join('\n');
    let left = request.limit ?? Infinity;

    async function* scanned(batches: AsyncGenerator<FedBatch>): AsyncGenerator<RowBatch> {
      if (left === 0) return;
      for await (const { frames, bytesRead } of batches) {
        space.monitor.advance(bytesRead);
        if (frames.length === 0) continue;
        const cells = { plan: { ...plan, maxRecords: left }, request, stats, names };
        for await (const batch of scanCells(space, cells, tracedRows(space, feed, frames, specs.length))) {
          yield { ...batch, bytesRead: 0 };
          if ((left -= batch.records) === 0) return;
        }
      }
    }

    return {
      inputs: fed.inputs.map(scanned),
      finish: (leftUnread) => fed.finish(leftUnread || left === 0),
      hasDecimalComma: (field) =>
        (options.decimal ?? text.decimalMarkOf(stats, keys.length + field)) === 'comma' ||
        !!columnOfField(feed, fields[field])?.decimalComma,
      hasField: () => true,
      lists: { ...JSON_LISTS, maxSize: maxRecordSize(text.files.options) },
      readCell: (cell) => cell.cellText(),
    };
  }
  return { ...shapeOf(feed), scan };
}
