// A Date whose local methods follow a zone of its own, and not the machine's.

import type { TimeZone } from '../kernel/time-zone.js';

const PARTS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'] as const;

/** Without a zone, it follows UTC. */
export class ZonedDate extends Date {
  readonly #zone: TimeZone | undefined;

  constructor(time: number, zone: TimeZone | undefined) {
    super(time);
    this.#zone = zone;
  }

  /** `wallTime` is what the zone's clocks show, as if that were UTC. */
  static onClock(wallTime: number, zone: TimeZone | undefined): ZonedDate {
    const offset = zone && !Number.isNaN(wallTime) ? zone.offsetOfWallTime(Math.floor(wallTime / 1000)) : 0;
    return new ZonedDate(wallTime - 1000 * offset, zone);
  }

  static {
    const define = (name: string, value: (this: ZonedDate, ...args: never[]) => unknown): void =>
      void Object.defineProperty(this.prototype, name, { value });
    for (const part of [...PARTS, 'Day'] as const)
      define(`get${part}`, function () {
        return this.#onClock()[`getUTC${part}`]();
      });
    for (const part of PARTS)
      define(`set${part}`, function (...values: [number]) {
        return this.setTime(
          ZonedDate.onClock(this.#onClock()[`setUTC${part}`](...values), this.#zone).getTime(),
        );
      });
    for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'] as const)
      define(name, function (locales: string, options: object) {
        return new Date(this)[name](locales, { timeZone: this.#zone?.name ?? 'UTC', ...options });
      });
  }

  override getTimezoneOffset(): number {
    return (this.getTime() - this.#onClock().getTime()) / 60_000;
  }

  override toDateString(): string {
    return this.#onClock()
      .toUTCString()
      .replace(/^(\w+), (\d+) (\w+) (\S+) .*/, '$1 $3 $2 $4');
  }

  override toTimeString(): string {
    const minutes = Math.abs(this.getTimezoneOffset());
    const offset = String(100 * Math.floor(minutes / 60) + Math.floor(minutes % 60)).padStart(4, '0');
    return this.#onClock()
      .toUTCString()
      .replace(/.* (\S+ GMT)$/, `$1${this.getTimezoneOffset() > 0 ? '-' : '+'}${offset}`);
  }

  override toString(): string {
    return Number.isNaN(this.getTime()) ? super.toString() : `${this.toDateString()} ${this.toTimeString()}`;
  }

  #onClock(): Date {
    const time = this.getTime();
    return new Date(
      this.#zone && !Number.isNaN(time) ? time + 1000 * this.#zone.offsetAt(Math.floor(time / 1000)) : time,
    );
  }
}
