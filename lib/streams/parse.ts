import type { Transform } from 'node:stream';
import type { Wait } from '../base/async.js';
import { inputError } from '../base/errors.js';
import { checkChoice, checkOptions } from '../base/options.js';
import { isValid, objectSink, type Put } from '../cells/object-sink.js';
import { placeIn } from '../engine/places.js';
import { batchesOf, type RowContext, type RowSource } from '../engine/rows.js';
import { Workspace } from '../engine/workspace.js';
import type { FileSource } from '../formats/format.js';
import { READ_OPTIONS, type ReadOptions } from '../formats/options.js';
import {
  checkReadOptions,
  type Format,
  INPUT_FORMATS,
  type InputFormat,
  openFiles,
} from '../formats/registry.js';
import type { OpenOptions } from '../formats/text/input.js';
import { type ByteSource, chunkSource } from '../io/source.js';
import { passThrough } from '../operators/output.js';
import { parseTypes, unmatchedNames } from '../types/named-types.js';
import { findColumn } from '../types/names.js';
import { workspaceStep } from './pull.js';
import { Stage, STAGE_OPTIONS, type StageOptions } from './stage.js';

export interface ParseOptions extends StageOptions, ReadOptions {
  /** What to call the input in messages. */
  name?: string | undefined;
}

/** A parser holds only a chunk at a time, so its workspace is small whatever the sort's budget. */
export function parserWorkspace({ monitor, tmpDir }: StageOptions & { tmpDir?: string }): Workspace {
  return new Workspace({ memory: '1M', parallel: 1, monitor, tmpDir });
}

/** A step between the records of a file and their objects. */
export type RecordStep = (space: Workspace, rows: FileSource) => Promise<RowSource>;

/** Gives each record as soon as its bytes have come, and closes the source. Whoever takes the objects counts them. */
export async function readObjects(
  space: Workspace,
  source: ByteSource,
  options: OpenOptions,
  put: Put,
  step?: RecordStep,
): Promise<void> {
  const isTyped = options.types !== undefined;
  function checked(row: unknown, context: RowContext): Wait {
    if (row !== null) return isValid(space, row, context) ? put(row, context) : undefined;
    const advice = 'remove it, or wrap it in an object';
    return space.monitor.reject(Buffer.from('null\n'), () =>
      inputError('a stream cannot carry a bare null', { ...placeIn(context), advice }),
    );
  }
  try {
    const file = await openFiles(space, [source], { ...options, arrays: true });
    if (file.objects && !step && !isTyped) return await file.objects(put);
    if (isTyped) await file.guess?.();
    for (const name of unmatchedNames(file.schema, step ? [] : parseTypes(options.types)))
      findColumn(
        file.schema.columns.map((column) => column.name),
        name,
        { ...file.schema.place },
      );
    const rows = step ? await step(space, file) : file;
    const [form, writer] = passThrough(
      space,
      rows,
      objectSink(space, checked, { asText: !!file.guess && !isTyped, arrays: true, traces: true }),
      true,
    );
    for await (const { frames } of batchesOf(
      await rows.scan({ ...form, output: writer.output, eager: true }),
    ))
      await writer.add(frames);
    await writer.end();
  } finally {
    source.close();
  }
}

/** Bytes in, items out: strings for `lines`, values for JSON, and objects of strings for CSV. */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- it documents the items at the call
export function parseStream<_Item = unknown>(format: Format, options: ParseOptions = {}): Transform {
  checkOptions('parseStream', options, [...STAGE_OPTIONS, ...READ_OPTIONS, 'name']);
  checkReadOptions({ ...options, format: checkChoice('the format', format as InputFormat, INPUT_FORMATS) });
  return new Stage<Buffer, unknown>('bytes', 'items', options, (next) =>
    workspaceStep(
      () => parserWorkspace(options),
      next,
      (space, chunks) =>
        readObjects(space, chunkSource(options.name, chunks), { ...options, format }, (row) =>
          next.push(row),
        ),
    ),
  );
}
