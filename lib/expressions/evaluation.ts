// `--where` and `--set` as a filter of rows. Pure expressions run on every thread, but only this one reports a failure.

import { NO_BYTES } from '../base/bytes.js';
import { inputError, message, option, reasonOf, SpillwayError } from '../base/errors.js';
import type { Explain } from '../base/monitor.js';
import { v8 } from '../base/system.js';
import { workerModule } from '../base/worker-module.js';
import { objectReaderOf } from '../cells/object-reader.js';
import { eachFrame } from '../cells/object-sink.js';
import type { HeldReject } from '../engine/rejections.js';
import type { RowInfo } from '../engine/rows.js';
import type { Workspace } from '../engine/workspace.js';
import type { CellReader } from '../kernel/frames.js';
import type { Span } from '../kernel/tasks.js';
import type { Specs } from '../keys/key-spec.js';
import { type KeyOptions, notationOf } from '../keys/notation.js';
import type { Kept, RowFilter } from '../operators/filter/batches.js';
import type { Assigned } from '../operators/filter/copier.js';
import type { Field } from '../types/field.js';
import { parseTypes } from '../types/named-types.js';
import type { Schema } from '../types/schema.js';
import { ValueReader } from '../types/single-value.js';
import { Evaluator } from './evaluator.js';
import type { Expression } from './expression.js';
import { isPure } from './purity.js';
import type { Request, Setup } from './worker.js';

/** By the words of a TypeError. */
const ADVICE: [RegExp, string][] = [
  [
    / of undefined/,
    "an empty value is undefined, so write ?. in place of the dot, or row['a.b'] for a name that has one",
  ],
  [/mix BigInt/, 'an integer beyond 2^53 is a bigint, so write BigInt(id) % 2n, or Number(id) to round it'],
];

export class Evaluation {
  /** Whether each row's outcome depends on nothing but that row. */
  readonly isPure: boolean;
  readonly #space: Workspace;
  readonly #expressions: Expression[];
  readonly #evaluator: Evaluator;
  /** A `Setup` as it was at binding, if other threads can take it. */
  readonly #setup: Buffer | undefined;

  /** The options are the input's. */
  constructor(
    space: Workspace,
    schema: Schema,
    expressions: Expression[],
    options: KeyOptions & { types?: Specs | undefined },
    laterNames: string[] = [],
  ) {
    const { takesRejects } = space.monitor;
    const surroundings = {
      ...{ schema, takesRejects, laterNames },
      notation: notationOf(options),
      types: parseTypes(options.types),
    };
    const { scope } = (this.#evaluator = new Evaluator(
      ValueReader.ownedBy(space),
      expressions,
      surroundings,
    ));
    this.#space = space;
    this.#expressions = expressions;
    this.isPure = expressions.every((each) => isPure(each, scope.columnVariables));
    if (space.budget.threads < 2 || scope.readsRecord || !this.isPure) return;
    const { columns, open, headerless } = schema;
    this.#setup = v8().serialize({
      expressions: expressions.map((expression) => ({ ...expression, fail: undefined })),
      surroundings: { ...surroundings, schema: { columns, open, headerless } },
    } satisfies Setup);
  }

  get assigned(): Assigned[] {
    return this.#evaluator.assigned;
  }

  /** The fields by which a scan may drop rows. */
  get conditions(): Field[] {
    return this.#evaluator.scope.conditions;
  }

  filterFor(source: RowInfo): RowFilter {
    const evaluator = this.#evaluator;
    const admits = (frame: CellReader, rejects: HeldReject[]): boolean => {
      try {
        return evaluator.admits(frame);
      } catch (cause) {
        rejects.push(this.#rejection(source, cause));
        return false;
      }
    };
    return {
      fields: evaluator.scope.fieldsFor(() => objectReaderOf(this.#space, source, {})),
      assigned: this.assigned,
      holdsRejects: true,
      visit: async (frames, keep, rejects) => {
        await eachFrame(this.#space, frames, (frame) =>
          admits(frame, rejects) ? keep(frame.start) : undefined,
        );
        return true;
      },
      onThread: this.#setup && this.#onThread(this.#setup),
    };
  }

  #onThread(serialized: Buffer): RowFilter['onThread'] {
    const { kernel } = this.#space;
    const url = workerModule('expressions/worker.js');
    if (!url) return undefined;
    const setup: Span = kernel.store(serialized);
    this.#space.own(() => kernel.heap.free(setup));
    return (frames, plan, room) => {
      const guesses = this.#evaluator.scope.read.map(({ guess, parsing }) => ({ guess, parsing }));
      return kernel.call(url, { setup, guesses, frames, plan, room } satisfies Request) as Promise<Kept>;
    };
  }

  /** Throws unless the current row can be set aside. */
  #rejection(source: RowInfo, cause: unknown): HeldReject {
    const { places, monitor } = this.#space;
    const { scope, current } = this.#evaluator;
    const expression = this.#expressions[current];
    const place = places.read(scope.cellAt(0));
    // The compiled code calls a function for each column.
    const reason = reasonOf(cause).replace(/\$+\d+\(\.\.\.\)/g, 'the value');
    const advice = cause instanceof TypeError ? ADVICE.find(([words]) => words.test(reason))?.[1] : undefined;
    const explain: Explain = () =>
      cause instanceof SpillwayError
        ? cause.with(place)
        : inputError(message`${option(expression.flag, expression.text)} failed: ${reason}`, {
            ...place,
            cause,
            advice,
            rejectable: true,
          });
    const isFatal = cause instanceof SpillwayError && cause.facts.details.rejectable === false;
    if (isFatal || !monitor.takesRejects) throw explain(NO_BYTES);
    return { place, explain, ...source.asRejected(scope.cellAt(1)) };
  }
}
