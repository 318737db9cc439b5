// Named keys and exact decimals, the slow and plain way. A value is a string, a number or nothing.

export const compareText = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

export const isEmpty = (value) => value === undefined || value === null || value === '';

const NUMBER = /^\s*([-+]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d+))?\s*$/i;
const SCALE = 400;
const POWERS = [];

/** The number times 10^400, or undefined. */
export function scaled(value) {
  const [, sign, whole, fraction, exponent = 0] = NUMBER.exec(value) ?? [];
  if (sign === undefined) return undefined;
  const zeros = SCALE - fraction.length + Number(exponent);
  return BigInt(sign + whole + fraction) * (POWERS[zeros] ??= 10n ** BigInt(zeros));
}

export function unscaled(units) {
  const digits = `${units < 0 ? -units : units}`.padStart(SCALE + 1, '0');
  const fraction = digits.slice(-SCALE).replace(/(?<!0)0+$/, '');
  return `${units < 0 ? '-' : ''}${digits.slice(0, -SCALE)}${fraction && '.'}${fraction}`;
}

const sign = (a, b) => (a < b ? -1 : Number(a > b));
const bytesOf = (text) => Buffer.from(text).toString('latin1');

/** For each type, a list whose items order as the value does. */
const RANKS = {
  auto: (text) => (scaled(text) === undefined ? [1, 0, bytesOf(text)] : [0, scaled(text), bytesOf(text)]),
  num: (text) => [scaled(text)],
  date: (text) => [Date.parse(text)],
  text: (text) => [bytesOf(text)],
  nocase: (text) => [bytesOf(text.toLowerCase())],
  natural: (text) => [bytesOf(text).replace(/\d+/g, (digits) => digits.padStart(40, '0')), bytesOf(text)],
};

function keyOrder(spec, valueOf) {
  const [name, ...modifiers] = spec.split(':');
  const rankOf = RANKS[modifiers.find((modifier) => modifier in RANKS) ?? 'auto'];
  const ranks = new Map();
  const rank = (value) => ranks.get(value) ?? ranks.set(value, rankOf(`${value}`)).get(value);
  const collator = modifiers.includes('locale') && new Intl.Collator('sv');
  const direction = modifiers.includes('desc') ? -1 : 1;
  const emptySide = modifiers.includes('nullsfirst') ? -1 : 1;
  return (first, second) => {
    const [a, b] = [valueOf(first, name), valueOf(second, name)];
    if (isEmpty(a) || isEmpty(b)) return emptySide * (isEmpty(a) - isEmpty(b));
    if (collator) return direction * collator.compare(a, b);
    return direction * rank(a).reduce((order, part, i) => order || sign(part, rank(b)[i]), 0);
  };
}

/** A comparator for specs such as `ts:num:desc`. A `locale` key is Swedish. */
export function orderBy(specs, valueOf = (record, name) => record[name]) {
  const orders = specs.map((spec) => keyOrder(spec, valueOf));
  return (a, b) => orders.reduce((order, next) => order || next(a, b), 0);
}

/** Sorted records, as lists of those that compare as equal. */
export function groupsOf(records, compare) {
  const groups = [];
  for (const record of records.toSorted(compare)) {
    if (groups.length > 0 && compare(groups.at(-1)[0], record) === 0) groups.at(-1).push(record);
    else groups.push([record]);
  }
  return groups;
}

export function selected(records, compare, { unique, keep, limit }) {
  const groups = groupsOf(records, compare);
  return (unique ? groups.map((group) => group.at(keep === 'last' ? -1 : 0)) : groups.flat()).slice(0, limit);
}
