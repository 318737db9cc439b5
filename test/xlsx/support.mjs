// Makes workbooks from their XML, and takes them apart, without the code under test.
import { crc32, deflateRawSync } from 'node:zlib';
import yauzl from 'yauzl';
import { text } from 'node:stream/consumers';

const words = (...sizes) =>
  Buffer.concat(
    sizes.map(([size, value]) => {
      const bytes = Buffer.alloc(size);
      bytes.writeUIntLE(value, 0, size);
      return bytes;
    }),
  );

export function zip(parts) {
  const [locals, entries] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(parts)) {
    const [name, bytes] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(bytes, { level: 6 });
    const facts = words(
      [2, 20],
      [2, 0],
      [2, 8],
      [4, 0],
      [4, crc32(bytes)],
      [4, packed.length],
      [4, bytes.length],
      [2, name.length],
      [2, 0],
    );
    entries.push(
      Buffer.concat([Buffer.from('PK\x01\x02\x14\0'), facts, Buffer.alloc(10), words([4, offset]), name]),
    );
    locals.push(Buffer.concat([Buffer.from('PK\x03\x04'), facts, name, packed]));
    offset += locals.at(-1).length;
  }
  const index = Buffer.concat(entries);
  const end = words([4, 0], [2, entries.length], [2, entries.length], [4, index.length], [4, offset], [2, 0]);
  return Buffer.concat([...locals, index, Buffer.from('PK\x05\x06'), end]);
}

export async function unzip(bytes) {
  const file = await yauzl.fromBufferPromise(bytes);
  const parts = {};
  for await (const entry of file.eachEntry())
    parts[entry.fileName] = await text(await file.openReadStreamPromise(entry));
  return parts;
}

const TYPES = 'http://purl.oclc.org/ooxml/officeDocument/relationships';

/** `sheets` has the XML of each sheet's rows by its name. `formats` are numbers or codes, for the styles from 1 on. */
export function partsOf(sheets, { strings = [], formats = [14, 22], hidden = [], is1904 = false } = {}) {
  const names = Object.keys(sheets);
  const targets = [
    ...names.map((_, i) => ['worksheet', `/xl/sheet${i}.xml`]),
    ['sharedStrings', 'strings.xml'],
    ['styles', 'styles.xml'],
  ];
  const relations = (all) =>
    `<Relationships>${all.map(([kind, path], i) => `<Relationship Id="r${i}" Type="${TYPES}/${kind}" Target="${path}"/>`).join('')}</Relationships>`;
  const listed = names.map(
    (name, i) => `<sheet name="${name}" r:id="r${i}"${hidden.includes(name) ? ' state="hidden"' : ''}/>`,
  );
  const codes = formats.map((code, i) =>
    typeof code === 'string' ? `<numFmt numFmtId="${200 + i}" formatCode='${code}'/>` : '',
  );
  const styles = [0, ...formats].map(
    (code, i) => `<xf numFmtId="${typeof code === 'string' ? 199 + i : code}"/>`,
  );
  return {
    '_rels/.rels': relations([['officeDocument', 'xl/book.xml']]),
    'xl/book.xml': `<workbook><workbookPr date1904="${is1904}"/><sheets>${listed.join('')}</sheets></workbook>`,
    'xl/_rels/book.xml.rels': relations(targets),
    'xl/strings.xml': `<sst>${strings.map((each) => `<si>${each}</si>`).join('')}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
    ...Object.fromEntries(
      names.map((name, i) => [
        `xl/sheet${i}.xml`,
        `<worksheet><dimension ref="A1"/><sheetData>${sheets[name]}</sheetData></worksheet>`,
      ]),
    ),
  };
}

export const workbook = (...given) => zip(partsOf(...given));

function cellOf(value) {
  if (value === null) return '<c s="1"/>';
  if (value instanceof Date) return `<c s="${value % 864e5 ? 2 : 1}"><v>${value / 864e5 + 25_569}</v></c>`;
  if (typeof value === 'boolean') return `<c t="b"><v>${Number(value)}</v></c>`;
  if (typeof value === 'object') return value.xml;
  if (typeof value !== 'string')
    return `<c><v>${typeof value === 'number' ? value.toPrecision(17) : value}</v></c>`;
  return `<c t="inlineStr"><is><t>${value.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</t></is></c>`;
}

/** Rows of values, or of `{ xml }`, without any references. */
export const rowsXml = (rows) => rows.map((cells) => `<row>${cells.map(cellOf).join('')}</row>`).join('');
