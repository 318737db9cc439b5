// The order of keys among which one is `locale`. The kernel gives each field with its length.

import { decodeUtf8 } from '../base/bytes.js';
import { optionError, show } from '../base/errors.js';
import { KeyType, NULL_FIRST, NULL_LAST } from '../kernel/protocol.js';
import { inTurn } from './composites.js';
import { type KeyOptions, type KeySpec, needsCollator, nullWordsOf, spellings } from './key-spec.js';
import type { Order } from './type.js';

function collatorOf(locale: string | undefined): Intl.Collator {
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
  compare: (a, b) => (a < b ? -1 : Number(a > b)),
};

/** An empty field loads as the side that it sorts to. */
function byCollator({ compare }: Intl.Collator, descending: boolean): Order<string | number> {
  const side = (field: string | number): number => (typeof field === 'number' ? field : 0);
  return {
    load(input) {
      const start = input.advance(input.view.getUint32(input.advance(4), true));
      if (input.bytes[start] === NULL_FIRST) return -1;
      return input.bytes[start] === NULL_LAST ? 1 : decodeUtf8(input.bytes, start + 1, input.at);
    },
    compare(a, b) {
      if (typeof a === 'number' || typeof b === 'number') return side(a) - side(b);
      return descending ? compare(b, a) : compare(a, b);
    },
  };
}

/** Undefined where the keys' bytes give their order. It checks the options against the keys too. */
export function collatedOrder(keys: KeySpec[], options: KeyOptions): Order | undefined {
  const { locale, dateFormat } = options;
  spellings(options);
  nullWordsOf(options);
  if (dateFormat !== undefined && !keys.some(({ type }) => type === KeyType.Date))
    throw optionError('a date format applies to keys of that type, such as day:date');
  if (!needsCollator(keys)) {
    if (locale !== undefined) throw optionError('locale applies to keys of that type, such as name:locale');
    return undefined;
  }
  const collator = collatorOf(locale);
  return inTurn(
    keys.map(({ type, descending }) =>
      type === KeyType.Locale ? byCollator(collator, descending) : byBytes,
    ),
  );
}
