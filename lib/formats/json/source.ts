// JSON records: one on each line, or the elements of one array.

import { CR, decodeLatin1, fromLatin1, LF, sameBytes, toLatin1 } from '../../base/bytes.js';
import { inputError, type Message, message, show } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import { type Column, EARLY_ROWS, type Scan } from '../../engine/rows.js';
import type { Workspace } from '../../engine/workspace.js';
import { partitionText } from '../../io/partitions.js';
import { chunkSource } from '../../io/source.js';
import { CellReader } from '../../kernel/frames.js';
import { CellKind, Payload, POSITION_SIZE, Syntax } from '../../kernel/protocol.js';
import type { FieldPlan } from '../../kernel/tasks.js';
import { fieldPlans, type KeySpec, nullWordsOf, PLACE_FIELD, settleNames } from '../../keys/key-spec.js';
import { MemberTable } from '../columns.js';
import { AS_NDJSON, commentAdvice } from '../problems.js';
import type { TextFiles } from '../text/files.js';
import { placeIn, type ReadHeader, type Reading, take, type TextInput } from '../text/input.js';
import type { TextBatch } from '../text/scan.js';
import { isJson, SAMPLE_BYTES } from '../text/sniff.js';
import { type FormatPlan, type TextRequest, TextSource } from '../text/source.js';
import { jsonOfCell, loadJsonParser } from './values.js';
import { inspectDocument, recordsAt } from './wrapped.js';

const JSON_SPACE = [...Buffer.from(' \t\r\n')];

/** How much of a document is read to tell it from a first record that is broken. */
const INSPECTED_BYTES = 64 * KiB;

const isText = (byte: number): boolean => !JSON_SPACE.includes(byte);

/** An object that spans lines is valid JSON, but each of its lines would be a bad record. */
async function checkRecordsAreLines(input: TextInput, firstLine: Buffer): Promise<void> {
  const text = firstLine.toString().trim();
  if (!text.startsWith('{') || isJson(text)) return;
  const ahead = (await input.source.peek(({ length }) => length >= INSPECTED_BYTES)).subarray(
    0,
    INSPECTED_BYTES,
  );
  if (!ahead.subarray(firstLine.length).some(isText)) return;
  const { isValid, advice = 'put each record on one line, as jq -c does, or all of them in one array' } =
    await inspectDocument(ahead);
  if (isValid)
    throw inputError('this JSON object spans several lines, but each line must be a record', {
      ...placeIn(input),
      advice,
    });
}

async function openLines(input: TextInput): Promise<void> {
  const ahead = await input.source.peek(
    (bytes) =>
      (bytes.includes(LF, bytes.findIndex(isText)) && bytes.some(isText)) || bytes.length > SAMPLE_BYTES,
  );
  const lineEnd = ahead.subarray(0, SAMPLE_BYTES).indexOf(LF, Math.max(0, ahead.findIndex(isText)));
  input.dialect.syntax = Syntax.Ndjson;
  if (ahead[lineEnd - 1] === CR) input.lineEnding = '\r\n';
  else if (lineEnd < 0 && ahead.includes('}\r{')) [input.dialect.terminator, input.lineEnding] = [CR, '\r'];
  if (lineEnd >= 0) await checkRecordsAreLines(input, ahead.subarray(0, lineEnd));
}

async function openArray(reading: Reading, input: TextInput): Promise<boolean> {
  const { source, maxRecordSize: limit } = input;
  const opening = (await source.peek((bytes) => bytes.some(isText) || bytes.length > limit)).findIndex(
    isText,
  );
  if (opening < 0) return false;
  take(reading, input, opening);
  const ahead = await source.peek((bytes) => bytes.subarray(1).some(isText) || bytes.length > limit);
  const [, indent] = /^\[([ \t\r\n]*)/.exec(ahead.toString('latin1', 0, 64)) ?? [];
  if (indent === undefined) {
    const start = (await source.peek(({ length }) => length >= INSPECTED_BYTES)).subarray(0, INSPECTED_BYTES);
    const { advice: wrapped } = await inspectDocument(start);
    const advice = wrapped
      ? message`${AS_NDJSON}; ${wrapped}`
      : (commentAdvice(start.toString('latin1', 0, 3)) ?? AS_NDJSON);
    throw inputError(`expected a JSON array, but found ${show(start.toString('utf8', 0, 100))}`, {
      ...placeIn(input),
      advice,
    });
  }
  Object.assign(input, { indent, lineEnding: indent.includes('\r\n') ? '\r\n' : '\n' });
  input.dialect.syntax = Syntax.JsonArray;
  return true;
}

export const readJsonHeader: ReadHeader = async (reading, input, { records }) => {
  if (records) {
    const { source } = input;
    input.source = chunkSource(source.name, recordsAt(source, records, input.line), () => source.close());
    input.format = 'json';
  }
  return input.format === 'json' ? openArray(reading, input) : openLines(input).then(() => true);
};

/** The name and the JSON of each member that the file's folders give to records that lack it. */
export function folderMembers({ partition, source }: TextInput): [name: string, json: string][] {
  return partition.map((column) => {
    const { name, value = 'null', type } = column;
    const isString = column.value !== undefined && type !== 'integer';
    return [name, isString ? JSON.stringify(partitionText(column, source.name)) : value];
  });
}

export class JsonSource extends TextSource {
  readonly table: MemberTable;
  readonly #nullWords: Set<string>;
  #completed = 0;

  constructor(space: Workspace, files: TextFiles) {
    super(space, files);
    this.table = new MemberTable(files.name);
    this.#nullWords = new Set(nullWordsOf(files.options));
  }

  /** Only the array of records counts, and that may be a small part of the file. */
  override get size(): number | undefined {
    return this.files.options.records ? undefined : super.size;
  }

  columnOf(name: string): Column | undefined {
    return this.table.find(toLatin1(name));
  }

  itemOf(record: CellReader): unknown {
    return this.withoutNullWords(jsonOfCell(record));
  }

  /** A top-level member that is a null word becomes null. */
  withoutNullWords(value: unknown): unknown {
    if (this.#nullWords.size === 0 || typeof value !== 'object' || value === null) return value;
    for (const [name, member] of Object.entries(value))
      if (typeof member !== 'object' && this.#nullWords.has(String(member)))
        Object.defineProperty(value, name, { value: null });
    return value;
  }

  override async scan(request: TextRequest): Promise<Scan<TextBatch>> {
    await this.#settleNames([...(request.keys ?? []), ...(request.fields ?? [])]);
    if (request.locates || request.fields?.includes(PLACE_FIELD)) await loadJsonParser();
    if (request.payload !== Payload.Cells) return super.scan(request);
    // Members get their positions in order of arrival.
    return super.scan({ ...request, sorts: false });
  }

  protected plan(input: TextInput, { keys = [], fields = [] }: TextRequest): FormatPlan {
    this.checkTerminator(input);
    const located = (specs: KeySpec[]): FieldPlan[] =>
      fieldPlans(specs).map((field, i) => ({ ...field, path: specs[i].name }));
    const constants = folderMembers(input).flatMap(([name, json]) => [
      name,
      `${JSON.stringify(name)}:${json}`,
    ]);
    return { keys: located(keys), values: located(fields), constants };
  }

  protected async describe({ dialect }: TextInput, text: Buffer): Promise<Message> {
    const shown = show(text.toString('utf8', 0, KiB).replace(/\s+/g, ' '));
    const check = `check its spelling, letter case and path against the first records, ${shown}`;
    const { advice } = dialect.syntax === Syntax.Ndjson ? await inspectDocument(text) : {};
    return advice ? message`${check}; ${advice}` : check;
  }

  /** Fills in the position of each member, whose name the scan has left there. */
  protected override complete({ frames }: TextBatch, { payload, firstPosition = 0 }: TextRequest): void {
    if (payload !== Payload.Cells) return;
    const members = this.table;
    const frame = new CellReader(this.space.kernel.heap.slice(frames));
    const { bytes, view } = frame;
    // Records mostly have their members in one order, which saves making a string of each name.
    const previous: { start: number; length: number; position: number }[] = [];
    while (frame.next()) {
      const isLate = ++this.#completed > EARLY_ROWS;
      for (let i = 0; frame.nextCell();) {
        if (frame.cellKind !== CellKind.Position) continue;
        const start = frame.cellStart + POSITION_SIZE;
        const length = frame.cellEnd - start;
        if (previous[i]?.length !== length || !sameBytes(bytes, previous[i].start, bytes, start, length)) {
          const name = decodeLatin1(bytes, start, frame.cellEnd);
          previous[i] = {
            start,
            length,
            position: (members.find(name) ?? members.add(name, fromLatin1(name), name, isLate)).position,
          };
        }
        view.setUint32(frame.cellStart, firstPosition + previous[i++].position, true);
      }
    }
  }

  /** By the names that the first records have. */
  async #settleNames(specs: KeySpec[]): Promise<void> {
    if (!specs.some(({ asName }) => asName)) return;
    const ahead = await this.files.first?.source.peek(({ length }) => length >= INSPECTED_BYTES);
    const text = ahead?.toString('utf8', 0, INSPECTED_BYTES) ?? '';
    settleNames(specs, (path) =>
      text
        .split(`${path.split('.').at(-1)}"`)
        .slice(1)
        .some((rest) => /^\s*:/.test(rest)),
    );
  }
}
