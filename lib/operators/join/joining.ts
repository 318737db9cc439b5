import { type ErrorDetails, inputError, message, option, optionError, placeName } from '../../base/errors.js';
import { checkChoice } from '../../base/options.js';
import type { Ordering } from '../../engine/workspace.js';
import { GROUP_LENGTH_SIZE, KeySuffix, KeyType, Observation } from '../../kernel/protocol.js';
import { collatedOrder, orderOfKeys } from '../../keys/collation.js';
import type { KeyOptions, Keys, KeySpec, Specs } from '../../keys/key-spec.js';
import type { Order } from '../../keys/type.js';
import { type KeyPair, parseKeyPairs, type SideKeys, withSuffixes } from '../pairs.js';

const HOWS = ['inner', 'left', 'right', 'full', 'semi', 'anti'] as const;
export type How = (typeof HOWS)[number];

export interface JoiningOptions extends KeyOptions {
  /** Named keys, such as `['id']`. `'user_id=id'` names the left's field and then the right's. */
  on: Specs;
  /** `inner` by default. `semi` and `anti` give the left rows that have a match, or none, unchanged. */
  how?: How | undefined;
}

/** What commands and chains can ask of a join besides. */
export interface JoinKind {
  /** Gives the rows in the left's order, and then the right's. Not for `right` or `full`. */
  keepOrder?: boolean | undefined;
  /** A key of numbers or dates. Each left row matches the right row whose value is the greatest not above its own. */
  asof?: Keys | undefined;
}

/** Without a type, a time may be a number or a date, as long as all are the same. */
function parseTime(asof: Keys, { dateFormat }: KeyOptions): KeyPair {
  const [pair, other] = parseKeyPairs('asof', asof, 'ts or ts=valid_from');
  const [{ type, descending, nullsFirst, compute }] = pair;
  if (
    other ||
    descending ||
    nullsFirst ||
    !(compute || [KeyType.Auto, KeyType.Num, KeyType.Date].includes(type))
  )
    throw optionError(
      message`${option('asof')} takes one key of numbers or dates, such as ts, ts:date or version:num`,
    );
  if (type === KeyType.Num || type === KeyType.Date) return pair;
  const names = [...new Set(pair.map((key) => key.name))].join('=');
  let first: [kind: string, place: ErrorDetails] | undefined;
  function observe(observation: Observation, place: ErrorDetails): void {
    if (observation !== Observation.Number && observation !== Observation.Date) return;
    const kind = observation === Observation.Date ? 'a date' : 'a number';
    first ??= [kind, place];
    if (first[0] === kind) return;
    throw inputError(`the time is ${kind} here, but ${first[0]} at ${placeName(first[1])}`, {
      ...place,
      advice: compute ? undefined : message`to read both as dates, give ${option('asof', `${names}:date`)}`,
    });
  }
  const own = { type: dateFormat === undefined ? KeyType.NumOrDate : KeyType.Date, observe };
  return [
    { ...pair[0], ...own },
    { ...pair[1], ...own },
  ];
}

/** What the options of a join ask for, whatever the records come as. Each run needs its own. */
export class Joining {
  readonly keepsOrder: boolean;
  /** The keys that must be equal. */
  readonly on: KeyPair[];
  /** For a join as of a time, which follows those keys. */
  readonly time: KeyPair | undefined;
  readonly left: SideKeys;
  readonly right: SideKeys;
  /** How many bytes of a key follow its suffix. */
  readonly tail: number;
  /** The order of `on`, unless its bytes give it. */
  readonly keyOrder: Order | undefined;
  readonly ordering: Ordering;
  /** Whether the output has only left rows, as they came. */
  readonly filters: boolean;
  /** Whether that side's rows without a match are written. */
  readonly keepsLeft: boolean;
  readonly keepsRight: boolean;

  constructor(
    options: Omit<JoiningOptions, 'on'> & { on?: Keys },
    { keepOrder = false, asof }: JoinKind = {},
  ) {
    const on = asof !== undefined && options.on === undefined ? [] : parseKeyPairs('on', options?.on as Keys);
    const how = checkChoice('how', options.how ?? 'inner', HOWS);
    const time = asof === undefined ? undefined : parseTime(asof, options);
    this.keepsOrder = keepOrder;
    this.on = on;
    this.time = time;
    this.filters = how === 'semi' || how === 'anti';
    this.keepsLeft = ['left', 'full', 'anti'].includes(how);
    this.keepsRight = ['right', 'full'].includes(how);
    if (time && (this.keepsRight || this.filters))
      throw optionError(
        message`${option('asof')} needs ${option('how', 'inner')} or ${option('how', 'left')}`,
      );
    if (keepOrder && this.keepsRight)
      throw optionError(
        message`${option('keepOrder', true)} has no place for right rows without a match; swap the sides, and use ${option('how', 'left')}`,
      );
    const keysOf = (side: 0 | 1): KeySpec[] =>
      time
        ? [...on.map((pair, i) => ({ ...pair[side], endsGroup: i === on.length - 1 })), time[side]]
        : on.map((pair) => pair[side]);
    this.left = { keys: keysOf(0), keySuffixes: [KeySuffix.Left, KeySuffix.EmptyLeft] };
    this.right = { keys: keysOf(1), keySuffixes: [KeySuffix.Right, KeySuffix.EmptyRight] };
    this.tail = time && on.length > 0 ? GROUP_LENGTH_SIZE : 0;
    this.keyOrder = orderOfKeys(
      on.map(([left]) => left),
      options,
    );
    this.ordering = withSuffixes(collatedOrder(this.left.keys, options));
  }
}
