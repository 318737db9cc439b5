import type { Transform } from 'node:stream';
import { checkOptions } from '../base/options.js';
import { Workspace } from '../engine/workspace.js';
import { type Items, READ_OPTIONS, type ReadOptions } from '../formats/item-format.js';
import { checkReadOptions, type Format, itemFormat } from '../formats/items.js';
import { type ByteSource, chunkSource } from '../io/source.js';
import { workspaceStep } from './pull.js';
import { pushAll, Stage, STAGE_OPTIONS, type StageOptions } from './stage.js';

export interface ParseOptions extends StageOptions, ReadOptions {
  /** What to call the input in messages. */
  name?: string | undefined;
}

/** A parser holds only a chunk at a time, so its workspace is small whatever the sort's budget. */
export function parserWorkspace({ monitor, tmpDir }: StageOptions & { tmpDir?: string }): Workspace {
  return new Workspace({ memory: '1M', parallel: 1, monitor, tmpDir });
}

/** The source's items. It closes the source. */
export async function* readItems(
  space: Workspace,
  source: ByteSource,
  format: Format,
  options: ReadOptions,
): AsyncGenerator<Items> {
  try {
    yield* itemFormat(format).read(space, source, options);
  } finally {
    source.close();
  }
}

/** Bytes in, items out: strings for `lines`, values for JSON, and objects of strings for CSV. */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- it documents the items at the call
export function parseStream<_Item = unknown>(format: Format, options: ParseOptions = {}): Transform {
  checkOptions('parseStream', options, [...STAGE_OPTIONS, ...READ_OPTIONS, 'name']);
  checkReadOptions(format, options);
  return new Stage<Buffer, unknown>('bytes', 'items', options, (next) =>
    workspaceStep(
      () => parserWorkspace(options),
      next,
      async (space, chunks) => {
        for await (const { items } of readItems(space, chunkSource(options.name, chunks), format, options))
          await pushAll(items, next);
      },
    ),
  );
}
