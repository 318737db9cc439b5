// Aggregates over whole groups. The sorted rows pass through `group` under their group's number, so each aggregate
// means what it does there, and a group of any size is never held.

import type { Wait } from '../../base/async.js';
import { Handoff } from '../../base/handoff.js';
import type { CellBatch } from '../../cells/batch.js';
import { cellSource, type ReadCells } from '../../cells/source.js';
import type { Deque } from '../../engine/deque.js';
import { derivedFrom, type RowForm, type RowInfo } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader, FrameWriter, MISSING } from '../../kernel/frames.js';
import { KeyFlag, KeyType, Measure } from '../../kernel/protocol.js';
import { FRAMES } from '../../kernel/tasks.js';
import type { KeyOptions } from '../../keys/notation.js';
import { asKeyCell, type Field, fieldOf, withFlag } from '../../types/field.js';
import type { Column } from '../../types/schema.js';
import { writeCount } from '../group/accumulators.js';
import type { AggregateSpec } from '../group/aggregates.js';
import { group } from '../group/group.js';
import { Grouping } from '../group/grouping.js';
import { writeFirst } from './neighbours.js';
import type { Ask, Evaluator, Preview } from './row.js';

/** No spec can have this name. */
const GROUP_NUMBER: Field = { ...fieldOf('\0group', { kind: 'member' }), type: KeyType.Value };

/** Sorts the rows once all fields have been asked for, and shows them to a preview. It awaits `endBatch` after each batch. */
export type Pass = (preview: Preview, endBatch: () => Wait) => Promise<void>;

export class Wholes {
  /** Of the aggregates. Only after `run` do they know their decimal marks. */
  columns: Column[];
  readonly #grouping: Grouping;
  /** For each aggregate, its result for each group. */
  #results: Deque[] = [];

  constructor(aggregates: [AggregateSpec, Field | undefined][], options: KeyOptions) {
    this.#grouping = new Grouping([GROUP_NUMBER], aggregates, options);
    this.columns = this.#grouping.columns.slice(1);
  }

  /** Fields that fail on the values that an aggregate would. A row must be set aside before it is sorted, or not at all. */
  get checks(): Field[] {
    return this.#grouping.measures.fields
      .filter(({ type }) => type !== KeyType.Text)
      .map((field) => (field.measure === Measure.Least ? field : withFlag(field, KeyFlag.Summable)))
      .map(asKeyCell);
  }

  evaluator(aggregate: number): Evaluator {
    const result = new FrameWriter();
    return {
      write: ({ number }, out) => {
        if (number === 1) {
          result.length = 0;
          writeFirst(this.#results[aggregate], result);
        }
        out.appendFrom(result, 0, result.length);
      },
    };
  }

  async run(
    space: Workspace,
    source: RowInfo,
    { form, reading, newDeque }: { form: RowForm; reading: KeyOptions; newDeque(): Deque },
    ask: Ask,
    pass: Pass,
  ): Promise<void> {
    async function* batches(fields: Field[]): AsyncGenerator<CellBatch> {
      const numbers = fields.map((field) =>
        field.ref === GROUP_NUMBER.ref || field.ref.kind === 'record' ? -1 : ask(field),
      );
      const out = new FrameWriter();
      let groups = 0;
      const preview: Preview = {
        add(row) {
          out.beginKey();
          for (let i = 0; i < numbers.length; i++)
            if (numbers[i] >= 0) row.copy(numbers[i], out);
            else if (fields[i].ref === GROUP_NUMBER.ref) writeCount(groups, out);
            else out.cell(MISSING);
          out.beginValue();
          out.endFrame();
        },
        endGroup: () => void groups++,
      };
      for await (const frames of new Handoff<Buffer>((put) => pass(preview, () => put(out.take()))))
        yield { frames, bytesRead: 0, hasMore: true };
    }
    const read: ReadCells = async ({ fields }) => ({ inputs: [batches(fields)], async finish() {} });
    const sorted = cellSource(space, { ...derivedFrom(source), size: undefined }, read, {
      ...reading,
      rejects: false,
    });

    const results = (this.#results = this.columns.map(newDeque));
    async function add(frames: Buffer): Promise<void> {
      for (const frame = new CellReader(frames); frame.next();) {
        frame.nextCell();
        for (const queue of results) {
          const out = queue.begin();
          out.copyCell((frame.nextCell(), frame));
          queue.end(out);
        }
      }
      for (const queue of results) await queue.relieve();
    }
    const branch = space.branch({});
    await group(
      branch,
      sorted,
      {
        form,
        open: (schema) => {
          this.columns = schema!.columns.slice(1);
          return { output: FRAMES, add: (rows) => add(space.kernel.heap.slice(rows)), async end() {} };
        },
      },
      this.#grouping,
    );
  }
}
