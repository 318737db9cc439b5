// Finds a job's inputs.

import fs from 'node:fs';
import { type Readable, Stream } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { ioError, optionError, show } from '../base/errors.js';
import { isStandardInput, storedSource } from '../io/file-source.js';
import { listFiles, matchesOf, STDIN } from '../io/listing.js';
import { type FileStamp, stampOf } from '../io/file-stamp.js';
import { type ByteSource, type Chunks, chunkSource } from '../io/source.js';
import { nameOf } from '../streams/pull.js';
import type { MapWork, Program } from '../program/program.js';

/** A path of a file or a folder, `-` for standard input, or a stream of bytes. */
export type GivenInput = string | URL | AsyncIterable<Uint8Array | string>;

/** A regular file, which any thread can read; or a stream, which only this one can, and only once. */
type Listed = { path: string; size: number; stamp: FileStamp } | { stream: ByteSource };

export type Input = Listed & Pick<MapWork, 'input'>;

export type GivenInputs = GivenInput | readonly GivenInput[];

export interface InputRequest {
  input?: GivenInputs | undefined;
  inputs?: Readonly<Record<string, GivenInputs>> | undefined;
}

function inputAt(path: string): Listed {
  try {
    const stats = isStandardInput(path) ? undefined : fs.statSync(path);
    return stats?.isFile()
      ? { path, size: stats.size, stamp: stampOf(stats) }
      : { stream: storedSource(path) };
  } catch (cause) {
    throw ioError(`read ${path}`, cause);
  }
}

/** A folder gives its files by name, and those of the folders within it. */
export function listInput(given: GivenInput, run: AbortController): Listed[] {
  if (typeof given === 'string') return matchesOf(given).flatMap(listFiles).map(inputAt);
  if (given instanceof URL) return listInput(fileURLToPath(given), run);
  if (!(Symbol.asyncIterator in Object(given)))
    throw optionError(`an input must be a path or a stream of bytes, but is ${show(given)}`);
  const stream = given instanceof Stream ? (given as Stream as Readable) : undefined;
  async function* chunks(): AsyncGenerator<Uint8Array | string> {
    try {
      yield* given as Chunks;
    } catch (cause) {
      throw failed(cause);
    }
  }
  const name = nameOf(given, 'input');
  const failed = (cause: unknown): Error => ioError(`read ${name}`, Object(cause));
  // It may fail, or the run may, while it waits its turn.
  stream?.on('error', (cause) => run.abort(failed(cause)));
  run.signal.addEventListener('abort', () => stream?.destroy());
  return [{ stream: chunkSource(name, chunks()) }];
}

function listOf(given: GivenInputs | undefined): GivenInput[] {
  return given === undefined ? [] : ([given].flat() as GivenInput[]);
}

/** Pairs what was given with the numbers of the program's inputs, in the order given. */
export function assignInputs(
  program: Program,
  { input, inputs }: InputRequest,
): [input: number, given: GivenInput][] {
  const names = program.inputs.map(({ name }) => name);
  if (names[0] === undefined) {
    if (inputs) throw optionError("this job's one input has no name; give it with the input option");
    return listOf(input ?? STDIN).map((given) => [0, given]);
  }
  const mistake = (problem: string, isOperand = inputs === undefined): Error => {
    const example = isOperand
      ? names.map((name) => `${name}=FILE`).join(' ')
      : `inputs: { ${names.map((name) => `${name}: path`).join(', ')} }`;
    return optionError(`${problem}; the job's inputs are ${names.join(', ')}, as in ${example}`);
  };
  const named = listOf(input).map((operand): [string, GivenInput] => {
    const [, name, path] = (typeof operand === 'string' && /^(.+?)=(.+)$/s.exec(operand)) || [];
    if (name === undefined)
      throw mistake(`the input ${show(operand)} needs a name`, typeof operand === 'string');
    return [name, path];
  });
  for (const [name, given] of Object.entries(inputs ?? {}))
    for (const each of listOf(given)) named.push([name, each]);
  const givenNames = [
    ...named.map(([name]) => name),
    ...Object.keys(inputs ?? {}).filter((name) => inputs![name] !== undefined),
  ];
  const unknown = givenNames.find((name) => !names.includes(name));
  if (unknown !== undefined) throw mistake(`there is no input named ${show(unknown)}`);
  const missing = names.find((name) => !givenNames.includes(name!));
  if (missing !== undefined) throw mistake(`the input ${show(missing)} is missing`);
  if (named.filter(([, given]) => typeof given === 'string' && isStandardInput(given)).length > 1)
    throw optionError('standard input can be read only once; save it to a file');
  return named.map(([name, given]) => [names.indexOf(name), given]);
}

export function listInputs(program: Program, request: InputRequest, run: AbortController): Input[] {
  return assignInputs(program, request).flatMap(([input, given]) =>
    listInput(given, run).map((listed) => ({ ...listed, input })),
  );
}
