// Usage: node csv-rows.mjs PARSER INPUT
// Each parser gives objects of strings to `for await`, in the way that its own manual shows.
import { createReadStream } from 'node:fs';
import { lengthOfCells } from './items.mjs';

const PARSERS = {
  async spillway(file) {
    const { read } = await import('../../dist/index.js');
    return read(file, { types: '*:text', memory: '64M', parallel: 2 });
  },
  async 'csv-parse'(file) {
    const { parse } = await import('csv-parse');
    return createReadStream(file).pipe(parse({ columns: true }));
  },
  async papaparse(file) {
    const { default: Papa } = await import('papaparse');
    return createReadStream(file, 'utf8').pipe(Papa.parse(Papa.NODE_STREAM_INPUT, { header: true }));
  },
  // uDSV has no iterator, so a generator passes on the rows of each chunk.
  async *udsv(file) {
    const { inferSchema, initParser } = await import('udsv');
    const rows = [];
    let parser;
    for await (const chunk of createReadStream(file, 'utf8')) {
      parser ??= initParser(inferSchema(chunk));
      parser.chunk(chunk, parser.stringObjs, (row) => void rows.push(row));
      for (const row of rows.splice(0)) yield row;
    }
    parser.end();
    yield* rows;
  },
};

const [parser, input] = process.argv.slice(2);
let [rows, length] = [0, 0];
for await (const row of await PARSERS[parser](input)) {
  rows++;
  length += lengthOfCells(row);
}
console.log(`${rows} rows, ${length} characters`);
