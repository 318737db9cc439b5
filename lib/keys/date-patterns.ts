// The patterns that the kernel tries for a date key: strptime's directives, %_ for any separators, and %3, %6
// and %9 for a count since 1970 whose last digits are parts of a second.
// A time and a zone may follow a pattern without being named in it.

import { optionError, show } from '../base/errors.js';
import { USUAL_DATE_PATTERNS } from '../kernel/notation.js';

const NAMED_FORMATS = new Map([
  ['epoch', ['%s']],
  ['epoch-s', ['%s']],
  ['epoch-ms', ['%3']],
  ['epoch-us', ['%6']],
  ['epoch-ns', ['%9']],
  ['dmy', ['%d%_%m%_%Y', '%d%_%m%_%y', '%d%_%b%_%y']],
  ['mdy', ['%m%_%d%_%Y', '%m%_%d%_%y', '%b%_%d%_%y']],
  ['ymd', ['%y%_%m%_%d']],
]);

const DIRECTIVES = 'YymdjVuHMSfpzsba%';
const SYNONYMS: Record<string, string> = {
  e: '%d',
  I: '%H',
  B: '%b',
  h: '%b',
  A: '%a',
  Z: '%z',
  G: '%Y',
  F: '%Y-%m-%d',
  D: '%m/%d/%y',
  T: '%H:%M:%S',
  R: '%H:%M',
};

function fromStrftime(format: string): string {
  // Seconds take their fraction with them.
  return format.replace(/(?<=%[ST])[.,]%f/g, '').replace(/%-?(.?)/g, (directive, letter: string) => {
    if (letter && DIRECTIVES.includes(letter)) return `%${letter}`;
    if (letter in SYNONYMS) return SYNONYMS[letter];
    throw optionError(`the date format ${show(format)} has the unknown directive ${directive}`);
  });
}

/** In either letter case, as people type them. */
const TOKENS: [RegExp, string][] = [
  [/^y{4}/i, '%Y'],
  [/^yy/i, '%y'],
  [/^m{3,4}/i, '%b'],
  [/^(?:d{3,4}|e{3,4})/i, '%a'],
  [/^dd?/i, '%d'],
  [/^hh?/i, '%H'],
  [/^mm?/i, '%m'],
  [/^ss?(?:[.,][sf]+)?/i, '%S'],
  [/^(?:am\/pm|a|tt)/i, '%p'],
  [/^(?:z+|x+)/i, '%z'],
];

/** Letters in quotes stand for themselves, as does the h of 10h30. */
const LITERAL = /^'([a-z][^']*)'/i;

function fromTokens(format: string): string {
  let pattern = '';
  let previous = '';
  for (let rest = format; rest;) {
    const literal = LITERAL.exec(rest) ?? (pattern.endsWith('%H') ? /^(h)/i.exec(rest) : null);
    const found = literal ? undefined : TOKENS.find(([token]) => token.test(rest));
    if (found) {
      const [token, directive] = found;
      previous = directive === '%m' && previous === '%H' ? '%M' : directive;
      pattern += previous;
      rest = rest.replace(token, '');
    } else {
      pattern += literal?.[1] ?? rest[0];
      rest = rest.slice(literal?.[0].length ?? 1);
    }
  }
  return pattern;
}

/** A pattern that confuses the month with the minutes would still match, and put dates in the wrong order. */
function checkMonth(format: string, pattern: string): void {
  const count = (letters: string): number =>
    (pattern.match(/%./g) ?? []).filter((directive) => letters.includes(directive[1])).length;
  const wrong = (problem: string): Error =>
    optionError(
      `the date format ${show(format)} has ${problem}; the month is MM or %m, and the minutes are %M, or mm after the hour`,
    );
  if (count('m') > 1) throw wrong('the month twice');
  if (count('Yy') > 0 && count('d') > 0 && count('mb') === 0) throw wrong('a year and a day, but no month');
}

export function datePatterns(format: string): string {
  const patterns = NAMED_FORMATS.get(format.toLowerCase()) ?? [
    format.includes('%') ? fromStrftime(format) : fromTokens(format),
  ];
  checkMonth(format, patterns[0]);
  if (!/%[YysH369]/.test(patterns[0]) || format.includes('\n')) {
    throw optionError(
      `the date format must be like DD/MM/YYYY, %d.%m.%Y, dmy, mdy, epoch or epoch-ms, but is ${show(format)}`,
    );
  }
  // Another column may be in ISO 8601, unless the format gives such spellings another meaning.
  return [
    ...patterns,
    ...(patterns[0].includes('%Y%d') || /%Y.%d/.test(patterns[0]) ? [] : [USUAL_DATE_PATTERNS]),
  ].join('\n');
}
