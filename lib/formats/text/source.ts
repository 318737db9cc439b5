import { isUtf8 } from 'node:buffer';
import { fromLatin1 } from '../../base/bytes.js';
import { type ErrorDetails, type Message, message, option, placeOf, show } from '../../base/errors.js';
import type { Explain, Warning } from '../../base/monitor.js';
import { KiB } from '../../base/options.js';
import {
  batchesOf,
  type Column,
  type ListForm,
  mapInputs,
  type Scan,
  type ScanRequest,
  type Table,
} from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import type { ByteSource } from '../../io/source.js';
import { CellReader } from '../../kernel/frames.js';
import type { Observation } from '../../kernel/protocol.js';
import type { ScanPlan } from '../../kernel/tasks.js';
import {
  type KeyOptions,
  needsCollator,
  nullWordsOf,
  PLACE_FIELD,
  type Spellings,
  spellings,
} from '../../keys/key-spec.js';
import type { FileSource } from '../source.js';
import { FieldStats } from '../field-stats.js';
import type { Items, Screen } from '../item-format.js';
import { asRejected, notUtf8 } from '../problems.js';
import type { TextFiles } from './files.js';
import type { TextInput } from './input.js';
import { maxRecordSize, type TextFormat } from './options.js';
import { type PlaceAt, scanText, type TextBatch, type TextScan } from './scan.js';
import { textOfCell } from '../cells/text.js';

const DESCRIBED_BYTES = 64 * KiB;

export const JSON_LISTS: Omit<ListForm, 'maxSize'> = {
  begin: (_length, out) => out.utf8('['),
  separator: Buffer.from(','),
  end: Buffer.from(']'),
};

/** What a format adds to the plan that all text shares. */
export type FormatPlan = Pick<ScanPlan, 'keys'> & Partial<ScanPlan>;

/** `locates` is as in a `ScanPlan`. */
export type TextRequest = ScanRequest & Pick<ScanPlan, 'locates'>;

/** Where the first line is that is not UTF-8. */
function placeOfBadText(bytes: Buffer, terminator: number, { text, placeAt }: TextBatch): ErrorDetails {
  let start = 0;
  for (let end; (end = bytes.indexOf(terminator, start)) >= 0 && isUtf8(bytes.subarray(start, end));)
    start = end + 1;
  return placeAt(text.start + start);
}

/** What the sources of all formats of text have in common. */
export abstract class TextSource implements FileSource {
  abstract readonly table: Table;
  keepsRecords = true;
  readonly textOf = textOfCell;
  readonly files: TextFiles;
  protected readonly space: Workspace;
  readonly #warned = new Set<Warning['code']>();

  constructor(space: Workspace, files: TextFiles) {
    this.space = space;
    this.files = files;
  }

  get format(): TextFormat | undefined {
    return this.files.first?.format;
  }

  get size(): number | undefined {
    return this.files.size;
  }

  abstract columnOf(name: string): Column | undefined;

  asRejected({ bytes, cellStart, cellEnd }: CellReader): { record: Buffer } {
    const { terminator } = this.files.first!.dialect;
    return { record: Buffer.concat([bytes.subarray(cellStart, cellEnd), Buffer.of(terminator)]) };
  }

  async sampleTypes(): Promise<void> {}

  get spelled(): Spellings {
    return this.#spellingsOf(this.files.first);
  }

  decimalMarkOf(stats: FieldStats, field: number): KeyOptions['decimal'] {
    return this.files.options.decimal ?? stats.decimalMarkOf(field);
  }

  async scan(request: TextRequest): Promise<Scan<TextBatch>> {
    const { files, space } = this;
    const { keys = [], fields = [] } = request;
    const stats = new FieldStats([...keys, ...fields], space.monitor, request);
    const left = { rows: request.limit };
    return {
      inputs: mapInputs(files.sources, (source) => this.#batchesOf(source, request, stats, left)),
      finish: (leftUnread = left.rows === 0) => stats.conclude(files.name, leftUnread),
      hasDecimalComma: (field) => this.decimalMarkOf(stats, keys.length + field) === 'comma',
      hasField: (field) => stats.has(keys.length + field),
      lists: { ...JSON_LISTS, maxSize: maxRecordSize(files.options) },
      readCell: (cell) => cell.cellText(),
    };
  }

  /** Also checks that the input can be read with the first. */
  protected abstract plan(input: TextInput, request: TextRequest, stats: FieldStats): FormatPlan;

  /** Tells what the records have, given the start of their text. */
  protected abstract describe(input: TextInput, text: Buffer): Promise<Message>;

  /** Sees each batch before it is passed on. */
  protected complete?(batch: TextBatch, request: TextRequest): void;

  protected observeRow?(observation: Observation, place: ErrorDetails): void;

  protected warnOnce(code: Warning['code'], place: ErrorDetails, text: Message): void {
    if (!this.#warned.has(code)) this.space.monitor.warn(code, message`${placeOf(place)}${text}`);
    this.#warned.add(code);
  }

  /** Records that leave as they came must all end alike. */
  protected checkTerminator(input: TextInput): void {
    if (input.dialect.terminator !== this.files.first!.dialect.terminator)
      throw this.files.mismatch(input, ({ lineEnding }) => `the line ending ${show(lineEnding)}`);
  }

  async *#batchesOf(
    source: ByteSource,
    request: TextRequest,
    stats: FieldStats,
    left: { rows?: number },
  ): AsyncGenerator<TextBatch> {
    const { files, space } = this;
    try {
      const input = left.rows === 0 ? undefined : await files.open(source);
      if (!input) return;
      for await (const batch of scanText(space, input, this.#scanOf(input, request, stats, left.rows))) {
        this.#checkEncoding(batch, input, request);
        if (batch.records > 0 && !stats.hasRecords) {
          const text = Buffer.from(space.kernel.heap.slice(batch.text).subarray(0, DESCRIBED_BYTES));
          stats.noteRecords(() => this.describe(input, text));
        }
        if (left.rows) left.rows -= batch.records;
        this.#anchorPlaces(batch, request);
        this.complete?.(batch, request);
        yield batch;
      }
    } finally {
      files.close(source);
    }
  }

  #scanOf(input: TextInput, request: TextRequest, stats: FieldStats, maxRecords?: number): TextScan {
    const { options } = this.files;
    const { payload, spelling, keySuffixes, seed, locates } = request;
    const { dialect, maxRecordSize, columns } = input;
    const plan: ScanPlan = {
      ...dialect,
      ...this.#spellingsOf(input),
      ...{ payload, spelling, keySuffixes, seed, locates, maxRecordSize, maxRecords },
      reduction: request.tables?.reduction,
      nullWords: nullWordsOf(options).join('\n'),
      skipsBadRecords: this.space.monitor.takesRejects,
      ...this.plan(input, request, stats),
    };
    const numbers = Array.from({ length: dialect.width ?? 0 }, (_, i) => String(i + 1));
    return {
      ...request,
      plan,
      isPrompt: request.streams && this.files.hasStream,
      defersErrors: request.fields?.includes(PLACE_FIELD),
      names: [
        ...stats.fields.map(({ name }) => name),
        ...(columns?.map(fromLatin1) ?? numbers),
        ...input.partition.map(({ name }) => name),
      ],
      observe: (field, observation, place) =>
        field < 0 ? this.observeRow?.(observation, place()) : stats.note(field, observation, place),
    };
  }

  #spellingsOf(input: TextInput | undefined): Spellings {
    // One column has no delimiter to go by.
    return spellings(this.files.options, input?.dialect.width === 1 ? undefined : input?.dialect.delimiter);
  }

  #anchorPlaces({ frames, text, placeAt }: TextBatch, { fields = [] }: TextRequest): void {
    const last = fields.lastIndexOf(PLACE_FIELD);
    if (last < 0) return;
    const { kernel, places } = this.space;
    const start = placeAt(text.start);
    for (const frame = new CellReader(kernel.heap.slice(frames)); frame.next();)
      for (let i = 0; i <= last; i++)
        if (frame.nextCell() && fields[i] === PLACE_FIELD) places.anchor(frame, start);
  }

  /**
   * Bytes that are not UTF-8 mostly pass through unharmed. But JSON cannot hold them, a collator would take
   * different ones for the same, and in a join they may fail to match the other side's.
   */
  #checkEncoding(
    batch: TextBatch,
    { dialect }: TextInput,
    { keys = [], needsUtf8, keySuffixes }: TextRequest,
  ): void {
    const isError = needsUtf8 || needsCollator(keys);
    if (!isError && (!keySuffixes || this.#warned.has('NOT_UTF8'))) return;
    const bytes = this.space.kernel.heap.slice(batch.text);
    if (isUtf8(bytes)) return;
    const place = placeOfBadText(bytes, dialect.terminator, batch);
    if (isError) throw notUtf8(place);
    this.warnOnce(
      'NOT_UTF8',
      place,
      message`the text is not UTF-8, so its keys may not match; name its encoding with ${option('encoding')}`,
    );
  }
}

/** For each batch, a function that gives a frame's item, or an `Explain` if its record is bad. */
export type ItemReader = (batch: TextBatch) => (frame: CellReader, place: ReturnType<PlaceAt>) => unknown;

/** Makes an item of each record. */
export async function* itemsOf(
  space: Workspace,
  source: TextSource,
  request: TextRequest,
  reader: ItemReader,
  screen?: Screen,
): AsyncGenerator<Items> {
  const { heap } = space.kernel;
  const { dialect } = source.files.first!;
  const scan = await source.scan({ ...request, fields: screen?.fields, locates: true, eager: true });
  let records = 0;
  for await (const batch of batchesOf(scan)) {
    records += batch.records;
    const { frames, text, placeAt } = batch;
    const found: Items = { items: [], lines: [] };
    const allValid = isUtf8(heap.slice(text));
    const itemOf = reader(batch);
    for (const frame = new CellReader(heap.slice(frames)); frame.next();) {
      if (screen && !screen.admits(frame)) continue;
      const record = frame.recordSpan();
      const place = placeAt(record.start);
      const isValid = allValid || isUtf8(heap.slice(record));
      const item = isValid ? itemOf(frame, place) : () => notUtf8(place);
      if (typeof item === 'function') {
        space.monitor.reject(asRejected(dialect, heap.slice(record)), item as Explain);
      } else {
        screen?.complete(item, place);
        found.items.push(item);
        found.lines.push(place.line);
      }
    }
    yield found;
  }
  if (records > 0) screen?.finish(scan);
}
