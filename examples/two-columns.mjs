// Sorts pairs of longs in three orders and drops duplicates: with a typed key, then with a key class.
// Usage: node examples/two-columns.mjs [PAIRS.tsv]
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import {
  mapStream,
  mergeStream,
  Monitor,
  parseStream,
  partitionStream,
  reduceStream,
  schema,
  spillSortStream,
  t,
} from 'spillway';

const input = process.argv[2] ?? new URL('data/pairs.tsv', import.meta.url);

async function distinctPairs(keyType, keyOf) {
  const pairs = schema({ key: keyType });
  const monitor = new Monitor();
  const rows = [];
  await pipeline(
    createReadStream(input),
    parseStream('tsv', { header: false }),
    mapStream(pairs, ([first, second], emit) => emit(keyOf(BigInt(first), BigInt(second))), { monitor }),
    partitionStream(),
    spillSortStream(),
    mergeStream(),
    reduceStream(pairs, async function* ({ first, second }) {
      yield `${first} ${second}`;
    }),
    async (lines) => {
      for await (const line of lines) rows.push(line);
    },
  );
  return { rows: rows.join(', '), ...monitor.counters };
}

function pairClass(firstSign, secondSign) {
  return class Pair {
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
      return firstSign * (this.first - other.first) || secondSign * (this.second - other.second);
    }
  };
}

const ascending = { name: 'ascending', type: t.int64, sign: 1n };
const descending = { name: 'descending', type: t.desc(t.int64), sign: -1n };

for (const [a, b] of [
  [ascending, ascending],
  [descending, ascending],
  [ascending, descending],
]) {
  const Pair = pairClass(a.sign, b.sign);
  const typed = await distinctPairs(t.struct({ first: a.type, second: b.type }), (first, second) => ({
    first,
    second,
  }));
  const custom = await distinctPairs(t.writable(Pair), (first, second) => new Pair(first, second));

  console.log(`${a.name}, ${b.name}`);
  for (const [kind, result] of Object.entries({ 'typed key': typed, 'key class': custom })) {
    const calls = `${result.sortComparisons} sorting, ${result.mergeComparisons} merging, ${result.groupingComparisons} grouping`;
    console.log(`  ${kind}: ${result.rows} (compareTo calls: ${calls})`);
  }
}
