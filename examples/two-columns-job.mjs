// Sorts pairs of longs by a key class, first ascending and then descending, and drops duplicates.
// spillway run two-columns-job.mjs data/pairs.tsv
import { defineJob, schema, t } from 'spillway';
import { LongWritable } from 'spillway/hadoop';

export class Pair {
  constructor(first, second) {
    this.first = first;
    this.second = second;
  }

  write(out) {
    out.writeLong(this.first);
    out.writeLong(this.second);
  }

  readFields(input) {
    this.first = input.readLong();
    this.second = input.readLong();
  }

  // The difference stays a bigint. Cut to 32 bits, it would make 0 and 4294967296 one key.
  compareTo(other) {
    return this.first - other.first || other.second - this.second;
  }

  hashCode() {
    return LongWritable.hashCode(this.first);
  }
}

export default defineJob({
  input: 'tsv',
  inputOptions: { header: false },
  schema: schema({ key: t.writable(Pair) }),
  map: ([first, second], emit) => emit(new Pair(BigInt(first), BigInt(second))),
  *reduce({ first, second }) {
    yield `${first}\t${second}`;
  },
});
