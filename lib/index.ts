// The public surface. test/api.txt records it.

export { type ErrorCode, SpillwayError } from './base/errors.js';
export {
  type Counters,
  Monitor,
  type MonitorOptions,
  type Progress,
  type Rejection,
  type Warning,
} from './base/monitor.js';
export type { ColumnInfo } from './exec/columns.js';
export type { LoadContext } from './exec/resuming.js';
export type { LoadCounters } from './exec/run.js';
export type { Format } from './formats/registry.js';
export { defineJob, type Job, type JobWithInputs, type TaskContext } from './program/define.js';
export { runJob } from './job/run-job.js';
export type { RunJobOptions } from './job/settings.js';
export { quickSort, type Sortable, type Sorter } from './engine/quick-sort.js';
export type { CallContext, StandardSchema } from './plan/user-code.js';
export type { CallbackOptions, FromOptions, ReadRowsOptions, WriteRowsOptions } from './rows/options.js';
export type { Description } from './rows/reports.js';
export { Rows } from './rows/rows.js';
export { desc, from, read } from './rows/sources.js';
export type { Batch } from './streams/batch.js';
export type { Context, MapContext, ReduceContext } from './streams/context.js';
export { type FormatOptions, formatStream } from './streams/format.js';
export { type GroupOptions, groupStream } from './rows/stages.js';
export { type JoinOptions, joinStream } from './rows/stages.js';
export type { Emit } from './streams/collector.js';
export { type MapOptions, type Mapper, mapStream } from './streams/map.js';
export { type MergeOptions, mergeStream } from './streams/merge.js';
export { type ParseOptions, parseStream } from './streams/parse.js';
export { type PartitionOptions, partitionStream } from './streams/partition.js';
export type { PartitionOutput } from './streams/reduce.js';
export { type Reducer, type ReduceOptions, reduceStream, type Values } from './streams/reduce.js';
export { mergeSorted, type SortOptions, sortStream } from './rows/stages.js';
export { mergeSortedText, type SortTextOptions, sortTextStream } from './rows/stages.js';
export { type SortedRun, type SpillSortOptions, spillSortStream } from './streams/spill-sort.js';
export type { DataInput, DataOutput } from './keys/data-io.js';
export type { Partitioner } from './keys/partitioner.js';
export { type Schema, schema } from './keys/schema.js';
export { t } from './keys/t.js';
export type { Infer, Type } from './keys/type.js';
export type { Writable } from './keys/writable.js';
