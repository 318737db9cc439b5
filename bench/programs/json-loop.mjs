// Usage: node json-loop.mjs INPUT
import { once } from 'node:events';
import { readBatches } from '../lines.mjs';
import { withNetAndTop } from './items.mjs';

for await (const lines of readBatches(process.argv[2])) {
  let text = '';
  for (const line of lines) text += `${JSON.stringify(withNetAndTop(JSON.parse(line)))}\n`;
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
