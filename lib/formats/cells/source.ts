// The rows that one operator feeds to the next, as a source. Only here do they get keys, types and a spelling.

import { optionError, show } from '../../base/errors.js';
import {
  type Column,
  columnOfField,
  declaredAt,
  type FedBatch,
  type Feed,
  mapInputs,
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
import { COLUMN_TYPE_BITS, ColumnType, KeyType, Payload } from '../../kernel/protocol.js';
import {
  isDateType,
  isNamed,
  type KeyOptions,
  type KeySpec,
  needsCollator,
  nullWordsOf,
  plainField,
  settleNames,
  type Spellings,
  spellings,
} from '../../keys/key-spec.js';
import { FieldStats } from '../field-stats.js';
import { maxRecordSize } from '../text/options.js';
import { JSON_LISTS } from '../text/source.js';
import type { FileFacts } from '../source.js';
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

/** How a step reads a column's text: as its own options say, or else as the column's file spells it. */
function spellingsFor(origin: FileFacts, options: KeyOptions): (column?: Column) => Spellings {
  const [own, usual] = [spellings(options), origin.spelled];
  return (column) => {
    const { datePatterns, decimalMark, timeZone } = column?.spelled ?? usual;
    return {
      datePatterns: options.dateFormat === undefined ? datePatterns : own.datePatterns,
      decimalMark: options.decimal === undefined ? decimalMark : own.decimalMark,
      timeZone: own.timeZone ?? timeZone,
    };
  };
}

/** One scan reads all its dates in one way. */
function spellingOfDates(dates: Column[], spelledIn: (column?: Column) => Spellings): Spellings {
  const spelled = spelledIn(dates[0]);
  const other = dates.find((column) => {
    const { datePatterns, timeZone } = spelledIn(column);
    return datePatterns !== spelled.datePatterns || timeZone !== spelled.timeZone;
  });
  if (!other) return spelled;
  throw optionError(
    `the dates in ${show(dates[0].name)} and ${show(other.name)} have different formats or zones, so one step cannot read both; map one side before the join`,
  );
}

function planOf(
  space: Workspace,
  feed: Feed,
  request: ScanRequest,
  spelledIn: (column?: Column) => Spellings,
): Pick<CellScan, 'plan' | 'names'> {
  const { keys = [], fields = [], payload, typed, firstPosition = 0 } = request;
  const specs = [...keys, ...fields];
  const names = specs.map(({ name }) => name);
  const plan = cellPlan(space, request, {});
  const dates: Column[] = [];
  [...plan.keys, ...plan.values!].forEach((field, i) => {
    const spec = specs[i];
    const column = isNamed(spec) && !spec.compute ? columnOfField(feed, spec) : undefined;
    if (i >= keys.length && needsType(spec, request)) field.columnType = column?.type?.();
    // The two sides of a join must make the same key of the same text.
    if (i < keys.length && field.type === KeyType.Auto && !request.keySuffixes)
      field.type = declaredAt(feed, spec)?.keyType ?? field.type;
    field.decimalMark = spelledIn(column).decimalMark;
    if (column && (isDateType(field.type) || field.columnType === ColumnType.Date)) dates.push(column);
  });
  const typedColumns =
    payload === Payload.Cells ? feed.table.columns.filter(({ name, type }) => type && typed?.(name)) : [];
  if (typedColumns.length > 0)
    Object.assign(plan, { payload, columns: new Uint32Array(firstPosition + positionsOf(typedColumns)) });
  for (const column of typedColumns) {
    const position = firstPosition + column.position;
    const type = column.type!();
    plan.columns![position] = (spelledIn(column).decimalMark! << COLUMN_TYPE_BITS) | type;
    names[specs.length + position] = column.name;
    if (type === ColumnType.Date) dates.push(column);
  }
  return { plan: { ...plan, ...spellingOfDates(dates, spelledIn) }, names };
}

/** `origin` is where the rows were read, and `options` are those of the step that reads them now. */
export function cellSource(
  space: Workspace,
  feed: Feed,
  origin: FileFacts,
  options: KeyOptions = {},
): RowSource {
  async function scan(request: ScanRequest): Promise<Scan> {
    const {
      keys = [],
      fields = [],
      payload,
      firstPosition,
      eager,
      streams,
      capacity,
      marksJsonNulls,
    } = request;
    const specs = [...keys, ...fields];
    const asked = specs.map(unread);
    const fed = await feed.read({
      ...{ payload, firstPosition, eager, streams, capacity, marksJsonNulls },
      fields: [...asked, ...traceFields(space.monitor)],
      needsUtf8: request.needsUtf8 || needsCollator(keys),
    });
    settleNames(specs, (name) => asked.some((field) => field.name === name));
    const stats = new FieldStats(specs, space.monitor, request);
    const { plan, names } = planOf(space, feed, request, spellingsFor(origin, options));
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
      inputs: mapInputs(fed.inputs, scanned),
      finish: (leftUnread) => fed.finish(leftUnread || left === 0),
      hasDecimalComma: (field) =>
        (options.decimal ?? origin.decimalMarkOf(stats, keys.length + field)) === 'comma' ||
        !!columnOfField(feed, fields[field])?.decimalComma,
      hasField: () => true,
      lists: { ...JSON_LISTS, maxSize: maxRecordSize(origin.files.options) },
      readCell: (cell) => cell.cellText(),
    };
  }
  return { ...shapeOf(feed), spelled: origin.spelled, scan };
}
