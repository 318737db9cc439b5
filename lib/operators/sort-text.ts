// Sorts, merges or checks text. Records are never decoded: they leave as the bytes that they came in.

import { show, SpillwayError } from '../base/errors.js';
import type { Monitor } from '../base/monitor.js';
import { checkInteger } from '../base/options.js';
import { Intake } from '../engine/intake.js';
import { mergeRuns } from '../engine/merge-passes.js';
import type { Run } from '../engine/run.js';
import { plannedWorkspace, type ResourceOptions, type Workspace } from '../engine/workspace.js';
import { planScan, type TextInput } from '../formats/text/input.js';
import { scanInput } from '../formats/text/scan-input.js';
import type { Write } from '../io/file-output.js';
import type { ByteSource } from '../io/source.js';
import { Layout, Payload } from '../kernel/protocol.js';
import type { ScanPlan, Segment } from '../kernel/tasks.js';
import { Sightings } from '../keys/sightings.js';
import { feed } from './feed.js';
import { DEFAULT_OPEN_INPUTS, GivenRun, inputCapacity, SORT_FIRST } from './given-run.js';
import { Inputs } from './inputs.js';
import { OrderCheck } from './order-check.js';
import { selector } from './selection.js';
import { type TextOrder, textOrder, type TextOrderOptions } from './text-order.js';
import { TextOutput } from './text-output.js';

export interface TextSortOptions extends TextOrderOptions, ResourceOptions {
  /** The most spills or inputs that one merge reads. */
  fanIn?: number;
  monitor?: Monitor;
}

/** Checks the options, and gives a way to make the workspace that a `TextSort` with them needs. */
export function textSortWorkspace(options: TextSortOptions): () => Workspace {
  const { ordering } = textOrder(options);
  selector(options);
  if (options.fanIn !== undefined) checkInteger('fanIn', options.fanIn, 2);
  return plannedWorkspace(options, ordering);
}

interface OrderedReading {
  /** The source is the first of the inputs, which has been opened already. */
  isOpen?: boolean;
  capacity?: number;
  /** Equal keys are out of order too. */
  strict?: boolean;
  /** Ends the message about disorder. */
  wayOut?: string;
}

/** Does one of its three jobs, once. */
export class TextSort {
  readonly #space: Workspace;
  readonly #options: TextSortOptions;
  readonly #order: TextOrder;
  readonly #inputs: Inputs;
  #sightings: Sightings | undefined;

  constructor(space: Workspace, sources: ByteSource[], options: TextSortOptions) {
    this.#space = space;
    this.#options = options;
    this.#order = textOrder(options);
    this.#inputs = new Inputs(space, sources, this.#order.open);
  }

  async sort(write: Write): Promise<void> {
    const intake = new Intake(this.#space, selector(this.#options), this.#inputs.size);
    // Decoding may shrink the text.
    if (this.#options.encoding === undefined) intake.expect(this.#inputs.size);
    for await (const input of this.#inputs)
      await feed(this.#space, input, intake, { plan: this.#plan(input), sightings: this.#sightings });
    this.#sightings?.conclude(this.#inputs.name);
    await this.#output(await intake.finish(), this.#options.fanIn, write);
  }

  /** Each input must be sorted already. */
  async merge(write: Write): Promise<void> {
    const { sources } = this.#inputs;
    const { fanIn = DEFAULT_OPEN_INPUTS } = this.#options;
    const capacity = inputCapacity(this.#space, Math.min(fanIn, sources.length));
    try {
      // The output needs the format of the first input that has one.
      let first = 0;
      while (first < sources.length && !(await this.#inputs.open(sources[first]))) sources[first++].close();
      const runs = sources
        .slice(first)
        .map(
          (source, i) =>
            new GivenRun(
              this.#space,
              this.#inOrder(source, { isOpen: i === 0, capacity, wayOut: `; ${SORT_FIRST}` }),
            ),
        );
      await this.#output(runs, fanIn, write);
      this.#sightings?.conclude(this.#inputs.name, !runs.every(({ ended }) => ended));
    } finally {
      for (const source of sources) source.close();
    }
  }

  /** Throws ERR_SPILLWAY_UNSORTED unless the one input is sorted. */
  async check(): Promise<void> {
    const { counters } = this.#space.monitor;
    for await (const { count } of this.#inOrder(this.#inputs.sources[0], { strict: this.#options.unique }))
      counters.records += count;
    this.#sightings?.conclude(this.#inputs.name);
  }

  #plan(input: TextInput): ScanPlan {
    const { gnuKeys, reversesLines, namedKeys } = this.#order;
    if (gnuKeys)
      return {
        ...planScan(this.#space, input),
        keys: gnuKeys,
        payload: reversesLines ? Payload.ReversedLine : Payload.Record,
      };
    const keys = namedKeys(this.#inputs.first!.width ?? 0);
    this.#sightings ??= new Sightings(keys, this.#space.monitor);
    const byNumber = this.#options.by === undefined;
    return planScan(
      this.#space,
      byNumber ? { ...input, columns: undefined } : input,
      keys,
      [],
      this.#options,
    );
  }

  async *#inOrder(
    source: ByteSource,
    { isOpen, capacity, strict, wayOut = '' }: OrderedReading,
  ): AsyncGenerator<Segment> {
    const space = this.#space;
    const check = new OrderCheck(space, strict);
    try {
      const input = isOpen ? this.#inputs.first : await this.#inputs.open(source);
      if (!input) return;
      const plan = this.#plan(input);
      for await (const scanned of scanInput(space, input, plan, {
        eager: true,
        capacity,
        sightings: this.#sightings,
      })) {
        const index = check.firstDisorder(scanned.frames);
        if (index >= 0) {
          const start = scanned.recordStart(index);
          const [record] = space.kernel.heap.bytes
            .toString('utf8', start, Math.min(start + 400, scanned.text.end))
            .split(/[\0\r\n]/);

          throw new SpillwayError(
            'ERR_SPILLWAY_UNSORTED',
            `disorder: ${show(record)}${wayOut}`,
            scanned.placeAt(start),
          );
        }
        yield scanned.frames;
      }
    } finally {
      check.release();
      source.close();
    }
  }

  async #output(runs: Run[], fanIn: number | undefined, write: Write): Promise<void> {
    const { first } = this.#inputs;
    if (!first) return;
    const text = TextOutput.verbatim(first, write);
    const output = {
      layout: this.#order.reversesLines ? Layout.ReversedLines : Layout.Values,
      separator: text.separator,
    };
    for await (const records of mergeRuns(this.#space, runs, {
      fanIn,
      combiner: selector(this.#options),
      output,
    })) {
      await text.add(this.#space.kernel.heap.slice(records));
    }
    await text.end();
  }
}
