// Compiled and never run.
import * as spillway from 'spillway';
import { defineJob, type Infer, type Job, mapStream, schema, t } from 'spillway';
import { same } from './same.mjs';

interface Click {
  user: string;
}
const counts = schema({ key: t.text, value: t.int32 });

defineJob({ map: (line) => same<string>()(line) });
defineJob({ input: 'lines', map: (line) => same<string>()(line) });
defineJob({ input: 'csv', map: (row) => same<Record<string, string>>()(row) });
defineJob({ input: 'tsv', inputOptions: { header: false }, map: (row) => row[0].trim() });
defineJob({ input: 'csv', inputOptions: { types: [] }, map: (row) => row.amount * 2 });
defineJob({ input: 'ndjson', map: (record) => record.user.name });
defineJob({ input: 'csv', map: (row: Click) => row.user });
defineJob<Click, string, number>({ input: 'ndjson', schema: counts, map: ({ user }, emit) => emit(user, 1) });
const job = defineJob({
  input: 'csv',
  schema: counts,
  map: (row, emit) => emit(String(row.user), 1),
  combine: (a, b) => a + b,
});
export const widened: Job<Record<string, string>, string, number> = job;
await spillway.runJob(job);
// @ts-expect-error: not assignable
defineJob({ input: 'csv', schema: counts, map: (row, emit) => emit(row, 1) });

mapStream<Click>(counts, (click, emit) => emit(click.user, 1));
mapStream<Click, string, number>(counts, (click, emit) => emit(click.user, 1));
// @ts-expect-error: not assignable
mapStream(counts, (click: Click, emit) => emit(click.user, 'one'));

const [typed, untyped] = [t.any<Click>(), t.any];
same<Click>()({} as Infer<typeof typed>);
same<unknown>()({} as Infer<typeof untyped>);
mapStream(schema({ key: t.text, value: t.any }), (click: Click, emit) => emit(click.user, click));

/** Each option that may be left out, as undefined. */
declare function unset<Options>(): {
  [Name in keyof Options as object extends Pick<Options, Name> ? Name : never]-?: undefined;
} extends infer Names
  ? { [Name in keyof Names]: undefined }
  : never;

spillway.sortStream(unset<spillway.SortOptions>());
spillway.sortTextStream(unset<spillway.SortTextOptions>());
spillway.groupStream(unset<spillway.GroupOptions>());
spillway.joinStream([], { ...unset<spillway.JoinOptions>(), on: 'id' });
spillway.parseStream('csv', unset<spillway.ParseOptions>());
spillway.formatStream('csv', unset<spillway.FormatOptions>());
spillway.partitionStream(unset<spillway.PartitionOptions>());
spillway.spillSortStream(unset<spillway.SpillSortOptions>());
spillway.mergeStream(unset<spillway.MergeOptions>());
spillway.reduceStream(counts, function* () {}, unset<spillway.ReduceOptions>());
mapStream(counts, () => {}, unset<spillway.MapOptions>());
schema({ key: t.text, value: undefined, groupBy: undefined });
new spillway.Monitor(unset<spillway.MonitorOptions>());
await spillway.runJob(defineJob({ ...unset<Job>(), map() {} }), unset<spillway.RunJobOptions>());
await spillway
  .read('a.csv', unset<spillway.ReadRowsOptions>())
  .filter(() => true, unset<spillway.CallbackOptions>())
  .sort({ by: undefined, per: undefined, limit: undefined, encode: undefined })
  .group({ by: undefined, agg: undefined })
  .write('b.csv', unset<spillway.WriteRowsOptions>());

defineJob({
  schema: counts,
  combine: 'sum',
  inputs: {
    words: { map: (line, emit) => emit(line.trim(), 1) },
    users: { format: 'csv', map: (user, emit) => emit(user.name, 1) },
    clicks: { format: 'ndjson', map: (click: Click, emit) => emit(click.user, 1) },
  },
  reduce: function* () {},
  output: 'csv.gz',
});
// @ts-expect-error: not assignable to parameter of type 'number'
defineJob({ schema: counts, inputs: { words: { map: (line, emit) => emit(line, line) } } });

const lengths = defineJob({
  schema: counts,
  map: (line, emit) => emit(line, 1),
  reduce: { init: () => 0, step: (sum, n) => sum + n, finish: (count, word) => ({ word, count }) },
});
same<{ word: string; count: number }[]>()(await spillway.from(['a']).run(lengths).toArray());
// @ts-expect-error: Type 'number' is not assignable to type 'string'
spillway.from([1]).run(lengths);
