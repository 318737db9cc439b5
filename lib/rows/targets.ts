// Where the bytes of a chain go: to a file, a folder or the caller's stream, or out of a stream of its own.

import { finished, Readable, Writable } from 'node:stream';
import { WritableStream } from 'node:stream/web';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { deferred } from '../base/async.js';
import { optionError, show } from '../base/errors.js';
import { Handoff } from '../base/handoff.js';
import type { Counters } from '../base/monitor.js';
import { checkChoice, checkOptions } from '../base/options.js';
import { allWritten, checkNotRejects, claimOutput, rejectsPathsOf } from '../exec/outputs.js';
import { runToFolder, toFolder } from '../exec/split.js';
import { type ByteTarget, runToBytes } from '../exec/write.js';
import type { CsvOutputOptions } from '../formats/format.js';
import { OUTPUT_FORMATS } from '../formats/registry.js';
import { csvDelimiterByte } from '../formats/text/options.js';
import { parseFileFormat } from '../io/compression.js';
import { openOutput } from '../io/file-output.js';
import { inPieces } from '../io/source.js';
import type { Specs } from '../keys/key-spec.js';
import { KEY_OPTIONS } from '../keys/notation.js';
import type { Plan } from '../plan/nodes.js';
import { splitStep } from '../plan/steps.js';
import type { GivenKeys } from '../plan/user-code.js';
import { parseTypes } from '../types/named-types.js';
import type { SplitRowsOptions, WriteRowsOptions } from './options.js';

export type Target = string | URL | NodeJS.WritableStream | { getWriter(): unknown };

/** Runs a chain with a way to write its bytes. It takes one more signal. */
type Writer = (target: ByteTarget, signal?: AbortSignal) => Promise<Counters>;

const WRITTEN_FORMATS = [...OUTPUT_FORMATS, 'lines'] as const;
const WRITE_OPTIONS = [
  'format',
  'types',
  'delimiter',
  'header',
  'bom',
  'escapeFormulas',
  'compression',
  'sheet',
] as const;

export function pathOf<Other>(given: URL | Other): string | Other {
  return given instanceof URL ? fileURLToPath(given) : given;
}

function withTypes(input: Plan, specs: Specs | undefined): Plan {
  const types = parseTypes(specs);
  return types.length === 0 ? input : { op: 'cast', input, types };
}

function csvOptionsIn({ delimiter, header, bom, escapeFormulas }: CsvOutputOptions): CsvOutputOptions {
  if (delimiter !== undefined) csvDelimiterByte(delimiter);
  return { delimiter, header, bom, escapeFormulas };
}

function writerOf(owner: string, plan: Plan, options: WriteRowsOptions, name?: string): Writer {
  checkOptions(owner, options, WRITE_OPTIONS);
  const { format, types, compression, sheet } = options;
  if (format !== undefined) checkChoice('format', format, WRITTEN_FORMATS);
  if (name !== undefined) checkNotRejects(plan, name);
  const [typed, output] = [
    withTypes(plan, types),
    { ...csvOptionsIn(options), format, name, compression, sheet },
  ];
  return (target, signal) => runToBytes(typed, output, target, { signal });
}

/** The file is replaced whole, or not at all. */
async function toFile(plan: Plan, path: string, writing: Writer): Promise<Counters> {
  const output = await openOutput(path, { mustBeRead: true });
  try {
    claimOutput(plan, path);
    const counters = await writing(output);
    await output.commit(() => allWritten(plan));
    return counters;
  } finally {
    output.release();
  }
}

/** As `pipeline` would, it ends the stream or else destroys it, unless that is stdout or stderr. It leaves no listener on those. */
async function toStream(stream: Writable, writing: Writer): Promise<Counters> {
  const isStandard = stream === process.stdout || stream === process.stderr;
  const failed = new AbortController();
  const ended = deferred();
  const unwatch = finished(stream, { readable: false }, (error) => {
    if (!error) return ended.resolve();
    failed.abort(error);
    ended.reject(error);
  });
  const put = promisify<Buffer, void>((bytes, done) => stream.write(bytes, done));
  try {
    const end = (): Promise<void> | undefined => (isStandard ? undefined : (stream.end(), ended.promise));
    return await writing({ write: inPieces(put), end }, failed.signal);
  } catch (error) {
    // The handler of an HTTP response can still send a status.
    const isUnanswered = Reflect.get(stream, 'headersSent') === false && 'writeHead' in stream;
    if (!isStandard && !isUnanswered) stream.destroy(error as Error);
    throw error;
  } finally {
    // The event of an error that a write has reported is yet to come.
    if (isStandard) setImmediate(unwatch);
  }
}

export async function writeTo(plan: Plan, given: Target, options: WriteRowsOptions): Promise<Counters> {
  const target = pathOf(given);
  if (typeof target === 'string') return toFile(plan, target, writerOf('write', plan, options, target));
  const stream = target instanceof WritableStream ? Writable.fromWeb(target) : (target as Writable);
  if (typeof stream?.write !== 'function')
    throw optionError(`write takes a path or a writable stream, but got ${show(target)}`);
  const { path } = target as { path?: unknown };
  return toStream(stream, (...ends) =>
    writerOf('write', plan, options, typeof path === 'string' ? path : undefined)(...ends),
  );
}

export async function splitInto(plan: Plan, folder: string | URL, options: object): Promise<Counters> {
  const request = options as SplitRowsOptions<unknown, unknown, Specs> & { by: GivenKeys };
  const path = pathOf(folder);
  if (typeof path !== 'string' || path === '')
    throw optionError(`split takes the path of a folder, but got ${show(folder)}`);
  checkOptions('split', request, ['by', 'hive', 'overwrite', ...WRITE_OPTIONS, ...KEY_OPTIONS]);
  const step = splitStep(withTypes(plan, request.types), request);
  const { format, compression: suffix } = parseFileFormat('format', request.format, WRITTEN_FORMATS);
  const destination = {
    ...{ format, suffix, compression: request.compression, sheet: request.sheet },
    ...csvOptionsIn(request),
    hive: request.hive,
  };
  return toFolder(path, request, rejectsPathsOf(plan), async (files) => {
    claimOutput(plan, path);
    const counters = await runToFolder(step, destination, files);
    await allWritten(plan);
    return counters;
  });
}

export function readableOf(plan: Plan, options: WriteRowsOptions): Readable {
  const writing = writerOf('stream', plan, options);
  const left = new AbortController();
  const pieces = new Handoff<Buffer>(
    async (put) => void (await writing({ write: inPieces(put) }, left.signal)),
    () => left.abort(),
  );
  return Readable.from(pieces, { objectMode: false });
}
