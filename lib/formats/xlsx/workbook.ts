// What a workbook says of itself: its sheets, where their strings lie, and which styles are dates.

import { posix } from 'node:path';
import { inputError } from '../../base/errors.js';
import { type Archive, type Attributes, localName } from './archive.js';
import { EPOCH_1900, EPOCH_1904, type Shown, shownBy, unescaped } from './notation.js';

export interface Sheet {
  name: string;
  /** Nothing for a sheet of another kind, such as a chart. */
  path: string | undefined;
  isHidden: boolean;
}

export interface Workbook {
  sheets: Sheet[];
  stringsPath: string | undefined;
  /** The serial of 1970-01-01. */
  epoch: number;
  /** By a cell's style. */
  shown: (Shown | undefined)[];
}

interface Relation {
  id: string | undefined;
  /** The last word of its type, which is the same in strict OOXML. */
  kind: string;
  path: string;
}

async function relationsOf(archive: Archive, owner: string): Promise<Relation[]> {
  const path = posix.join(posix.dirname(owner), '_rels', `${posix.basename(owner)}.rels`);
  const relations: Relation[] = [];
  function open(name: string, { Id: id, Type = '', Target = '' }: Attributes): void {
    const target = posix.resolve('/', posix.dirname(owner), Target.replaceAll('\\', '/')).slice(1);
    if (name === 'Relationship') relations.push({ id, kind: posix.basename(Type), path: target });
  }
  if (archive.has(path)) await archive.parseSmall(path, { open });
  return relations;
}

async function shownIn(archive: Archive, path: string): Promise<Workbook['shown']> {
  const codes = new Map<number, string | undefined>();
  const formats: number[] = [];
  let list = '';
  await archive.parseSmall(path, {
    open(name, { numFmtId = '0', formatCode }) {
      if (name === 'numFmts' || name === 'cellXfs') list = name;
      else if (name === 'numFmt' && list === 'numFmts') codes.set(Number(numFmtId), formatCode);
      else if (name === 'xf' && list === 'cellXfs') formats.push(Number(numFmtId));
    },
    close: (name) => void (name === list && (list = '')),
  });
  const shown = new Map([...new Set(formats)].map((id) => [id, shownBy(id, codes.get(id))]));
  return formats.map((id) => shown.get(id));
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const own =
    (await relationsOf(archive, '')).find(({ kind }) => kind === 'officeDocument')?.path ?? 'xl/workbook.xml';
  const relations = await relationsOf(archive, own);
  const byId = new Map(relations.map((relation) => [relation.id, relation]));
  const partOf = (wanted: string): string | undefined =>
    relations.find(({ kind, path }) => kind === wanted && archive.has(path))?.path;
  const sheets: Sheet[] = [];
  let epoch = EPOCH_1900;
  function open(element: string, attributes: Attributes): void {
    const { name = '', state = 'visible', date1904 } = attributes;
    if (element === 'workbookPr' && (date1904 === '1' || date1904 === 'true')) epoch = EPOCH_1904;
    if (element !== 'sheet') return;
    const relation = byId.get(Object.entries(attributes).find(([key]) => localName(key) === 'id')?.[1]);
    const path = relation?.kind === 'worksheet' ? relation.path : undefined;
    sheets.push({ name: unescaped(name), path, isHidden: state !== 'visible' });
  }
  if (archive.has(own)) await archive.parseSmall(own, { open });
  if (sheets.length === 0)
    throw inputError('this is a zip archive, but no workbook', {
      file: archive.name,
      advice: 'unpack it first',
    });
  const styles = partOf('styles');
  return {
    sheets,
    epoch,
    stringsPath: partOf('sharedStrings'),
    shown: styles ? await shownIn(archive, styles) : [],
  };
}
