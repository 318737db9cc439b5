// Runs tasks on worker threads: every map, and then every reduce.

import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { after } from '../../base/async.js';
import { clamp, KiB, MiB } from '../../base/options.js';
import { isCompressed } from '../../io/compression.js';
import type { ByteSource } from '../../io/source.js';
import type { Recipe, Work } from '../engine.js';
import { concatenates } from '../parts.js';
import { Sample } from '../sample.js';
import { outputFormatOf } from '../settings.js';
import type { Assignment, MapAssignment, Outcome } from './messages.js';
import { type Perform, Pool } from './pool.js';
import {
  combinedSize,
  type CombinedSplit,
  combineSplits,
  OrderedOutput,
  partitionGroups,
} from './schedule.js';
import { affordableThreads, type Spares, WORTH_THREADS } from './spares.js';
import type { MapRun } from '../shuffle.js';

const COMPRESSION_RATIO = 4;

/** More groups of partitions than threads, so that one large group does not idle the rest. */
const GROUPS_PER_THREAD = 4;
const MAX_HELD_OUTPUT = 16 * MiB;
const STREAM_PIECE = 256 * KiB;

/** Whether tasks can put out their parts independently of each other. */
function partsAreApart({ target, program, settings }: Work): boolean {
  return 'folder' in target || concatenates(outputFormatOf(program, settings));
}

/** 1 means no workers. If they are `optional`, they start only where they would gain time. */
export function threadsFor(work: Work, optional: boolean): number {
  const { resources, splitSize } = work.settings;
  if (!work.program.reduction && !partsAreApart(work)) return 1;
  if (optional) {
    const files = work.inputs.filter((input) => 'path' in input);
    const size = files.reduce(
      (sum, { path, size }) => sum + size * (isCompressed(path) ? COMPRESSION_RATIO : 1),
      0,
    );
    const oneTask = files.length === 1 && (isCompressed(files[0].path) || size <= splitSize);
    if (size < WORTH_THREADS || oneTask) return 1;
  }
  return clamp(affordableThreads(), 1, resources.parallel!);
}

async function readPiece(stream: ByteSource): Promise<Uint8Array | void> {
  const piece = Buffer.allocUnsafeSlow(STREAM_PIECE);
  const count = await stream.read(piece);
  return count > 0 ? new Uint8Array(piece.subarray(0, count)) : undefined;
}

let nowhere: MessagePort | undefined;

/** The calling thread makes little garbage of its own, so what workers send it would pile up long before a collection. */
function free({ buffer }: Buffer): void {
  if (!nowhere) (nowhere = new MessageChannel().port1).close();
  nowhere.postMessage(undefined, [buffer as ArrayBuffer]);
}

function mapAssignmentOf({ task, split }: CombinedSplit[number]): MapAssignment {
  const { input } = split;
  if ('stream' in split) return { task, input, name: split.stream.name!, stamp: undefined, range: undefined };
  return { task, input, name: split.path, stamp: split.stamp, range: split.range };
}

export async function runOnThreads(
  work: Work,
  recipe: Recipe,
  threads: number,
  spares: Spares,
): Promise<void> {
  const { program, settings, inputs, splits, target, tally, run } = work;
  const { partitions, resources } = settings;
  const share = Math.floor(resources.memory / threads);
  const groupWidth = partsAreApart(work) ? Math.ceil(partitions / (GROUPS_PER_THREAD * threads)) : partitions;
  const ordered = new OrderedOutput(Math.min(share / 2, MAX_HELD_OUTPUT), run);
  const setup = {
    recipe,
    settings: { ...settings, resources: { ...resources, memory: share, parallel: 1 } },
    folder: 'folder' in target ? target.folder : undefined,
    groupWidth,
  };
  const pool = new Pool(threads, setup, program.reduction !== undefined, run, spares);

  async function inTaskOrder(
    perform: Perform,
    assignment: Assignment,
    stream?: ByteSource,
  ): Promise<Outcome> {
    const output = ordered.next();
    try {
      const outcome = await perform(assignment, {
        report(report) {
          tally.count(report);
          if (report.rejections.length > 0) void output.add(0, () => tally.reject(report)).catch(() => {});
        },
        read: stream && (() => readPiece(stream)),
        write:
          'write' in target
            ? (bytes) => output.add(bytes.length, () => after(target.write(bytes), () => free(bytes)))
            : undefined,
      });
      await output.end();
      return outcome;
    } finally {
      stream?.close();
    }
  }

  /** For each combined split. */
  const outputs: MapRun[][] = [];
  const sample = new Sample(partitions);
  try {
    await pool.each(
      combineSplits(splits, combinedSize(program, inputs, threads)),
      async (splits, number, perform) => {
        const [{ split: first }] = splits;
        const assignment: Assignment = { op: 'map', splits: splits.map(mapAssignmentOf) };
        const outcome = await inTaskOrder(perform, assignment, 'stream' in first ? first.stream : undefined);
        outputs[number] = outcome.runs ?? [];
        if (outcome.sample) sample.absorb(outcome.sample);
      },
    );
    if (!program.reduction) return;

    const size = outputs.flat().reduce((sum, { stored }) => sum + stored.size, 0);
    if (settings.totalOrder) {
      const cuts = sample.cuts(program.reduction.schema, partitions);
      tally.enter('merge', size);
      await pool.each(outputs, async (runs, number, perform) => {
        outputs[number] = (await inTaskOrder(perform, { op: 'divide', runs, cuts })).runs!;
      });
    }
    tally.enter('output', size);
    const all = outputs.flat();
    await pool.each(partitionGroups(partitions, groupWidth), async (group, number, perform) => {
      await inTaskOrder(perform, { op: 'reduce', group, runs: all.filter((each) => each.group === number) });
    });
  } catch (error) {
    run.abort(error);
    throw error;
  } finally {
    await pool.close();
  }
}
