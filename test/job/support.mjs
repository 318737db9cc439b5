import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { runJob } from 'spillway';
import { ROOT } from '../support/command.mjs';
import { csvRow } from '../support/tables.mjs';

export const jobFile = (name) => join(import.meta.dirname, 'jobs', `${name}.mjs`);
export const example = (name) => join(ROOT, 'examples', `${name}-job.mjs`);

/** Each file's bytes, as Latin-1, by name. */
export function filesIn(folder) {
  return Object.fromEntries(
    readdirSync(folder)
      .sort()
      .map((name) => [name, readFileSync(join(folder, name), 'latin1')]),
  );
}

export const textIn = (folder) => Buffer.from(Object.values(filesIn(folder)).join(''), 'latin1').toString();

/** What a job writes to a stream. */
export async function outputOf(job, options) {
  const output = new PassThrough();
  const [written] = await Promise.all([text(output).catch(() => {}), runJob(job, { ...options, output })]);
  return written;
}

export async function* streamOf(...chunks) {
  yield* chunks;
}

/** Input for the trace jobs: rows, each with the line that it starts on, and their CSV. */
export function traceInput({ list, text, below, pick }, count) {
  const ending = pick(['\n', '\r\n']);
  let line = 2;
  const rows = list(count, () => {
    const name = text(3, ['00', '01', '09', '0a', '0d', '61', 'c3', 'ff']);
    const row = { name, rank: below(5) - 2, note: text(12, ['a', 'bcdefgh', '"', ',', '\n', 'é']), line };
    line += row.note.split('\n').length;
    return row;
  });
  const records = [['name', 'rank', 'note'], ...rows.map(({ name, rank, note }) => [name, `${rank}`, note])];
  return { rows, csv: records.map((cells) => csvRow(cells) + ending).join('') };
}

/** A folder to list. Each file that counts holds one of `LISTED`, in order. */
export const LISTED = ['1 empty value', '2 partition', '3 nested', '4 plain'];
export const LISTING = {
  'lake/__empty__.txt': `${LISTED[0]}\n`,
  'lake/_day=1/part': `${LISTED[1]}\n`,
  'lake/a/b_': `${LISTED[2]}\n`,
  'lake/b': `${LISTED[3]}\n`,
  'lake/_SUCCESS': 'skipped\n',
  'lake/_temporary/k=1/part': 'skipped\n',
  'lake/.k=1/part': 'skipped\n',
  'lake/a/.hidden': 'skipped\n',
  'lake/__empty__x': 'skipped\n',
};
