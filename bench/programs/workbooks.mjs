// The usual packages for workbooks, between CSV and a sheet. node workbooks.mjs exceljs|sheetjs read|write INPUT OUTPUT
// The benchmark's CSV is simple enough to be split and joined by hand, which favours these.
import { once } from 'node:events';
import { createReadStream, createWriteStream, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [library, work, input, output] = process.argv.slice(2);
const valueOf = (cell) => (cell[0] === '"' ? cell.slice(1, -1) : /^\d/.test(cell) ? Number(cell) : cell);
const cellsOf = (line) => line.match(/"[^"]*"|[^,]+/g).map(valueOf);
const lineOf = (values) => `${values.map((value) => (value.includes?.(',') ? `"${value}"` : value))}\n`;

const PROGRAMS = {
  exceljs: {
    async write({ stream }) {
      const book = new stream.xlsx.WorkbookWriter({ filename: output });
      const sheet = book.addWorksheet('Sheet1');
      for await (const line of createInterface(createReadStream(input))) sheet.addRow(cellsOf(line)).commit();
      await book.commit();
    },
    async read({ stream }) {
      const out = createWriteStream(output);
      for await (const sheet of new stream.xlsx.WorkbookReader(input, { styles: 'cache' }))
        for await (const row of sheet) if (!out.write(lineOf(row.values.slice(1)))) await once(out, 'drain');
      await once(out.end(), 'finish');
    },
  },
  sheetjs: {
    write({ utils, write }) {
      const rows = readFileSync(input, 'utf8').trimEnd().split('\n').map(cellsOf);
      const book = utils.book_new();
      utils.book_append_sheet(book, utils.aoa_to_sheet(rows, { dense: true }), 'Sheet1');
      writeFileSync(output, write(book, { type: 'buffer', bookType: 'xlsx', compression: true }));
    },
    read({ utils, read }) {
      const { Sheets, SheetNames } = read(readFileSync(input), { dense: true, cellText: false });
      writeFileSync(output, `${utils.sheet_to_csv(Sheets[SheetNames[0]], { rawNumbers: true })}\n`);
    },
  },
};

await PROGRAMS[library][work]((await import(library === 'sheetjs' ? 'xlsx' : library)).default);
