// Bad rows that travel with their batch. Several steps may each set aside some rows of one batch, and the user must get
// them in the order of the input, wherever the batches happen to end.

import type { Explain, Monitor } from '../base/monitor.js';
import type { Place } from './places.js';

export interface HeldReject {
  place: Place;
  /** It lasts beyond its batch. */
  record: Buffer;
  explain: Explain;
  item?: unknown;
}

export function isBefore(a: Place, b: Place): boolean {
  return (a.line ?? a.item!) < (b.line ?? b.item!);
}

/** Joins what an earlier step and a later one have set aside of one batch. Each list keeps its own order. */
export function inInputOrder(earlier: HeldReject[] = [], later: HeldReject[]): HeldReject[] {
  const all: HeldReject[] = [];
  let taken = 0;
  for (const own of later) {
    while (taken < earlier.length && !isBefore(own.place, earlier[taken].place)) all.push(earlier[taken++]);
    all.push(own);
  }
  return all.concat(earlier.slice(taken));
}

export function report(monitor: Monitor, { record, explain, item }: HeldReject): void {
  monitor.reject(record, explain, item);
}
