// Gives one of the kernel's leaves what it needs: its dictionary, more of its pages, or more room.

import type { Encoding } from 'hyparquet/src/types.js';
import { limitError, show } from '../../base/errors.js';
import { formatSize } from '../../base/options.js';
import { DEFAULT_MAX_RECORD } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { Coding, Fault, Logical, Need } from '../../kernel/parquet-protocol.js';
import type { ValueType } from '../../kernel/parquet.js';
import { sizeOf, type Span } from '../../kernel/tasks.js';
import type { OpenFile } from '../held-file.js';
import type { PageBody } from './body.js';
import { asPlain } from './encodings.js';
import type { Chunk } from './footer.js';
import { MAX_PAGE_SIZE, type Page, PageReader } from './pages.js';
import { scalarOf } from './scalars.js';
import type { Leaf } from './schema.js';

/** For a page in a rare encoding, which is decoded whole. */
const MAX_DECODED_VALUES = 2 ** 25;

/** What an entry of a dictionary usually gains as a cell, with its address. */
const ENTRY_GROWTH = 32;

/** What the kernel has found wrong with a column. */
export class Refusal extends Error {
  readonly fault: Fault;

  constructor(fault: Fault) {
    super(
      {
        [Fault.PageEnds]: 'a page ends before its values do',
        [Fault.BadLevel]: 'its levels are out of range, or do not agree',
        [Fault.BadIndex]: 'a value is not in its page or its dictionary',
        [Fault.TooFewValues]: 'it has fewer values than rows',
        [Fault.TooManyValues]: 'it has more values than rows',
      }[fault as number] ?? 'a value is out of range',
    );
    this.fault = fault;
  }
}

export function rowTooLong(file: OpenFile, column?: string): Error {
  const where = column === undefined ? '' : ` in the column ${show(column)}`;
  return limitError(`a row has more than ${formatSize(DEFAULT_MAX_RECORD)}${where}`, {
    file: file.name,
    advice: 'leave out its long columns, or write their items as rows',
  });
}

export interface LeafPlan {
  file: OpenFile;
  column: string;
  leaf: Leaf;
  chunk: Chunk;
  /** Of its state in the kernel, and of a byte for each of its `leastDefinitions`. */
  address: number;
  table: Span;
  bufferSize: number;
}

export class LeafFeeder {
  readonly #space: Workspace;
  readonly #plan: LeafPlan;
  readonly #type: ValueType;
  readonly #pages: PageReader;
  #buffer: Span;
  #body: PageBody | undefined;
  #dictionary: Span | undefined;

  constructor(space: Workspace, plan: LeafPlan) {
    const { heap, local } = space.kernel;
    const { file, column, leaf, chunk, address, table, bufferSize } = plan;
    const has = { repetitions: leaf.leastDefinitions.length > 1, definitions: leaf.maxDefinition > 0 };
    this.#space = space;
    this.#plan = plan;
    this.#type = scalarOf(leaf.type).stored;
    this.#pages = new PageReader(space, file, column, chunk, has);
    this.#buffer = heap.allocate(bufferSize);
    heap.bytes.set(leaf.leastDefinitions, table.start);
    local.parquet.beginLeaf(address, this.#type, leaf.maxDefinition, table);
    local.parquet.setLeafBuffer(address, this.#buffer);
  }

  get need(): Need {
    return this.#space.kernel.local.parquet.needOf(this.#plan.address);
  }

  async feed(): Promise<void> {
    const { need } = this;
    const { address } = this.#plan;
    const { parquet } = this.#space.kernel.local;
    if (need === Need.Room) return this.#grow();
    if (need === Need.Page) return this.#beginPage(await this.#nextDataPage());
    if (this.#body!.left === 0) throw new Refusal(Fault.PageEnds);
    parquet.setValues(address, Coding.Plain, await this.#body!.nextWindow(parquet.nextValueOf(address)));
  }

  release(): void {
    const { heap } = this.#space.kernel;
    this.#pages.release();
    heap.free(this.#buffer);
    if (this.#dictionary) heap.free(this.#dictionary);
  }

  async #nextDataPage(): Promise<Page> {
    let page = await this.#pages.next();
    if (!this.#dictionary && this.#type.logical === Logical.Boolean)
      await this.#readDictionary(page.body.hold(Uint8Array.of(0, 1)), 2);
    if (!this.#dictionary && page.isDictionary) {
      await this.#readDictionary(await page.body.take(page.body.left), page.count);
      page = await this.#pages.next();
    }
    if (page.isDictionary) throw new Error('it has a dictionary where none can be');
    return page;
  }

  async #beginPage(page: Page): Promise<void> {
    const { address } = this.#plan;
    const { parquet } = this.#space.kernel.local;
    const levels = { ...page, isLast: this.#pages.isDone };
    const coding = this.#codingOf(page.encoding);
    const body = (this.#body = page.body);
    const stored = await (coding === Coding.Plain ? body.nextWindow() : body.take(body.left));
    const values =
      coding === undefined
        ? body.hold(await this.#asPlain(page.encoding, stored, parquet.countValues(address, levels)))
        : stored;
    parquet.setLevels(address, levels);
    parquet.setValues(address, coding ?? Coding.Plain, values);
  }

  /** The whole row must fit. An entry takes more than its text will. */
  #grow(): void {
    const { heap, local } = this.#space.kernel;
    const old = this.#buffer;
    if (sizeOf(old) > 2 * DEFAULT_MAX_RECORD) throw rowTooLong(this.#plan.file, this.#plan.column);
    local.parquet.setLeafBuffer(this.#plan.address, (this.#buffer = heap.allocate(2 * sizeOf(old))));
    heap.free(old);
  }

  #codingOf(encoding: Encoding): Coding | undefined {
    const isBoolean = this.#type.logical === Logical.Boolean;
    if (encoding === 'PLAIN') return isBoolean ? Coding.Bits : Coding.Plain;
    if (encoding === 'RLE' && isBoolean) return Coding.Runs;
    return encoding === 'RLE_DICTIONARY' || encoding === 'PLAIN_DICTIONARY' ? Coding.Indexes : undefined;
  }

  async #readDictionary(page: Span, count: number): Promise<void> {
    const { kernel } = this.#space;
    for (let size = sizeOf(page) + ENTRY_GROWTH * (count + 4); ; size *= 2) {
      if (size > 2 * MAX_PAGE_SIZE) throw new Error('its dictionary is too large');
      if (this.#dictionary) kernel.heap.free(this.#dictionary);
      const out = (this.#dictionary = kernel.heap.allocate(size));
      const fault = await kernel.run({ op: 'dictionary', leaf: this.#plan.address, page, count, out });
      if (fault === Fault.None) return;
      if (fault) throw new Refusal(fault);
    }
  }

  async #asPlain(encoding: Encoding, values: Span, count: number): Promise<Uint8Array> {
    if (count > MAX_DECODED_VALUES)
      throw new Error(`a page in ${encoding} has more than ${MAX_DECODED_VALUES} values`);
    const bytes = this.#space.kernel.heap.slice(values);
    const plain = await asPlain(encoding, {
      bytes,
      count,
      type: this.#plan.leaf.type.type!,
      width: this.#type.width,
    });
    if (!plain)
      throw new Error(`its values have ${encoding ? `the encoding ${encoding}` : 'no known encoding'}`);
    return plain;
  }
}
