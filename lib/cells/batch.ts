// Rows of cells on their way to a scan.

import type { RowBatch } from '../engine/rows.js';
import { Syntax } from '../kernel/protocol.js';
import type { BasePlan } from '../kernel/tasks.js';

/** Frames for `Syntax.Cells`: the key has a cell for each field, and the value is the payload. */
export interface CellBatch extends Pick<RowBatch, 'bytesRead' | 'hasMore' | 'rejects'> {
  /** They last until the next batch is asked for. */
  frames: Buffer;
}

export const CELL_PLAN: BasePlan = {
  syntax: Syntax.Cells,
  terminator: 0,
  delimiter: 0,
  maxRecordSize: 2 ** 31,
};
