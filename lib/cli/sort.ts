import { inputError, optionError, show, SpillwayError } from '../base/errors.js';
import { guessTable } from '../formats/guess.js';
import { binaryFormatOf, checkReadOptions, formatCalled, formatNamedBy } from '../formats/registry.js';
import { fileSource } from '../io/file-source.js';
import { STDIN } from '../io/listing.js';
import type { ByteSource } from '../io/source.js';
import { type Selection, selector } from '../operators/sort.js';
import { formatToSort, textSortStep } from '../plan/text-sort.js';
import {
  CONVERSION_FLAGS,
  EXPRESSION_FLAGS,
  INPUT_FLAGS,
  inputOptions,
  inputPaths,
  KEY_FLAGS,
  OUTPUT_FLAGS,
  PLAN_FLAGS,
} from './common-flags.js';
import { type Arguments, expand, type Flag } from './flags.js';
import { checkWriting } from './reporting.js';
import { inputsAt } from './sources.js';
import { evaluated, type Neighbours, type PlanStep, readOf, type StepCommand } from './steps.js';
import { commandMessage, isTerminal, say } from './terminal.js';

const EXIT_DISORDER = 1;

/** Each is also a letter of `-k`. */
const LETTER_FLAGS: Record<string, Flag> = {
  'ignore-leading-blanks': { short: 'b', help: 'skip blanks before a key' },
  'dictionary-order': { short: 'd', help: 'consider only blanks, letters and digits' },
  'ignore-case': { short: 'f', help: 'fold lower case to upper case' },
  'general-numeric-sort': { short: 'g', help: 'by floating-point value' },
  'human-numeric-sort': { short: 'h', help: 'by size, such as 2K and 1G' },
  'ignore-nonprinting': { short: 'i', help: 'consider only printable characters' },
  'month-sort': { short: 'M', help: 'by month name' },
  'numeric-sort': { short: 'n', help: 'by decimal value' },
  'random-sort': { short: 'R', help: 'in random order, with equal keys together' },
  'version-sort': { short: 'V', help: 'by version number' },
};

const GNU_FLAGS = [
  ...Object.keys(LETTER_FLAGS),
  ...['batch-size', 'buffer-size', 'check', 'compress-program', 'debug', 'field-separator', 'files0-from'],
  ...['help', 'key', 'merge', 'output', 'parallel', 'random-source', 'reverse', 'sort', 'stable'],
  ...['temporary-directory', 'unique', 'zero-terminated'],
];

const SORT_WORDS = ['general-numeric', 'human-numeric', 'month', 'numeric', 'random', 'version'];

function lettersOf(args: Arguments): string {
  const named = args.all('sort').map((word) => {
    const choice = expand(word, SORT_WORDS);
    if (!choice) throw optionError(`--sort must be one of ${SORT_WORDS.join(', ')}, but is ${show(word)}`);
    return `${choice}-sort`;
  });
  return Object.entries(LETTER_FLAGS)
    .map(([long, { short }]) => (args.has(long) || named.includes(long) ? short : ''))
    .join('');
}

function checkMode(args: Arguments): 'diagnose' | 'quiet' | undefined {
  const words = args.all('check').map((word) => {
    const choice = word ? expand(word, ['diagnose-first', 'quiet', 'silent']) : 'diagnose-first';
    if (!choice) throw optionError(`--check must be diagnose-first, quiet or silent, but is ${show(word)}`);
    return choice === 'diagnose-first' ? 'diagnose' : 'quiet';
  });
  const [mode, other] = new Set(args.has('check-quietly') ? [...words, 'quiet' as const] : words);
  if (other) throw optionError('the options -c and -C are incompatible');
  return mode;
}

async function pathsOf(args: Arguments): Promise<string[]> {
  const list = args.get('files0-from');
  if (list === undefined) return inputPaths(args);
  if (args.operands.length > 0)
    throw optionError(`--files0-from cannot be combined with the file ${args.operands[0]}`);
  const source = fileSource(list);
  const names = await source.peek(() => false);
  source.close();
  const paths = names.toString().replace(/\0$/, '').split('\0');
  if (paths.includes('') || (list === STDIN && paths.includes(STDIN))) {
    throw optionError(
      `${source.name} must list file names, each ended by a NUL, but has ${show(paths.includes('') ? '' : STDIN)}`,
    );
  }
  return paths;
}

/** Only a person is told, since a script that sorts CSV as lines means it. */
function hintAtKeys(args: Arguments, paths: string[]): void {
  const table = paths.find((path) => formatNamedBy(path) === 'csv');
  if (table !== undefined && !args.has('format') && isTerminal())
    say(`spillway: hint: ${table} is sorted as plain lines; to sort its rows by a column, use --by NAME`);
}

/** A binary format has no lines, so a file of it is read by columns, and so is a table that is to become one. */
async function isForBinary(args: Arguments, [source]: ByteSource[]): Promise<boolean> {
  if (!source) return false;
  const [from, to] = [source.name, args.only('output')].map(formatNamedBy);
  if (from) return [from, to].some((format) => format && formatCalled(format).binary);
  if (['format', 'by', 'per', 'key', 'zero-terminated'].some((flag) => args.has(flag))) return false;
  // The first bytes of a pipe may be long in coming.
  if (!source.file && !args.has('explain')) await checkWriting(args);
  return (await binaryFormatOf(source)) !== undefined;
}

/** A random order has no key to show that the input is a table, so its name does, or else its first rows. */
async function isRandomTable(args: Arguments, letters: string, [source]: ByteSource[]): Promise<boolean> {
  const isRandom = args.has('shuffle') || letters.includes('R');
  if (
    !isRandom ||
    !source ||
    ['format', 'by', 'per', 'key', 'zero-terminated'].some((flag) => args.has(flag))
  )
    return false;
  const format = formatNamedBy(source.name);
  if (format) return format !== 'ndjson';
  const guess = args.has('no-header') ? 'lines' : await guessTable(source);
  if (guess === 'unsure' && !args.has('header'))
    throw inputError('its first line may or may not be a header, which would have to stay on top', {
      file: source.name,
      advice: 'say which with --header or --no-header',
    });
  return guess === 'table';
}

async function step(args: Arguments, { input, later, all }: Neighbours): Promise<PlanStep> {
  const selection = {
    unique: args.has('unique'),
    keep: args.get('keep') as Selection['keep'],
    limit: args.integer('limit', 0),
    per: args.list('per'),
  };
  const order = {
    by: args.list('by'),
    keys: args.all('key'),
    letters: lettersOf(args),
    reverse: args.has('reverse'),
    stable: args.has('stable'),
    zeroTerminated: args.has('zero-terminated'),
  };
  const random = { shuffle: args.has('shuffle'), seed: args.integer('seed', 0) };
  const check = checkMode(args);
  const fanIn = args.integer('batch-size', 2);
  selector(selection);
  if (random.shuffle && (check || args.has('merge')))
    throw optionError(`--shuffle cannot be combined with ${check ? '-c' : '-m'}`);
  if (check && args.has('output')) throw optionError('-c writes nothing, so it cannot be combined with -o');
  const paths = input ? [] : await pathsOf(args);
  const sources = inputsAt(paths);
  const needsColumns =
    !!input ||
    later.some((name) => name !== 'cat') ||
    [
      ...Object.keys({ ...CONVERSION_FLAGS, ...EXPRESSION_FLAGS }),
      'round',
      'records',
      'union',
      'parse',
      'with-file',
    ].some((flag) => all.has(flag)) ||
    (await isForBinary(all, sources)) ||
    (await isRandomTable(args, order.letters, sources));
  const given = { ...inputOptions(args), ...order, ...selection, ...random, fanIn };
  const options = { ...given, format: formatToSort(given, needsColumns) };
  checkReadOptions(options);
  const mode = check ? 'check' : args.has('merge') ? 'merge' : undefined;
  const plan = textSortStep(await evaluated(args, input ?? readOf(sources, options)), { ...options, mode });
  if (options.format === 'lines') hintAtKeys(args, paths);
  if (check && sources.length > 1)
    throw optionError(`-c checks one file, but ${sources[1].name} is a second`);

  async function around(run: () => Promise<void>): Promise<number | void> {
    try {
      await run();
    } catch (error) {
      if (!(check && error instanceof SpillwayError && error.code === 'ERR_SPILLWAY_UNSORTED')) throw error;
      if (check === 'diagnose') say(`spillway: ${commandMessage(error)}`);
      return EXIT_DISORDER;
    }
  }
  return { plan, around };
}

export const command: StepCommand = {
  summary: 'sort, shuffle or sample lines, CSV, JSON or Parquet',
  usage: 'sort [OPTION]... [FILE]...',
  about: `Sorts files, or standard input, of any size. Each record leaves as the bytes it came in.
With --by, the input is a table, such as CSV or JSON. Without it, the input is lines,
and the result is that of LC_ALL=C sort. Files are read and written compressed if their names
end in .gz, .zst, .br or .deflate. A BUCKET of time is year, month, week, day, hour or minute.`,
  flags: {
    'Named keys': {
      by: { value: 'KEY,...', help: 'NAME[:num|date|text|nocase|natural|locale|BUCKET][:desc][:nullsfirst]' },
      ...KEY_FLAGS,
    },
    Lines: {
      key: { short: 'k', value: 'KEY', help: 'F[.C][OPTS][,F[.C][OPTS]], with OPTS from bdfghiMnRrV' },
      ...LETTER_FLAGS,
      sort: { value: 'WORD', help: SORT_WORDS.join(', ') },
      stable: { short: 's', help: 'keep the order of lines with equal keys' },
      'zero-terminated': { short: 'z', help: 'lines end with NUL' },
      'random-source': { value: 'FILE', refusal: 'use --seed' },
      'compress-program': { value: 'PROGRAM', refusal: 'use --compress' },
      debug: { refusal: '--stats shows the counters' },
    },
    Result: {
      reverse: { short: 'r', help: 'reverse the order' },
      unique: { short: 'u', help: 'keep one record for each key' },
      keep: { value: 'first|last', help: 'which one, by arrival (default first)' },
      limit: { value: 'N', help: 'keep the first N records' },
      per: { value: 'KEY,...', help: 'with --limit: the first N of each group, in the order of the groups' },
      shuffle: { help: 'in random order; with --limit, a uniform sample' },
      seed: { value: 'N', help: 'makes --shuffle and -R give the same order each time' },
      merge: { short: 'm', help: 'merge inputs that are already sorted' },
      check: {
        short: 'c',
        value: 'quiet',
        optional: true,
        help: 'only check the order; exit with 1 if it is wrong',
      },
      'check-quietly': { short: 'C', help: 'the same, without a message' },
    },
    Expressions: EXPRESSION_FLAGS,
    Output: OUTPUT_FLAGS,
    Input: {
      ...INPUT_FLAGS,
      header: { help: 'keep the first line on top, also if it looks like data' },
      'files0-from': { value: 'FILE', help: 'read the names of the inputs, each ended by a NUL' },
    },
    Resources: {
      'batch-size': { value: 'N', help: 'merge at most N spills or inputs at once' },
      ...PLAN_FLAGS,
    },
  },
  preferredFlags: GNU_FLAGS,
  examples: [
    'spillway sort --by city,amount:num:desc sales.csv',
    'spillway sort --by user.id -u --keep last -S 1G -o latest.ndjson.gz events.ndjson.gz',
    'spillway sort --by amount:desc --limit 3 --per city sales.csv',
    'spillway sort --shuffle --seed 7 --limit 1000 sales.csv',
    'spillway sort -k1,1n -k2,2nr pairs.tsv',
  ],
  step,
};
