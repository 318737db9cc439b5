import { defineJob, schema, t } from 'spillway';

export default defineJob({
  input: 'lines',
  schema: schema({ key: t.text, value: t.float64 }),
  map(line, emit) {
    for (const word of line.split(' ')) emit(word, 1);
  },
  combine: 'sum',
  reduce: { init: () => 0, step: (n, v) => n + v, finish: (n, word) => `${word}\t${n}` },
  output: 'lines',
});
