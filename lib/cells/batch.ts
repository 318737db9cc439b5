// Rows of cells on their way to a scan.

import { Syntax } from '../kernel/protocol.js';
import type { BasePlan } from '../kernel/tasks.js';

/** Frames for `Syntax.Cells`: the key has a cell for each field, and the value is the payload. */
export interface CellBatch {
  /** They last until the next batch is asked for. */
  frames: Buffer;
  bytesRead: number;
}

export const CELL_PLAN: BasePlan = {
  syntax: Syntax.Cells,
  terminator: 0,
  delimiter: 0,
  maxRecordSize: 2 ** 31,
};
