// The zip archive of a workbook that is written. All but its one sheet is always the same.

import { once } from 'node:events';
import type { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { awaitedLater } from '../../base/async.js';
import { message, option, optionError, show } from '../../base/errors.js';
import { KiB } from '../../base/options.js';
import { uninterrupted } from '../../base/workers.js';
import type { Workspace } from '../../engine/workspace.js';
import type { Write } from '../../io/source.js';
import { escaped } from './notation.js';

const OOXML = 'http://schemas.openxmlformats.org';
export const MAIN_NAMESPACE = `${OOXML}/spreadsheetml/2006/main`;
export const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const RELATIONS = `${OOXML}/officeDocument/2006/relationships`;
const MEDIA_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml';
const SHEET_PATH = 'worksheets/sheet1.xml';

/** The numbers of the cells' styles. */
export enum Style {
  Plain,
  Header,
  /** Excel would show a long integer with an exponent. */
  Integer,
  Date,
  Timestamp,
  Milliseconds,
  Time,
}

/** For each style from `Integer` on. */
const FORMAT_CODES = [
  '0',
  'yyyy\\-mm\\-dd',
  'yyyy\\-mm\\-dd\\ hh:mm:ss',
  'yyyy\\-mm\\-dd\\ hh:mm:ss.000',
  'hh:mm:ss',
];
const FIRST_CUSTOM_FORMAT = 164;

/** Higher levels save a tenth of the size, for three times the time. */
const LEVEL = 3;

const AHEAD = 256 * KiB;

function listOf(name: string, items: string[]): string {
  return `<${name} count="${items.length}">${items.join('')}</${name}>`;
}

function relationsOf(targets: Record<string, string>): string {
  const relations = Object.entries(targets).map(
    ([kind, target], i) => `<Relationship Id="rId${i + 1}" Type="${RELATIONS}/${kind}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${OOXML}/package/2006/relationships">${relations.join('')}</Relationships>`;
}

function styles(): string {
  const font = (more: string): string => `<font>${more}<sz val="11"/><name val="Calibri"/></font>`;
  const format = (id: number, fontId = 0): string =>
    `<xf numFmtId="${id}" fontId="${fontId}" fillId="0" borderId="0" xfId="0"${id ? ' applyNumberFormat="1"' : ''}${fontId ? ' applyFont="1"' : ''}/>`;
  const lists = [
    listOf(
      'numFmts',
      FORMAT_CODES.map((code, i) => `<numFmt numFmtId="${FIRST_CUSTOM_FORMAT + i}" formatCode="${code}"/>`),
    ),
    listOf('fonts', [font(''), font('<b/>')]),
    listOf(
      'fills',
      ['none', 'gray125'].map((type) => `<fill><patternFill patternType="${type}"/></fill>`),
    ),
    listOf('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
    listOf('cellStyleXfs', ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
    listOf('cellXfs', [
      format(0),
      format(0, 1),
      ...FORMAT_CODES.map((_, i) => format(FIRST_CUSTOM_FORMAT + i)),
    ]),
    listOf('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
  ];
  return `<styleSheet xmlns="${MAIN_NAMESPACE}">${lists.join('')}</styleSheet>`;
}

function partsOf(sheet: string): Record<string, string> {
  const kinds = { 'workbook.xml': 'sheet.main', [SHEET_PATH]: 'worksheet', 'styles.xml': 'styles' };
  const types = [
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
    '<Default Extension="xml" ContentType="application/xml"/>',
    ...Object.entries(kinds).map(
      ([path, kind]) => `<Override PartName="/xl/${path}" ContentType="${MEDIA_TYPE}.${kind}+xml"/>`,
    ),
  ];
  const sheets = `<sheets><sheet name="${escaped(sheet)}" sheetId="1" r:id="rId1"/></sheets>`;
  return {
    '[Content_Types].xml': `<Types xmlns="${OOXML}/package/2006/content-types">${types.join('')}</Types>`,
    '_rels/.rels': relationsOf({ officeDocument: 'xl/workbook.xml' }),
    'xl/workbook.xml': `<workbook xmlns="${MAIN_NAMESPACE}" xmlns:r="${RELATIONS}"><bookViews><workbookView/></bookViews>${sheets}</workbook>`,
    'xl/_rels/workbook.xml.rels': relationsOf({ worksheet: SHEET_PATH, styles: 'styles.xml' }),
    'xl/styles.xml': styles(),
  };
}

export function checkSheetName(name: string): string {
  if (/^(?!'|history$)[^[\]:*?/\\\p{Cc}]+(?<!')$/iu.test(name) && name.length <= 31) return name;
  throw optionError(
    message`${option('sheet')} must have 1 to 31 characters, none of []:*?/\\ and no ' at an end, and Excel keeps History for itself; but it is ${show(name)}`,
  );
}

export interface Package {
  /** Takes more of the sheet's XML, which it keeps. */
  add(xml: Buffer): Promise<void>;
  end(): Promise<void>;
}

/** The sheet is deflated on another thread, while this one makes its next rows. */
export async function openPackage(space: Workspace, write: Write, sheetName: string): Promise<Package> {
  const zip = new (await import('#yazl')).default.ZipFile();
  const sheet = new (process.getBuiltinModule('node:stream').PassThrough)({ highWaterMark: AHEAD });
  const output = zip.outputStream as PassThrough;
  // The same rows give the same bytes, at any time and in any zone.
  const options = { mtime: new Date(1980, 0, 1), forceDosTimestamp: true, compressionLevel: LEVEL };
  // yazl makes a zlib stream for each part.
  for (const [path, xml] of Object.entries(partsOf(sheetName)))
    uninterrupted(() => zip.addBuffer(Buffer.from(DECLARATION + xml), path, options));
  zip.addReadStreamLazy(`xl/${SHEET_PATH}`, options, (begin) => uninterrupted(() => begin(null, sheet)));
  zip.on('error', (error: Error) => output.destroy(error)).end();
  const failed = new AbortController();
  const written = awaitedLater(
    (async () => {
      for await (const bytes of output as AsyncIterable<Buffer>) await write(bytes);
    })().finally(() => failed.abort()),
  );
  space.own(() => void [sheet, output].forEach((stream) => stream.destroy()));
  return {
    async add(xml) {
      if (!sheet.write(xml)) await once(sheet, 'drain', { signal: failed.signal }).catch(() => written);
      await setImmediate();
    },
    end: () => (sheet.end(), written),
  };
}
