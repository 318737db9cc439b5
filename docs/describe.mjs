// Draws what `describe` shows on a terminal: node docs/describe.mjs > docs/describe.svg
// It needs the build, and `script` from util-linux.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const [COLUMNS, CELL, LINE, MARGIN] = [100, 8.4, 20, 16];
const STYLES = { 1: ' font-weight="bold"', 2: ' opacity="0.5"' };

const args = 'describe --round 2 sales.csv';
const shown = execFileSync('script', ['-qec', `stty cols ${COLUMNS}; "$NODE" "$BIN" ${args}`, '/dev/null'], {
  cwd: join(import.meta.dirname, '../examples/data'),
  env: {
    PATH: process.env.PATH,
    TERM: 'xterm',
    NODE: process.execPath,
    BIN: join(import.meta.dirname, '../dist/cli/bin.js'),
  },
  encoding: 'utf8',
});
const lines = [`$ spillway ${args}`, ...shown.trimEnd().split('\r\n')];

/** Each word gets its own place and width, so the columns hold in any font. */
function draw(line, row) {
  let [column, style] = [0, ''];
  return line
    .split('\x1b[')
    .flatMap((part, i) => {
      const [, code, text] = i === 0 ? [0, '', part] : /^(\d+)m(.*)/.exec(part);
      if (code) style = STYLES[code] ?? '';
      const start = (column += text.length) - text.length;
      return Array.from(text.matchAll(/\S+/g), ({ 0: word, index }) => {
        const [x, length] = [MARGIN + CELL * (start + index), CELL * word.length].map((size) =>
          size.toFixed(1),
        );
        const escaped = word.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
        return `<text x="${x}" y="${MARGIN + LINE * row + 14}" textLength="${length}"${style}>${escaped}</text>`;
      });
    })
    .join('');
}

const [width, height] = [CELL * COLUMNS + 2 * MARGIN, LINE * lines.length + 2 * MARGIN];
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="monospace" font-size="14" fill="#e6edf3">
<rect width="100%" height="100%" rx="8" fill="#161b22"/>
${lines.map(draw).join('\n')}
</svg>`);
