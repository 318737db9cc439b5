import { fromLatin1 } from '../../base/bytes.js';
import { type ErrorDetails, type Message, message, placeOf, show, SpillwayError } from '../../base/errors.js';
import type { Warning } from '../../base/monitor.js';
import { KiB } from '../../base/options.js';
import { FieldStats, warnOfSheetError } from '../../cells/field-stats.js';
import { mapInputs, type Scan, type ScanRequest, type TextStart } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { CellReader } from '../../kernel/frames.js';
import type { Notation } from '../../kernel/notation.js';
import { Observation } from '../../kernel/protocol.js';
import type { BasePlan, ScanPlan, Span } from '../../kernel/tasks.js';
import { needsCollator } from '../../keys/key-spec.js';
import { notationOf, nullWordsOf } from '../../keys/notation.js';
import type { Schema } from '../../types/schema.js';
import type { FileSource } from '../format.js';
import type { TextFiles } from './files.js';
import type { OpenOptions, TextInput } from './input.js';
import { maxRecordSize } from './options.js';
import { type Finding, scanText, type TextBatch, type TextScan } from './scan.js';

const DESCRIBED_BYTES = 64 * KiB;

/** What a format adds to the plan that all text shares. */
export type FormatPlan = Pick<ScanPlan, 'keys'> & Partial<ScanPlan>;

/** The input is at its first record. */
function layoutOf({ dialect, line }: TextInput): NonNullable<TextStart['layout']> {
  return [dialect.width === 1 ? 0 : dialect.delimiter, line];
}

/** What the sources of all formats of text have in common. */
export abstract class TextSource implements FileSource {
  abstract readonly schema: Schema;
  keepsRecords = true;
  readonly files: TextFiles;
  protected readonly space: Workspace;
  readonly #warned = new Set<Warning['code']>();

  constructor(space: Workspace, files: TextFiles) {
    this.space = space;
    this.files = files;
  }

  get format(): string | undefined {
    return this.text?.format;
  }

  get text(): TextInput | undefined {
    return this.files.first;
  }

  get options(): OpenOptions {
    return this.files.options;
  }

  get maxRecordSize(): number {
    return maxRecordSize(this.options);
  }

  get size(): number | undefined {
    return this.files.size;
  }

  asRejected({ bytes, cellStart, cellEnd }: CellReader): { record: Buffer } {
    const { dialect, translation } = this.files.first!;
    const record = Buffer.concat([bytes.subarray(cellStart, cellEnd), Buffer.of(dialect.terminator)]);
    return { record: translation?.original(record) ?? record };
  }

  async scan(request: ScanRequest): Promise<Scan> {
    const { files, space } = this;
    const { keys = [], fields = [], from } = request;
    const numbers = [...files.sources.keys()]
      .map((i) => files.skipped + i)
      .filter((input) => input >= (from?.input ?? 0));
    const stats = new FieldStats([...keys, ...fields], space.monitor, request);
    const left = { rows: request.limit };
    return {
      inputs: mapInputs(numbers, (number) => this.#batchesOf(number, request, stats, left)),
      finish: (leftUnread = left.rows === 0) => stats.conclude(files.name, leftUnread || from !== undefined),
      hasDecimalComma: (field) => stats.hasDecimalComma(keys.length + field, this.notationIn(files.first)),
    };
  }

  /** Also checks that the input can be read with the first. */
  protected abstract plan(input: TextInput, request: ScanRequest, stats: FieldStats): FormatPlan;

  /** Tells what the records have, given the start of their text. */
  protected abstract describe(input: TextInput, text: Buffer): Promise<Message>;

  /** Sees each batch before it is passed on. */
  protected complete?(batch: TextBatch, request: ScanRequest): void;

  /** Sees each chunk before it is scanned. */
  protected review?(input: TextInput, text: Span): Finding | undefined;

  protected observeRow?(observation: Observation, place: ErrorDetails): void;

  protected notationIn(input: TextInput | undefined): Notation {
    // One column has no delimiter to go by.
    return notationOf(this.options, input?.dialect.width === 1 ? undefined : input?.dialect.delimiter);
  }

  /** What any scan of the input starts from. */
  protected basePlan(input: TextInput): BasePlan {
    const { datePatterns, timeZone } = this.notationIn(input);
    const nullWords = nullWordsOf(this.options).join('\n');
    return { ...input.dialect, datePatterns, timeZone, nullWords, maxRecordSize: input.maxRecordSize };
  }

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
    number: number,
    request: ScanRequest,
    stats: FieldStats,
    left: { rows?: number },
  ): AsyncGenerator<TextBatch> {
    const { files, space } = this;
    const source = files.sources[number - files.skipped];
    try {
      const input = left.rows === 0 ? undefined : await files.open(source);
      if (!input) return;
      const layout = layoutOf(input);
      const { at, layout: earlier = layout } = request.from?.input === number ? request.from : {};
      if (String(earlier) !== String(layout))
        throw new SpillwayError(
          'ERR_SPILLWAY_OPTION',
          'the cursor is for this file as it was, but the rows that were added give it another delimiter or header',
          {
            file: source.name,
            advice: 'put the file back as it was, or start again without after',
          },
        );
      if (at) {
        source.skipTo(at.offset);
        input.line = at.line;
      }
      for await (const batch of scanText(space, input, this.#scanOf(input, request, stats, left.rows))) {
        if (batch.records > 0 && !stats.hasRecords) {
          const text = Buffer.from(space.kernel.heap.slice(batch.text).subarray(0, DESCRIBED_BYTES));
          stats.noteRecords(() => this.describe(input, text));
        }
        if (left.rows) left.rows -= batch.records;
        this.#anchorPlaces(batch, request);
        this.complete?.(batch, request);
        yield { start: { input: number, at: batch.at, layout }, ...batch };
      }
    } finally {
      files.close(source);
    }
  }

  #scanOf(input: TextInput, request: ScanRequest, stats: FieldStats, maxRecords?: number): TextScan {
    const { payload, formatting, keySuffixes, seed } = request;
    const { dialect, columns } = input;
    const planOf = (): ScanPlan => ({
      ...this.basePlan(input),
      ...{ payload, formatting, keySuffixes, seed, maxRecords },
      reduction: request.tables?.reduction,
      skipsBadRecords: this.space.monitor.takesRejects,
      ...this.plan(input, request, stats),
    });
    const numbers = Array.from({ length: dialect.width ?? 0 }, (_, i) => String(i + 1));
    return {
      ...request,
      plan: planOf(),
      // Other bytes mostly pass through unharmed, but a collator would take different ones for the same.
      needsUtf8: request.needsUtf8 || needsCollator(request.keys ?? []),
      isPrompt: request.streams && this.files.hasStream,
      defersErrors: request.fields?.some(({ ref }) => ref.kind === 'place'),
      names: [
        ...stats.fields.map(({ name }) => name),
        ...(columns?.map(fromLatin1) ?? numbers),
        ...Array<string>(input.translation?.hiddenCells ?? 0).fill(''),
        ...input.partition.map(({ name }) => name),
      ],
      observe: (field, observation, place, value) => {
        if (field >= 0) stats.note(field, observation, place, value);
        else if (observation === Observation.SheetError) warnOfSheetError(this.space, value, place());
        else this.observeRow?.(observation, place());
      },
      review: (text) => {
        const { isRevised, fault } = this.review?.(input, text) ?? {};
        return { fault, plan: isRevised ? planOf() : undefined };
      },
    };
  }

  #anchorPlaces({ frames, text, placeAt }: TextBatch, { fields = [] }: ScanRequest): void {
    const last = fields.findLastIndex(({ ref }) => ref.kind === 'place');
    if (last < 0) return;
    const { kernel, places } = this.space;
    const anchor = places.anchorAt(placeAt(text.start));
    for (const frame = new CellReader(kernel.heap.slice(frames)); frame.next();)
      for (let i = 0; i <= last; i++) if (frame.nextCell() && fields[i].ref.kind === 'place') anchor(frame);
  }
}
