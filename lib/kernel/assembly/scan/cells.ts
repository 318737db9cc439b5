// Keys of JavaScript objects, which arrive as cells so that they are ordered by the same code as files.

import { CELL_HEADER, CELL_KIND_BITS, FRAME_HEADER, Payload } from '../../protocol';
import { frameSize, keyLength } from '../frame';
import { field, fieldCount } from './fields';
import {
  admits,
  beginRecord,
  beginValue,
  endRecord,
  foldsAtOnce,
  payload,
  putBytes,
  putKeys,
} from './framer';

export function scanCells(at: usize, end: usize): usize {
  for (let next = at; at < end; at = next) {
    next = at + frameSize(at);
    beginRecord(at);
    for (let i = 0, cell = at + FRAME_HEADER; i < fieldCount; i++) {
      const header = load<u32>(cell);
      const start = cell + CELL_HEADER;
      cell = start + (header >> CELL_KIND_BITS);
      field(i).hold(header & ((1 << CELL_KIND_BITS) - 1), start, cell, false);
    }
    if (foldsAtOnce()) continue;
    const keyEnd = admits(next) ? putKeys() : 0;
    let valueEnd = beginValue(keyEnd);
    if (valueEnd && payload == Payload.Record)
      valueEnd = putBytes(valueEnd, at + FRAME_HEADER + keyLength(at), next);
    if (!endRecord(keyEnd, valueEnd, next)) return at;
  }
  return end;
}
