// The order of keys among which one is `locale`. The kernel gives each field with its length.

import { decodeLatin1, fromLatin1, type Latin1 } from '../base/bytes.js';
import { optionError, show } from '../base/errors.js';
import { FRAME_HEADER, KeyType, NULL_FIRST, NULL_LAST } from '../kernel/protocol.js';
import { inTurn } from './composites.js';
import { type KeySpec, needsCollator } from './key-spec.js';
import { type KeyOptions, notationOf, nullWordsOf } from './notation.js';
import type { Order } from './type.js';

export function collatorOf(locale: string | undefined): Intl.Collator {
  // As the environment spells it: sv_SE.UTF-8.
  const tag = locale?.replace(/\..*/, '').replaceAll('_', '-');
  try {
    if (tag === undefined || Intl.Collator.supportedLocalesOf(tag).length > 0) return new Intl.Collator(tag);
  } catch {
    // A malformed tag gets the same message as an unknown one.
  }
  throw optionError(`locale must be a language that Node knows, such as de or sv-SE, but is ${show(locale)}`);
}

/** As Latin-1, bytes compare as strings do, and need no Buffer each. */
const byBytes: Order<string> = {
  load: (input) =>
    input.bytes.toString('latin1', input.advance(input.view.getUint32(input.advance(4), true)), input.at),
  compare: compareLatin1,
};

function compareLatin1(a: Latin1, b: Latin1): number {
  return a < b ? -1 : Number(a > b);
}

/** Orders a frame's key by `first`, if there is one, and then by the rest of its bytes or, if not `byRest`, no further. */
export function wholeKeyOrder(first: Order | undefined, byRest: boolean): Order<[unknown, Latin1]> {
  return {
    load(input) {
      const keyEnd = input.at + input.view.getUint32(input.at - FRAME_HEADER, true);
      const loaded = first?.load(input);
      const rest = input.advance(keyEnd - input.at);
      return [loaded, byRest ? decodeLatin1(input.bytes, rest, keyEnd) : ''];
    },
    compare: (a, b) => first?.compare(a[0], b[0]) || compareLatin1(a[1], b[1]),
  };
}

/** An empty field loads as the side that it sorts to. */
function byCollator({ compare }: Intl.Collator, descending: boolean): Order<string | number> {
  const side = (field: string | number): number => (typeof field === 'number' ? field : 0);
  return {
    load(input) {
      const start = input.advance(input.view.getUint32(input.advance(4), true));
      if (input.bytes[start] === NULL_FIRST) return -1;
      return input.bytes[start] === NULL_LAST ? 1 : input.text(start + 1, input.at);
    },
    compare(a, b) {
      if (typeof a === 'number' || typeof b === 'number') return side(a) - side(b);
      return descending ? compare(b, a) : compare(a, b);
    },
  };
}

/** Checks the options, also against all the fields that are read. */
export function checkKeyOptions(fields: KeySpec[], options: KeyOptions): void {
  const { locale } = options;
  notationOf(options);
  nullWordsOf(options);
  if (locale !== undefined && !needsCollator(fields))
    throw optionError('locale applies to keys of that type, such as name:locale');
}

/** Undefined where the keys' bytes give their order. */
export function orderOfKeys(keys: KeySpec[], { locale }: KeyOptions): Order | undefined {
  if (!needsCollator(keys)) return undefined;
  const collator = collatorOf(locale);
  return inTurn(
    keys.map(({ type, descending }) =>
      type === KeyType.Locale ? byCollator(collator, descending) : byBytes,
    ),
  );
}

/** The order of one key's bytes, as a cell of `KeyFlag.AsKey` holds them. Neither is empty. */
export function compareOfKey(
  { type, descending }: KeySpec,
  { locale }: KeyOptions,
): (a: Latin1, b: Latin1) => number {
  if (type !== KeyType.Locale) return compareLatin1;
  const { compare } = collatorOf(locale);
  return (a, b) => (descending ? -1 : 1) * compare(fromLatin1(a.slice(1)), fromLatin1(b.slice(1)));
}
