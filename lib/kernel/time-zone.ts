// The offsets of an IANA time zone. Intl takes microseconds to tell one, so it is asked once for each day.

const DAY = 86400;

/** The range of a Date in seconds, less room for the neighbouring days. */
const LAST_INSTANT = 8.64e12 - 2 * DAY;

/** Three centuries. Dates that are scattered more widely are asked about again. */
const MAX_KNOWN_DAYS = 110_000;

/** No zone has changed its offset twice within a day. */
interface Day {
  before: number;
  /** The first instant with the offset `after`. */
  change: number;
  after: number;
}

/** Times are in seconds since 1970, and offsets in seconds ahead of UTC. */
export class TimeZone {
  readonly name: string;
  readonly #format: Intl.DateTimeFormat;
  readonly #days = new Map<number, Day>();

  /** Throws a RangeError if there is no such zone. */
  constructor(name: string) {
    this.name = name;
    this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  }

  offsetAt(instant: number): number {
    const number = Math.floor(Math.max(-LAST_INSTANT, Math.min(instant, LAST_INSTANT)) / DAY);
    const { before, change, after } = this.#days.get(number) ?? this.#learn(number);
    return instant < change ? before : after;
  }

  /** A time that the clocks show twice is the earlier, and one that they skip has the old offset, as in Temporal. */
  offsetOfWallTime(wallTime: number): number {
    const before = this.offsetAt(wallTime - DAY);
    const after = this.offsetAt(wallTime + DAY);
    if (before === after || this.offsetAt(wallTime - before) === before) return before;
    return this.offsetAt(wallTime - after) === after ? after : before;
  }

  #learn(number: number): Day {
    let [early, change] = [number * DAY, (number + 1) * DAY];
    const before = this.#days.get(number - 1)?.after ?? this.#ask(early);
    const after = this.#days.get(number + 1)?.before ?? this.#ask(change);
    while (before !== after && change - early > 1) {
      const middle = Math.floor((early + change) / 2);
      if (this.#ask(middle) === before) early = middle;
      else change = middle;
    }
    if (this.#days.size === MAX_KNOWN_DAYS) this.#days.clear();
    const day = { before, change, after };
    this.#days.set(number, day);
    return day;
  }

  #ask(instant: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?$/.exec(
      this.#format.format(instant * 1000),
    )!;
    return ((sign === '+' ? 1 : -1) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds))) | 0;
  }
}
