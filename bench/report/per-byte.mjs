import { fixed, megabytes, ratio, spillwayOf, table, verdict, wallTime } from './markdown.mjs';

const HEADER = ['Input', 'MB', 'Wall, s', 'Peak RSS, MB', 'ns a byte', 'Relative', 'Target', 'Verdict'];

const nsPerByte = (measured) => (measured ? (spillwayOf(measured).wall * 1e9) / measured.bytes : NaN);

/** Judges each case's time per byte against `slowdown` times that of the case named `baseline`. */
export function perByteTable(measured) {
  const rows = measured.map((each) => {
    const { name, bytes, baseline, slowdown } = each;
    const own = spillwayOf(each);
    const relative = nsPerByte(each) / nsPerByte(measured.find((other) => other.name === baseline));
    const judgement = baseline
      ? [ratio(relative), `under ${ratio(slowdown)} ${baseline}`, verdict(relative, relative < slowdown)]
      : ['', '', ''];
    return [
      name,
      megabytes(bytes),
      wallTime(own),
      megabytes(own.rss),
      fixed(nsPerByte(each), 2),
      ...judgement,
    ];
  });
  return table(HEADER, rows);
}
