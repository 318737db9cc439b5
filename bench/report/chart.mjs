import { megabytes, seconds } from './markdown.mjs';

// Mid-tones on no background, so that one file serves light and dark pages.
const COLORS = { text: '#747e8a', spillway: '#2f81f7', peer: '#8b949e' };
const PANEL = { width: 430, heading: 12, label: 135, bar: 170, gap: 34 };
const ROW = { height: 19, bar: 13 };
const CAPTION_LENGTH = 54;
const COLUMNS = 2;
const MARGIN = 12;
const TOP = 56;

/** An SVG with one panel of bars for each case. Each panel has its own scale, from zero. */
export function drawChart(measured) {
  const panels = [];
  let y = TOP;
  for (let first = 0; first < measured.length; first += COLUMNS) {
    const row = measured.slice(first, first + COLUMNS);
    panels.push(...row.map((each, column) => panel(each, MARGIN + column * PANEL.width, y)));
    y += PANEL.heading + PANEL.gap + ROW.height * Math.max(...row.map((each) => each.results.length));
  }

  const title = 'Wall time and peak RSS. Shorter is faster; each case has its own scale.';
  const [width, height] = [2 * MARGIN + COLUMNS * PANEL.width, y - PANEL.gap + MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${COLORS.text}">
<title>${title}</title>
<text x="${MARGIN}" y="22" font-size="14">${title}</text>
${panels.join('\n')}
</svg>
`;
}

function caption(text) {
  const fitting = text.length > CAPTION_LENGTH ? `${text.slice(0, CAPTION_LENGTH)}…` : text;
  return fitting.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
}

function panel({ name, about, results }, x, y) {
  const longest = Math.max(...results.map((result) => result.wall || 0));
  return `<g transform="translate(${x} ${y})">
<text font-size="13"><tspan font-weight="bold">${name}:</tspan> ${caption(about)}</text>
${results.map((result, i) => bar(result, longest, PANEL.heading + i * ROW.height)).join('\n')}
</g>`;
}

function bar({ id, label, failed, wall, rss }, longest, y) {
  const own = id === 'spillway';
  const width = failed ? 0 : Math.max(1, Math.round((PANEL.bar * wall) / longest));
  const figures = failed ? 'failed' : `${seconds(wall)} s, ${megabytes(rss)} MB`;
  const baseline = y + ROW.bar - 2;
  return `<g${own ? ` fill="${COLORS.spillway}" font-weight="bold"` : ''}>
<text x="${PANEL.label - 8}" y="${baseline}" text-anchor="end">${label}</text>
<rect x="${PANEL.label}" y="${y}" width="${width}" height="${ROW.bar}" rx="2" fill="${own ? COLORS.spillway : COLORS.peer}"/>
<text x="${PANEL.label + width + 6}" y="${baseline}">${figures}</text>
</g>`;
}
