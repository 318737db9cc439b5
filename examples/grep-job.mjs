// A map-only job, with a parameter and a counter.
// spillway run grep-job.mjs --param pattern=timeout logs/
import { defineJob } from 'spillway';

let pattern;

export default defineJob({
  setup({ params }) {
    if (params.pattern === undefined) throw new Error('give --param pattern=REGEXP');
    pattern = new RegExp(params.pattern);
  },
  map(line, emit, context) {
    if (!pattern.test(line)) return;
    context.count('matches');
    emit(`${context.file}:${context.line}:${line}`);
  },
});
