// What the rest of a chain knows of the files that its rows came from, whatever their format.

import type { RowSource } from '../engine/rows.js';
import type { KeyOptions, Spellings } from '../keys/key-spec.js';
import type { FieldStats } from './field-stats.js';
import type { TextFiles } from './text/files.js';
import type { InputFormat } from './text/options.js';

export interface FileFacts {
  /** Nothing if all are empty. */
  readonly format: InputFormat | undefined;
  /** Only text has a `first`. */
  readonly files: Pick<TextFiles, 'first' | 'options' | 'name'>;
  readonly spelled: Spellings;
  /** Looks at the first rows, after which each column can tell its type. Only CSV has need of that. */
  sampleTypes(): Promise<void>;
  decimalMarkOf(stats: FieldStats, field: number): KeyOptions['decimal'];
}

export type FileSource = RowSource & FileFacts;
