// The rows between two steps of a script's chain: in the kernel for as long as they can be, and else as items.

import { Handoff } from '../base/handoff.js';
import type { Place } from '../engine/places.js';
import { batchesOf, countRead, type Feed, type Selected } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import { type ItemPlace, type RowReader, rowReader } from '../formats/cells/items.js';
import { findColumn } from '../formats/columns.js';
import { writeKeyValue } from '../formats/objects/encoder.js';
import { eachFrame, eachRow } from '../formats/objects/sink.js';
import { type ObjectInput, type ObjectOptions, ObjectSource } from '../formats/objects/source.js';
import { KeyType, Payload } from '../kernel/protocol.js';
import { type KeyOptions, type KeySpec, PLACE_FIELD, plainField } from '../keys/key-spec.js';
import type { ShapeRegistry } from '../keys/shapes.js';
import { filtered, type RowFilter } from '../operators/filter.js';
import { select } from '../operators/select.js';
import { BATCH_SIZE } from '../streams/batch.js';
import { type ItemSource, selectedItems, setAside, type Sieve } from './callbacks.js';
import type { Link, Scope } from './chain.js';
import { type InputFiles, rowSourceOf, type TableRows } from './tables.js';

interface Limitable {
  /** For sorted rows: the first few of them, which take less to find. */
  limited?(count: number): Relation;
}

export interface TableRelation extends TableRows, Limitable {
  /** For rows that were sifted: how, so that the next step can share each row's object. */
  sifted?: { rows: TableRelation; sieves: Sieve[] };
  /** A quicker way to items than `open`. */
  items?: ItemSource;
}

export interface ItemRelation extends Limitable {
  open?: undefined;
  /** If the items were made from files. */
  input?: InputFiles;
  items: ItemSource;
  /** The members that every item has, if that is known. */
  columns?: string[];
  /** Whether some were dropped, and with them perhaps all that had some member. */
  isPartial?: boolean;
}

export type Relation = TableRelation | ItemRelation;

/** Lines are in the kernel too, but have no columns. */
export function isTabular(relation: Relation): relation is TableRelation {
  return relation.open !== undefined && relation.input.source.format !== 'lines';
}

/** How the files spell their values, unless the step says otherwise. */
export function keyOptionsOf({ input }: Relation, own: KeyOptions): KeyOptions {
  const { dateFormat, decimal, tz }: KeyOptions = input?.source.files.options ?? {};
  return {
    ...own,
    dateFormat: own.dateFormat ?? dateFormat,
    decimal: own.decimal ?? decimal,
    tz: own.tz ?? tz,
  };
}

export function itemSourceOf(scope: Scope, relation: Relation): ItemSource {
  if (relation.items) return relation.items;
  const { space } = scope;
  const rows = relation as TableRelation;
  if (rows.sifted)
    return rows.sifted.sieves.reduce(
      (items, sieve) => sieve.apply(items),
      itemSourceOf(scope, rows.sifted.rows),
    );
  return async (put) => {
    const source = await rowSourceOf(scope, rows);
    const reader = rowReader(space, source, rows.input.source.files.options);
    const writer = eachRow(space, (frame) => put(reader.read(frame), reader.place));
    const capacity = space.budget.streamed;
    const request = {
      payload: Payload.None,
      fields: reader.fields,
      needsUtf8: true,
      streams: true,
      capacity,
    };
    space.monitor.beginPhase('output', source.size);
    for await (const { frames, records, bytesRead } of batchesOf(await source.scan(request))) {
      countRead(space.monitor, source, records);
      await writer.add(frames);
      space.monitor.advance(bytesRead);
    }
    space.monitor.endPhase();
  };
}

/** A row's place, and the start of its frame. */
type FramePlace = ItemPlace & { start?: number };

/** Builds each row's object once, for all the sieves and for the keys that the next step computes. */
function filterOf(space: Workspace, reader: RowReader | undefined, sieves: Sieve[]): RowFilter {
  let current: [item: unknown, place: Place];
  /** Each function's latest value, since a split reads its keys twice. */
  const computed = new Map<KeySpec['compute'], { row?: typeof current; value?: unknown }>();
  return {
    fields: reader?.fields ?? [PLACE_FIELD],
    needsUtf8: reader !== undefined,
    limit: sieves[0]?.left,
    assigned: [],
    writerOf({ name, compute, isShown }) {
      // A Date orders as a number, and is shown as text.
      const key = plainField(name, isShown ? KeyType.Date : KeyType.Value);
      const latest = computed.get(compute) ?? {};
      computed.set(compute, latest);
      return (
        compute &&
        ((out) => {
          if (latest.row !== current) latest.value = compute(...current);
          latest.row = current;
          const cell = out.beginCell();
          out.endCell(cell, writeKeyValue(key, latest.value, current[1], out));
        })
      );
    },
    async visit(frames, keep) {
      const batch: ItemSource = (put) =>
        eachFrame(space, frames, (frame) => {
          const item = reader?.read(frame);
          const place: FramePlace = reader?.place ?? {};
          place.start = frame.start;
          return put(item, place);
        });
      await sieves.reduce(
        (items, sieve) => sieve.apply(items),
        batch,
      )((item, place: FramePlace) => {
        current = [item, place];
        try {
          keep(place.start!);
        } catch (error) {
          setAside(space, error);
        }
      });
      return sieves.every(({ left }) => left !== 0);
    },
  };
}

/** Rows keep their bytes. With `computes`, the next step may ask for keys that are functions. */
function sifted(scope: Scope, relation: TableRelation, more: Sieve[], computes = false): TableRelation {
  const { rows, sieves: earlier } = relation.sifted ?? { rows: relation, sieves: [] };
  const sieves = [...earlier, ...more];
  async function open(): Promise<Feed> {
    const source = await rowSourceOf(scope, rows);
    const needsItems = computes || sieves.some(({ left }) => left === undefined);
    const reader = needsItems ? rowReader(scope.space, source, rows.input.source.files.options) : undefined;
    return filtered(scope.space, source, filterOf(scope.space, reader, sieves));
  }
  return { input: relation.input, open, sifted: { rows, sieves } };
}

export function sift(scope: Scope, relation: Relation, sieve: Sieve): Relation {
  if (relation.open) return sifted(scope, relation, [sieve]);
  return {
    input: relation.input,
    columns: relation.columns,
    isPartial: true,
    items: sieve.apply(relation.items),
  };
}

/** The rows for an operator. Only rows that are fed to it can have computed keys, or be read by its own options. */
export function keyed(
  scope: Scope,
  relation: TableRelation,
  keys: KeySpec[],
  options: KeyOptions,
): TableRelation {
  const computes = keys.some(({ compute }) => compute);
  const hasOwn = [options.dateFormat, options.decimal, options.tz, options.nulls].some(
    (value) => value !== undefined,
  );
  return computes || hasOwn ? sifted(scope, relation, [], computes) : relation;
}

/** Items as the source of an operator. Sources whose rows meet must share their `shapes`. */
export function objectSource(
  { space }: Scope,
  items: ItemSource,
  shapes: ShapeRegistry,
  options: Omit<ObjectOptions, 'isDerived'>,
): ObjectSource {
  const encode: ObjectInput['encode'] = (encoder, size = BATCH_SIZE) =>
    new Handoff(async (put) => {
      await items((item, place) => {
        try {
          encoder.add(item, place);
        } catch (error) {
          setAside(space, error);
        }
        return encoder.size >= size ? put(encoder.take()) : undefined;
      });
      await put(encoder.take());
    });
  return new ObjectSource(space, [{ encode }], shapes, { ...options, isDerived: true });
}

/** For an item that leaves the chain, and so must have no member that throws. Any such is set aside, or an error. */
export function isSound(space: Workspace, item: unknown, { isFlawed }: ItemPlace): boolean {
  try {
    if (isFlawed) Object.values(item ?? {});
    return true;
  } catch (error) {
    setAside(space, error);
    return false;
  }
}

export function finalItems(scope: Scope, relation: Relation): ItemSource {
  return (put) =>
    itemSourceOf(
      scope,
      relation,
    )((item, place) => (isSound(scope.space, item, place) ? put(item, place) : undefined));
}

export function selectingFields(selected: Selected[]): Link<Relation, Relation> {
  function apply(scope: Scope, rows: Relation): Relation {
    const { input } = rows;
    if (!isTabular(rows)) {
      const columns = selected.map(({ field, alias = field }) => alias);
      return {
        input,
        columns,
        items: selectedItems(
          scope.space,
          itemSourceOf(scope, rows),
          selected,
          (rows as ItemRelation).isPartial,
        ),
      };
    }
    const find = (names: string[], name: string): number => findColumn(names, name, {});
    return { input: rows.input, open: async () => select(await rowSourceOf(scope, rows), selected, find) };
  }
  return { hints: { names: selected.map(({ field }) => field) }, apply };
}
