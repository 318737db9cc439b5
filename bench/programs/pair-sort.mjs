// Usage: node pair-sort.mjs struct|class INPUT OUTPUT
import { readBatches, writeLines } from '../lines.mjs';
import { PAIR_KINDS } from './items.mjs';

const [kind, input, output] = process.argv.slice(2);
const { parse, format, compare } = PAIR_KINDS[kind];

const pairs = [];
for await (const lines of readBatches(input)) for (const line of lines) pairs.push(parse(line));
await writeLines(output, pairs.sort(compare), format);
