// Runs tasks on worker threads: every map, and then every reduce.

import { addressSpaceLimit, openFilesLimit } from '../../base/machine.js';
import { clamp, GiB, KiB, MiB } from '../../base/options.js';
import { isCompressed } from '../../io/compression.js';
import type { ByteSource } from '../../io/source.js';
import { bandsOf } from '../bands.js';
import { concatenates } from '../parts.js';
import type { Recipe } from '../program.js';
import { Sample } from '../sample.js';
import { outputFormatOf } from '../settings.js';
import type { MapOrder, Order, Outcome } from './messages.js';
import { type Perform, Pool } from './pool.js';
import { type Shift, shiftSize, shiftsOf } from './shifts.js';
import type { MapRun } from './shuffle.js';
import { Turns } from './turns.js';
import type { Work } from './work.js';

/** A thread needs few descriptors to work, but Node opens dozens of modules at once while it loads. */
const FILES_PER_THREAD = 64;
const ADDRESS_SPACE_PER_THREAD = 3 * GiB;

/** Less input than this is done before the workers would have paid for their start. */
const WORTH_THREADS = 16 * MiB;
const COMPRESSION_RATIO = 4;

/** More bands than threads, so that one large band does not idle the rest. */
const BANDS_PER_THREAD = 4;
const MAX_HELD_OUTPUT = 16 * MiB;
const STREAM_PIECE = 256 * KiB;

/** Whether tasks can put out their parts independently of each other. */
function partsAreApart({ target, program, settings }: Work): boolean {
  return 'folder' in target || concatenates(outputFormatOf(program, settings));
}

/** How many workers the limits of this process allow. */
export function affordableThreads(): number {
  return Math.min(openFilesLimit() / FILES_PER_THREAD, addressSpaceLimit() / ADDRESS_SPACE_PER_THREAD) - 1;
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

function mapOrderOf({ task, split }: Shift[number]): MapOrder {
  if ('stream' in split) return { task, name: split.stream.name!, stamp: undefined, piece: undefined };
  return { task, name: split.path, stamp: split.stamp, piece: split.piece };
}

export async function runOnThreads(work: Work, recipe: Recipe, threads: number): Promise<void> {
  const { program, settings, inputs, splits, target, tally, run } = work;
  const { partitions, resources } = settings;
  const share = Math.floor(resources.memory / threads);
  const bandWidth = partsAreApart(work) ? Math.ceil(partitions / (BANDS_PER_THREAD * threads)) : partitions;
  const turns = new Turns(Math.min(share / 2, MAX_HELD_OUTPUT), run);
  const setup = {
    recipe,
    settings: { ...settings, resources: { ...resources, memory: share, parallel: 1 } },
    folder: 'folder' in target ? target.folder : undefined,
    bandWidth,
  };
  const pool = new Pool(threads, setup, program.reduction !== undefined, run);

  async function inTurn(perform: Perform, order: Order, stream?: ByteSource): Promise<Outcome> {
    const turn = turns.next();
    try {
      const outcome = await perform(order, {
        report(report) {
          tally.count(report);
          if (report.rejections.length > 0) void turn.add(0, () => tally.reject(report)).catch(() => {});
        },
        read: stream && (() => readPiece(stream)),
        write: 'write' in target ? (bytes) => turn.add(bytes.length, () => target.write(bytes)) : undefined,
      });
      await turn.end();
      return outcome;
    } finally {
      stream?.close();
    }
  }

  /** For each shift. */
  const outputs: MapRun[][] = [];
  const sample = new Sample(partitions);
  try {
    await pool.each(shiftsOf(splits, shiftSize(program, inputs, threads)), async (shift, number, perform) => {
      const [{ split: first }] = shift;
      const order: Order = { op: 'map', shift: shift.map(mapOrderOf) };
      const outcome = await inTurn(perform, order, 'stream' in first ? first.stream : undefined);
      outputs[number] = outcome.runs ?? [];
      if (outcome.sample) sample.absorb(outcome.sample);
    });
    if (!program.reduction) return;

    const size = outputs.flat().reduce((sum, { extent }) => sum + extent.size, 0);
    if (settings.totalOrder) {
      const cuts = sample.cuts(program.reduction.schema, partitions);
      tally.enter('merge', size);
      await pool.each(outputs, async (runs, number, perform) => {
        outputs[number] = (await inTurn(perform, { op: 'divide', runs, cuts })).runs!;
      });
    }
    tally.enter('output', size);
    const all = outputs.flat();
    await pool.each(bandsOf(partitions, bandWidth), async (band, number, perform) => {
      await inTurn(perform, { op: 'reduce', band, runs: all.filter((each) => each.band === number) });
    });
  } catch (error) {
    run.abort(error);
    throw error;
  } finally {
    await pool.close();
  }
}
