// Splits the rows of a script's chain into files, whether they are in the kernel or items.

import type { Counters } from '../base/monitor.js';
import type { RowWriter } from '../engine/rows.js';
import { objectSink } from '../formats/objects/sink.js';
import { parseFileFormat } from '../io/compression.js';
import type { Write } from '../io/source.js';
import { Payload } from '../kernel/protocol.js';
import { checkKeyOptions } from '../keys/collation.js';
import { certainNames, type KeyOptions, PLACE_FIELD } from '../keys/key-spec.js';
import { ShapeRegistry } from '../keys/shapes.js';
import { parseSplitKeys } from '../operators/split.js';
import type { ItemSource } from './callbacks.js';
import type { Chain, Scope } from './chain.js';
import {
  asItems,
  CHAIN_FORMATS,
  type ChainOutput,
  type ItemFormatting,
  itemFormatting,
  type ItemWriter,
  itemWriter,
  outputOptionsOf,
} from './output.js';
import {
  finalItems,
  isTabular,
  type ItemRelation,
  keyed,
  keyOptionsOf,
  objectSource,
  type Relation,
} from './relation.js';
import { type GivenKeys, keysOf, withLocale } from './sorting.js';
import {
  extensionOf,
  type FolderOptions,
  type Split,
  type SplitFiles,
  splitRows,
  splitTable,
  toFolder,
} from './splitting.js';

export interface SplitRequest extends KeyOptions, FolderOptions, Pick<ChainOutput, 'escapeFormulas'> {
  by: GivenKeys;
  format?: string;
}

/** Every file has the format that the first item gives, and the columns of all items. */
function splitItems(scope: Scope, relation: ItemRelation, output: ChainOutput, split: Split): Promise<void> {
  const shapes = new ShapeRegistry();
  const members = new Set(relation.columns);
  let first: { item: unknown; formatting: ItemFormatting } | undefined;
  const items: ItemSource = (put) =>
    finalItems(
      scope,
      relation,
    )((item, place) => {
      first ??= { item, formatting: itemFormatting(relation, output, item) };
      if (first.formatting.hasColumns && typeof item === 'object')
        for (const name of Object.keys(item ?? {})) members.add(name);
      return put(item, place);
    });

  function fileWriter(write: Write, inFolders: string[]): RowWriter {
    const opened = itemWriter(
      scope,
      { ...relation, columns: [...members] },
      { ...output, isPart: true, inFolders },
      write,
      first!.item,
    );
    let writer: ItemWriter;
    const rows = objectSink(scope.space, shapes, (item, place) => writer.put(item, place!), true).open();
    return {
      output: rows.output,
      async add(frames) {
        writer = await opened;
        await rows.add(frames);
      },
      end: async () => writer.end(),
    };
  }

  const source = objectSource(scope, items, shapes, keyOptionsOf(relation, split.options));
  const form = { payload: Payload.Record, fields: [PLACE_FIELD] };
  function describe(): SplitFiles {
    const { format, input, options } = first!.formatting;
    const extension = extensionOf(input && options.to === undefined ? undefined : format, input);
    return { extension, columns: [...members].map((field) => ({ field })) };
  }
  return splitRows(scope, source, (...file) => ({ form, open: () => fileWriter(...file) }), describe, split);
}

export function splitChain(chain: Chain<Relation>, folder: string, request: SplitRequest): Promise<Counters> {
  const keys = parseSplitKeys(keysOf('by', request.by));
  checkKeyOptions(keys, request);
  const { format, compression } = parseFileFormat('format', request.format, CHAIN_FORMATS);
  const output = { format, escapeFormulas: request.escapeFormulas };
  const hinted = chain.pipe({
    sorts: 1,
    hints: { names: certainNames(keys) },
    apply: (_scope, rows) => rows,
  });
  return toFolder(folder, request, [], (files) =>
    hinted.run((scope, rows) => {
      const split = {
        hive: request.hive,
        keys,
        options: withLocale(request, rows, keys),
        compression,
        files,
      };
      if (!isTabular(rows) || format === 'lines')
        return splitItems(scope, asItems(scope, rows), output, split);
      return splitTable(scope, keyed(scope, rows, keys, request), outputOptionsOf(output, rows.input), split);
    }),
  );
}
