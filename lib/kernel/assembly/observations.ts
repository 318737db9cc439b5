// Reports what is worth knowing of a row as a whole, once in a scan.

import { reportObservation } from './host';

export const NO_FIELD = -1;

/** Where the last record that was looked at starts. */
export let recordStart: usize = 0;
let reported = 0;

export function beginObservations(): void {
  reported = 0;
}

/** @inline */
export function setRecordStart(start: usize): void {
  recordStart = start;
}

export function observeRow(observation: i32, start: usize = 0, end: usize = 0): void {
  if (!(reported & observation)) reportObservation(observation, NO_FIELD, recordStart, start, end);
  reported |= observation;
}
