import { defineJob, schema, t } from 'spillway';

export default defineJob({
  schema: schema({ key: t.text }),
  map: (line, emit) => emit(line),
  // The lines of `records` all differ.
  reduce: { init() {}, step() {}, finish: (_, line) => line },
});
