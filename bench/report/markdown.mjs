// A figure that was not measured is NaN. It prints as a dash and gets no verdict.

const figure = (value, text) => (Number.isNaN(value) ? '–' : text);

export const fixed = (value, digits) => figure(value, value.toFixed(digits));
export const seconds = (value) => fixed(value, value < 0.2 ? 3 : 2);
export const megabytes = (bytes) => fixed(bytes / 1e6, 0);
export const ratio = (value) => figure(value, `${value.toFixed(2)}×`);
export const wallTime = (result) => (result.failed ? 'FAILED' : seconds(result.wall));
export const verdict = (value, met) => figure(value, met ? 'met' : 'MISSED');
export const rssVerdict = (rss, limit) => verdict(limit - rss, rss <= limit);
export const spillwayOf = (measured) => measured.results.find((result) => result.id === 'spillway');

const NUMERIC = /^([\d.]+×?|–|FAILED|)$/;

/** Padded, so that it also reads well in a terminal. A table without rows is the empty string. */
export function table(header, rows) {
  if (rows.length === 0) return '';
  const columns = header.map((title, i) => ({
    width: Math.max(title.length, ...rows.map((row) => row[i].length)),
    numeric: rows.every((row) => NUMERIC.test(row[i])),
  }));
  const pad = (cell, i) =>
    columns[i].numeric ? cell.padStart(columns[i].width) : cell.padEnd(columns[i].width);
  const rule = columns.map(({ width, numeric }) => '-'.repeat(width - 1) + (numeric ? ':' : '-'));
  return [header, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`).join('\n');
}

const JUDGING = ['Target', 'Verdict'];

/** The same text, without the columns of its tables that judge the figures. */
export function withoutTargets(text) {
  return text.replace(/(?:^\|.*\n?)+/gm, (lines) => {
    const [header, , ...rows] = lines
      .trimEnd()
      .split('\n')
      .map((line) =>
        line
          .split('|')
          .slice(1, -1)
          .map((cell) => cell.trim()),
      );
    const kept = (row) => row.filter((_, i) => !JUDGING.includes(header[i]));
    return table(kept(header), rows.map(kept)) + (lines.endsWith('\n') ? '\n' : '');
  });
}
