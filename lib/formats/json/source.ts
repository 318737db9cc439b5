// JSON records as rows. Their members are the columns.

import { decodeLatin1, fromLatin1, LF, sameBytes } from '../../base/bytes.js';
import { type Message, message, show } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import { fieldPlans } from '../../cells/field-plans.js';
import { Guesser, SAMPLE_ROWS, unguessedFields, withGuesses } from '../../cells/guesser.js';
import { withMembers } from '../../cells/object-reader.js';
import { rescanned } from '../../cells/source.js';
import type { ObjectReader, RowInfo, Scan, ScanRequest } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { partitionText } from '../../io/partitions.js';
import { CellReader } from '../../kernel/frames.js';
import { statesMark } from '../../kernel/notation.js';
import { CellKind, Payload, POSITION_SIZE, Syntax } from '../../kernel/protocol.js';
import type { BasePlan, Span } from '../../kernel/tasks.js';
import { nullWordsOf } from '../../keys/notation.js';
import { fieldOf, isHidden } from '../../types/field.js';
import { loadJsonParser } from '../../types/json.js';
import { MAX_MEMBERS, Members } from '../../types/members.js';
import { parseTypes, withNamedTypes } from '../../types/named-types.js';
import { notationOfColumn } from '../../types/schema.js';
import type { TextFiles } from '../text/files.js';
import type { TextInput } from '../text/input.js';
import { sampleText } from '../text/sample.js';
import type { Finding, TextBatch } from '../text/scan.js';
import { type FormatPlan, TextSource } from '../text/source.js';
import { MarkWatch } from './marks.js';
import { RecordReader } from './objects.js';
import { INSPECTED_BYTES } from './open.js';
import { inspectDocument } from './wrapped.js';

/** The position of a member that needs no column, since its name goes with its cell. No column has it. */
const UNNUMBERED = MAX_MEMBERS;

/** For each member that the file's folders give to records that lack it: its name, and then its JSON. */
function folderMembers({ partition, source }: TextInput): string[] {
  return partition.flatMap((column) => {
    const { name, value = 'null', type } = column;
    const isString = column.value !== undefined && type !== 'integer';
    return [
      name,
      `${JSON.stringify(name)}:${isString ? JSON.stringify(partitionText(column, source.name)) : value}`,
    ];
  });
}

export class JsonSource extends TextSource {
  readonly schema: Members;
  readonly namesCells = true;
  readonly objectReader: RowInfo['objectReader'];
  readonly #nullWords: Set<string>;
  /** Whether the user has named the type of all members, and not only of some. */
  readonly #namesAll: boolean;
  #marks: MarkWatch | undefined;

  constructor(space: Workspace, files: TextFiles) {
    super(space, files);
    const open = { origin: 'guessed', notation: this.notationIn(files.first) } as const;
    this.schema = new Members(
      withNamedTypes({ columns: [], open, place: { file: files.name } }, parseTypes(files.options.types)),
    );
    this.#nullWords = new Set(nullWordsOf(files.options));
    this.#namesAll = this.schema.open.origin === 'named';
    if (!this.#namesAll) this.objectReader = (keepsCells) => this.#objectReader(keepsCells);
  }

  /** Only the array of records counts, and that may be a small part of the file. */
  override get size(): number | undefined {
    return this.options.records ? undefined : super.size;
  }

  async hasMember(path: string): Promise<boolean> {
    const ahead = await this.text!.source.peek(
      ({ length }) => length >= INSPECTED_BYTES,
      (bytes) => bytes.includes(LF),
    );
    const afterNames = ahead
      .toString('utf8', 0, INSPECTED_BYTES)
      .split(`${path.split('.').at(-1)}"`)
      .slice(1);
    return afterNames.some((rest) => /^\s*:/.test(rest));
  }

  override async scan(given: ScanRequest): Promise<Scan> {
    if (given.fields?.some(isHidden)) await loadJsonParser();
    const request = await this.#guessed(given);
    if (request.payload !== Payload.Cells) return super.scan(request);
    // The kernel casts cells by their positions, which members get only after its scan.
    if (request.casts && (this.#namesAll || this.schema.known.columns.length > 0))
      return rescanned(this.space, this, this.options).scan(request);
    // Members get their positions in order of arrival.
    return super.scan({ ...request, arrangement: undefined });
  }

  protected plan(input: TextInput, request: ScanRequest): FormatPlan {
    const { keys = [], fields = [] } = request;
    const planned = fieldPlans(request, this.schema, notationOfColumn);
    this.checkTerminator(input);
    return {
      keys: planned.keys.map((key, i) => ({ ...key, path: keys[i].name })),
      values: planned.values.map((value, i) => ({ ...value, path: fields[i].name })),
      constants: folderMembers(input),
    };
  }

  protected async describe({ dialect }: TextInput, text: Buffer): Promise<Message> {
    const shown = show(text.toString('utf8', 0, KiB).replace(/\s+/g, ' '));
    const check = `check its spelling, letter case and path against the first records, ${shown}`;
    const { advice } = dialect.syntax === Syntax.Ndjson ? await inspectDocument(text) : {};
    return advice ? message`${check}; ${advice}` : check;
  }

  protected override review(input: TextInput, text: Span): Finding {
    return { isRevised: false, fault: this.#marks?.review(this.#guessPlan(input), text) };
  }

  /** Fills in the position of each member, whose name the scan has left there. */
  protected override complete(
    { frames }: TextBatch,
    { payload, formatting, isSelfNamed, firstPosition = 0 }: ScanRequest,
  ): void {
    if (payload !== Payload.Cells || formatting) return;
    const { schema } = this;
    const frame = new CellReader(this.space.kernel.heap.slice(frames));
    const { bytes, view } = frame;
    // Records mostly have their members in one order, which saves making a string of each name.
    const previous: { start: number; length: number; position: number }[] = [];
    while (frame.next()) {
      schema.rows++;
      for (let i = 0; frame.nextCell();) {
        if (frame.cellKind !== CellKind.Position) continue;
        const start = frame.cellStart + POSITION_SIZE;
        const length = frame.cellEnd - start;
        if (previous[i]?.length !== length || !sameBytes(frame, previous[i].start, frame, start, length)) {
          const key = decodeLatin1(bytes, start, frame.cellEnd);
          const name = fromLatin1(key);
          const needsColumn = !isSelfNamed || this.#namesAll || schema.isExpected(name);
          previous[i] = {
            start,
            length,
            position: needsColumn ? schema.columnFor(name, key).position : UNNUMBERED,
          };
        }
        view.setUint32(frame.cellStart, firstPosition + previous[i++].position, true);
      }
    }
  }

  #guessPlan(input: TextInput): BasePlan {
    return { ...this.basePlan(input), constants: folderMembers(input) };
  }

  /** Strings stay strings. They are guessed only for how they order, and for how they write a number or a date. */
  async #guessed(request: ScanRequest): Promise<ScanRequest> {
    const notation = this.notationIn(this.files.first);
    const inExpressions = (request.fields ?? []).filter(({ onGuess }) => onGuess);
    const listeners = this.files.hasStream ? [] : inExpressions;
    if (this.files.hasStream && inExpressions.length > 0 && !statesMark(notation))
      this.#marks ??= new MarkWatch(
        this.space,
        inExpressions.map(({ name }) => name),
      );
    const wanted = [...listeners, ...unguessedFields(request)];
    if (wanted.length === 0) return request;
    const guesser = new Guesser(this.space.kernel, wanted.length);
    const keys = wanted.map(({ name }, limb) => ({ path: name, limb, notation }));
    await sampleText(
      this.space,
      this.files,
      request.limit ?? (request.eager || request.streams ? SAMPLE_ROWS : Infinity),
      {
        see: (input, text, maxRecords) =>
          guesser.see({ ...this.#guessPlan(input), maxRecords }, keys, text).records,
        wantsMore: () => keys.some(({ limb }) => guesser.isOpen(limb)),
      },
    );
    const guesses = new Map(wanted.map((field, i) => [field, guesser.guess(i, notation)]));
    guesser.close();
    for (const field of listeners) field.onGuess!(guesses.get(field)!);
    return withGuesses(request, guesses);
  }

  #objectReader(keepsCells: boolean): ObjectReader {
    const named = this.schema.known.columns.map((column) =>
      fieldOf(column.name, { kind: 'member', isOptional: true }, column),
    );
    return withMembers(this.space, this, new RecordReader(keepsCells, this.#nullWords), named, {
      keepsCells,
      adds: false,
    });
  }
}
